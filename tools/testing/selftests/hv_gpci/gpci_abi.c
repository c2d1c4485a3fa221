// SPDX-License-Identifier: GPL-2.0
/*
 * What opens, and with which errno the rest is refused. The stock driver passes
 * the fixture "kept".
 */
#include "common.h"
#include "kselftest_harness.h"

static int open_errno(struct perf_event_attr attr)
{
	return event_errno(attr, -1, 0);
}

FIXTURE(kept) {};
FIXTURE_SETUP(kept) {}
/* In the parent, since a test may give up root */
FIXTURE_TEARDOWN_PARENT(kept) { reset_model(); }

TEST_F(kept, malformed_attributes)
{
	struct perf_event_attr attr = queuing(0);

	EXPECT_EQ(open_errno(field(QUEUING, 1, 8, 0)), EINVAL);
	EXPECT_EQ(open_errno(field(QUEUING, 1, 8, 9)), EINVAL);
	EXPECT_EQ(open_errno(field(QUEUING, 1, 4057, 8)), EINVAL);
	EXPECT_EQ(open_errno(field(QUEUING, 1, 0xfffffffc, 8)), EINVAL);
	EXPECT_EQ(open_errno(field(0x777, 1, 0, 8)), EINVAL);
	EXPECT_EQ(event_errno(attr, 0, -1), EINVAL);
	EXPECT_EQ(event_errno(attr, 0, 0), EINVAL);
	for (int bit = 0; bit < 63; bit++) {
		attr.config2 = 1ULL << bit;
		ASSERT_EQ(open_errno(attr), EINVAL);
	}
	attr.config2 = 0;
	attr.exclude_user = 1;
	EXPECT_EQ(open_errno(attr), EINVAL);
}

TEST_F(kept, sampling_is_not_supported)
{
	struct perf_event_attr attr = queuing(0);

	attr.sample_period = 1000;
	EXPECT_EQ(open_errno(attr), EOPNOTSUPP);
	attr.sample_period = 0;
	attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	EXPECT_EQ(open_errno(attr), EOPNOTSUPP);
}

TEST_F(kept, ordinary_user_is_refused)
{
	become_nobody();
	EXPECT_EQ(open_errno(queuing(0)), EACCES);
}

TEST_F(kept, each_return_code)
{
	static const char * const faults[] = {
		"gpci.fail=hardware", "gpci.fail=function", "gpci.fail=unavailable",
		"gpci.fail=privilege", "gpci.fail=parameter",
	};

	for (int i = 0; i < ARRAY_SIZE(faults); i++) {
		hwctl(faults[i]);
		EXPECT_EQ(open_errno(queuing(0)), EINVAL);
	}
	hwctl("gpci.fail=authority");
	EXPECT_EQ(open_errno(queuing(0)), EPERM);
	hwctl("gpci.fail=none");
	/* More of them than a buffer holds */
	hwctl("gpci.partitions=200");
	EXPECT_EQ(open_errno(queuing(0)), 0);
}

TEST_F(kept, counters_grow_at_their_rates)
{
	static const struct { __u32 request, index, offset, unit; } counters[] = {
		{ 0x10, 5, 0, 5 }, { 0x20, 2, 0x28, 2 }, { 0xe0, OWN, 0x48, 1 },
		{ 0xf0, OWN, 0x18, 0 }, { 0xf4, OWN, 0, 0 }, { 0x100, 3, 0x10, 3 },
	};

	for (int i = 0; i < ARRAY_SIZE(counters); i++) {
		struct event event = open_on_cpu0(field(counters[i].request, counters[i].index,
							counters[i].offset, 8), -1);
		struct watch watch = watch_start(&event);

		busy_us(20000);
		EXPECT_NEAR(watch_error(&watch, rate(counters[i].unit, counters[i].offset)), 0,
			    SLACK);
	}
}

TEST_F(kept, offset_may_reach_a_later_element)
{
	struct event event = open_on_cpu0(field(QUEUING, 1, 2 * 80 + 8, 8), -1);
	struct watch watch = watch_start(&event);

	busy_us(20000);
	EXPECT_NEAR(watch_error(&watch, rate(3, 8)), 0, SLACK);
}

FIXTURE(refused) {};
FIXTURE_SETUP(refused) {}
FIXTURE_TEARDOWN(refused) { reset_model(); }

TEST_F(refused, field_beyond_the_reply)
{
	EXPECT_EQ(open_errno(field(QUEUING, 1, 4 * 80 - 8, 8)), 0);
	EXPECT_EQ(open_errno(field(QUEUING, 1, 4 * 80 - 7, 8)), EINVAL);
	EXPECT_EQ(open_errno(field(0xf4, OWN, 0x10, 8)), EINVAL);
}

TEST_F(refused, absent_unit)
{
	struct perf_event_attr vcpu = field(0xa0, 1, 16, 2);

	hwctl("gpci.absent=2");
	EXPECT_EQ(open_errno(field(QUEUING, 2, 8, 8)), EINVAL);
	EXPECT_EQ(open_errno(field(QUEUING, 3, 8, 8)), 0);
	EXPECT_EQ(open_errno(field(QUEUING, 5, 8, 8)), EINVAL);
	EXPECT_EQ(open_errno(field(0x10, 2, 0, 8)), EINVAL);
	vcpu.config1 += 1;
	EXPECT_EQ(open_errno(vcpu), 0);
	vcpu.config1 += 1;
	EXPECT_EQ(open_errno(vcpu), EINVAL);
}

TEST_F(refused, request_that_writes)
{
	hwctl("gpci.version=6");
	hwctl("gpci.lab=on");
	EXPECT_EQ(open_errno(field(0x80001000, OWN, 0, 8)), EINVAL);
	EXPECT_EQ(hwctl_number("gpci.writes"), 0);
	EXPECT_EQ(open_errno(field(0x80002000, 1, 8, 8)), 0);
}

TEST_F(refused, malformed_replies)
{
	static const char * const replies[] = {
		"gpci.reply=empty", "gpci.reply=overcount", "gpci.reply=sizeless",
	};

	for (int i = 0; i < ARRAY_SIZE(replies); i++) {
		hwctl(replies[i]);
		EXPECT_EQ(open_errno(queuing(0)), EINVAL);
	}
}

TEST_F(refused, ordinary_user_causes_no_hypercall)
{
	struct perf_event_attr attr = queuing(0);

	attr.exclude_kernel = 1;
	new_calls();
	if (!fork()) {
		become_nobody();
		_exit(!event_errno(attr, 0, -1) || !open_errno(attr));
	}
	wait(NULL);
	EXPECT_EQ(new_calls(), 0);
}

int main(int argc, char **argv)
{
	system_prepare();
	return test_harness_run(argc, argv);
}
