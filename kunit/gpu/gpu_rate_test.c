// SPDX-License-Identifier: GPL-2.0
/*
 * The rate limit of the GPU PMUs' samples
 */
#include <kunit/test.h>

#include "../rate.h"

#define START	1000000000ULL

static const struct rate_case {
	const char *name;
	u64 step, cost, slack;
	unsigned int offered, taken;
} rate_cases[] = {
	{ "slower than the limit", 20, 10, 0, 100, 100 },
	{ "exactly at the limit", 10, 10, 0, 100, 100 },
	{ "twice the limit", 5, 10, 0, 100, 50 },
	{ "a burst uses up the slack", 0, 10, 70, 100, 8 },
	{ "slack keeps the rate when steps do not divide the cost", 7, 10, 10, 101, 72 },
};

KUNIT_ARRAY_PARAM_DESC(rate, rate_cases, name);

static void limiting(struct kunit *test)
{
	const struct rate_case *c = test->param_value;
	unsigned int taken = 0;
	u64 next_allowed = 0;

	for (unsigned int i = 0; i < c->offered; i++)
		taken += gpu_rate_allows(&next_allowed, START + i * c->step, c->cost, c->slack);
	KUNIT_EXPECT_EQ(test, taken, c->taken);
}

static void slack_does_not_reach_before_time_began(struct kunit *test)
{
	u64 next_allowed = 0;

	KUNIT_EXPECT_TRUE(test, gpu_rate_allows(&next_allowed, 5, 10, 1000));
	KUNIT_EXPECT_EQ(test, next_allowed, 10);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(limiting, rate_gen_params),
	KUNIT_CASE(slack_does_not_reach_before_time_began),
	{}
};

static struct kunit_suite suite = {
	.name = "gpu_rate",
	.test_cases = cases,
};

kunit_test_suite(suite);
