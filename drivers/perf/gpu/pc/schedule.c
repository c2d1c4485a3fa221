// SPDX-License-Identifier: GPL-2.0
/*
 * When a sampler's rounds are due. Nothing here locks, sleeps or touches the GPU.
 */
#include <linux/math64.h>
#include <linux/minmax.h>

#include "schedule.h"

/* Advance to the first round after @time, and return how many rounds were due by then. */
static u64 gpu_pc_schedule_skip(struct gpu_pc_schedule *sched, u64 time)
{
	u64 rounds;

	if (time < sched->due)
		return 0;

	rounds = div64_u64(time - sched->due, sched->interval) + 1;
	sched->due += rounds * sched->interval;
	return rounds;
}

/*
 * The schedule runs on while the sampler is stopped. If each start began a new
 * interval, an event that is enabled in short spans would never get a sample.
 */
void gpu_pc_schedule_resume(struct gpu_pc_schedule *sched, u64 since)
{
	if (!sched->due)
		sched->due = since;
	gpu_pc_schedule_skip(sched, since);
}

/* Return the time at which the next round may begin. */
u64 gpu_pc_schedule_next(const struct gpu_pc_schedule *sched)
{
	return max(sched->due + GPU_PC_CREDIT_NS, sched->budget_end) - GPU_PC_CREDIT_NS;
}

/*
 * A round begins. Return how many were missed before it. They are not made up
 * for: a burst would give one moment the weight of many.
 */
u64 gpu_pc_schedule_begin(struct gpu_pc_schedule *sched, u64 now)
{
	return gpu_pc_schedule_skip(sched, now) - 1;
}

void gpu_pc_schedule_charge(struct gpu_pc_schedule *sched, u64 began, u64 cpu_time)
{
	sched->budget_end = max(sched->budget_end, began) + GPU_PC_SHARE * cpu_time;
}
