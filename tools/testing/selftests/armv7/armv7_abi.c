// SPDX-License-Identifier: GPL-2.0
/*
 * The errors of perf_event_open() on a Cortex-A7. The stock driver passes too.
 */
#include "common.h"
#include "kselftest_harness.h"

static int errno_of(__u32 type, __u64 config)
{
	struct perf_event_attr attr = raw_event(0, ALL, 0);

	attr.type = type;
	attr.config = config;
	return event_errno(attr, 0, -1);
}

TEST(generic_events)
{
	EXPECT_EQ(errno_of(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES), 0);
	EXPECT_EQ(errno_of(PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND), ENOENT);
	EXPECT_EQ(errno_of(PERF_TYPE_HARDWARE, PERF_COUNT_HW_MAX), EINVAL);
	EXPECT_EQ(errno_of(PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_LL), 0);
	EXPECT_EQ(errno_of(PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_NODE), ENOENT);
	EXPECT_EQ(errno_of(PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_MAX), EINVAL);
}

TEST(every_raw_code_opens)
{
	int type = read_number(PMUS "armv7_cortex_a7/type");

	for (int code = 0; code < 256; code++) {
		ASSERT_EQ(errno_of(PERF_TYPE_RAW, code), 0);
		ASSERT_EQ(errno_of(type, code), 0);
	}
}

TEST(higher_raw_bits_are_dropped)
{
	struct event event = event_open(raw_event(0x7f00 | INSTRUCTIONS, USER, 0));

	EXPECT_NEAR(count_spin(&event, 1000), 1000000, 5000);
}

TEST(unsupported_attributes)
{
	struct perf_event_attr branches = raw_event(CYCLES, ALL, 1000), idle = branches;

	branches.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	branches.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	idle.exclude_idle = 1;
	EXPECT_EQ(event_errno(branches, 0, -1), EOPNOTSUPP);
	EXPECT_EQ(event_errno(idle, -1, 0), EOPNOTSUPP);
}

TEST(group_has_to_fit)
{
	struct event leader = event_start(raw_event(CYCLES, ALL, 0));
	struct perf_event_attr extra = raw_event(INSTRUCTIONS, ALL, 0);

	for (int i = 0; i < 4; i++)
		open_sibling(&leader, INSTRUCTIONS, ALL);
	EXPECT_EQ(event_errno_in(extra, 0, -1, leader.fd), 0);
	extra.enable_on_exec = 1;
	EXPECT_EQ(event_errno_in(extra, 0, -1, leader.fd), EINVAL);
	extra.enable_on_exec = 0;
	extra.disabled = 0;
	EXPECT_EQ(event_errno_in(extra, 0, -1, leader.fd), EINVAL);
	extra.config = CYCLES;
	EXPECT_EQ(event_errno_in(extra, 0, -1, leader.fd), EINVAL);
	extra.type = PERF_TYPE_SOFTWARE;
	extra.config = PERF_COUNT_SW_PAGE_FAULTS;
	EXPECT_EQ(event_errno_in(extra, 0, -1, leader.fd), 0);
}

TEST(ordinary_user_counts_user_mode)
{
	struct event event;

	become_nobody();
	EXPECT_EQ(event_errno(raw_event(CYCLES, ALL, 0), 0, -1), EACCES);
	event = event_open(raw_event(CYCLES, USER, 0));
	EXPECT_NEAR(count_spin(&event, 1000), 1000000, 5000);
}

int main(int argc, char **argv)
{
	system_prepare();
	return test_harness_run(argc, argv);
}
