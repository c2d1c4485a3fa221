// SPDX-License-Identifier: GPL-2.0
/*
 * The rate limit of the GPU PMUs' samples
 */
#include <kunit/test.h>

#include "../gpu/pace.h"

#define START	1000000000ULL

static const struct pace_case {
	const char *name;
	u64 step, cost, slack;
	unsigned int offered, taken;
} pace_cases[] = {
	{ "slower than the limit", 20, 10, 0, 100, 100 },
	{ "exactly at the limit", 10, 10, 0, 100, 100 },
	{ "twice the limit", 5, 10, 0, 100, 50 },
	{ "a burst uses up the slack", 0, 10, 70, 100, 8 },
	{ "slack keeps the rate when steps do not divide the cost", 7, 10, 10, 101, 72 },
};

KUNIT_ARRAY_PARAM_DESC(pace, pace_cases, name);

static void pacing(struct kunit *test)
{
	const struct pace_case *c = test->param_value;
	unsigned int taken = 0;
	u64 paid_until = 0;

	for (unsigned int i = 0; i < c->offered; i++)
		taken += gpu_pace(&paid_until, START + i * c->step, c->cost, c->slack);
	KUNIT_EXPECT_EQ(test, taken, c->taken);
}

static void slack_does_not_reach_before_time_began(struct kunit *test)
{
	u64 paid_until = 0;

	KUNIT_EXPECT_TRUE(test, gpu_pace(&paid_until, 5, 10, 1000));
	KUNIT_EXPECT_EQ(test, paid_until, 10);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(pacing, pace_gen_params),
	KUNIT_CASE(slack_does_not_reach_before_time_began),
	{}
};

static struct kunit_suite suite = {
	.name = "pmukit_gpu_pace",
	.test_cases = cases,
};

kunit_test_suite(suite);
