// SPDX-License-Identifier: GPL-2.0
/*
 * The sessions of GPU PC sampling, their timetable and their round robin
 */
#include <kunit/test.h>

#include "../cursor.h"
#include "../schedule.h"
#include "../session.h"

#define MS	1000000ULL

static const struct gpu_pc_intervals limits = {
	.min_us = 50, .default_us = 1000, .max_us = BIT_ULL(40),
};

static const struct create_case {
	const char *name;
	u64 first, second;
	int error;
	u64 shared;
} create_cases[] = {
	{ "both leave it out", 0, 0, 0, 1000 },
	{ "the second leaves it out", 70, 0, 0, 70 },
	{ "both ask for the same", 70, 70, 0, 70 },
	{ "the second names the default", 0, 1000, 0, 1000 },
	{ "they differ", 70, 71, -EBUSY, 70 },
	{ "they differ only above 32 bits", 70, BIT_ULL(32) + 70, -EBUSY, 70 },
	{ "2^32 is kept whole", BIT_ULL(32), 0, 0, BIT_ULL(32) },
	{ "below the least", 50, 49, -EINVAL, 50 },
	{ "above the most", BIT_ULL(40), BIT_ULL(40) + 1, -EINVAL, BIT_ULL(40) },
};

KUNIT_ARRAY_PARAM_DESC(create, create_cases, name);

static void creating(struct kunit *test)
{
	const struct create_case *c = test->param_value;
	struct gpu_pc_sessions sessions = {};

	KUNIT_ASSERT_EQ(test, gpu_pc_session_create(&sessions, &limits, c->first), 0);
	KUNIT_EXPECT_EQ(test, gpu_pc_session_create(&sessions, &limits, c->second), c->error);
	KUNIT_ASSERT_EQ(test, sessions.users, c->error ? 1 : 2);
	while (sessions.users) {
		KUNIT_EXPECT_EQ(test, sessions.interval, c->shared);
		gpu_pc_session_destroy(&sessions);
	}
	KUNIT_EXPECT_EQ(test, sessions.interval, 0);
}

#define EVENTS	2
#define DEPTH	8

/* What can happen next. The first moves enable or disable the event of their number. */
enum { RESCHEDULE = EVENTS, THREAD_STEPS, MOVES };

struct world {
	struct gpu_pc_sessions sessions;
	bool enabled[EVENTS];
	/* All have been disabled at some time since the thread's last step. */
	bool last_stop;
};

static unsigned int enabled_events(const struct world *world)
{
	return world->enabled[0] + world->enabled[1];
}

/* As perf does: stop all, and then start all, perhaps with one more. */
static void reschedule(struct world *world, int newcomer)
{
	for (unsigned int i = enabled_events(world); i; i--)
		gpu_pc_session_stop(&world->sessions);
	for (int i = 0; i < EVENTS; i++) {
		world->enabled[i] |= i == newcomer;
		if (world->enabled[i])
			gpu_pc_session_start(&world->sessions, i == newcomer);
	}
}

static bool step_is_right(struct world *world)
{
	enum gpu_pc_state wanted = enabled_events(world) ? GPU_PC_RUNNING : GPU_PC_STOPPED;

	if (world->sessions.state == GPU_PC_RUNNING && world->last_stop)
		wanted = GPU_PC_STOPPING;
	world->last_stop = false;
	return gpu_pc_session_step(&world->sessions) == wanted;
}

static bool move_is_right(struct world *world, int move)
{
	if (move == THREAD_STEPS)
		return step_is_right(world);

	if (move == RESCHEDULE || !world->enabled[move]) {
		reschedule(world, move);
	} else {
		gpu_pc_session_stop(&world->sessions);
		world->enabled[move] = false;
		world->last_stop |= !enabled_events(world);
	}
	return world->sessions.active == enabled_events(world);
}

/* The thread winds down after every last stop, and at no other time. */
static void every_interleaving(struct kunit *test)
{
	for (unsigned int history = 0; history < int_pow(MOVES, DEPTH); history++) {
		struct world world = {};
		unsigned int rest = history;

		for (int i = 0; i < DEPTH; i++, rest /= MOVES) {
			if (!move_is_right(&world, rest % MOVES)) {
				KUNIT_FAIL(test, "move %d of history %u", i, history);
				return;
			}
		}
	}
}

