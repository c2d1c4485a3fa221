// SPDX-License-Identifier: GPL-2.0
/*
 * Firmware and hardware that misbehave
 */
#include <fcntl.h>

#include "common.h"
#include "kselftest_harness.h"

#define SLICE_NS (100 * US)

struct counts {
	struct event switches, residency, lost, invalid;
};

static struct counts count_all(void)
{
	return (struct counts){ count(SWITCHES), count(RESIDENCY), count(LOST), count(INVALID) };
}

FIXTURE(fault) { long long misuses; };

FIXTURE_SETUP(fault)
{
	self->misuses = misuse_count();
	keep_awake();
}

FIXTURE_TEARDOWN(fault)
{
	restore_ctxsw();
	EXPECT_EQ(misuse_count(), self->misuses);
}

FIXTURE(bad) {};
FIXTURE_VARIANT(bad) { const char *kind; int cost; };
FIXTURE_VARIANT_ADD(bad, magic) { "magic", 1 };
FIXTURE_VARIANT_ADD(bad, missing) { "missing", 1 };
FIXTURE_VARIANT_ADD(bad, future) { "future", 1 };
FIXTURE_VARIANT_ADD(bad, past) { "past", 1 };
FIXTURE_VARIANT_ADD(bad, order) { "order", 1 };
FIXTURE_VARIANT_ADD(bad, tag) { "tag", 0 };

FIXTURE_SETUP(bad)
{
	set_key("bad-kind", "%s", variant->kind);
	keep_awake();
}

FIXTURE_TEARDOWN(bad) { restore_ctxsw(); }

GPU_TEST(bad, record_costs_only_itself)
{
	struct counts counts = count_all();

	set_key("bad-at", "500");
	make_switches(1000, SLICE_NS);
	EXPECT_EQ(settled(&counts.switches), 1000 - variant->cost);
	EXPECT_EQ(settled(&counts.invalid), variant->cost);
	EXPECT_EQ(settled(&counts.lost), 0);
	EXPECT_EQ(statistic("unknown_tags"), !variant->cost);
}

GPU_TEST(fault, last_record_that_never_lands_is_given_up)
{
	struct counts counts = count_all();

	set_key("bad-kind", "missing");
	set_key("bad-at", "10");
	make_switches(10, SLICE_NS);
	EXPECT_EQ(event_count(&counts.switches), 9);
	EXPECT_EQ(event_count(&counts.invalid), 1);
}

GPU_TEST(fault, late_records_are_waited_for)
{
	struct counts counts = count_all();
	struct client *client = client_new(SLICE_NS, 1000, QEMU_GPU_CTXSW_WFI);
	struct event owned = count_for(SWITCHES, client->pid);

	set_key("late", "%lld", 1500 * US);
	contexts_run();
	clients_wait();
	EXPECT_EQ(event_count(&owned), 1000);
	EXPECT_EQ(event_count(&counts.invalid), 0);
	EXPECT_EQ(event_count(&counts.lost), 0);
}

FIXTURE(full) { long size; };
FIXTURE_VARIANT(full) { const char *policy; };
FIXTURE_VARIANT_ADD(full, drop) { "drop" };
FIXTURE_VARIANT_ADD(full, overwrite) { "overwrite" };

FIXTURE_SETUP(full)
{
	set_key("full", "%s", variant->policy);
	self->size = resize_ring(1000);
	keep_awake();
}

FIXTURE_TEARDOWN(full) { restore_ctxsw(); }

/* The poller cannot run while a real-time task does. */
static void hog(long long ns)
{
	long long end = now_ns() + ns;

	keep_the_cpu();
	while (now_ns() < end)
		;
}

