// SPDX-License-Identifier: GPL-2.0
/*
 * Task switches on a CPU that samples by timer. The timer can come after the
 * task that ended a period has left, and must not charge the next task with it.
 *
 * A CPU-wide event stays on the CPU, so its pending samples are written at the
 * switch. A task's event keeps them until the task runs again, when the timer
 * can find it at work rather than in the scheduler.
 */
#include "armv7.h"

/**
 * v7_switch_out() - Write the pending samples of CPU-wide events, for the task that leaves
 * @cpu: This CPU, whose PMU is paused, so that v7_switch_prepare() has updated the events
 */
void v7_switch_out(struct v7_cpu *cpu)
{
	u32 sampling = cpu->sampling;

	cpu->switching_out = true;
	while ((sampling &= cpu->sampling)) {
		struct perf_event *event = cpu->events[v7_next_counter(&sampling)];

		if (!(event->attach_state & PERF_ATTACH_TASK))
			v7_sample_flush(event);
	}
}

/**
 * v7_switch_prepare() - Update the sampling events, in case a task switch follows
 * @cpu: This CPU, whose PMU has just been paused
 *
 * Between two tasks that inherited the same events, the core swaps the contexts
 * and leaves the events running. That would hand pending samples to the other task.
 */
void v7_switch_prepare(struct v7_cpu *cpu)
{
	u32 sampling = cpu->sampling;

	while (sampling) {
		u32 index = v7_next_counter(&sampling);
		struct perf_event *event = cpu->events[index];

		if (cpu->loaded & BIT(index))
			v7_counter_update(cpu, event);
		if (to_v7_event(event)->pending.periods && !cpu->unswappable &&
		    (event->attach_state & PERF_ATTACH_TASK)) {
			cpu->unswappable = event->ctx;
			local_inc(&event->ctx->nr_no_switch_fast);
		}
	}
}

/**
 * v7_switch_finish() - Undo v7_switch_prepare(), and follow switches only while it is needed
 * @cpu: This CPU, whose PMU is being resumed
 */
void v7_switch_finish(struct v7_cpu *cpu)
{
	bool needed = cpu->sampling && !cpu->irq_works;

	if (cpu->unswappable)
		local_dec(&cpu->unswappable->nr_no_switch_fast);
	cpu->unswappable = NULL;
	cpu->switching_out = false;

	if (needed && !cpu->sees_switches)
		perf_sched_cb_inc(&cpu->pmu->pmu);
	else if (!needed && cpu->sees_switches)
		perf_sched_cb_dec(&cpu->pmu->pmu);
	cpu->sees_switches = needed;
}
