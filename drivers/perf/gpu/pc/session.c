// SPDX-License-Identifier: GPL-2.0
/*
 * The state of a sampler's sessions, its timetable and its round robin
 *
 * A session is an event. Perf starts and stops it where nothing may sleep, so
 * those only count. The sampler's thread alone changes the state, and does the
 * slow work between two steps with no lock of the PMU's held:
 *
 *   STOPPED  -> RUNNING    some session is active
 *   RUNNING  -> STOPPING   there has been a last stop, even if a start followed
 *   STOPPING -> RUNNING    some session is active
 *   STOPPING -> STOPPED    none is
 *
 * So a start that races with the last stop has nothing to wait for.
 */
#include <linux/errno.h>
#include <linux/math64.h>
#include <linux/minmax.h>

#include "gfx9.h"
#include "session.h"

/*
 * A round visits every compute unit. A register takes a microsecond or more to
 * read, so the least interval is that which an idle GPU could keep. The usual
 * one makes 8,000 probes a second on a GPU of any size.
 */
struct gpu_pc_intervals gpu_pc_intervals(unsigned int cus)
{
	return (struct gpu_pc_intervals) {
		.least = max(20U, GPU_PC_SHARE * cus),
		.usual = 125 * cus,
		.most = BIT_ULL(40),
	};
}

/* An interval of 0 is a term that was left out, and takes what it finds. */
int gpu_pc_session_create(struct gpu_pc_sessions *sessions,
			  const struct gpu_pc_intervals *intervals, u64 interval)
{
	if (interval && (interval < intervals->least || interval > intervals->most))
		return -EINVAL;

	if (!sessions->users)
		sessions->interval = interval ?: intervals->usual;
	else if (interval && interval != sessions->interval)
		return -EBUSY;

	sessions->users++;
	return 0;
}

void gpu_pc_session_destroy(struct gpu_pc_sessions *sessions)
{
	if (!--sessions->users)
		*sessions = (struct gpu_pc_sessions) {};
}

/*
 * To enable one event, perf stops all the others and starts them again. That
 * must not pass for a last stop, or a busy neighbour would keep the round robin
 * at its first slot. Only the starts that follow can tell the two apart.
 */
void gpu_pc_session_start(struct gpu_pc_sessions *sessions, bool renewed)
{
	if (!sessions->active++)
		sessions->fresh = true;
	sessions->fresh &= renewed;
}

/* Perf makes all its stops before its starts, so those are over by now. */
static void gpu_pc_session_settle(struct gpu_pc_sessions *sessions)
{
	sessions->ended |= sessions->fresh;
	sessions->fresh = false;
}

void gpu_pc_session_stop(struct gpu_pc_sessions *sessions)
{
	gpu_pc_session_settle(sessions);
	sessions->active--;
}

/* The thread has done all that its state called for. Return the next. */
enum gpu_pc_state gpu_pc_session_step(struct gpu_pc_sessions *sessions)
{
	gpu_pc_session_settle(sessions);

	if (sessions->state != GPU_PC_RUNNING)
		sessions->state = sessions->active ? GPU_PC_RUNNING : GPU_PC_STOPPED;
	else if (sessions->ended || !sessions->active)
		sessions->state = GPU_PC_STOPPING;

	sessions->ended = false;
	return sessions->state;
}

/* Move on to the first round after a time. Return how many that passes. */
static u64 gpu_pc_pace_pass(struct gpu_pc_pace *pace, u64 time)
{
	u64 rounds;

	if (time < pace->due)
		return 0;

	rounds = div64_u64(time - pace->due, pace->interval) + 1;
	pace->due += rounds * pace->interval;
	return rounds;
}

/*
 * The timetable runs on while the sampler is stopped. If each start began a new
 * interval, an event that is enabled in short spans would never get a sample.
 */
void gpu_pc_pace_resume(struct gpu_pc_pace *pace, u64 since)
{
	if (!pace->due)
		pace->due = since;
	gpu_pc_pace_pass(pace, since);
}

/* Return the time at which the next round may begin. */
u64 gpu_pc_pace_next(const struct gpu_pc_pace *pace)
{
	return max(pace->due + GPU_PC_CREDIT_NS, pace->paid) - GPU_PC_CREDIT_NS;
}

/*
 * A round begins. Return how many were missed before it. They are not made up
 * for: a burst would give one moment the weight of many.
 */
u64 gpu_pc_pace_begin(struct gpu_pc_pace *pace, u64 now)
{
	return gpu_pc_pace_pass(pace, now) - 1;
}

void gpu_pc_pace_charge(struct gpu_pc_pace *pace, u64 began, u64 cpu_time)
{
	pace->paid = max(pace->paid, began) + GPU_PC_SHARE * cpu_time;
}

void gpu_pc_cursor_advance(struct gpu_pc_cursor *cursor, unsigned int slots)
{
	if (++cursor->slot < slots)
		return;

	cursor->slot = 0;
	cursor->simd = (cursor->simd + 1) % GFX9_SIMDS;
}
