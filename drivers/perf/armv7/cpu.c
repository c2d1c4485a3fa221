// SPDX-License-Identifier: GPL-2.0
/*
 * Pausing and resuming one CPU's PMU. Events change while it is paused, and the
 * registers, the user pages and the timer are brought up to date when it resumes.
 */
#include "armv7.h"

/**
 * v7_cpu_sync() - Apply changes of the events to the registers, the user pages and the timer
 * @cpu: This CPU, which is not paused
 */
void v7_cpu_sync(struct v7_cpu *cpu)
{
	v7_counters_commit(cpu);
	if (unlikely(cpu->readable))
		v7_user_grant(cpu);
	if (cpu->running && (cpu->poll_soon || !hrtimer_is_queued(&cpu->timer)))
		v7_poll_arm(cpu);
}

/**
 * v7_cpu_pause() - Stop the counters, so that their events can change
 * @cpu: This CPU
 */
void v7_cpu_pause(struct v7_cpu *cpu)
{
	cpu->paused = true;
	if (unlikely(cpu->reader)) {
		/* The thread may have written any register, and other events may come now. */
		v7_counters_save(cpu);
	} else if (cpu->started) {
		v7_stop_pmu();
		cpu->started = false;
	}
	if (unlikely(cpu->sees_switches))
		v7_switch_prepare(cpu);
}

/**
 * v7_cpu_unpause() - Undo v7_cpu_pause(), with the changes made since
 * @cpu: This CPU
 */
void v7_cpu_unpause(struct v7_cpu *cpu)
{
	cpu->paused = false;
	if (unlikely(cpu->sees_switches || (cpu->sampling && !cpu->irq_works)))
		v7_switch_finish(cpu);
	if (cpu->used)
		v7_cpu_sync(cpu);
}
