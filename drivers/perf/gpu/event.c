// SPDX-License-Identifier: GPL-2.0
/*
 * The perf core's callbacks for the GPU PMUs
 */
#include <linux/math64.h>
#include <linux/slab.h>
#include <linux/smp.h>

#include "internal.h"

/*
 * The PMU whose lock this CPU holds, or NULL. Writing a sample or firing a
 * tracepoint under that lock can call back into this file, to read or stop an event.
 */
static DEFINE_PER_CPU(struct gpu_pmu *, gpu_pmu_locked);

static unsigned long gpu_pmu_lock(struct gpu_pmu *pmu) __acquires(&pmu->lock)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pmu->lock, flags);
	__this_cpu_write(gpu_pmu_locked, pmu);
	pmu->batch++;
	return flags;
}

static void gpu_pmu_unlock(struct gpu_pmu *pmu, unsigned long flags) __releases(&pmu->lock)
{
	__this_cpu_write(gpu_pmu_locked, NULL);
	raw_spin_unlock_irqrestore(&pmu->lock, flags);
}

struct gpu_call {
	struct gpu_pmu *pmu;
	void (*function)(struct gpu_pmu *pmu, void *argument);
	void *argument;
};

static void gpu_pmu_run_call(void *info)
{
	struct gpu_call *call = info;
	unsigned long flags = gpu_pmu_lock(call->pmu);

	call->function(call->pmu, call->argument);
	gpu_pmu_unlock(call->pmu, flags);
}

/**
 * gpu_pmu_call() - run a function locked on the PMU's CPU, where it can write samples
 * @pmu: the PMU
 * @function: runs on the PMU's CPU, with interrupts off
 * @argument: for @function
 *
 * Context: process context. It returns when @function has.
 */
void gpu_pmu_call(struct gpu_pmu *pmu, void (*function)(struct gpu_pmu *, void *), void *argument)
{
	struct gpu_call call = { pmu, function, argument };

	might_sleep();
	/*
	 * Taking the hotplug lock here would invert the lock order. If the CPU has gone,
	 * pmu->cpu already names another.
	 */
	while (smp_call_function_single(READ_ONCE(pmu->cpu), gpu_pmu_run_call, &call, true))
		cpu_relax();
}

/*
 * Bring the counts up to date, and return the time for which they hold. All events
 * between one pmu_disable() and pmu_enable() get the same time, so a group's counts
 * agree.
 */
static u64 gpu_pmu_update(struct gpu_pmu *pmu)
{
	if (!pmu->disabled || !pmu->updated) {
		pmu->updated = gpu_pmu_now();
		if (pmu->kind->update)
			pmu->kind->update(pmu);
	}
	return pmu->updated;
}

static void gpu_pmu_disable(struct pmu *pmu)
{
	to_gpu_pmu(pmu)->updated = 0;
	to_gpu_pmu(pmu)->disabled = true;
}

static void gpu_pmu_enable(struct pmu *pmu)
{
	to_gpu_pmu(pmu)->disabled = false;
}

static void gpu_pmu_start_txn(struct pmu *pmu, unsigned int flags)
{
	perf_pmu_disable(pmu);
}

static int gpu_pmu_commit_txn(struct pmu *pmu)
{
	perf_pmu_enable(pmu);
	return 0;
}

static void gpu_pmu_start(struct perf_event *perf, int flags)
{
	struct gpu_pmu *pmu = to_gpu_pmu(perf->pmu);
	struct gpu_event *event = perf->pmu_private;
	unsigned long irq_flags = gpu_pmu_lock(pmu);

	if (!event->running && !event->revoked) {
		unsigned int disables = perf_event_nr_disables(perf);
		/* Perf also stops and starts an event that it only reschedules or moves. */
		bool reenabled = event->until != U64_MAX && disables != event->disables;
		u64 now = gpu_pmu_update(pmu);

		if (reenabled)
			event->since = now;
		if (event->interval)
			event->interval = div64_u64(NSEC_PER_SEC, perf->attr.sample_freq) ?: 1;
		event->until = U64_MAX;
		event->disables = disables;
		event->cpu = smp_processor_id();
		event->running = true;
		if (pmu->kind->start)
			pmu->kind->start(pmu, event, reenabled);
	}
	gpu_pmu_unlock(pmu, irq_flags);
}