GPU_TEST(full, burst_is_one_episode_and_its_time_is_nobodys)
{
	long long dropped = -hwctl_number("ctxsw.dropped"), seen, each;
	bool lapped = !strcmp(variant->policy, "overwrite");
	long long overflows = -hwctl_number("ctxsw.overflows");
	struct counts counts = count_all();
	/* With one context, the records on both sides of the hole match, and do not reveal it. */
	int fd = context_new(FAST_NS, 5000, QEMU_GPU_CTXSW_WFI);

	contexts_run();
	sleep_ns(500 * FAST_NS);
	hog(2500 * FAST_NS);
	context_wait(fd);
	context_close(fd);

	dropped += hwctl_number("ctxsw.dropped");
	ASSERT_GT(dropped, 1400);
	ASSERT_EQ(overflows + hwctl_number("ctxsw.overflows"), 1);
	EXPECT_EQ(settled(&counts.lost), 1);
	EXPECT_EQ(settled(&counts.invalid), 0);

	/* When lapped, the driver gives up an eighth of the ring too. */
	seen = settled(&counts.switches);
	EXPECT_NEAR(seen, 5000 - dropped - lapped * self->size / 8, lapped * 10);
	each = FAST_NS - PREEMPT_NS(0) - SAVE_NS - BETWEEN_NS - RESTORE_NS;
	EXPECT_NEAR(settled(&counts.residency), seen * each, 100 * FAST_NS);
}

GPU_TEST(full, burst_that_ends_unseen_is_an_episode)
{
	struct counts counts = count_all();

	/* Two laps to the record, which leave the indices equal if the firmware overwrites */
	context_new(FAST_NS, 2 * self->size + lags(), QEMU_GPU_CTXSW_WFI);
	keep_the_cpu();
	contexts_run();
	hog(2100 * FAST_NS);
	sleep_ns(20 * MS);
	EXPECT_EQ(settled(&counts.lost), 1);
	EXPECT_NEAR(settled(&counts.switches), self->size - 70, 70);
}

GPU_TEST(full, ring_that_filled_before_the_event_is_no_loss)
{
	struct counts counts;

	make_switches(2500, FAST_NS);
	counts = count_all();
	make_switches(2500, FAST_NS);
	EXPECT_EQ(settled(&counts.switches), 2500);
	EXPECT_EQ(settled(&counts.lost), 0);
	EXPECT_EQ(settled(&counts.invalid), 0);
}

GPU_TEST(fault, lost_writes_are_made_again)
{
	struct counts counts;

	use_enable_bit();
	resize_ring(1000);
	/* The first event has to set the enable bit, or to pass these records. */
	make_switches(10, SLICE_NS);
	set_key("lose-writes", "2");
	counts = count_all();
	/* More than one poll tries, and then the slots of a ring that goes round three times */
	set_key("lose-writes", "11");
	make_switches(3000, SLICE_NS);

	EXPECT_EQ(statistic("lost_writes"), 13);
	EXPECT_EQ(settled(&counts.switches), 3000);
	EXPECT_EQ(settled(&counts.lost), 0);
	EXPECT_EQ(settled(&counts.invalid), 0);
}

GPU_TEST(fault, failed_reads_cost_nothing)
{
	struct counts counts = count_all();

	for (int every = 2; every <= 4; every++) {
		set_key("lose-reads", "%d", every);
		make_switches(300, SLICE_NS);
		/* An idle GPU is asked which context it has. */
		sleep_ns(30 * MS);
	}
	EXPECT_STREQ(first_line(PMU "state"), "tracing");
	EXPECT_EQ(settled(&counts.switches), 900);
	EXPECT_EQ(settled(&counts.lost), 0);
	EXPECT_EQ(settled(&counts.invalid), 0);
}

GPU_TEST(fault, records_outlast_a_poll_without_an_answer)
{
	int fd = context_new(SLICE_NS, 1000, QEMU_GPU_CTXSW_WFI);
	struct counts counts = count_all();

	/* The polls are 4 ms apart, so each of these meets at most one, and some must. */
	for (int i = 0; i < 8; i++)
		set_key_later(20 * MS + i * 8500 * US, 1500 * US, "ctxsw.lose-reads=1");
	contexts_run();
	context_wait(fd);
	sleep_ns(20 * MS);
	EXPECT_EQ(settled(&counts.switches), 1000);
	EXPECT_EQ(settled(&counts.lost), 0);
}

GPU_TEST(fault, slow_flush_of_memory_is_waited_for)
{
	struct counts counts = count_all();

	set_key("flush-ns", "%lld", 1500 * US);
	make_switches(20, MS);
	EXPECT_EQ(settled(&counts.switches), 20);
	EXPECT_EQ(statistic("timeouts"), 0);
}

