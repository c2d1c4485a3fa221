// SPDX-License-Identifier: GPL-2.0
/*
 * The thread that runs a method, for as long as the method has users
 */
#include <linux/hash.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/math64.h>
#include <linux/sched/cputime.h>

#include "pc.h"

/*
 * Not every GPU driver tells when a system suspend takes its device away. The thread
 * is not frozen in place of this, because hibernation shuts devices down while kernel
 * threads are frozen, and a frozen thread cannot be stopped.
 */
void gpu_pc_sampler_suspend(struct gpu_pc_sampler *sampler, bool suspended)
{
	guard(mutex)(&sampler->mutex);
	sampler->suspended = suspended;
}

enum gpu_pc_access gpu_pc_lock_host(struct gpu_pc_sampler *sampler)
{
	struct gpu_pc_host *host = sampler->pc->host;

	lockdep_assert_held(&sampler->mutex);
	return sampler->suspended ? GPU_PC_UNAVAILABLE : host->ops->lock(host);
}

/* This runs on the events' CPU, so it cannot come between perf's stops and its starts. */
static void gpu_pc_change_state(struct gpu_pmu *pmu, void *argument)
{
	struct gpu_pc_sampler *sampler = argument;
	enum gpu_pc_state old = sampler->sessions.state;
	enum gpu_pc_state new = gpu_pc_session_step(&sampler->sessions);

	if (new == GPU_PC_RUNNING && old != GPU_PC_RUNNING)
		gpu_pc_schedule_resume(&sampler->sched, sampler->since);
	if (new == GPU_PC_STOPPING)
		sampler->cursor = (struct gpu_pc_cursor) {};

	WRITE_ONCE(sampler->seen_set, sampler->active_set);
	/* No start or stop need follow, so the thread has to leave STOPPING by itself. */
	WRITE_ONCE(sampler->changed, new == GPU_PC_STOPPING);
}

static void gpu_pc_step(struct gpu_pc_sampler *sampler, u64 now)
{
	guard(mutex)(&sampler->mutex);
	sampler->step(sampler, gpu_pc_schedule_begin(&sampler->sched, now));
}

/* Sleep for @time, or until the sessions change. KTIME_MAX means no time limit. */
static void gpu_pc_sleep(struct gpu_pc_sampler *sampler, ktime_t time)
{
	set_current_state(TASK_IDLE);
	if (!READ_ONCE(sampler->changed) && !kthread_should_stop())
		schedule_hrtimeout(time == KTIME_MAX ? NULL : &time, HRTIMER_MODE_REL);
	__set_current_state(TASK_RUNNING);
}

/* The thread never exits on an error, because an unavailable GPU may come back. */
static int gpu_pc_thread(void *argument)
{
	struct gpu_pc_sampler *sampler = argument;
	u64 charged = 0;

	while (!kthread_should_stop()) {
		u64 now, next, used;

		if (READ_ONCE(sampler->changed))
			gpu_pmu_call(&sampler->pc->pmu, gpu_pc_change_state, sampler);
		if (sampler->sessions.state != GPU_PC_RUNNING) {
			gpu_pc_sleep(sampler, KTIME_MAX);
			continue;
		}

		now = gpu_pmu_now();
		next = gpu_pc_schedule_next(&sampler->sched);
		if (now < next) {
			gpu_pc_sleep(sampler, next - now);
			continue;
		}

		gpu_pc_step(sampler, now);

		/*
		 * This includes the cost of sleeping and waking, which matters at short intervals.
		 */
		used = task_sched_runtime(current);
		gpu_pc_schedule_charge(&sampler->sched, now, used - charged);
		charged = used;
		cond_resched();
	}
	return 0;
}

/*
 * Perf stops and restarts our events at each switch to a task that has pinned ones. If
 * that woke the thread, it would preempt the task every time, before the task had run.
 */
static void gpu_pc_wake(struct irq_work *work)
{
	struct gpu_pc_sampler *sampler = container_of(work, struct gpu_pc_sampler, waker);

	if (READ_ONCE(sampler->active_set) != READ_ONCE(sampler->seen_set))
		WRITE_ONCE(sampler->changed, true);
	if (READ_ONCE(sampler->changed))
		wake_up_process(sampler->thread);
}

void gpu_pc_sampler_init(struct gpu_pc_sampler *sampler, struct gpu_pc *pc,
			 enum gpu_pc_method_id id)
{
	sampler->pc = pc;
	sampler->id = id;
	mutex_init(&sampler->mutex);
	sampler->waker = IRQ_WORK_INIT_HARD(gpu_pc_wake);
}

int gpu_pc_sampler_open(struct gpu_pc_sampler *sampler, u64 interval)
{
	struct gpu_pc_sessions *sessions = &sampler->sessions;
	struct gpu_pc *pc = sampler->pc;
	struct task_struct *thread;
	int err;

	err = gpu_pc_session_create(sessions, &sampler->intervals, interval);
	if (err)
		return gpu_refuse(err, "the interval is out of range, or another is in use");
	if (sampler->thread)
		return 0;

	gpu_pc_schedule_init(&sampler->sched,
			     mul_u64_u32_div(sessions->interval * NSEC_PER_USEC,
					     sampler->steps.denominator, sampler->steps.numerator));
	sampler->cursor = (struct gpu_pc_cursor) {};
	sampler->seen_set = 0;
	sampler->changed = false;
	thread = kthread_run(gpu_pc_thread, sampler, "gpu_pc_%u/%u", pc->pmu.number, sampler->id);
	if (IS_ERR(thread)) {
		gpu_pc_session_destroy(sessions);
		return PTR_ERR(thread);
	}
	/* Otherwise a busy CPU would delay its steps. The schedule bounds its share of the CPU. */
	sched_set_fifo_low(thread);
	sampler->thread = thread;
	return 0;
}

void gpu_pc_sampler_close(struct gpu_pc_sampler *sampler)
{
	if (sampler->sessions.users == 1) {
		irq_work_sync(&sampler->waker);
		kthread_stop(sampler->thread);
		sampler->thread = NULL;
	}
	gpu_pc_session_destroy(&sampler->sessions);
}

/* The set is hashed by XOR, so a stop and a start of the same session leave it unchanged. */
static void gpu_pc_toggle_active(struct gpu_pc_sampler *sampler, const void *session)
{
	u64 hash = (unsigned long)session * GOLDEN_RATIO_64;

	WRITE_ONCE(sampler->active_set, sampler->active_set ^ hash);
	irq_work_queue(&sampler->waker);
}

/* This and gpu_pc_sampler_stop() are called with the PMU's lock held. */
void gpu_pc_sampler_start(struct gpu_pc_sampler *sampler, const void *session, u64 since,
			  bool reenabled)
{
	if (!sampler->sessions.active)
		sampler->since = since;
	gpu_pc_session_start(&sampler->sessions, reenabled);
	if (reenabled)
		WRITE_ONCE(sampler->changed, true);
	gpu_pc_toggle_active(sampler, session);
}

void gpu_pc_sampler_stop(struct gpu_pc_sampler *sampler, const void *session)
{
	gpu_pc_session_stop(&sampler->sessions);
	gpu_pc_toggle_active(sampler, session);
}
