// SPDX-License-Identifier: GPL-2.0
/*
 * Turns ended periods into samples, from the interrupt or from the poll
 */
#include <linux/irq_work.h>
#include <linux/sched/clock.h>
#include <linux/sched/task_stack.h>

#include <asm/irq_regs.h>

#include "armv7.h"

/* Bounds the time with interrupts masked. The rest of a debt waits. */
#define MAX_BURST	128

/* Return the state to put in a sample, or NULL if it has to wait for a better one. */
static struct pt_regs *sample_regs(struct perf_event *event, bool overflowed)
{
	struct pt_regs *regs = get_irq_regs();

	if (unlikely(!regs))
		return NULL;
	if (user_mode(regs))
		return overflowed || !event->attr.exclude_user ? regs : NULL;
	if (!event->attr.exclude_kernel)
		return regs;
	/*
	 * An overflow has skidded into the kernel from where the task entered it.
	 * A timer has not, and would blame system calls for what others counted.
	 */
	if (!overflowed || (current->flags & (PF_KTHREAD | PF_USER_WORKER)))
		return NULL;
	return task_pt_regs(current);
}

/* The event has reached its limit, or is throttled. */
static void write_off(struct perf_event *event)
{
	struct v7_debt *debt = &to_v7_event(event)->debt;

	event->pmu->stop(event, PERF_EF_UPDATE);
	if (!debt->periods)
		return;
	atomic64_add(debt->periods, &event->lost_samples);
	perf_log_lost_samples(event, debt->periods);
	*debt = (struct v7_debt) {};
}

static void pay(struct perf_event *event, struct pt_regs *regs)
{
	struct v7_debt *debt = &to_v7_event(event)->debt;
	struct perf_sample_data data;
	int burst = MAX_BURST;

	do {
		u64 events = debt->events;

		/* With a fixed period, readers may count the samples and multiply. */
		if (debt->periods == 1 || event->attr.freq)
			debt->periods = 0;
		else
			events = div64_u64(events, debt->periods--);
		debt->events -= events;

		perf_sample_data_init(&data, 0, events);
		if (perf_event_overflow(event, &data, regs)) {
			write_off(event);
			return;
		}
	} while (debt->periods && --burst);
}

static u32 loaded_group(struct v7_cpu *cpu, struct perf_event *event)
{
	u32 loaded = cpu->loaded, group = 0;

	while (loaded) {
		u32 index = v7_next_counter(&loaded);

		if (cpu->events[index]->group_leader == event->group_leader)
			group |= BIT(index);
	}
	return group;
}

/* Polled counters run free, unless a reader needs their sign to mean something. */
static void reload_if_wrapped(struct v7_cpu *cpu, struct perf_event *event)
{
	if ((s32)to_v7_event(event)->value >= 0 &&
	    ((cpu->interrupting | cpu->readable) & BIT(event->hw.idx)))
		v7_counter_reload(cpu, event);
}

/**
 * v7_sample_service() - Update an event, reload it, and give it its samples
 * @cpu: This CPU, in an interrupt
 * @event: An event that is loaded here
 * @overflowed: The interrupt is for this event's overflow, and not the timer
 *
 * Other users' counters keep running. The event's own group halts for the reads
 * and the reload, so that a sample shows its members at one instant.
 */
void v7_sample_service(struct v7_cpu *cpu, struct perf_event *event, bool overflowed)
{
	struct pt_regs *regs;

	if (event->group_leader->nr_siblings && is_sampling_event(event)) {
		u32 group = loaded_group(cpu, event);

		cpu->held = group;
		v7_disable(group);
		while (group)
			v7_counter_update(cpu, cpu->events[v7_next_counter(&group)]);
		reload_if_wrapped(cpu, event);
		v7_enable(cpu->held);
	} else {
		v7_counter_update(cpu, event);
		reload_if_wrapped(cpu, event);
	}

	if (to_v7_event(event)->debt.periods) {
		regs = sample_regs(event, overflowed);
		if (regs)
			pay(event, regs);
	}
	cpu->held = 0;
}

/**
 * v7_sample_interrupt() - Handle the PMU's interrupt
 * @irq: Its number
 * @data: This CPU's struct v7_cpu
 *
 * Return: IRQ_NONE if no counter has overflowed.
 */
irqreturn_t v7_sample_interrupt(int irq, void *data)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);
	u64 start = sched_clock();
	u32 flags;

	/* The line of a CPU that is going offline may have been moved here. */
	if (unlikely(cpu != data))
		return IRQ_NONE;
	flags = v7_take_overflows();
	if (!flags)
		return IRQ_NONE;
	cpu->unanswered = 0;

	/* Each sample may stop an event, so look at the mask afresh. */
	while ((flags &= cpu->loaded & cpu->sampling))
		v7_sample_service(cpu, cpu->events[v7_next_counter(&flags)], true);

	/* Without SMP there is no IPI for this work, and it would wait for the tick. */
	if (!arch_irq_work_has_interrupt())
		irq_work_run();
	perf_sample_event_took(sched_clock() - start);
	return IRQ_HANDLED;
}