GPU_TEST(fault, switch_that_is_flushed_midway_counts_once)
{
	long long unfinished = hwctl_number("ctxsw.unfinished");
	long long loads = -hwctl_number("ctxsw.switches");
	struct event saves = count(TAG(3)), restores = count(TAG(4));
	struct counts counts = count_all();
	int fds[2];

	for (int i = 0; i < 2; i++)
		fds[i] = context_new(FAST_NS, 1000000000, QEMU_GPU_CTXSW_WFI);
	contexts_run();
	/* The end of any context makes the driver flush. */
	for (int i = 0; i < 400; i++) {
		context_close(context_new(MS, 1, QEMU_GPU_CTXSW_WFI));
		sleep_ns(20 * US + 137 * i);
	}
	context_close(fds[0]);
	context_close(fds[1]);

	loads += hwctl_number("ctxsw.switches");
	ASSERT_GT(hwctl_number("ctxsw.unfinished"), unfinished);
	EXPECT_EQ(settled(&counts.switches), loads);
	EXPECT_EQ(settled(&saves), loads);
	EXPECT_EQ(settled(&restores), loads);
	EXPECT_EQ(settled(&counts.lost), 0);
	EXPECT_EQ(settled(&counts.invalid), 0);
}

GPU_TEST(fault, pointer_without_a_stamp_is_no_context)
{
	struct counts counts = count_all();
	long long residency;

	set_key("stale", "on");
	for (int i = 0; i < 3; i++)
		make_switches(10, SLICE_NS);
	residency = settled(&counts.residency);
	sleep_ns(30 * MS);
	EXPECT_EQ(settled(&counts.residency), residency);
	EXPECT_EQ(settled(&counts.switches), 30);
	EXPECT_EQ(settled(&counts.lost), 0);
}

GPU_TEST(fault, silent_firmware_is_not_an_idle_gpu)
{
	struct counts counts = count_all();

	set_key("silent", "on");
	sleep_ns(100 * MS);
	EXPECT_STREQ(first_line(PMU "state"), "tracing");
	EXPECT_EQ(settled(&counts.lost), 0);

	make_switches(100, MS);
	EXPECT_STREQ(first_line(PMU "state"), "silent");
	EXPECT_EQ(settled(&counts.lost), 1);
	EXPECT_EQ(settled(&counts.switches), 0);
	EXPECT_EQ(settled(&counts.residency), 0);

	set_key("silent", "off");
	make_switches(100, MS);
	EXPECT_STREQ(first_line(PMU "state"), "tracing");
	EXPECT_EQ(settled(&counts.switches), 100);
	EXPECT_EQ(settled(&counts.lost), 1);
}

GPU_TEST(fault, records_that_do_not_join_are_an_episode)
{
	struct counts counts = count_all();

	for (int i = 0; i < 7; i++)
		client_new(SLICE_NS, 1000, QEMU_GPU_CTXSW_WFI);
	contexts_run();
	set_key_later(100 * MS, 3 * SLICE_NS, "ctxsw.silent=on");
	clients_wait();
	EXPECT_EQ(settled(&counts.switches), 7000 - 3);
	EXPECT_EQ(settled(&counts.lost), 1);
}

GPU_TEST(fault, reset_is_put_down_to_the_loaded_context)
{
	struct event resets = open_on_gpu(sampling(RESETS));
	int fd = context_new(10000 * MS, 1, QEMU_GPU_CTXSW_WFI);
	struct counts counts = count_all();
	const struct sample *sample;
	long long truth;

	client_new(SLICE_NS, 1000, QEMU_GPU_CTXSW_WFI);
	contexts_run();
	set_key_later(50 * MS, 0, "ctxsw.fault=hang");
	EXPECT_EQ(context_finish(fd) ? errno : 0, EIO);
	truth = context_result(fd).resident_ns;
	clients_wait();

	sample = next_sample(&resets, NULL);
	ASSERT_NE(sample, NULL);
	EXPECT_EQ(sample->pid, getpid());
	EXPECT_EQ(settled(&resets), 1);
	/* This GPU goes on at once, so a switch or two may precede the new start of the trace. */
	EXPECT_NEAR(settled(&counts.switches), 1000, 1 + slowdown() * 2);
	/* The client stays loaded while it exits. */
	EXPECT_NEAR(settled(&counts.residency), truth + 1000 * (SLICE_NS - 4416),
		    (1 + slowdown()) * MS);
	EXPECT_EQ(settled(&counts.invalid), 0);
	EXPECT_EQ(settled(&counts.lost), 0);
	/* A method that is sent to a hung engine is never answered. */
	EXPECT_EQ(statistic("timeouts"), 0);
}

