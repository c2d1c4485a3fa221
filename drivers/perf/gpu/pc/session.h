/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When to sample, and which slot. Nothing here locks, sleeps or touches the GPU.
 */
#ifndef GPU_PC_SESSION_H
#define GPU_PC_SESSION_H

#include <linux/time64.h>
#include <linux/types.h>

/* A sampler's thread may use one part in so many of a CPU. */
#define GPU_PC_SHARE		4
/* It may run ahead of that by its share of this time. */
#define GPU_PC_CREDIT_NS	(20 * NSEC_PER_MSEC)

/* In microseconds */
struct gpu_pc_intervals {
	u64 least;
	u64 usual;
	u64 most;
};

enum gpu_pc_state {
	GPU_PC_STOPPED,
	GPU_PC_RUNNING,
	GPU_PC_STOPPING,
};

/**
 * struct gpu_pc_sessions - all the events of one GPU and method
 * @users: how many are open; under the PMU's mutex
 * @interval: what they share, in microseconds, or 0 without users; likewise
 * @active: how many are started; this and the rest are under the PMU's lock
 * @fresh: all that have started since @active was 0 had been disabled before
 * @ended: there has been a last stop, which the thread has not seen
 * @state: what the thread is doing
 */
struct gpu_pc_sessions {
	unsigned int users;
	u64 interval;

	unsigned int active;
	bool fresh;
	bool ended;
	enum gpu_pc_state state;
};

/**
 * struct gpu_pc_pace - the timetable of a sampler, in nanoseconds
 * @interval: from one round to the next
 * @due: when the next round is due
 * @paid: when the thread will have earned the CPU time that it has used
 */
struct gpu_pc_pace {
	u64 interval;
	u64 due;
	u64 paid;
};

/* The slot that a round looks at, in every compute unit */
struct gpu_pc_cursor {
	u8 simd;
	u8 slot;
};

struct gpu_pc_intervals gpu_pc_intervals(unsigned int cus);

int gpu_pc_session_create(struct gpu_pc_sessions *sessions,
			  const struct gpu_pc_intervals *intervals, u64 interval);
void gpu_pc_session_destroy(struct gpu_pc_sessions *sessions);
void gpu_pc_session_start(struct gpu_pc_sessions *sessions, bool renewed);
void gpu_pc_session_stop(struct gpu_pc_sessions *sessions);
enum gpu_pc_state gpu_pc_session_step(struct gpu_pc_sessions *sessions);

void gpu_pc_pace_resume(struct gpu_pc_pace *pace, u64 since);
u64 gpu_pc_pace_next(const struct gpu_pc_pace *pace);
u64 gpu_pc_pace_begin(struct gpu_pc_pace *pace, u64 now);
void gpu_pc_pace_charge(struct gpu_pc_pace *pace, u64 began, u64 cpu_time);

void gpu_pc_cursor_advance(struct gpu_pc_cursor *cursor, unsigned int slots);

#endif
