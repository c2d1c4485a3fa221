// SPDX-License-Identifier: GPL-2.0
/*
 * The arithmetic of the ARMv7 driver's sampling periods
 */
#include <kunit/test.h>
#include <linux/prandom.h>

#include "../period.h"

static const struct account_case {
	const char *name;
	u64 left, running, next;
	u32 events;
	u64 want_left, want_periods, want_events;
} account_cases[] = {
	{ "nothing", 10, 100, 100, 0, 10, 0, 0 },
	{ "one short", 10, 100, 100, 9, 1, 0, 0 },
	{ "exactly the rest", 10, 100, 100, 10, 100, 1, 100 },
	{ "skid comes off the next period", 10, 100, 100, 17, 93, 1, 100 },
	{ "exactly two", 10, 100, 100, 110, 100, 2, 200 },
	{ "a changed period starts with the next", 10, 100, 7, 25, 6, 3, 114 },
	{ "every event of a full range", 1, 1, 1, U32_MAX, 1, U32_MAX, U32_MAX },
	{ "more than a counter holds", 1ULL << 40, 1ULL << 40, 1ULL << 40, U32_MAX,
	  (1ULL << 40) - U32_MAX, 0, 0 },
	{ "end of such a period", 5, 1ULL << 32, 1ULL << 32, 7, U32_MAX - 1, 1, 1ULL << 32 },
};

KUNIT_ARRAY_PARAM_DESC(account, account_cases, name);

static void accounting(struct kunit *test)
{
	const struct account_case *c = test->param_value;
	struct hw_perf_event hw = { .sample_period = c->next, .last_period = c->running };
	struct v7_pending pending = {};

	local64_set(&hw.period_left, c->left);
	v7_period_account(&hw, &pending, c->events);
	KUNIT_EXPECT_EQ(test, local64_read(&hw.period_left), c->want_left);
	KUNIT_EXPECT_EQ(test, pending.periods, c->want_periods);
	KUNIT_EXPECT_EQ(test, pending.events, c->want_events);
}

static void every_event_is_in_one_period(struct kunit *test)
{
	struct hw_perf_event hw = { .sample_period = 1000, .last_period = 1000 };
	struct v7_pending pending = {};
	struct rnd_state random;
	u64 total = 0;

	prandom_seed_state(&random, 7);
	local64_set(&hw.period_left, 1000);
	for (int i = 0; i < 10000; i++) {
		u32 events = prandom_u32_state(&random) >> prandom_u32_state(&random) % 32;
		s64 left;

		hw.sample_period = 1ULL + (prandom_u32_state(&random) >> i % 32);
		v7_period_account(&hw, &pending, events);
		total += events;
		left = local64_read(&hw.period_left);
		KUNIT_ASSERT_GT(test, left, 0);
		KUNIT_ASSERT_EQ(test, pending.events + hw.last_period - left, total);
	}
}

static void counters_start_negative(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, v7_period_start(1), 0xffffffff);
	KUNIT_EXPECT_EQ(test, v7_period_start(0x7fffffff), 0x80000001);
	KUNIT_EXPECT_EQ(test, v7_period_start(0x80000000), 0x80000001);
	KUNIT_EXPECT_EQ(test, v7_period_start(0x100000001), 0x80000001);
}

static void waits_follow_the_rate(struct kunit *test)
{
	const u32 two_per_ns = 2000000;

	KUNIT_EXPECT_EQ(test, v7_period_wait(500000, two_per_ns), 250000);
	KUNIT_EXPECT_EQ(test, v7_period_wait(1, two_per_ns), 10000);
	KUNIT_EXPECT_EQ(test, v7_period_wait(1, 0), 1000000);
	KUNIT_EXPECT_EQ(test, v7_period_wait(1ULL << 32, two_per_ns), 1000000);
	KUNIT_EXPECT_EQ(test, v7_period_wait(S64_MAX, 1), 1000000);
}

static void rate_rises_at_once_and_falls_slowly(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, v7_period_rate(1000, 40000, 20000), 2000000);
	KUNIT_EXPECT_EQ(test, v7_period_rate(1000, 200, 1000000), 800);
	KUNIT_EXPECT_EQ(test, v7_period_rate(1, 0, 1000000), 0);
	KUNIT_EXPECT_EQ(test, v7_period_rate(0, U32_MAX, 10000), U32_MAX);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(accounting, account_gen_params),
	KUNIT_CASE(every_event_is_in_one_period),
	KUNIT_CASE(counters_start_negative),
	KUNIT_CASE(waits_follow_the_rate),
	KUNIT_CASE(rate_rises_at_once_and_falls_slowly),
	{}
};

static struct kunit_suite suite = {
	.name = "armv7_period",
	.test_cases = cases,
};

kunit_test_suite(suite);
