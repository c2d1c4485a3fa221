// SPDX-License-Identifier: GPL-2.0
/*
 * Counts, against what the model's scheduler says that it did
 */
#include <sys/param.h>

#include "common.h"
#include "kselftest_harness.h"

FIXTURE(count) { long long misuses; };

FIXTURE_SETUP(count)
{
	self->misuses = misuse_count();
	keep_awake();
}

FIXTURE_TEARDOWN(count)
{
	restore_ctxsw();
	EXPECT_EQ(misuse_count(), self->misuses);
}

GPU_TEST(count, every_switch_goes_to_its_process)
{
	struct event all = count(SWITCHES), lost = count(LOST), invalid = count(INVALID);
	struct event each[5][2];
	long long total = 0;

	/* Each round's processes have exited by the time the next reuses their addresses. */
	for (int round = 0; round < 5; round++) {
		for (int i = 0; i < 2; i++) {
			long long loads = 9000 + 500 * round;
			pid_t pid = client_new(FAST_NS, loads, QEMU_GPU_CTXSW_WFI)->pid;

			each[round][i] = count_for(SWITCHES, pid);
			total += loads;
		}
		contexts_run();
		clients_wait();
	}

	ASSERT_EQ(total, 100000);
	EXPECT_EQ(settled(&all), total);
	EXPECT_EQ(settled(&lost), 0);
	EXPECT_EQ(settled(&invalid), 0);
	EXPECT_EQ(statistic("ownerless"), 0);
	for (int round = 0; round < 5; round++) {
		EXPECT_EQ(settled(&each[round][0]), 9000 + 500 * round);
		EXPECT_EQ(settled(&each[round][1]), 9000 + 500 * round);
	}
}

static long unreclaimable_kb(void)
{
	FILE *file = fopen("/proc/meminfo", "r");
	long total = 0, kb;
	char name[32];

	while (fscanf(file, "%31s %ld%*[^\n]", name, &kb) == 2) {
		if (!strcmp(name, "SUnreclaim:") || !strcmp(name, "VmallocUsed:"))
			total += kb;
	}
	fclose(file);
	return total;
}

GPU_TEST(count, more_switches_need_no_more_memory)
{
	long long switches = 100000 / slowdown();
	struct event all = count(SWITCHES), lost = count(LOST);
	int fd = context_new(FAST_NS, 11 * switches, QEMU_GPU_CTXSW_WFI);
	long before;

	contexts_run();
	sleep_ns(switches * FAST_NS);
	before = unreclaimable_kb();
	context_wait(fd);

	/* A byte for each record would be ten times this. */
	EXPECT_LT(unreclaimable_kb() - before, 100);
	EXPECT_EQ(settled(&all), 11 * switches);
	EXPECT_EQ(settled(&lost), 0);
}

GPU_TEST(count, times_and_kinds_of_preemption)
{
	struct event kinds[4], preempt[4], save[4], restore[4], cilp_time, other = count(TAG(2));
	struct event all_save = count(SAVE_TIME), saves = count(TAG(3));

	cilp_time = count(PREEMPT_TIME | TAG(0x0d));
	for (int kind = 0; kind < 4; kind++) {
		pid_t pid = client_new(100 * US, 100 + kind, kind)->pid;

		kinds[kind] = count(TAG(0x0a + kind));
		preempt[kind] = count_for(PREEMPT_TIME, pid);
		save[kind] = count_for(SAVE_TIME, pid);
		restore[kind] = count_for(RESTORE_TIME, pid);
	}
	contexts_run();
	clients_wait();

	for (int kind = 0; kind < 4; kind++) {
		long long loads = 100 + kind;

		EXPECT_EQ(settled(&kinds[kind]), loads);
		EXPECT_NEAR(settled(&preempt[kind]), loads * PREEMPT_NS(kind), 2 * loads);
		EXPECT_NEAR(settled(&save[kind]), loads * SAVE_NS, 2 * loads);
		EXPECT_NEAR(settled(&restore[kind]), loads * RESTORE_NS, 2 * loads);
	}
	EXPECT_EQ(settled(&other), 0);
	EXPECT_EQ(settled(&saves), 406);
	EXPECT_NEAR(settled(&all_save), 406 * SAVE_NS, 2 * 406);
	EXPECT_NEAR(settled(&cilp_time), 103 * PREEMPT_NS(3), 2 * 103);
}