static void gpu_event_stop(struct gpu_pmu *pmu, struct gpu_event *event)
{
	event->running = false;
	if (pmu->kind->stop)
		pmu->kind->stop(pmu, event);
}

static void gpu_pmu_stop(struct perf_event *perf, int flags)
{
	struct gpu_pmu *pmu = to_gpu_pmu(perf->pmu);
	struct gpu_event *event = perf->pmu_private;
	unsigned long irq_flags;

	/* Perf may stop an event from inside its overflow, where the lock is held already. */
	if (__this_cpu_read(gpu_pmu_locked) == pmu) {
		if (event->running) {
			event->until = pmu->sample_time ?: gpu_pmu_now();
			gpu_event_stop(pmu, event);
		}
		return;
	}

	irq_flags = gpu_pmu_lock(pmu);
	if (event->running) {
		u64 now = gpu_pmu_update(pmu);

		/* A move to another CPU takes a grace period, during which counting goes on. */
		if (!in_task() || current != READ_ONCE(pmu->migrating_task))
			event->until = min(event->until, now);
		gpu_event_report_drops(event);
		gpu_event_stop(pmu, event);
	}
	gpu_pmu_unlock(pmu, irq_flags);
}

static int gpu_pmu_add(struct perf_event *perf, int flags)
{
	if (flags & PERF_EF_START)
		gpu_pmu_start(perf, 0);
	return 0;
}

static void gpu_pmu_read(struct perf_event *perf)
{
	struct gpu_pmu *pmu = to_gpu_pmu(perf->pmu);
	struct gpu_event *event = perf->pmu_private;
	unsigned long flags;

	if (in_nmi() || __this_cpu_read(gpu_pmu_locked))
		return;

	flags = gpu_pmu_lock(pmu);
	if (event->running)
		gpu_pmu_update(pmu);
	gpu_pmu_unlock(pmu, flags);
}

/* Detach an event from the PMU driver. The caller holds the mutex. */
void gpu_event_revoke(struct gpu_pmu *pmu, struct gpu_event *event)
{
	unsigned long flags = gpu_pmu_lock(pmu);

	if (event->running)
		gpu_event_stop(pmu, event);
	event->revoked = true;
	list_del(&event->node);
	gpu_pmu_unlock(pmu, flags);

	pmu->kind->close(pmu, event);
}

static void gpu_event_free(struct gpu_event *event)
{
	gpu_filter_put(event);
	kfree(event);
}

static void gpu_event_destroy(struct perf_event *perf)
{
	struct gpu_pmu *pmu = to_gpu_pmu(perf->pmu);
	struct gpu_event *event = perf->pmu_private;

	scoped_guard(mutex, &pmu->mutex) {
		if (!event->revoked)
			gpu_event_revoke(pmu, event);
	}
	gpu_event_free(event);
}

/*
 * A tool that opens one event on several CPUs adds up their counts, which are
 * all the same here. A process that follows cpumask across a move is not doing that.
 */
static bool gpu_event_is_copy_for_another_cpu(struct gpu_pmu *pmu, struct gpu_event *event)
{
	const struct perf_event_attr *attr = &event->event->attr;
	struct gpu_event *other;

	list_for_each_entry(other, &pmu->events, node) {
		if (other->opener == event->opener && other->given_cpu == event->given_cpu &&
		    other->asked_cpu != event->asked_cpu &&
		    other->event->attr.config == attr->config &&
		    other->event->attr.config1 == attr->config1)
			return true;
	}
	return false;
}

