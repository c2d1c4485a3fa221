// SPDX-License-Identifier: GPL-2.0
/*
 * What can be opened, by whom, and what debugfs shows
 */
#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "common.h"
#include "kselftest_harness.h"

FIXTURE(abi) { long long misuses; };

FIXTURE_SETUP(abi)
{
	self->misuses = misuse_count();
	keep_awake();
}

FIXTURE_TEARDOWN(abi)
{
	restore_ctxsw();
	EXPECT_EQ(misuse_count(), self->misuses);
}

GPU_TEST(abi, bad_encodings_are_refused)
{
	static const __u64 bad[] = {
		INVALID + 1, TAG(0x06), TAG(0x0e), TAG(0xff),
		RESIDENCY | TAG(5), LOST | TAG(5), INVALID | TAG(5), SAVE_TIME | RESETS,
	};
	struct perf_event_attr attr = counting(SWITCHES);

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(refusal(counting(bad[i])), EINVAL)
			TH_LOG("config %#llx", bad[i]);
	}
	EXPECT_EQ(refusal(attr), 0);
	attr.config1 = 1ULL << 32;
	EXPECT_EQ(refusal(attr), EINVAL);
	attr.config1 = 0;
	attr.config2 = 1;
	EXPECT_EQ(refusal(attr), EINVAL);
}

GPU_TEST(abi, what_a_gpu_cannot_do_is_refused)
{
	struct perf_event_attr attr = sampling(SWITCHES);

	EXPECT_EQ(event_errno(attr, 0, -1), EINVAL);
	EXPECT_EQ(event_errno(attr, 0, 0), EINVAL);
	EXPECT_EQ(refusal(sampling(SAVE_TIME)), EOPNOTSUPP);
	EXPECT_EQ(refusal(sampling(LOST)), EOPNOTSUPP);

	attr.exclude_kernel = 1;
	EXPECT_EQ(refusal(attr), EINVAL);
	attr.exclude_kernel = 0;
	attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	EXPECT_EQ(refusal(attr), EOPNOTSUPP);
}

GPU_TEST(abi, cgroup_must_exist_and_apply)
{
	EXPECT_EQ(refusal(counting(SWITCHES | ROOT_CGROUP)), 0);
	EXPECT_EQ(refusal(counting(SWITCHES | NO_CGROUP)), ESRCH);
	EXPECT_EQ(refusal(counting(LOST | ROOT_CGROUP)), EINVAL);
}

GPU_TEST(abi, pid_must_exist_and_apply)
{
	struct perf_event_attr attr = counting(SWITCHES);

	attr.config1 = 30000;
	EXPECT_EQ(refusal(attr), ESRCH);
	attr.config1 = 0xffffffff;
	EXPECT_EQ(refusal(attr), ESRCH);
	attr.config1 = getpid();
	EXPECT_EQ(refusal(attr), 0);
	attr.config = LOST;
	EXPECT_EQ(refusal(attr), EINVAL);
}

GPU_TEST(abi, ordinary_user_is_refused_before_the_gpu_is_touched)
{
	long long accesses = hwctl_number("ctxsw.accesses");

	EXPECT_EQ(refusal_to_nobody(counting(SWITCHES), "1"), EACCES);
	EXPECT_EQ(hwctl_number("ctxsw.accesses"), accesses);
	EXPECT_EQ(refusal_to_nobody(counting(SWITCHES), "0"), 0);
}

GPU_TEST(abi, nothing_runs_without_an_event)
{
	/* nouveau makes accesses of its own for each channel. */
	const char *key = gpu_is_gp10b() ? "ctxsw.index-accesses" : "ctxsw.accesses";
	struct event event = count(SWITCHES);
	long long accesses, polls;

	EXPECT_STREQ(first_line(PMU "state"), "tracing");
	sleep_ns(5 * LAG_NS);
	event_close(&event);
	EXPECT_STREQ(first_line(PMU "state"), "off");

	accesses = hwctl_number(key);
	polls = statistic("polls");
	EXPECT_GT(polls, 0);
	make_switches(100, MS);
	EXPECT_EQ(hwctl_number(key), accesses);
	EXPECT_EQ(statistic("polls"), polls);
}

