// SPDX-License-Identifier: GPL-2.0
/*
 * When the ring is read: while the engine is up and an event or a tracepoint
 * wants it, and never otherwise
 */
#include <linux/delay.h>
#include <linux/suspend.h>
#include <trace/events/gpu_ctxsw.h>

#include "fecs.h"
#include "interval.h"

static DEFINE_MUTEX(fecs_list_mutex);
static LIST_HEAD(fecs_list);
static unsigned int fecs_tracepoints;

/*
 * This is enough to empty a full ring, and bounds the work if the firmware is
 * faster than the CPU.
 */
static unsigned int fecs_max_batches(const struct gpu_fecs *fecs)
{
	return fecs->host.records / FECS_BATCH + 4;
}

/* The part of a batch's work that is done locked */
static void fecs_poll_batch(struct gpu_pmu *pmu, void *more)
{
	struct gpu_fecs *fecs = to_fecs(pmu);

	if (!fecs_host_sleeps(fecs))
		fecs_ring_fetch(fecs);
	fecs_account_batch(fecs);
	*(bool *)more = fecs->batch.more;
}

/* Take the records that have landed, if that can be done locked. */
void fecs_poll_update(struct gpu_pmu *pmu)
{
	struct gpu_fecs *fecs = to_fecs(pmu);
	bool more = fecs->tracing && !fecs->suspended && !fecs_host_sleeps(fecs);

	for (unsigned int i = 0; more && i < fecs_max_batches(fecs); i++)
		fecs_poll_batch(pmu, &more);
}

/* Take the records that have landed. */
void fecs_poll_now(struct gpu_pmu *pmu)
{
	struct gpu_fecs *fecs = to_fecs(pmu);
	bool more = fecs->tracing;

	for (unsigned int i = 0; more && i < fecs_max_batches(fecs); i++) {
		if (fecs_host_sleeps(fecs))
			fecs_ring_fetch(fecs);
		gpu_pmu_call(pmu, fecs_poll_batch, &more);
		cond_resched();
	}
}

/* Take every record that the firmware has written, even if that means waiting. */
static void fecs_poll_written(struct gpu_fecs *fecs)
{
	fecs_poll_now(&fecs->pmu);

	/* Wait once for records that were already late, and once for those behind them. */
	for (int i = 0; i < 2 && READ_ONCE(fecs->ring.awaited); i++) {
		fsleep(FECS_LATE_NS / NSEC_PER_USEC);
		fecs_poll_now(&fecs->pmu);
	}
}

/* Take the record of every switch that is over. */
void fecs_poll_all(struct gpu_fecs *fecs)
{
	if (!fecs->tracing)
		return;

	fecs_ring_flush_firmware(fecs);
	fecs_poll_written(fecs);
}

static void fecs_poll_later(struct gpu_fecs *fecs, u64 now)
{
	u64 records = READ_ONCE(fecs->stats.records);

	fecs->interval = fecs_poll_interval(fecs->host.records, records - fecs->polled_records,
					    now - fecs->polled);
	fecs->polled = now;
	fecs->polled_records = records;
	hrtimer_start(&fecs->timer, fecs->interval - min(fecs->interval / 2, gpu_pmu_now() - now),
		      HRTIMER_MODE_REL);
}

static void fecs_poll_work(struct work_struct *work)
{
	struct gpu_fecs *fecs = container_of(work, struct gpu_fecs, work);
	u64 now;

	guard(mutex)(&fecs->pmu.mutex);
	if (!fecs->tracing || fecs->suspended)
		return;

	now = gpu_pmu_now();
	fecs->stats.polls++;
	fecs_poll_now(&fecs->pmu);
	fecs_poll_later(fecs, now);
}

static enum hrtimer_restart fecs_poll_timer(struct hrtimer *timer)
{
	struct gpu_fecs *fecs = container_of(timer, struct gpu_fecs, timer);

	/* Any CPU would do, but the events' own saves an IPI. */
	queue_work_on(READ_ONCE(fecs->pmu.cpu), system_highpri_wq, &fecs->work);
	return HRTIMER_NORESTART;
}

