// SPDX-License-Identifier: GPL-2.0
/*
 * The perf core's callbacks for events
 */
#include <linux/slab.h>

#include "armv7.h"

static bool v7_wants_cycle_counter(struct perf_event *event)
{
	return (to_v7_event(event)->type & V7_PMXEVTYPER_EVTCOUNT) == V7_EVENT_CYCLE_COUNTER;
}

/* Return a counter for @event that is not in @used, or -EAGAIN. */
static __always_inline int v7_choose_counter(struct perf_event *event, u32 used)
{
	struct v7_pmu *pmu = to_v7_pmu(event->pmu);
	u32 free = pmu->event_counters & ~used;

	if (v7_wants_cycle_counter(event)) {
		if (!(used & BIT(V7_CYCLE_COUNTER)))
			return V7_CYCLE_COUNTER;
		/* An event counter could count cycles too, but Secure state would hold it at 0. */
		if (READ_ONCE(pmu->prohibited))
			return -EAGAIN;
	}
	return free ? __ffs(free) : -EAGAIN;
}

/* Add a member of a group to @used, unless the group could then never run. */
static bool v7_member_fits(struct perf_event *member, struct pmu *pmu, u32 *used)
{
	int index;

	if (is_software_event(member))
		return true;
	if (member->pmu != pmu)
		return false;
	/* Disabled siblings need no counter yet, but the leader always does. */
	if (member != member->group_leader && member->state <= PERF_EVENT_STATE_OFF &&
	    !(member->state == PERF_EVENT_STATE_OFF && member->attr.enable_on_exec))
		return true;

	index = v7_choose_counter(member, *used);
	if (index < 0)
		return false;
	*used |= BIT(index);
	return true;
}

static bool v7_group_fits(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sibling;
	u32 used = 0;

	if (leader != event) {
		if (!v7_member_fits(leader, event->pmu, &used))
			return false;
		for_each_sibling_event(sibling, leader) {
			if (!v7_member_fits(sibling, event->pmu, &used))
				return false;
		}
	}
	return v7_member_fits(event, event->pmu, &used);
}

static int v7_map_event(struct v7_pmu *pmu, const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_RAW || attr->type == pmu->pmu.type)
		return attr->config & V7_PMXEVTYPER_EVTCOUNT;
	if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
		return v7_core_map(pmu->core, attr->type, attr->config);
	return -ENOENT;
}

/* Whether Secure state would keep an event at zero */
static bool v7_event_is_prohibited(struct v7_pmu *pmu, struct perf_event *event, int code)
{
	/* A refusal of an inherited event would fail the fork. */
	if (code == V7_EVENT_CYCLE_COUNTER || event->parent || !READ_ONCE(pmu->prohibited))
		return false;
	/* Without filters there is no way to ask for user mode, which is all that counts. */
	if (pmu->set_suniden && (event->attr.exclude_kernel || !pmu->has_filters))
		return false;
	/*
	 * Firmware, a debugger or a platform driver may have allowed counting since the
	 * last test.
	 */
	return v7_selftest_prohibited(pmu);
}

static int v7_check_excludes(struct v7_pmu *pmu, struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	/* The hardware cannot leave out the idle task, but a task's event never sees it. */
	bool idle = attr->exclude_idle && !(event->attach_state & PERF_ATTACH_TASK);

	if (idle)
		return v7_refuse(pmu->has_filters ? -EOPNOTSUPP : -EINVAL,
				 "a CPU-wide event cannot exclude idle");
	if (!pmu->has_filters && (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
				  attr->exclude_host || attr->exclude_guest))
		return v7_refuse(-EINVAL, "this core has no mode filters");
	return 0;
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
		return v7_refuse(-EOPNOTSUPP, "ARMv7 records no branch stacks");
	code = v7_map_event(pmu, attr);
	if (code < 0)
		return v7_refuse(code, "this core has no such event");
	err = v7_check_excludes(pmu, event);
	if (err)
		return err;
	if (v7_event_is_prohibited(pmu, event, code))
		return v7_refuse(-EOPNOTSUPP, "Secure state prohibits counting in this mode");

	ev = kzalloc_obj(*ev);
	if (!ev)
		return -ENOMEM;
	ev->type = code;
	if (pmu->has_filters) {
		ev->type |= attr->exclude_user ? V7_PMXEVTYPER_U : 0;
		ev->type |= attr->exclude_kernel ? V7_PMXEVTYPER_P : 0;
		ev->type |= attr->exclude_hv ? 0 : V7_PMXEVTYPER_NSH;
	}
	/* Until it has been measured, assume one event in a nanosecond. */
	ev->rate[0] = NSEC_PER_MSEC;
	ev->rate[1] = NSEC_PER_MSEC;
	event->pmu_private = ev;

	err = v7_group_fits(event) ? 0 : v7_refuse(-EINVAL, "the group needs too many counters");
	if (!err && (attr->config1 & V7_CONFIG1_RDPMC))
		err = v7_user_attach(event);
	if (err) {
		event->pmu_private = NULL;
		kfree(ev);
		return err;
	}
	ev->is_plain = !is_sampling_event(event) && !ev->reader && !v7_wants_cycle_counter(event);
	event->destroy = v7_event_destroy;
	/* Without this the core may skip its work at task switches, and so v7_sched_task(). */
	if (is_sampling_event(event))
		event->attach_state |= PERF_ATTACH_SCHED_CB;
	return 0;
}

static __always_inline void v7_event_mark_running(struct v7_cpu *cpu, struct perf_event *event)
{
	struct hw_perf_event *hw = &event->hw;

	hw->state = 0;
	cpu->running |= BIT(hw->idx);
	if (!is_sampling_event(event))
		return;

	cpu->sampling |= BIT(hw->idx);
	/* The driver keeps period_left above 0. The core sets it to 0 to ask for a new period. */
	if (local64_read(&hw->period_left) <= 0) {
		hw->last_period = hw->sample_period;
		local64_set(&hw->period_left, hw->sample_period);
	}
	v7_poll_event_started(cpu, event);
}