FIXTURE(timer) {};
FIXTURE_VARIANT(timer) { long hz; };
FIXTURE_VARIANT_ADD(timer, nominal) { 31250000 };
FIXTURE_VARIANT_ADD(timer, fast_by_2_percent) { 31875000 };
FIXTURE_VARIANT_ADD(timer, as_on_gm20b) { 19200000 };

FIXTURE_SETUP(timer)
{
	set_key("timer", "%ld", variant->hz);
	keep_awake();
}

FIXTURE_TEARDOWN(timer) { restore_ctxsw(); }

GPU_TEST(timer, residency_is_what_was_scheduled)
{
	struct event all = count(RESIDENCY), each[3];
	struct client *clients[3];
	long long total = 0, last_start = 0;

	for (int i = 0; i < 3; i++) {
		clients[i] = client_new(FAST_NS * (1 + 3 * i), 3000, i);
		each[i] = count_for(RESIDENCY, clients[i]->pid);
	}
	contexts_run();
	clients_wait();

	for (int i = 0; i < 3; i++)
		last_start = MAX(last_start, clients[i]->result.last_start_ns);
	for (int i = 0; i < 3; i++) {
		long long truth = clients[i]->result.resident_ns;
		long long step = 1000 * MS / variant->hz;
		bool last = clients[i]->result.last_start_ns == last_start;

		/* A slice can be off by a step of PTIMER. The last stays loaded while it exits. */
		EXPECT_NEAR(settled(&each[i]), truth, last ? truth / 100 : 3000 * step);
		total += settled(&each[i]);
	}
	EXPECT_NEAR(settled(&all), total, total / 10000);
}

GPU_TEST(count, residency_includes_a_context_loaded_before_the_event)
{
	int fd = context_new(MS, 1, QEMU_GPU_CTXSW_WFI);
	struct perf_event_attr attr = counting(RESIDENCY);
	struct event mine, init, switches;
	long long start, span = 0;

	contexts_run();
	context_wait(fd);
	switches = count(SWITCHES);
	init = count_for(RESIDENCY, 1);
	attr.config1 = getpid();
	attr.disabled = 1;
	mine = open_on_gpu(attr);
	sleep_ns(20 * MS);

	for (int spans = 1; spans <= 2; spans++) {
		start = now_ns();
		event_ioctl(&mine, PERF_EVENT_IOC_ENABLE, 0);
		sleep_ns(50 * MS);
		EXPECT_NEAR(event_count(&mine), span + 50 * MS,
			    lags() ? LAG_NS + 500 * US : 500 * US);
		event_ioctl(&mine, PERF_EVENT_IOC_DISABLE, 0);
		span += now_ns() - start;
		sleep_ns(30 * MS);
		EXPECT_NEAR(event_count(&mine), span, span / 100);
	}
	EXPECT_EQ(settled(&init), 0);
	EXPECT_EQ(settled(&switches), 0);
}

GPU_TEST(count, only_the_enabled_span_counts)
{
	struct perf_event_attr attr = counting(SWITCHES);
	int fd = context_new(FAST_NS * 10, 1000000, QEMU_GPU_CTXSW_WFI);
	long long truth = 0;
	struct event event;

	contexts_run();
	sleep_ns(10 * MS);
	attr.disabled = 1;
	event = open_on_gpu(attr);

	for (int i = 0; i < 10; i++) {
		/* Between two polls, so that older records are waiting in the ring */
		sleep_ns(2 * LAG_NS + 700 * US);
		truth -= context_result(fd).loads;
		event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0);
		sleep_ns(5 * MS + 300 * US * i);
		event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);
		truth += context_result(fd).loads;
		EXPECT_NEAR(settled(&event), truth, i + 1);
	}
}