static int gpu_event_open(struct gpu_pmu *pmu, struct gpu_event *event)
{
	unsigned long flags;
	int error;

	error = gpu_filter_get(event);
	if (error)
		return error;

	guard(mutex)(&pmu->mutex);
	if (!pmu->present)
		return gpu_refuse(-ENODEV, "the GPU is gone");
	if (gpu_event_is_copy_for_another_cpu(pmu, event)) {
		pr_info_ratelimited("%s: a perf event counts for the whole GPU, so open it on only one CPU\n",
				    pmu->pmu.name);
		return -EEXIST;
	}
	error = pmu->kind->open(pmu, event);
	if (error)
		return error;

	flags = gpu_pmu_lock(pmu);
	list_add_tail(&event->node, &pmu->events);
	gpu_pmu_unlock(pmu, flags);
	return 0;
}

/*
 * The perf tool sets exclude_guest unasked. If that is refused, it gives up newer
 * features one by one, such as counts of lost samples, before it tries without.
 * A GPU that is lent to a guest has no PMU here, so there is nothing to exclude.
 */
static bool gpu_attr_excludes_modes(const struct perf_event_attr *attr)
{
	return attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
	       attr->exclude_idle || attr->exclude_host;
}

static int gpu_pmu_event_init(struct perf_event *perf)
{
	struct gpu_pmu *pmu = to_gpu_pmu(perf->pmu);
	struct gpu_event *event;
	int error;

	if (perf->attr.type != perf->pmu->type)
		return -ENOENT;

	/*
	 * Perf checks these too, but only after the hardware would have been started. For a
	 * task's group it also holds that task's exec lock, which starting or stopping a
	 * thread under our mutex may need.
	 */
	if (perf->cpu < 0 ||
	    (perf->attach_state | perf->group_leader->attach_state) & PERF_ATTACH_TASK)
		return gpu_refuse(-EINVAL, "events cannot follow a task; use -a and pid=");
	error = perf_allow_cpu();
	if (error)
		return gpu_refuse(error, "the caller may not open system-wide events");

	if (gpu_attr_excludes_modes(&perf->attr))
		return gpu_refuse(-EINVAL, "a GPU has no CPU modes to exclude");
	if (has_branch_stack(perf) || perf->attr.precise_ip)
		return gpu_refuse(-EOPNOTSUPP, "there are no branch stacks or precise samples");

	event = kzalloc(pmu->kind->event_size, GFP_KERNEL);
	if (!event)
		return -ENOMEM;
	event->event = perf;
	event->id = FIELD_GET(GPU_PMU_EVENT, perf->attr.config);
	event->disables = UINT_MAX;
	if (perf->attr.freq && perf->attr.sample_freq)
		event->interval = NSEC_PER_SEC;
	perf->pmu_private = event;
	event->opener = current->tgid;
	event->asked_cpu = perf->cpu;
	event->given_cpu = READ_ONCE(pmu->cpu);
	perf->cpu = event->given_cpu;

	error = gpu_event_open(pmu, event);
	if (error) {
		gpu_event_free(event);
		return error;
	}

	perf_event_init_device(perf);
	perf->destroy = gpu_event_destroy;
	return 0;
}

const struct pmu gpu_pmu_template = {
	.task_ctx_nr	= perf_invalid_context,
	.capabilities	= PERF_PMU_CAP_NO_NMI,
	.event_init	= gpu_pmu_event_init,
	.pmu_disable	= gpu_pmu_disable,
	.pmu_enable	= gpu_pmu_enable,
	.start_txn	= gpu_pmu_start_txn,
	.commit_txn	= gpu_pmu_commit_txn,
	.cancel_txn	= perf_pmu_enable,
	.add		= gpu_pmu_add,
	.del		= gpu_pmu_stop,
	.start		= gpu_pmu_start,
	.stop		= gpu_pmu_stop,
	.read		= gpu_pmu_read,
};
