// SPDX-License-Identifier: GPL-2.0
/*
 * The life of an event, as the perf core drives it
 */
#include <linux/slab.h>

#include "armv7.h"

static bool wants_cycle_counter(struct perf_event *event)
{
	return (to_v7_event(event)->type & V7_TYPE_EVENT) == V7_EVENT_CYCLE_COUNTER;
}

/* Return a counter for @event that is not in @used, or -EAGAIN. */
static __always_inline int choose_counter(struct perf_event *event, u32 used)
{
	struct v7_pmu *pmu = to_v7_pmu(event->pmu);
	u32 free = pmu->event_counters & ~used;

	if (wants_cycle_counter(event)) {
		if (!(used & BIT(V7_CYCLE_COUNTER)))
			return V7_CYCLE_COUNTER;
		/* An event counter would stand in for it with a zero. */
		if (READ_ONCE(pmu->blocked))
			return -EAGAIN;
	}
	return free ? __ffs(free) : -EAGAIN;
}

/* Add a member of a group to @used, unless the group could then never run. */
static bool fits(struct perf_event *member, struct pmu *pmu, u32 *used)
{
	int index;

	if (is_software_event(member))
		return true;
	if (member->pmu != pmu)
		return false;
	/* Siblings that are off may take turns, but the leader is always needed. */
	if (member != member->group_leader && member->state <= PERF_EVENT_STATE_OFF &&
	    !(member->state == PERF_EVENT_STATE_OFF && member->attr.enable_on_exec))
		return true;

	index = choose_counter(member, *used);
	if (index < 0)
		return false;
	*used |= BIT(index);
	return true;
}

static bool group_fits(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sibling;
	u32 used = 0;

	if (leader != event) {
		if (!fits(leader, event->pmu, &used))
			return false;
		for_each_sibling_event(sibling, leader) {
			if (!fits(sibling, event->pmu, &used))
				return false;
		}
	}
	return fits(event, event->pmu, &used);
}

static int find_code(struct v7_pmu *pmu, const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_RAW || attr->type == pmu->pmu.type)
		return attr->config & V7_TYPE_EVENT;
	if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
		return v7_core_map(pmu->core, attr->type, attr->config);
	return -ENOENT;
}

/* Whether Secure state would keep an event at zero */
static bool is_blocked(struct v7_pmu *pmu, struct perf_event *event, int code)
{
	/* A refusal of an inherited event would fail the fork. */
	if (code == V7_EVENT_CYCLE_COUNTER || event->parent || !READ_ONCE(pmu->blocked))
		return false;
	/* Without filters there is no way to ask for user mode, which is all that counts. */
	if (pmu->set_suniden && (event->attr.exclude_kernel || !pmu->has_filters))
		return false;
	/* Firmware, a debugger or a platform driver may have lifted the ban. */
	return v7_selftest_blocked(pmu);
}

static int v7_check_excludes(struct v7_pmu *pmu, struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	/* The hardware cannot leave out the idle task, but a task's event never sees it. */
	bool idle = attr->exclude_idle && !(event->attach_state & PERF_ATTACH_TASK);

	if (pmu->has_filters)
		return idle ? -EOPNOTSUPP : 0;
	return idle || attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
	       attr->exclude_host || attr->exclude_guest ? -EINVAL : 0;
}

static void v7_event_destroy(struct perf_event *event)
{
	if (to_v7_event(event)->reader)
		v7_user_detach(event);
	kfree(to_v7_event(event));
}

static int v7_event_init(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	struct v7_pmu *pmu = to_v7_pmu(event->pmu);
	struct v7_event *ev;
	int code, err;

	if (event->cpu >= 0 && !cpumask_test_cpu(event->cpu, &pmu->cpus))
		return -ENOENT;
	if (has_branch_stack(event))
		return -EOPNOTSUPP;
	code = find_code(pmu, attr);
	if (code < 0)
		return code;
	err = v7_check_excludes(pmu, event);
	if (err)
		return err;
	if (is_blocked(pmu, event, code))
		return -EOPNOTSUPP;

	ev = kzalloc(sizeof(*ev), GFP_KERNEL);
	if (!ev)
		return -ENOMEM;
	ev->type = code;
	if (pmu->has_filters) {
		ev->type |= attr->exclude_user ? V7_TYPE_SKIP_USER : 0;
		ev->type |= attr->exclude_kernel ? V7_TYPE_SKIP_KERNEL : 0;
		ev->type |= attr->exclude_hv ? 0 : V7_TYPE_COUNT_HYP;
	}
	/* A first guess: one event in a nanosecond */
	ev->pace[0] = NSEC_PER_MSEC;
	ev->pace[1] = NSEC_PER_MSEC;
	event->pmu_private = ev;
	event->hw.idx = -1;

	err = group_fits(event) ? 0 : -EINVAL;
	if (!err && (attr->config1 & V7_CONFIG1_RDPMC))
		err = v7_user_attach(event);
	if (err) {
		event->pmu_private = NULL;
		kfree(ev);
		return err;
	}
	event->destroy = v7_event_destroy;
	/* Without this the core may skip its work at task switches, and so v7_sched_task(). */
	if (is_sampling_event(event))
		event->attach_state |= PERF_ATTACH_SCHED_CB;
	return 0;
}