static void late_steps_are_skipped_and_counted(struct kunit *test)
{
	struct gpu_pc_schedule sched;

	gpu_pc_schedule_init(&sched, MS);
	gpu_pc_schedule_resume(&sched, 100 * MS);
	KUNIT_EXPECT_EQ(test, gpu_pc_schedule_next(&sched) / MS, 100);
	KUNIT_EXPECT_EQ(test, gpu_pc_schedule_begin(&sched, sched.due + MS - 1), 0);
	KUNIT_EXPECT_EQ(test, gpu_pc_schedule_next(&sched) / MS, 101);
	KUNIT_EXPECT_EQ(test, gpu_pc_schedule_begin(&sched, sched.due + 3 * MS), 3);
	KUNIT_EXPECT_EQ(test, gpu_pc_schedule_next(&sched) / MS, 105);
}

/* Work with the very period of the steps is seen in all its phases alike. */
static void steps_fall_evenly_over_the_period(struct kunit *test)
{
	struct gpu_pc_schedule sched;
	unsigned int tenths[10] = {};

	gpu_pc_schedule_init(&sched, MS);
	gpu_pc_schedule_resume(&sched, MS);
	for (u64 period = 1; period <= 10000; period++) {
		u64 now = gpu_pc_schedule_next(&sched);

		KUNIT_ASSERT_EQ(test, now / MS, period);
		tenths[now % MS * 10 / MS]++;
		gpu_pc_schedule_begin(&sched, now);
	}
	for (int i = 0; i < 10; i++)
		KUNIT_EXPECT_LE(test, abs((int)tenths[i] - 1000), 120);
}

static void short_spans_get_their_share_of_steps(struct kunit *test)
{
	struct gpu_pc_schedule sched;
	int steps = 0;

	gpu_pc_schedule_init(&sched, 10 * MS);
	for (u64 since = MS; since < 70000 * MS; since += 7 * MS) {
		gpu_pc_schedule_resume(&sched, since);
		KUNIT_ASSERT_GE(test, gpu_pc_schedule_next(&sched), since);
		for (; gpu_pc_schedule_next(&sched) < since + MS; steps++)
			gpu_pc_schedule_begin(&sched, gpu_pc_schedule_next(&sched));
	}
	KUNIT_EXPECT_LE(test, abs(steps - 1000), 120);
}

static void the_thread_keeps_to_its_share(struct kunit *test)
{
	struct gpu_pc_schedule sched;
	u64 now, used = 0;

	gpu_pc_schedule_init(&sched, MS / 10);
	gpu_pc_schedule_resume(&sched, 1000 * MS);
	for (now = gpu_pc_schedule_next(&sched); now < 2000 * MS; used += MS) {
		gpu_pc_schedule_begin(&sched, now);
		gpu_pc_schedule_charge(&sched, now, MS);
		now = max(now + MS, gpu_pc_schedule_next(&sched));
	}
	/* A quarter of the second, and of the 20 ms by which it may run ahead */
	KUNIT_EXPECT_GE(test, used, 250 * MS);
	KUNIT_EXPECT_LE(test, used, 256 * MS);
}

static void the_slot_advances_before_the_simd(struct kunit *test)
{
	struct gpu_pc_cursor cursor = {};

	for (int round = 0; round <= 40; round++) {
		for (int unit = 0; unit < 3; unit++) {
			KUNIT_EXPECT_EQ(test, cursor.unit, unit);
			KUNIT_EXPECT_EQ(test, gpu_pc_cursor_slot(&cursor, 10), (round + unit) % 10);
			KUNIT_EXPECT_EQ(test, gpu_pc_cursor_simd(&cursor, 10),
					(round + unit) / 10 % 4);
			gpu_pc_cursor_advance(&cursor, 3, 10);
		}
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(creating, create_gen_params),
	KUNIT_CASE(every_interleaving),
	KUNIT_CASE(late_steps_are_skipped_and_counted),
	KUNIT_CASE(steps_fall_evenly_over_the_period),
	KUNIT_CASE(short_spans_get_their_share_of_steps),
	KUNIT_CASE(the_thread_keeps_to_its_share),
	KUNIT_CASE(the_slot_advances_before_the_simd),
	{}
};

static struct kunit_suite suite = {
	.name = "gpu_pc_session",
	.test_cases = cases,
};

kunit_test_suite(suite);
