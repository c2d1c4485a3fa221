// SPDX-License-Identifier: GPL-2.0
/*
 * Counts are exact, whatever the interrupt does.
 */
#include <sched.h>
#include <sys/mman.h>

#include "common.h"
#include "kselftest_harness.h"

/* Over two wraps of 32 bits */
#define LONG_ROUNDS	9000000

TEST(known_loop_counts_exactly_across_wraps)
{
	static const int codes[] = { INSTRUCTIONS, CYCLES, CPU_CYCLES };

	for (int i = 0; i < ARRAY_SIZE(codes); i++) {
		struct event event = event_open(raw_event(codes[i], USER, 0));
		__u64 overhead;

		/* The first call binds symbols. */
		count_spin(&event, 1);
		overhead = count_spin(&event, 1) - 1000;
		EXPECT_LT(overhead, 100);
		EXPECT_EQ(count_spin(&event, LONG_ROUNDS) - overhead, LONG_ROUNDS * 1000ULL);
		event_close(&event);
	}
}

/* A task's event is also read whenever the task is preempted, but this one is not. */
TEST(cpu_wide_count_keeps_up_with_the_clock_across_wraps)
{
	struct event event = event_open_in(raw_event(INSTRUCTIONS, ALL, 0), -1, 0, -1);
	long long ns = -now_ns();
	__u64 count = count_spin(&event, LONG_ROUNDS);

	ns += now_ns();
	EXPECT_NEAR(count, ns, ns / 1000);
}

TEST(two_cycles_events_share_a_group)
{
	struct event first = event_open(raw_event(CYCLES, ALL, 0));
	struct event second = open_sibling(&first, CYCLES, ALL);
	__u64 count = count_spin(&first, 5000);

	EXPECT_NEAR(count, 5000000, 100000);
	EXPECT_EQ(event_count(&second), count);
}

TEST(user_and_kernel_add_up)
{
	struct event all = event_open(raw_event(INSTRUCTIONS, ALL, 0));
	struct event user = open_sibling(&all, CYCLES, USER);
	struct event kernel = open_sibling(&all, CPU_CYCLES, KERNEL);
	__u64 count = count_spin(&all, 50000);

	EXPECT_NEAR(event_count(&user), 50000000, 5000);
	EXPECT_GT(event_count(&kernel), 0);
	EXPECT_EQ(event_count(&user) + event_count(&kernel), count);
}

static __u64 count_with_switches(struct event *event, int rounds)
{
	event_ioctl(event, PERF_EVENT_IOC_RESET, 0);
	event_ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
	for (int i = 0; i < 1000; i++) {
		spin(rounds);
		sched_yield();
	}
	event_ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
	return event_count(event);
}

TEST(task_switches_neither_add_nor_lose)
{
	pid_t partner = start_partner();
	struct event theirs = event_open_in(raw_event(CPU_CYCLES, KERNEL, 0), partner, -1, -1);
	struct event event = event_open(raw_event(INSTRUCTIONS, USER, 0));
	__u64 shorter;

	/* The two take turns on one counter. */
	event_ioctl(&theirs, PERF_EVENT_IOC_ENABLE, 0);
	count_with_switches(&event, 1);
	shorter = count_with_switches(&event, 1);
	EXPECT_NEAR(shorter, 1000000, 30000);
	EXPECT_EQ(count_with_switches(&event, 3) - shorter, 2000000);
	stop_task(partner);
}

/* The driver switches an event by a shorter path unless it has a user page. */
TEST(a_mapped_event_counts_the_same_across_switches)
{
	pid_t partner = start_partner();
	struct event plain = event_open(raw_event(INSTRUCTIONS, ALL, 0));
	struct event mapped = open_sibling(&plain, INSTRUCTIONS, ALL);
	__u64 count;

	ASSERT_NE(mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, mapped.fd, 0), MAP_FAILED);
	count = count_with_switches(&plain, 1);
	EXPECT_GT(count, 1000000);
	EXPECT_EQ(event_count(&mapped), count);
	stop_task(partner);
}

TEST(more_events_than_counters_take_turns)
{
	struct perf_event_attr attr = raw_event(INSTRUCTIONS, ALL, 0);
	struct event events[10];

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	for (int i = 0; i < ARRAY_SIZE(events); i++)
		events[i] = event_start(attr);
	spin(1000000);
	for (int i = 0; i < ARRAY_SIZE(events); i++) {
		struct { __u64 count, enabled, running; } value;

		ASSERT_EQ(read(events[i].fd, &value, sizeof(value)), sizeof(value));
		EXPECT_GT(value.running, value.enabled / 4);
		EXPECT_LT(value.running, value.enabled * 3 / 4);
		EXPECT_NEAR(value.count, value.running, value.running / 100);
	}
}

TEST(counting_goes_on_while_another_event_is_sampled)
{
	struct event sampler = event_start(raw_event(INSTRUCTIONS, ALL, 20011));
	struct event counter = event_start(raw_event(CYCLES, ALL, 0));
	long long ns, cycles;

	keep_the_cpu();
	ns = -now_ns();
	cycles = -event_count(&counter);
	spin(200000);
	ns += now_ns();
	cycles += event_count(&counter);
	/* A tick may pause the PMU, but not 10,000 samples by even two cycles each. */
	EXPECT_NEAR(cycles, ns, 20000);
	EXPECT_GE(take_profile(&sampler).samples, 10000);
}

TEST(increments_by_file_count_as_user_mode)
{
	struct event all = event_start(raw_event(SW_INCR, ALL, 0));
	struct event user = event_start(raw_event(SW_INCR, USER, 0));
	struct event kernel = event_start(raw_event(SW_INCR, KERNEL, 0));

	increment_by_file("7");
	increment_by_file("1000\n");
	EXPECT_EQ(event_count(&all), 1007);
	EXPECT_EQ(event_count(&user), 1007);
	EXPECT_EQ(event_count(&kernel), 0);
}

TEST(task_event_may_exclude_idle)
{
	struct perf_event_attr attr = raw_event(INSTRUCTIONS, USER, 0);
	struct event event;

	attr.exclude_idle = 1;
	event = event_open(attr);
	EXPECT_NEAR(count_spin(&event, 1000), 1000000, 5000);
}

int main(int argc, char **argv)
{
	system_prepare();
	return test_harness_run(argc, argv);
}
