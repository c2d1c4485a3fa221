// SPDX-License-Identifier: GPL-2.0
/*
 * The FECS driver's correlation of clocks, and its polling interval
 */
#include <kunit/test.h>

#include "../clock.h"
#include "../interval.h"

#define CPU_START	(5ULL * NSEC_PER_SEC)
#define MS		NSEC_PER_MSEC

static const struct timer_case {
	const char *name;
	u32 hz;
	u64 start;
} timer_cases[] = {
	{ "nominal", 31250000, 123456789 * 32ULL },
	{ "100 ppm fast", 31253125, 0 },
	{ "GM20B's input", 19200000, 1ULL << 60 },
	{ "GK20A's input", 12000000, 32 },
	{ "across the wrap", 31250000, (1ULL << 61) - 32 * 200000 },
};

KUNIT_ARRAY_PARAM_DESC(timer, timer_cases, name);

static struct fecs_instant instant(const struct timer_case *c, u64 ns)
{
	u64 ptimer = c->start + 32 * mul_u64_u32_div(ns, c->hz, NSEC_PER_SEC);

	return (struct fecs_instant){ ptimer % (1ULL << 61), CPU_START + ns };
}

static void expect_time(struct kunit *test, struct fecs_clock *clock, struct fecs_instant then)
{
	u64 time = clock->now.cpu - fecs_clock_age(clock, then.gpu);

	KUNIT_EXPECT_LE(test, abs((s64)(time - then.cpu)), 250);
}

static void every_batch_is_placed_right(struct kunit *test)
{
	static const u32 polls_us[] = { 50, 4000, 4001, 4002, 8000, 8500, 9100, 900000, 900003 };
	const struct timer_case *c = test->param_value;
	struct fecs_clock clock = {};
	u64 before = 0;

	fecs_clock_start(&clock, instant(c, 0));
	for (int i = 0; i < ARRAY_SIZE(polls_us); i++) {
		u64 now = polls_us[i] * 1000ULL;

		fecs_clock_update(&clock, instant(c, now));
		expect_time(test, &clock, instant(c, before));
		expect_time(test, &clock, instant(c, (before + now) / 2));
		before = now;
	}
}

static void a_timer_that_is_set_keeps_its_rate(struct kunit *test)
{
	struct timer_case c = { .hz = 19200000 };
	struct fecs_clock clock = {};

	fecs_clock_start(&clock, instant(&c, 0));
	fecs_clock_update(&clock, instant(&c, 4 * MS));
	c.start = 1ULL << 40;
	fecs_clock_update(&clock, instant(&c, 8 * MS));
	expect_time(test, &clock, instant(&c, 6 * MS));
	c.start = 0;
	fecs_clock_update(&clock, instant(&c, 12 * MS));
	expect_time(test, &clock, instant(&c, 10 * MS));
}

static void a_change_of_rate_is_followed(struct kunit *test)
{
	struct fecs_clock clock = {};

	fecs_clock_start(&clock, (struct fecs_instant){ 0, CPU_START });
	fecs_clock_update(&clock, (struct fecs_instant){ 100 * MS, CPU_START + 100 * MS });
	fecs_clock_update(&clock, (struct fecs_instant){ 102 * MS, CPU_START + 104 * MS });
	expect_time(test, &clock, (struct fecs_instant){ 101 * MS, CPU_START + 102 * MS });
}

static const struct interval_case {
	const char *name;
	u32 size;
	u64 records, elapsed, interval;
} interval_cases[] = {
	{ "idle", 1024, 0, 4 * MS, 4 * MS },
	{ "idle with a small ring", 64, 0, 4 * MS, 256000 },
	{ "slow", 1024, 4, 4 * MS, 4 * MS },
	{ "100,000 a second", 1024, 400, 4 * MS, 1280000 },
	{ "too fast for any interval", 1024, 1000, 100000, 100000 },
};

KUNIT_ARRAY_PARAM_DESC(interval, interval_cases, name);

static void polling(struct kunit *test)
{
	const struct interval_case *c = test->param_value;

	KUNIT_EXPECT_EQ(test, fecs_poll_interval(c->size, c->records, c->elapsed), c->interval);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(every_batch_is_placed_right, timer_gen_params),
	KUNIT_CASE(a_timer_that_is_set_keeps_its_rate),
	KUNIT_CASE(a_change_of_rate_is_followed),
	KUNIT_CASE_PARAM(polling, interval_gen_params),
	{}
};

static struct kunit_suite suite = {
	.name = "fecs_time",
	.test_cases = cases,
};

kunit_test_suite(suite);
