// SPDX-License-Identifier: GPL-2.0
/*
 * The state of a sampler's sessions
 *
 * A session is an open perf event, or a process's request for host traps. Perf starts
 * and stops events where nothing may sleep, so a start or a stop only changes a count.
 * The sampler's thread alone changes the state, and resets the round robin whenever
 * that is STOPPING:
 *
 *   STOPPED  -> RUNNING    some session is active
 *   RUNNING  -> STOPPING   the last one has stopped, even if a start followed
 *   STOPPING -> RUNNING    some session is active
 *   STOPPING -> STOPPED    none is
 *
 * So a start that races with the last stop has nothing to wait for.
 */
#include <linux/bits.h>
#include <linux/errno.h>
#include <linux/minmax.h>

#include "schedule.h"
#include "session.h"

/*
 * A round visits every compute unit. A register takes a microsecond or more to
 * read, so the minimum interval is the one that an idle GPU could keep. The default
 * makes 8,000 probes a second on a GPU of any size.
 */
struct gpu_pc_intervals gpu_pc_intervals(unsigned int cus)
{
	return (struct gpu_pc_intervals) {
		.min_us = max(20U, GPU_PC_SHARE * cus),
		.default_us = 125 * cus,
		.max_us = BIT_ULL(40),
	};
}

/* An interval of 0 means that none was given. It joins the one in use, or takes the default. */
int gpu_pc_session_create(struct gpu_pc_sessions *sessions,
			  const struct gpu_pc_intervals *intervals, u64 interval)
{
	if (interval && (interval < intervals->min_us || interval > intervals->max_us))
		return -EINVAL;

	if (!sessions->users)
		sessions->interval = interval ?: intervals->default_us;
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
void gpu_pc_session_start(struct gpu_pc_sessions *sessions, bool reenabled)
{
	if (!sessions->active++)
		sessions->all_reenabled = true;
	sessions->all_reenabled &= reenabled;
}

/* Perf makes all its stops before its starts, so by now all starts have been seen. */
static void gpu_pc_session_note_restart(struct gpu_pc_sessions *sessions)
{
	sessions->ended |= sessions->all_reenabled;
	sessions->all_reenabled = false;
}

void gpu_pc_session_stop(struct gpu_pc_sessions *sessions)
{
	gpu_pc_session_note_restart(sessions);
	sessions->active--;
}

/* Return the next state, once the thread has done the work of the present one. */
enum gpu_pc_state gpu_pc_session_step(struct gpu_pc_sessions *sessions)
{
	gpu_pc_session_note_restart(sessions);

	if (sessions->state != GPU_PC_RUNNING)
		sessions->state = sessions->active ? GPU_PC_RUNNING : GPU_PC_STOPPED;
	else if (sessions->ended || !sessions->active)
		sessions->state = GPU_PC_STOPPING;

	sessions->ended = false;
	return sessions->state;
}
