// SPDX-License-Identifier: GPL-2.0
/*
 * Turns ended periods into samples, from the interrupt or from the timer
 */
#include <linux/irq_work.h>
#include <linux/sched/clock.h>
#include <linux/sched/task_stack.h>

#include <asm/irq_regs.h>

#include "armv7.h"

/* This bounds the time with interrupts masked. Further samples stay pending. */
#define MAX_BURST	128

/* Return the state in which the task entered the kernel, or NULL for a kernel thread. */
static struct pt_regs *v7_user_regs(void)
{
	return current->flags & (PF_KTHREAD | PF_USER_WORKER) ? NULL : task_pt_regs(current);
}

/* Return the state to put in a sample, or NULL if it has to wait for a better one. */
static struct pt_regs *v7_sample_regs(struct perf_event *event, bool overflowed)
{
	struct pt_regs *regs = get_irq_regs();

	if (unlikely(!regs))
		return NULL;
	if (user_mode(regs))
		return overflowed || !event->attr.exclude_user ? regs : NULL;
	if (!event->attr.exclude_kernel)
		return regs;
	/*
	 * This is a :u event, interrupted in the kernel. An overflow interrupt comes just
	 * after the task entered, so the user registers are right. A timer comes at any
	 * time, and would favour system calls. So it waits for user mode, unless this
	 * program will never return there.
	 */
	if (overflowed || (current->flags & PF_EXITING) || current->in_execve)
		return v7_user_regs();
	return NULL;
}

/* With a frequency, one sample covers all the periods that have ended. */
static u64 v7_pending_samples(struct perf_event *event)
{
	u64 periods = to_v7_event(event)->pending.periods;

	return event->attr.freq ? !!periods : periods;
}

/* Readers look only at the event that they opened, and not at inherited copies. */
static atomic64_t *v7_lost_samples(struct perf_event *event)
{
	return &(event->parent ?: event)->lost_samples;
}

static void v7_drop_pending_samples(struct perf_event *event)
{
	u64 lost = v7_pending_samples(event);

	if (!lost)
		return;
	/* The perf tool adds up both ways of reporting, so only one may be used. */
	if (event->attr.read_format & PERF_FORMAT_LOST)
		atomic64_add(lost, v7_lost_samples(event));
	else
		perf_log_lost_samples(event, lost);
	to_v7_event(event)->pending = (struct v7_pending) {};
}

static noinline void v7_sample_stop_event(struct perf_event *event)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);

	v7_counter_stop(cpu, event);
	if (cpu->paused)
		return;
	v7_counters_commit(cpu);
	if (cpu->readable)
		v7_user_grant(cpu);
}

/* Return the number of samples written. */
static __always_inline unsigned int v7_emit_pending_samples(struct perf_event *event,
							    struct pt_regs *regs)
{
	struct v7_pending *pending = &to_v7_event(event)->pending;
	struct perf_sample_data data;
	unsigned int samples = 0;

	do {
		u64 events = pending->events;

		/* With a fixed period, readers may count the samples and multiply. */
		if (pending->periods == 1 || event->attr.freq)
			pending->periods = 0;
		else
			events = div64_u64(events, pending->periods--);
		pending->events -= events;

		samples++;
		perf_sample_data_init(&data, 0, events);
		if (perf_event_overflow(event, &data, regs)) {
			/* The event has reached its limit, or is throttled. */
			v7_sample_stop_event(event);
			if (!event->attr.freq)
				v7_drop_pending_samples(event);
			break;
		}
	} while (pending->periods && samples < MAX_BURST);
	return samples;
}

/**
 * v7_sample_flush() - Give an event's pending samples to the current task, or report them lost
 * @event: A sampling event that has just been updated, with the PMU paused
 *
 * This is for samples that cannot wait for an interrupt, because there will be
 * none or it would find another task. They show where the task is now.
 */