GPU_TEST(fault, reset_that_nobody_reports_is_an_episode)
{
	struct counts counts;

	use_enable_bit();
	counts = count_all();
	client_new(SLICE_NS, 2000, QEMU_GPU_CTXSW_WFI);
	contexts_run();
	set_key_later(50 * MS, 0, "ctxsw.fault=mailboxes");
	clients_wait();
	EXPECT_EQ(settled(&counts.lost), 1);
	EXPECT_EQ(settled(&counts.invalid), 0);
	/* Those since the last poll are gone, and those until the trace has been restarted. */
	EXPECT_GE(settled(&counts.switches), 2000 - LAG_NS / SLICE_NS - 10 * slowdown());
	EXPECT_LT(settled(&counts.switches), 2000);
}

GPU_TEST(fault, gpu_that_reads_as_ones_charges_nothing)
{
	int fd = context_new(MS, 1, QEMU_GPU_CTXSW_WFI);
	struct counts counts = count_all();
	long long frozen;

	contexts_run();
	context_wait(fd);
	EXPECT_EQ(settled(&counts.switches), 1);
	set_key("vanish", "on");
	sleep_ns(10 * MS);
	frozen = event_count(&counts.residency);
	sleep_ns(50 * MS);
	EXPECT_EQ(event_count(&counts.residency), frozen);
	EXPECT_STREQ(first_line(PMU "state"), "broken");
	EXPECT_EQ(settled(&counts.lost), 1);

	set_key("vanish", "off");
	sleep_ns(10 * MS);
	make_switches(100, SLICE_NS);
	EXPECT_EQ(settled(&counts.switches), 101);
	EXPECT_EQ(settled(&counts.lost), 1);
	EXPECT_EQ(settled(&counts.invalid), 0);
}

static void expect_eagain(struct __test_metadata *_metadata, const char *path)
{
	int fd = open(path, O_RDONLY);
	char byte;

	EXPECT_EQ(read(fd, &byte, 1) < 0 ? errno : 0, EAGAIN);
	EXPECT_EQ(pread(fd, &byte, 1, 1) < 0 ? errno : 0, EAGAIN);
	EXPECT_EQ(lseek(fd, 1, SEEK_SET) < 0 ? errno : 0, EAGAIN);
	close(fd);
}

GPU_TEST(fault, sleeping_gpu_is_left_alone)
{
	struct event samples;
	struct counts counts;
	long long accesses;

	context_close_channels();
	if (!gpu_is_gp10b()) {
		set_key("autosleep", "on");
		rebind();
	}
	counts = count_all();
	samples = open_on_gpu(sampling(SWITCHES));

	for (int round = 1; round <= 2; round++) {
		struct client *client;

		accesses = hwctl_number("ctxsw.accesses");
		sleep_ns(50 * MS);
		EXPECT_STREQ(first_line(PMU "state"), "asleep");
		EXPECT_EQ(settled(&counts.switches), round - 1);
		expect_eagain(_metadata, DEBUGFS "ctxsw_trace_ring");
		expect_eagain(_metadata, DEBUGFS "ctxsw_trace_read");
		expect_eagain(_metadata, DEBUGFS "ctxsw_trace_write");
		EXPECT_EQ(hwctl_number("ctxsw.accesses"), accesses);

		/* PTIMER is somewhere else after each wake-up. */
		client = client_new(MS, 1, QEMU_GPU_CTXSW_WFI);
		contexts_run();
		clients_wait();
		EXPECT_NEAR(next_sample(&samples, NULL)->time,
			    client->result.first_start_ns + client->offset, 10 * US);
	}
	EXPECT_EQ(settled(&counts.lost), 0);
}

int main(int argc, char **argv)
{
	ctxsw_prepare();
	return test_harness_run(argc, argv);
}
