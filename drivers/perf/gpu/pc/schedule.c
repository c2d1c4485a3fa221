// SPDX-License-Identifier: GPL-2.0
/*
 * When a sampler's steps are due. Nothing here locks, sleeps or touches the GPU.
 *
 * GPU work is often periodic, and steps at a fixed rate could meet the same kernel
 * every time. So each step comes at a random time within its period, which gives every
 * moment the same chance and keeps the average rate exact.
 */
#include <linux/math64.h>
#include <linux/minmax.h>

#include "schedule.h"

void gpu_pc_schedule_init(struct gpu_pc_schedule *sched, u64 period)
{
	*sched = (struct gpu_pc_schedule) { .period = period };
	/* The times need only be unrelated to the work, and this seed lets a run be repeated. */
	prandom_seed_state(&sched->random, period);
}

static void gpu_pc_schedule_advance(struct gpu_pc_schedule *sched, u64 periods)
{
	sched->start += periods * sched->period;
	sched->due = sched->start +
		     mul_u64_u32_shr(sched->period, prandom_u32_state(&sched->random), 32);
}

/*
 * The schedule runs on while the sampler is stopped. If each start began a new
 * period, an event that is enabled in short spans would get too few samples.
 */
void gpu_pc_schedule_resume(struct gpu_pc_schedule *sched, u64 since)
{
	if (!sched->start) {
		sched->start = since;
		gpu_pc_schedule_advance(sched, 0);
	}
	while (sched->due < since) {
		u64 periods = div64_u64(since - sched->start, sched->period);

		gpu_pc_schedule_advance(sched, max(periods, 1));
	}
}

/* Return the time at which the next step may begin. */
u64 gpu_pc_schedule_next(const struct gpu_pc_schedule *sched)
{
	return max(sched->due + GPU_PC_CREDIT_NS, sched->budget_end) - GPU_PC_CREDIT_NS;
}

/*
 * A step begins. Return how many were missed before it. They are not made up
 * for: a burst would give one moment the weight of many.
 */
u64 gpu_pc_schedule_begin(struct gpu_pc_schedule *sched, u64 now)
{
	u64 missed = div64_u64(now - sched->due, sched->period);

	gpu_pc_schedule_advance(sched, missed + 1);
	return missed;
}

void gpu_pc_schedule_charge(struct gpu_pc_schedule *sched, u64 began, u64 cpu_time)
{
	sched->budget_end = max(sched->budget_end, began) + GPU_PC_SHARE * cpu_time;
}