void v7_sample_flush(struct perf_event *event)
{
	struct pt_regs here = {}, *regs;

	if (!to_v7_event(event)->pending.periods)
		return;

	regs = in_hardirq() ? v7_sample_regs(event, false) : NULL;
	if (!regs && event->attr.exclude_kernel) {
		regs = v7_user_regs();
	} else if (!regs) {
		perf_fetch_caller_regs(&here);
		regs = &here;
	}
	if (regs && !event->hw.state)
		v7_emit_pending_samples(event, regs);
	v7_drop_pending_samples(event);
}

/**
 * v7_sample_defer() - Keep an event's pending samples until its task runs again
 * @event: A task's event that is leaving the CPU
 *
 * The driver is not told if the event is disabled meanwhile, so the samples
 * count as lost until v7_sample_undefer().
 */
void v7_sample_defer(struct perf_event *event)
{
	struct v7_event *ev = to_v7_event(event);

	ev->deferred = v7_pending_samples(event);
	if (ev->deferred)
		atomic64_add(ev->deferred, v7_lost_samples(event));
}

/**
 * v7_sample_undefer() - Undo v7_sample_defer()
 * @event: An event that is coming onto a CPU
 */
void v7_sample_undefer(struct perf_event *event)
{
	struct v7_event *ev = to_v7_event(event);

	if (ev->deferred)
		atomic64_sub(ev->deferred, v7_lost_samples(event));
	ev->deferred = 0;
}

/**
 * v7_sample_account_time() - Tell the perf core what one sample costs
 * @start: The sched_clock() at which the interrupt began
 * @samples: How many it wrote
 *
 * From this the core lowers the whole system's sample rate, and never raises it.
 */
void v7_sample_account_time(u64 start, unsigned int samples)
{
	u64 ns = sched_clock() - start;

	perf_sample_event_took(samples > 1 ? div_u64(ns, samples) : ns);
}

static u32 v7_group_counters(struct v7_cpu *cpu, struct perf_event *event)
{
	u32 loaded = cpu->loaded, group = 0;

	while (loaded) {
		u32 index = v7_next_counter(&loaded);

		if (cpu->events[index]->group_leader == event->group_leader)
			group |= BIT(index);
	}
	return group;
}

/* A counter needs a reload only to interrupt again, or for a reader that sign-extends it. */
static void v7_reload_if_wrapped(struct v7_cpu *cpu, struct perf_event *event)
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
 *
 * Return: The number of samples written.
 */
unsigned int v7_sample_service(struct v7_cpu *cpu, struct perf_event *event, bool overflowed)
{
	unsigned int samples = 0;
	struct pt_regs *regs;

	if (event->group_leader->nr_siblings && is_sampling_event(event)) {
		u32 group = v7_group_counters(cpu, event);

		cpu->held = group;
		v7_disable_counters(group);
		while (group)
			v7_counter_update(cpu, cpu->events[v7_next_counter(&group)]);
		v7_reload_if_wrapped(cpu, event);
		v7_enable_counters(cpu->held);
	} else {
		v7_counter_update(cpu, event);
		v7_reload_if_wrapped(cpu, event);
	}

	if (to_v7_event(event)->pending.periods) {
		regs = v7_sample_regs(event, overflowed);
		if (regs)
			samples = v7_emit_pending_samples(event, regs);
	}
	cpu->held = 0;
	return samples;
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
	unsigned int samples = 0;
	u32 flags;

	/* The line of a CPU that is going offline may have been moved here. */
	if (unlikely(cpu != data))
		return IRQ_NONE;
	flags = v7_read_and_clear_overflows();
	if (!flags)
		return IRQ_NONE;
	cpu->unanswered = 0;

	/* A sample may stop any event, so apply the masks again each time. */
	while ((flags &= cpu->loaded & cpu->sampling))
		samples += v7_sample_service(cpu, cpu->events[v7_next_counter(&flags)], true);

	/* Without SMP there is no IPI for this work, and it would wait for the tick. */
	if (!arch_irq_work_has_interrupt())
		irq_work_run();
	v7_sample_account_time(start, samples);
	return IRQ_HANDLED;
}
