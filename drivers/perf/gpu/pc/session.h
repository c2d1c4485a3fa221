/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state of a sampler's sessions. Nothing here locks, sleeps or touches the GPU.
 */
#ifndef GPU_PC_SESSION_H
#define GPU_PC_SESSION_H

#include <linux/types.h>

/* The limits of the term "interval" */
struct gpu_pc_intervals {
	u64 min_us;
	u64 default_us;
	u64 max_us;
};

enum gpu_pc_state {
	GPU_PC_STOPPED,
	GPU_PC_RUNNING,
	GPU_PC_STOPPING,
};

/**
 * struct gpu_pc_sessions - all the sessions of one GPU and method
 * @users: how many are open; under the PMU's mutex
 * @interval: what they share, in microseconds, or 0 without users; likewise
 * @active: how many are started; this and the rest are under the PMU's lock
 * @all_reenabled: every start since @active was 0 has followed a real disable, so the
 *	stop before them was not just perf rescheduling the events
 * @ended: all sessions were disabled at some time since the thread last looked
 * @state: what the thread is doing
 */
struct gpu_pc_sessions {
	unsigned int users;
	u64 interval;

	unsigned int active;
	bool all_reenabled;
	bool ended;
	enum gpu_pc_state state;
};

struct gpu_pc_intervals gpu_pc_intervals(unsigned int cus);

int gpu_pc_session_create(struct gpu_pc_sessions *sessions,
			  const struct gpu_pc_intervals *intervals, u64 interval);
void gpu_pc_session_destroy(struct gpu_pc_sessions *sessions);
void gpu_pc_session_start(struct gpu_pc_sessions *sessions, bool reenabled);
void gpu_pc_session_stop(struct gpu_pc_sessions *sessions);
enum gpu_pc_state gpu_pc_session_step(struct gpu_pc_sessions *sessions);

#endif
