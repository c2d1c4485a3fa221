/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When a sampler's steps are due, within its share of the CPU
 */
#ifndef GPU_PC_SCHEDULE_H
#define GPU_PC_SCHEDULE_H

#include <linux/prandom.h>
#include <linux/time64.h>
#include <linux/types.h>

/* A sampler's thread may use 1/GPU_PC_SHARE of a CPU. */
#define GPU_PC_SHARE		4
/* The share is averaged over this time, so that one long step does not delay the next. */
#define GPU_PC_CREDIT_NS	(20 * NSEC_PER_MSEC)

/**
 * struct gpu_pc_schedule - the schedule of a sampler, in nanoseconds
 * @period: time is divided into periods of this length, with one step in each
 * @start: when the period of the next step begins
 * @due: when in that period the step is due
 * @budget_end: the time by which the CPU time used so far is within the thread's share
 * @random: chooses @due
 */
struct gpu_pc_schedule {
	u64 period;
	u64 start;
	u64 due;
	u64 budget_end;
	struct rnd_state random;
};

void gpu_pc_schedule_init(struct gpu_pc_schedule *sched, u64 period);
void gpu_pc_schedule_resume(struct gpu_pc_schedule *sched, u64 since);
u64 gpu_pc_schedule_next(const struct gpu_pc_schedule *sched);
u64 gpu_pc_schedule_begin(struct gpu_pc_schedule *sched, u64 now);
void gpu_pc_schedule_charge(struct gpu_pc_schedule *sched, u64 began, u64 cpu_time);

#endif