static void v7_event_start(struct perf_event *event, int flags)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);

	v7_event_mark_running(cpu, event);
	if (!cpu->paused)
		v7_cpu_sync(cpu);
}

static void v7_event_stop(struct perf_event *event, int flags)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);

	v7_counter_stop(cpu, event);
	if (!cpu->paused)
		v7_cpu_sync(cpu);
}

static __always_inline void v7_counter_assign(struct v7_cpu *cpu, struct perf_event *event,
					      u32 index)
{
	cpu->used |= BIT(index);
	cpu->events[index] = event;
	event->hw.idx = index;
}

static __always_inline void v7_counter_release(struct v7_cpu *cpu, u32 index)
{
	cpu->used &= ~BIT(index);
	cpu->events[index] = NULL;
}

static noinline int v7_event_add_any(struct v7_cpu *cpu, struct perf_event *event, int flags)
{
	int index = v7_choose_counter(event, cpu->used);

	if (index < 0)
		return index;

	v7_counter_assign(cpu, event, index);
	if (is_sampling_event(event))
		v7_sample_undefer(event);
	if (flags & PERF_EF_START)
		v7_event_mark_running(cpu, event);
	else
		event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;

	if (unlikely(to_v7_event(event)->reader))
		cpu->readable |= BIT(index);
	else if (READ_ONCE(event->rb))
		perf_event_update_userpage(event);
	return 0;
}

/* Whether the event needs no more than a counter, and has no user page to update */
static __always_inline bool v7_event_is_plain(struct perf_event *event)
{
	return likely(to_v7_event(event)->is_plain && !READ_ONCE(event->rb));
}

/* The core calls this and v7_event_del() with the PMU paused. */
static int v7_event_add(struct perf_event *event, int flags)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);
	u32 index, free;

	if (cpu->pmu != to_v7_pmu(event->pmu))
		return -ENOENT;
	free = cpu->pmu->event_counters & ~cpu->used;
	if (!free || !(flags & PERF_EF_START) || !v7_event_is_plain(event))
		return v7_event_add_any(cpu, event, flags);

	index = __ffs(free);
	v7_counter_assign(cpu, event, index);
	cpu->running |= BIT(index);
	event->hw.state = 0;
	return 0;
}

/* The event may never run again, so its pending samples cannot be left unaccounted. */
static void v7_sampling_event_del(struct v7_cpu *cpu, struct perf_event *event)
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

static noinline void v7_event_del_any(struct v7_cpu *cpu, struct perf_event *event)
{
	if (is_sampling_event(event))
		v7_sampling_event_del(cpu, event);
	v7_counter_stop(cpu, event);
	v7_counter_release(cpu, event->hw.idx);
	cpu->readable &= cpu->used;
	if (READ_ONCE(event->rb))
		perf_event_update_userpage(event);
}

static void v7_event_del(struct perf_event *event, int flags)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);
	u32 index = event->hw.idx, start = to_v7_event(event)->value;

	if (!v7_event_is_plain(event) || !(cpu->loaded & BIT(index))) {
		v7_event_del_any(cpu, event);
		return;
	}

	cpu->running &= ~BIT(index);
	cpu->loaded &= ~BIT(index);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	v7_counter_release(cpu, index);

	/* No thread has user access during a pause, so PMSELR need not be kept. */
	v7_select_counter(index);
	local64_add(read_sysreg(V7_PMXEVCNTR) - start, &event->count);
}

/*
 * The core schedules groups only while the PMU is paused, so their members start together.
 * Its default transaction would pause the PMU again for each group.
 */
static void v7_start_txn(struct pmu *pmu, unsigned int flags)
{
}

static int v7_commit_txn(struct pmu *pmu)
{
	return 0;
}

static void v7_cancel_txn(struct pmu *pmu)
{
}

static void v7_event_read(struct perf_event *event)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);

	if (!event->hw.state && (cpu->loaded & ~cpu->held & BIT(event->hw.idx)))
		v7_counter_update(cpu, event);
}

/* The core also calls this and v7_pmu_enable() on the other cluster's CPUs. */
static void v7_pmu_disable(struct pmu *pmu)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);

	if (cpu->pmu == to_v7_pmu(pmu))
		v7_cpu_pause(cpu);
}

static void v7_pmu_enable(struct pmu *pmu)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);

	if (cpu->pmu == to_v7_pmu(pmu))
		v7_cpu_unpause(cpu);
}

static void v7_sched_task(struct perf_event_pmu_context *pmu_ctx, struct task_struct *task,
			  bool sched_in)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);
	u32 sampling = cpu->sampling;

	if (!sched_in) {
		v7_switch_out(cpu);
		return;
	}
	while (sampling)
		v7_poll_event_started(cpu, cpu->events[v7_next_counter(&sampling)]);
}

/* Return true for a CPU on which the PMU's events cannot run. */
static bool v7_pmu_filter(struct pmu *pmu, int cpu)
{
	return !cpumask_test_cpu(cpu, &to_v7_pmu(pmu)->cpus);
}

/**
 * v7_event_set_callbacks() - Fill in the callbacks for a PMU's events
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
	pmu->start_txn = v7_start_txn;
	pmu->commit_txn = v7_commit_txn;
	pmu->cancel_txn = v7_cancel_txn;
	pmu->pmu_disable = v7_pmu_disable;
	pmu->pmu_enable = v7_pmu_enable;
	pmu->sched_task = v7_sched_task;
	pmu->filter = v7_pmu_filter;
}
