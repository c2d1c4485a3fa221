// SPDX-License-Identifier: GPL-2.0
/*
 * The ARMv7 software increment, as a caller in the kernel sees it
 */
#include <kunit/test.h>
#include <linux/perf/armv7_pmu.h>

#include "../armv7.h"

static u64 count_of_three_increments(struct kunit *test, bool exclude_kernel)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = sizeof(attr),
		.config = V7_EVENT_SW_INCR,
		.exclude_kernel = exclude_kernel,
	};
	struct v7_pmu *pmu = raw_cpu_ptr(&v7_cpus)->pmu;
	struct perf_event *event;
	u64 count, time;

	if (!pmu || !pmu->has_filters || pmu->prohibited || !(pmu->named_events & BIT(attr.config)))
		kunit_skip(test, "needs a PMUv2 that counts sw_incr");

	/* With no event, it does nothing. */
	armv7_pmu_sw_increment();
	attr.type = pmu->pmu.type;
	event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, event);
	for (int i = 0; i < 3; i++)
		armv7_pmu_sw_increment();
	count = perf_event_read_value(event, &time, &time);
	perf_event_release_kernel(event);
	return count;
}

static void counts_as_kernel_mode(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, count_of_three_increments(test, false), 3);
	KUNIT_EXPECT_EQ(test, count_of_three_increments(test, true), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(counts_as_kernel_mode),
	{}
};

static struct kunit_suite suite = {
	.name = "armv7_increment",
	.test_cases = cases,
};

kunit_test_suite(suite);
