// SPDX-License-Identifier: GPL-2.0
/*
 * Moves state between the events and a CPU's registers. Starting an event only
 * notes the wish, and one commit carries out all of them with mask-wide writes.
 */
#include "armv7.h"

DEFINE_PER_CPU(struct v7_cpu, v7_cpus);

/* A thread that has the hardware may be between selecting and reading. */
static __always_inline u32 borrow_selector(struct v7_cpu *cpu, u32 index)
{
	u32 theirs = unlikely(cpu->reader) ? read_sysreg(V7_PMSELR) : 0;

	v7_select(index);
	return theirs;
}

static __always_inline void return_selector(struct v7_cpu *cpu, u32 theirs)
{
	if (unlikely(cpu->reader))
		v7_select(theirs);
}

static __always_inline void set_value(struct perf_event *event, u32 value)
{
	struct v7_event *ev = to_v7_event(event);

	ev->value = value;
	/* The user page's offset comes from this, and readers extend the sign. */
	if (unlikely(ev->reader))
		local64_set(&event->hw.prev_count, (s32)value);
}

/**
 * v7_counter_update() - Bring an event's count and period up to date
 * @cpu: This CPU
 * @event: An event that is loaded here
 *
 * The overflow flag plays no part, so there is no race with a wrap. The poll
 * sees to it that fewer than 2^32 events come between two calls.
 */
void v7_counter_update(struct v7_cpu *cpu, struct perf_event *event)
{
	struct v7_event *ev = to_v7_event(event);
	u32 index = event->hw.idx, value, events;

	if (index == V7_CYCLE_COUNTER) {
		value = v7_get(index);
	} else {
		u32 theirs = borrow_selector(cpu, index);

		value = v7_get(index);
		return_selector(cpu, theirs);
	}
	events = value - ev->value;
	set_value(event, value);
	local64_add(events, &event->count);
	if (is_sampling_event(event))
		v7_period_spend(&event->hw, &ev->debt, events);
}

static u32 start_value(struct perf_event *event)
{
	return v7_period_start(is_sampling_event(event) ? local64_read(&event->hw.period_left) :
							  U64_MAX);
}

/**
 * v7_counter_reload() - Aim a counter at the end of its period, as it runs
 * @cpu: This CPU
 * @event: An event that has just been updated
 */
void v7_counter_reload(struct v7_cpu *cpu, struct perf_event *event)
{
	struct v7_event *ev = to_v7_event(event);
	u32 index = event->hw.idx, step = start_value(event) - ev->value;

	if (index == V7_CYCLE_COUNTER) {
		step = v7_advance(index, step);
	} else {
		u32 theirs = borrow_selector(cpu, index);

		step = v7_advance(index, step);
		return_selector(cpu, theirs);
	}
	set_value(event, ev->value + step);
	if (unlikely(ev->reader))
		perf_event_update_userpage(event);
}

/**
 * v7_counter_set_type() - Change what an event counter counts, as it runs
 * @cpu: This CPU
 * @index: The counter
 * @type: For PMXEVTYPER
 */
void v7_counter_set_type(struct v7_cpu *cpu, u32 index, u32 type)
{
	u32 theirs = borrow_selector(cpu, index);

	write_sysreg(type, V7_PMXEVTYPER);
	return_selector(cpu, theirs);
}

static void load(struct v7_cpu *cpu, u32 index)
{
	struct perf_event *event = cpu->events[index];
	struct v7_event *ev = to_v7_event(event);
	/* A sample that was due when the event stopped comes with its next count. */
	u32 value = ev->debt.periods ? v7_period_start(1) : start_value(event);
	u32 type = ev->type, theirs;

	set_value(event, value);
	if (index == V7_CYCLE_COUNTER) {
		if (!cpu->pmu->has_filters) {
			v7_put(index, value);
			return;
		}
		type &= ~V7_TYPE_EVENT;
	} else if ((type & V7_TYPE_EVENT) == V7_EVENT_CYCLE_COUNTER) {
		type = (type & ~V7_TYPE_EVENT) | V7_EVENT_CYCLES;
	}
	theirs = borrow_selector(cpu, index);
	write_sysreg(type, V7_PMXEVTYPER);
	v7_put(index, value);
	return_selector(cpu, theirs);
}

/**
 * v7_counters_commit() - Make the hardware count what the events ask for
 * @cpu: This CPU
 */
void v7_counters_commit(struct v7_cpu *cpu)
{
	u32 interrupting = cpu->irq_works ? cpu->sampling : 0;
	u32 fresh = cpu->running & ~cpu->loaded;

	if (unlikely(cpu->testing) || (!cpu->running && !cpu->started))
		return;

	if (unlikely(!cpu->known)) {
		v7_reset(cpu->pmu->set_suniden);
		cpu->enabled = 0;
		cpu->interrupting = 0;
		cpu->known = true;
	}

	if (fresh & interrupting)
		write_sysreg(fresh, V7_PMOVSR);
	while (fresh)
		load(cpu, v7_next_counter(&fresh));
	cpu->loaded = cpu->running;

	if (cpu->interrupting != interrupting) {
		v7_interrupt_only_for(interrupting);
		cpu->interrupting = interrupting;
	}

	if (likely(!cpu->started)) {
		if (cpu->enabled != cpu->running)
			v7_enable_only_while_stopped(cpu->running);
		v7_start();
		cpu->started = true;
	} else if (cpu->enabled != cpu->running) {
		v7_disable(~cpu->running);
		v7_enable(cpu->running);
	}
	cpu->enabled = cpu->running;
}

/**
 * v7_counters_save() - Stop the hardware, and trust it no longer
 * @cpu: This CPU
 *
 * The next commit resets it and loads every running event again. With no event
 * running, this touches no register.
 */
void v7_counters_save(struct v7_cpu *cpu)
{
	if (cpu->started) {
		v7_stop();
		cpu->started = false;
	}
	if (cpu->reader)
		v7_user_revoke(cpu);
	while (cpu->loaded)
		v7_counter_update(cpu, cpu->events[v7_next_counter(&cpu->loaded)]);
	cpu->known = false;
}