GPU_TEST(count, read_has_what_has_landed)
{
	int fd = context_new(FAST_NS, 1000000, QEMU_GPU_CTXSW_WFI);
	struct event event = count(SWITCHES);
	long long lag = lags() ? (LAG_NS + 500 * US * slowdown()) / FAST_NS : 0;

	contexts_run();
	for (int i = 0; i < 50; i++) {
		long long before, value;

		sleep_ns(370 * US);
		before = context_result(fd).loads;
		value = event_count(&event);
		ASSERT_GE(value, before - lag);
		ASSERT_LE(value, context_result(fd).loads);
	}
}

GPU_TEST(count, group_shows_one_instant)
{
	struct perf_event_attr attr = counting(SWITCHES);
	struct event leader;
	__u64 values[9];

	context_new(FAST_NS / 2, 1000000, QEMU_GPU_CTXSW_WFI);
	attr.read_format = PERF_FORMAT_GROUP;
	attr.disabled = 1;
	leader = open_on_gpu(attr);
	for (int i = 1; i < 8; i++)
		event_open_in(counting(SWITCHES), -1, 0, leader.fd);
	contexts_run();

	for (int i = 0; i < 100; i++) {
		event_ioctl(&leader, i % 10 ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
		sleep_ns(211 * US);
		ASSERT_EQ(read(leader.fd, values, sizeof(values)), sizeof(values));
		ASSERT_EQ(values[1], values[8]);
	}
	EXPECT_GT(values[1], 0);
}

/* To make room for a pinned event, perf takes all the others off the PMU and puts them back. */
GPU_TEST(count, being_rescheduled_loses_nothing)
{
	struct event switches = count(SWITCHES), residency = count(RESIDENCY), pinned;
	struct client *client = client_new(FAST_NS, 5000, QEMU_GPU_CTXSW_WFI);
	struct perf_event_attr attr = counting(LOST);

	attr.pinned = 1;
	pinned = open_on_gpu(attr);
	contexts_run();
	while (clients_run_on()) {
		event_ioctl(&pinned, PERF_EVENT_IOC_DISABLE, 0);
		event_ioctl(&pinned, PERF_EVENT_IOC_ENABLE, 0);
		sleep_ns(5 * FAST_NS);
	}
	EXPECT_EQ(settled(&switches), 5000);
	EXPECT_NEAR(settled(&residency), client->result.resident_ns,
		    client->result.resident_ns / 50);
}

static int compare(const void *a, const void *b)
{
	const long long *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

/* Each interval comes from one poll's few records, so a poll that is held up skews it. */
static long long median_poll_interval(void)
{
	long long seen[25];

	for (size_t i = 0; i < ARRAY_SIZE(seen); i++) {
		sleep_ns(2 * MS);
		seen[i] = statistic("poll_interval_ns");
	}
	qsort(seen, ARRAY_SIZE(seen), sizeof(*seen), compare);
	return seen[ARRAY_SIZE(seen) / 2];
}

GPU_TEST(count, polling_follows_the_rate)
{
	long size = resize_ring(256), idle_interval = MIN(size * 4 * US, LAG_NS);
	struct event lost = count(LOST);
	int fd;

	sleep_ns(10 * MS);
	EXPECT_EQ(statistic("poll_interval_ns"), idle_interval);

	fd = context_new(20 * US, 1000000, QEMU_GPU_CTXSW_WFI);
	contexts_run();
	EXPECT_NEAR(median_poll_interval(), size / 8 * 20 * US, 60 * US);
	context_close(fd);
	sleep_ns(10 * MS);
	EXPECT_EQ(statistic("poll_interval_ns"), idle_interval);
	EXPECT_EQ(settled(&lost), 0);
}

int main(int argc, char **argv)
{
	ctxsw_prepare();
	return test_harness_run(argc, argv);
}