static void fecs_poll_started(struct gpu_pmu *pmu, void *unused)
{
	fecs_account_start(to_fecs(pmu));
	to_fecs(pmu)->tracing = true;
}

static void fecs_poll_stopped(struct gpu_pmu *pmu, void *reason)
{
	fecs_account_end(to_fecs(pmu), *(enum fecs_gap *)reason);
	to_fecs(pmu)->tracing = false;
}

static void fecs_poll_start(struct gpu_fecs *fecs)
{
	fecs_ring_flush_firmware(fecs);
	fecs_ring_start(fecs);
	gpu_pmu_call(&fecs->pmu, fecs_poll_started, NULL);

	/* This finds out which context is loaded already. */
	fecs_poll_now(&fecs->pmu);
	fecs->polled_records = READ_ONCE(fecs->stats.records);
	fecs_poll_later(fecs, gpu_pmu_now());
}

/* Work that is queued already will find nothing to do, and the PMU is never freed. */
void fecs_poll_stop(struct gpu_fecs *fecs, enum fecs_gap reason)
{
	if (!fecs->tracing)
		return;

	/* Firmware that waits for a hung engine would not answer the flush method. */
	if (reason == FECS_GAP_RESET)
		fecs_poll_written(fecs);
	else if (reason != FECS_GAP_NONE)
		fecs_poll_all(fecs);
	gpu_pmu_call(&fecs->pmu, fecs_poll_stopped, &reason);
	hrtimer_cancel(&fecs->timer);
	fecs_ring_stop(fecs);
}

void fecs_poll_as_needed(struct gpu_fecs *fecs)
{
	lockdep_assert_held(&fecs->pmu.mutex);

	if (!fecs->events && !READ_ONCE(fecs_tracepoints))
		fecs_poll_stop(fecs, FECS_GAP_NONE);
	else if (fecs->up && !fecs->tracing)
		fecs_poll_start(fecs);
}

static void fecs_count_tracepoints(int change)
{
	struct gpu_fecs *fecs;

	guard(mutex)(&fecs_list_mutex);
	WRITE_ONCE(fecs_tracepoints, fecs_tracepoints + change);
	list_for_each_entry(fecs, &fecs_list, node) {
		guard(mutex)(&fecs->pmu.mutex);
		fecs_poll_as_needed(fecs);
	}
}

int gpu_ctxsw_trace_on(void)
{
	fecs_count_tracepoints(1);
	return 0;
}

void gpu_ctxsw_trace_off(void)
{
	fecs_count_tracepoints(-1);
}

static void fecs_poll_set_suspended(struct gpu_pmu *pmu, void *suspended)
{
	to_fecs(pmu)->suspended = *(bool *)suspended;
}

/*
 * nouveau lets a Tegra's GPU lose its power in a system suspend without stopping the engine.
 * A freezable workqueue would stop only the poll, and perf also reads the ring when it moves
 * events off a CPU that goes offline. The first fetch afterwards finds out what was lost.
 */
static int fecs_poll_pm_notify(struct notifier_block *block, unsigned long action, void *unused)
{
	struct gpu_fecs *fecs = container_of(block, struct gpu_fecs, pm_notifier);
	bool suspended = gpu_pmu_sleep_begins(action);

	guard(mutex)(&fecs->pmu.mutex);
	if (suspended)
		fecs_poll_all(fecs);
	gpu_pmu_call(&fecs->pmu, fecs_poll_set_suspended, &suspended);
	if (!suspended && fecs->tracing)
		hrtimer_start(&fecs->timer, 0, HRTIMER_MODE_REL);
	return NOTIFY_OK;
}

void fecs_poll_init(struct gpu_pmu *pmu)
{
	struct gpu_fecs *fecs = to_fecs(pmu);

	hash_init(fecs->owners);
	hrtimer_setup(&fecs->timer, fecs_poll_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	INIT_WORK(&fecs->work, fecs_poll_work);
	fecs->pm_notifier.notifier_call = fecs_poll_pm_notify;
	register_pm_notifier(&fecs->pm_notifier);

	guard(mutex)(&fecs_list_mutex);
	list_add_tail(&fecs->node, &fecs_list);
}