/* Carry out what has changed, and do what has to follow. */
static void apply(struct v7_cpu *cpu)
{
	v7_counters_commit(cpu);
	if (unlikely(cpu->readable))
		v7_user_grant(cpu);
	if (cpu->running && (cpu->poll_soon || !hrtimer_is_queued(&cpu->timer)))
		v7_poll_arm(cpu);
}

static __always_inline void begin(struct v7_cpu *cpu, struct perf_event *event)
{
	struct hw_perf_event *hw = &event->hw;

	hw->state = 0;
	cpu->running |= BIT(hw->idx);
	if (!is_sampling_event(event))
		return;

	cpu->sampling |= BIT(hw->idx);
	/* We never leave this at zero; the core does, to ask for a new period. */
	if (local64_read(&hw->period_left) <= 0) {
		hw->last_period = hw->sample_period;
		local64_set(&hw->period_left, hw->sample_period);
	}
	v7_poll_event_started(cpu, event);
}

static __always_inline void end(struct v7_cpu *cpu, struct perf_event *event)
{
	u32 counter = BIT(event->hw.idx);

	if (cpu->loaded & counter)
		v7_counter_update(cpu, event);
	cpu->running &= ~counter;
	cpu->loaded &= ~counter;
	cpu->sampling &= ~counter;
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static void v7_event_start(struct perf_event *event, int flags)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);

	begin(cpu, event);
	if (!cpu->paused)
		apply(cpu);
}

static void v7_event_stop(struct perf_event *event, int flags)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);

	end(cpu, event);
	if (!cpu->paused)
		apply(cpu);
}

/* The core calls this and v7_event_del() with the PMU paused. */
static int v7_event_add(struct perf_event *event, int flags)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);
	int index;

	if (cpu->pmu != to_v7_pmu(event->pmu))
		return -ENOENT;
	index = choose_counter(event, cpu->used);
	if (index < 0)
		return index;

	event->hw.idx = index;
	cpu->events[index] = event;
	cpu->used |= BIT(index);
	if (is_sampling_event(event))
		v7_sample_undefer(event);
	if (flags & PERF_EF_START)
		begin(cpu, event);
	else
		event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;

	if (unlikely(to_v7_event(event)->reader))
		cpu->readable |= BIT(index);
	else if (READ_ONCE(event->rb))
		perf_event_update_userpage(event);
	return 0;
}

/* The event may never run again, so its pending samples cannot be left unaccounted. */
static noinline void v7_sampling_event_del(struct v7_cpu *cpu, struct perf_event *event)
{
	u32 counter = BIT(event->hw.idx);

	if (cpu->loaded & counter)
		v7_counter_update(cpu, event);
	cpu->loaded &= ~counter;
	if (cpu->switching_out && (event->attach_state & PERF_ATTACH_TASK))
		v7_sample_defer(event);
	else
		v7_sample_flush(event);
}

static void v7_event_del(struct perf_event *event, int flags)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);

	if (is_sampling_event(event))
		v7_sampling_event_del(cpu, event);
	end(cpu, event);
	cpu->used &= ~BIT(event->hw.idx);
	cpu->readable &= cpu->used;
	cpu->events[event->hw.idx] = NULL;
	event->hw.idx = -1;
	if (READ_ONCE(event->rb))
		perf_event_update_userpage(event);
}

static void v7_event_read(struct perf_event *event)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);

	if (!event->hw.state && (cpu->loaded & ~cpu->held & BIT(event->hw.idx)))
		v7_counter_update(cpu, event);
}

/**
 * v7_pause() - Stop this CPU's counters, so that their events can change
 * @pmu: A PMU; the core also calls this on the other cluster's CPUs
 */
void v7_pause(struct pmu *pmu)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);

	if (cpu->pmu != to_v7_pmu(pmu))
		return;
	cpu->paused = true;
	if (unlikely(cpu->reader)) {
		/* It could have written anything, and what comes may not be its own. */
		v7_counters_save(cpu);
	} else if (cpu->started) {
		v7_stop();
		cpu->started = false;
	}
	if (unlikely(cpu->sees_switches))
		v7_switch_prepare(cpu);
}

/**
 * v7_resume() - Undo v7_pause(), with the changes made since
 * @pmu: As there
 */
void v7_resume(struct pmu *pmu)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);

	if (cpu->pmu != to_v7_pmu(pmu))
		return;
	cpu->paused = false;
	if (unlikely(cpu->sees_switches || (cpu->sampling && !cpu->irq_works)))
		v7_switch_finish(cpu);
	if (cpu->used)
		apply(cpu);
}

static bool v7_is_foreign(struct pmu *pmu, int cpu)
{
	return !cpumask_test_cpu(cpu, &to_v7_pmu(pmu)->cpus);
}

/**
 * v7_event_set_callbacks() - Let the perf core drive a PMU's events
 * @pmu: The PMU, not yet registered
 */
void v7_event_set_callbacks(struct pmu *pmu)
{
	pmu->event_init = v7_event_init;
	pmu->add = v7_event_add;
	pmu->del = v7_event_del;
	pmu->start = v7_event_start;
	pmu->stop = v7_event_stop;
	pmu->read = v7_event_read;
	pmu->pmu_disable = v7_pause;
	pmu->pmu_enable = v7_resume;
	pmu->sched_task = v7_sched_task;
	pmu->filter = v7_is_foreign;
}