GPU_TEST(abi, enable_bit_is_set_only_while_tracing)
{
	struct event event;

	use_enable_bit();
	event = count(SWITCHES);
	make_switches(10, MS);
	EXPECT_EQ(read_number(DEBUGFS "ctxsw_trace_read") >> 31, 1);
	event_close(&event);

	/* Ten loads, and the last context's leaving */
	make_switches(10, MS);
	EXPECT_EQ(read_number(DEBUGFS "ctxsw_trace_read"), 11);
	EXPECT_EQ(read_number(DEBUGFS "ctxsw_trace_write"), 11);
}

GPU_TEST(abi, ring_is_shown_in_the_known_format)
{
	unsigned int prev, prev_id, next, next_id, tags[5];
	unsigned long long times[5];
	char text[4096] = "", *slot;
	int fd, used = 0;
	int fields;

	/* Without an enable bit, the firmware records though nobody reads. */
	client_new(MS, 1, QEMU_GPU_CTXSW_CTAP);
	client_new(MS, 1, QEMU_GPU_CTXSW_WFI);
	contexts_run();
	clients_wait();
	EXPECT_STREQ(first_line(DEBUGFS "ctxsw_trace_write"), "3");
	EXPECT_STREQ(first_line(DEBUGFS "ctxsw_trace_read"), "0");

	fd = open(DEBUGFS "ctxsw_trace_ring", O_RDONLY);
	ASSERT_GT(read(fd, text, sizeof(text) - 1), 0);
	slot = strstr(text, "record #1 (0000000000000080)\n\tmagic_lo=00000000\n"
			    "\tmagic_hi=600dbeef\n\tcontext_ptr=");
	ASSERT_NE(slot, NULL);
	slot = strstr(slot, "context_ptr");
	fields = sscanf(slot, "context_ptr=%8x\n\tcontext_id=%8x\n\tnew_context_ptr=%8x\n"
			"\tnew_context_id=%8x\n%n", &prev, &prev_id, &next, &next_id, &used);
	ASSERT_EQ(fields, 4);
	EXPECT_NE(next, prev);
	/* The test device's instance blocks lie side by side. */
	if (!gpu_is_gp10b())
		EXPECT_EQ(next, prev + 1);
	EXPECT_EQ(next_id, prev_id + 1);
	for (int i = 0; i < 5; i++) {
		slot += used;
		fields = sscanf(slot, "tag=%2x timestamp=%llx\n%n", tags + i, times + i, &used);
		ASSERT_EQ(fields, 2);
		EXPECT_EQ(tags[i], i == 1 ? 0x0c : i + 1);
	}
	EXPECT_EQ(times[2] - times[1], SAVE_NS);
	EXPECT_EQ(strncmp(slot + used, "record #2 ", 10), 0);
	EXPECT_NE(strstr(text, "(0000000000000180)\n\tmagic_lo=00000000\n"
			       "\tmagic_hi=00000000\nrecord #4 "), NULL);
}

static void *make_a_context(void *tid)
{
	*(pid_t *)tid = gettid();
	prctl(PR_SET_NAME, "a thread");
	context_new(MS, 3, QEMU_GPU_CTXSW_WFI);
	return (void *)(long)count_for(SWITCHES, gettid()).fd;
}

GPU_TEST(abi, context_belongs_to_the_process_not_the_thread)
{
	char text[1024] = "", line[64];
	pthread_t thread;
	pid_t tid;
	void *fd;

	prctl(PR_SET_NAME, "two\nlines");
	ASSERT_EQ(pthread_create(&thread, NULL, make_a_context, &tid), 0);
	pthread_join(thread, &fd);
	contexts_run();
	sleep_ns(10 * MS);
	EXPECT_EQ(settled(&(struct event){ .fd = (long)fd }), 3);

	ASSERT_GT(read(open(DEBUGFS "ctxsw_trace_stats", O_RDONLY), text, sizeof(text) - 1), 0);
	sprintf(line, " pid %d comm two\\nlines\n", getpid());
	EXPECT_NE(strstr(text, line), NULL) TH_LOG("%s", text);
}

int main(int argc, char **argv)
{
	ctxsw_prepare();
	return test_harness_run(argc, argv);
}
