// SPDX-License-Identifier: GPL-2.0
/*
 * Moves state between the events and the registers of one CPU. Starting or stopping
 * an event only changes the masks in struct v7_cpu. v7_counters_commit() then
 * writes all the changes at once, which saves register accesses and barriers.
 */
#include "armv7.h"

DEFINE_PER_CPU(struct v7_cpu, v7_cpus);

/* A thread with user access may be between its write of PMSELR and its read. */
static __always_inline u32 v7_push_selector(struct v7_cpu *cpu, u32 index)
{
	u32 saved = unlikely(cpu->reader) ? read_sysreg(V7_PMSELR) : 0;

	v7_select_counter(index);
	return saved;
}

static __always_inline void v7_pop_selector(struct v7_cpu *cpu, u32 saved)
{
	if (unlikely(cpu->reader))
		v7_select_counter(saved);
}

static __always_inline void v7_set_prev_value(struct perf_event *event, u32 value)
{
	struct v7_event *ev = to_v7_event(event);

	ev->value = value;
	/*
	 * The user page's offset is computed from prev_count, and readers sign-extend the
	 * counter.
	 */
	if (unlikely(ev->reader))
		local64_set(&event->hw.prev_count, (s32)value);
}

/**
 * v7_counter_update() - Bring an event's count and period up to date
 * @cpu: This CPU
 * @event: An event that is loaded here
 *
 * The overflow flag plays no part, so there is no race with a wrap. The timer
 * ensures that fewer than 2^32 events come between two calls.
 */
void v7_counter_update(struct v7_cpu *cpu, struct perf_event *event)
{
	struct v7_event *ev = to_v7_event(event);
	u32 index = event->hw.idx, value, events;

	if (index == V7_CYCLE_COUNTER) {
		value = v7_read_counter(index);
	} else {
		u32 saved = v7_push_selector(cpu, index);

		value = v7_read_counter(index);
		v7_pop_selector(cpu, saved);
	}
	events = value - ev->value;
	v7_set_prev_value(event, value);
	local64_add(events, &event->count);
	if (is_sampling_event(event))
		v7_period_account(&event->hw, &ev->pending, events);
}

static u32 v7_start_value(struct perf_event *event)
{
	return v7_period_start(is_sampling_event(event) ? local64_read(&event->hw.period_left) :
							  U64_MAX);
}

/**
 * v7_counter_reload() - Make a running counter overflow at the end of its period
 * @cpu: This CPU
 * @event: An event that has just been updated
 */
void v7_counter_reload(struct v7_cpu *cpu, struct perf_event *event)
{
	struct v7_event *ev = to_v7_event(event);
	u32 index = event->hw.idx, step = v7_start_value(event) - ev->value;

	if (index == V7_CYCLE_COUNTER) {
		step = v7_advance_counter(index, step);
	} else {
		u32 saved = v7_push_selector(cpu, index);

		step = v7_advance_counter(index, step);
		v7_pop_selector(cpu, saved);
	}
	v7_set_prev_value(event, ev->value + step);
	if (unlikely(ev->reader))
		perf_event_update_userpage(event);
}

/**
 * v7_counter_set_type() - Write PMXEVTYPER of a running event counter
 * @cpu: This CPU
 * @index: The counter
 * @type: For PMXEVTYPER
 */
void v7_counter_set_type(struct v7_cpu *cpu, u32 index, u32 type)
{
	u32 saved = v7_push_selector(cpu, index);

	write_sysreg(type, V7_PMXEVTYPER);
	v7_pop_selector(cpu, saved);
}

