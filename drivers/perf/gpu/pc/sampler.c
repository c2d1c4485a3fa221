// SPDX-License-Identifier: GPL-2.0
/*
 * The thread that runs a method, for as long as the method has users
 */
#include <linux/hash.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/sched/cputime.h>
#include <linux/string.h>

#include "pc.h"

static void gpu_pc_deliver(struct gpu_pmu *pmu, void *argument)
{
	struct gpu_pc_sampler *sampler = argument;
	enum gpu_pc_method_id method = sampler->method->id;

	for (unsigned int i = 0; i < sampler->hit_count; i++) {
		struct gpu_pc_hit *hit = &sampler->hits[i];
		struct gpu_sample sample = {
			.time = hit->time,
			.owner = hit->owner,
			.ip = hit->pc,
			.addr = gpu_pc_location(&hit->wave),
			.raw = &hit->wave,
			.raw_size = sizeof(hit->wave),
		};

		gpu_pmu_report(pmu, gpu_pc_event_id(method, GPU_PC_SAMPLE), &sample);
	}

	for (unsigned int outcome = 0; outcome < GPU_PC_OUTCOMES; outcome++) {
		if (sampler->counts[outcome])
			gpu_pmu_count(pmu, gpu_pc_event_id(method, outcome),
				      sampler->counts[outcome]);
	}
}

/* Hand the hits and the counts to perf. */
void gpu_pc_report(struct gpu_pc_sampler *sampler)
{
	lockdep_assert_held(&sampler->mutex);

	if (!sampler->hit_count && !memchr_inv(sampler->counts, 0, sizeof(sampler->counts)))
		return;

	gpu_pmu_call(&sampler->pc->pmu, gpu_pc_deliver, sampler);
	while (sampler->hit_count)
		put_pid(sampler->hits[--sampler->hit_count].owner);
	memset(sampler->counts, 0, sizeof(sampler->counts));
}

/* Take the GPU driver's register lock. If that fails, count @probes as empty or lost. */
bool gpu_pc_lock_host(struct gpu_pc_sampler *sampler, unsigned int probes)
{
	struct gpu_pc_host *host = sampler->pc->host;
	enum gpu_pc_access access = host->ops->lock(host);

	if (access == GPU_PC_GRANTED)
		return true;

	sampler->counts[access == GPU_PC_ASLEEP ? GPU_PC_EMPTY : GPU_PC_LOST] += probes;
	return false;
}

/* This runs on the events' CPU, so it cannot come between perf's stops and its starts. */
static void gpu_pc_step(struct gpu_pmu *pmu, void *argument)
{
	struct gpu_pc_sampler *sampler = argument;
	enum gpu_pc_state old = sampler->sessions.state;
	enum gpu_pc_state new = gpu_pc_session_step(&sampler->sessions);

	if (new == GPU_PC_RUNNING && old != GPU_PC_RUNNING)
		gpu_pc_schedule_resume(&sampler->sched, sampler->since);

	WRITE_ONCE(sampler->seen_set, sampler->active_set);
	/* No start or stop need follow, so the thread has to leave STOPPING by itself. */
	WRITE_ONCE(sampler->changed, new == GPU_PC_STOPPING);
}

static void gpu_pc_stop_method(struct gpu_pc_sampler *sampler)
{
	if (sampler->method->stop)
		sampler->method->stop(sampler);
	sampler->cursor = (struct gpu_pc_cursor) {};
}

static void gpu_pc_change_state(struct gpu_pc_sampler *sampler)
{
	const struct gpu_pc_method *method = sampler->method;
	enum gpu_pc_state old = sampler->sessions.state;

	gpu_pmu_call(&sampler->pc->pmu, gpu_pc_step, sampler);

	switch (sampler->sessions.state) {
	case GPU_PC_RUNNING:
		if (old != GPU_PC_RUNNING && method->start)
			method->start(sampler);
		if (method->follow)
			method->follow(sampler);
		break;
	case GPU_PC_STOPPING:
		gpu_pc_stop_method(sampler);
		break;
	case GPU_PC_STOPPED:
		break;
	}
}

static void gpu_pc_round(struct gpu_pc_sampler *sampler, u64 now)
{
	u64 missed = gpu_pc_schedule_begin(&sampler->sched, now);

	if (missed) {
		guard(mutex)(&sampler->mutex);
		sampler->counts[GPU_PC_LOST] += missed * sampler->pc->cu_count;
	}
	sampler->method->round(sampler);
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
			gpu_pc_change_state(sampler);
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

		gpu_pc_round(sampler, now);

		/*
		 * This includes the cost of sleeping and waking, which matters at short intervals.
		 */
		used = task_sched_runtime(current);
		gpu_pc_schedule_charge(&sampler->sched, now, used - charged);
		charged = used;
		cond_resched();
	}

	if (sampler->sessions.state == GPU_PC_RUNNING)
		gpu_pc_stop_method(sampler);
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

void gpu_pc_sampler_init(struct gpu_pc_sampler *sampler, struct gpu_pc *pc)
{
	sampler->pc = pc;
	mutex_init(&sampler->mutex);
	sampler->waker = IRQ_WORK_INIT_HARD(gpu_pc_wake);
}

int gpu_pc_sampler_open(struct gpu_pc_sampler *sampler, u64 interval)
{
	struct gpu_pc_sessions *sessions = &sampler->sessions;
	struct gpu_pc *pc = sampler->pc;
	struct task_struct *thread;
	int err;

	err = gpu_pc_session_create(sessions, &pc->intervals, interval);
	if (err)
		return gpu_refuse(err, "the interval is out of range, or another is in use");
	if (sampler->thread)
		return 0;

	sampler->sched = (struct gpu_pc_schedule) {
		.interval = sessions->interval * NSEC_PER_USEC,
	};
	sampler->seen_set = 0;
	sampler->changed = false;
	thread = kthread_run(gpu_pc_thread, sampler, "gpu_pc_%u/%u", pc->pmu.number,
			     sampler->method->id);
	if (IS_ERR(thread)) {
		gpu_pc_session_destroy(sessions);
		return PTR_ERR(thread);
	}
	/* Otherwise a busy CPU would delay its rounds. The schedule bounds its share of the CPU. */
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

/* The set is hashed by XOR, so a stop and a start of the same event leave it unchanged. */
static void gpu_pc_toggle_active(struct gpu_pc_sampler *sampler, struct gpu_event *event)
{
	u64 hash = (unsigned long)event * GOLDEN_RATIO_64;

	WRITE_ONCE(sampler->active_set, sampler->active_set ^ hash);
	irq_work_queue(&sampler->waker);
}

void gpu_pc_sampler_start(struct gpu_pc_sampler *sampler, struct gpu_event *event, bool reenabled)
{
	if (!sampler->sessions.active)
		sampler->since = event->since;
	gpu_pc_session_start(&sampler->sessions, reenabled);
	if (reenabled)
		WRITE_ONCE(sampler->changed, true);
	gpu_pc_toggle_active(sampler, event);
}

void gpu_pc_sampler_stop(struct gpu_pc_sampler *sampler, struct gpu_event *event)
{
	gpu_pc_session_stop(&sampler->sessions);
	gpu_pc_toggle_active(sampler, event);
}

/* The thread reports its samples before it drops the mutex, so taking that waits for them. */
void gpu_pc_sampler_flush(struct gpu_pc_sampler *sampler)
{
	if (!sampler->sessions.users)
		return;

	guard(mutex)(&sampler->mutex);
	if (sampler->method->collect)
		sampler->method->collect(sampler);
}