static noinline void v7_counter_program(struct v7_cpu *cpu, u32 index)
{
	struct perf_event *event = cpu->events[index];
	struct v7_event *ev = to_v7_event(event);
	/* With a sample pending, overflow at the first count, so that the interrupt takes it. */
	u32 value = ev->pending.periods ? v7_period_start(1) : v7_start_value(event);
	u32 type = ev->type, saved;

	v7_set_prev_value(event, value);
	if (index == V7_CYCLE_COUNTER) {
		if (!cpu->pmu->has_filters) {
			v7_write_counter(index, value);
			return;
		}
		type &= ~V7_PMXEVTYPER_EVTCOUNT;
	} else if ((type & V7_PMXEVTYPER_EVTCOUNT) == V7_EVENT_CYCLE_COUNTER) {
		type = (type & ~V7_PMXEVTYPER_EVTCOUNT) | V7_EVENT_CPU_CYCLES;
	}
	saved = v7_push_selector(cpu, index);
	write_sysreg(type, V7_PMXEVTYPER);
	v7_write_counter(index, value);
	v7_pop_selector(cpu, saved);
}

static void v7_counters_program(struct v7_cpu *cpu, u32 counters)
{
	const u32 value = v7_period_start(U64_MAX);

	/* The short way below does not keep a thread's PMSELR. */
	while (unlikely(cpu->reader) && counters)
		v7_counter_program(cpu, v7_next_counter(&counters));

	for (; counters; counters &= counters - 1) {
		u32 index = __ffs(counters);
		struct v7_event *ev = to_v7_event(cpu->events[index]);

		if (unlikely(!ev->is_plain)) {
			v7_counter_program(cpu, index);
			continue;
		}
		v7_select_counter(index);
		write_sysreg(ev->type, V7_PMXEVTYPER);
		write_sysreg(value, V7_PMXEVCNTR);
		ev->value = value;
	}
}

/**
 * v7_counters_commit() - Program the PMU for the events that are running
 * @cpu: This CPU
 */
void v7_counters_commit(struct v7_cpu *cpu)
{
	u32 interrupting = cpu->irq_works ? cpu->sampling : 0;
	u32 fresh = cpu->running & ~cpu->loaded;

	if (unlikely(cpu->testing) || (!cpu->running && !cpu->started))
		return;

	if (unlikely(!cpu->known)) {
		v7_reset_pmu(cpu->pmu->set_suniden);
		cpu->enabled = 0;
		cpu->interrupting = 0;
		cpu->known = true;
	}

	if (fresh & interrupting)
		write_sysreg(fresh, V7_PMOVSR);
	v7_counters_program(cpu, fresh);
	cpu->loaded = cpu->running;

	if (cpu->interrupting != interrupting) {
		v7_set_interrupts(interrupting);
		cpu->interrupting = interrupting;
	}

	if (likely(!cpu->started)) {
		if (cpu->enabled != cpu->running)
			v7_set_enabled_counters(cpu->running);
		v7_start_pmu();
		cpu->started = true;
	} else if (cpu->enabled != cpu->running) {
		v7_disable_counters(~cpu->running);
		v7_enable_counters(cpu->running);
	}
	cpu->enabled = cpu->running;
}

/* v7_user_grant(), or the removal of the events, updates the user pages before the thread runs. */
static void v7_revoke_user_access(struct v7_cpu *cpu)
{
	v7_set_pmuserenr(false);
	cpu->reader->pmselr = read_sysreg(V7_PMSELR) & V7_PMSELR_SEL;
	WRITE_ONCE(cpu->reader->granted, false);
	cpu->reader = NULL;
}

/**
 * v7_counters_save() - Stop the PMU and save the counts, before its registers are lost
 * @cpu: This CPU
 *
 * The next commit resets it and loads every running event again. With no event
 * running, this touches no register.
 */
void v7_counters_save(struct v7_cpu *cpu)
{
	if (cpu->started) {
		v7_stop_pmu();
		cpu->started = false;
	}
	if (cpu->reader)
		v7_revoke_user_access(cpu);
	while (cpu->loaded)
		v7_counter_update(cpu, cpu->events[v7_next_counter(&cpu->loaded)]);
	cpu->known = false;
}
