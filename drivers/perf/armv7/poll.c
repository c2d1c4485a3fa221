// SPDX-License-Identifier: GPL-2.0
/*
 * A timer on each CPU that has events. It reads the counters before they can wrap
 * twice, detects an interrupt that has stopped arriving, and takes the samples on a
 * CPU without a working interrupt.
 */
#define pr_fmt(fmt) "hw perfevents: " fmt

#include <linux/hash.h>
#include <linux/sched/clock.h>

#include <asm/irq_regs.h>

#include "armv7.h"

/* Half of a counter's range lasts this long at 10.7 billion events a second. */
#define V7_WRAP_POLL_NS	(200 * NSEC_PER_MSEC)

/*
 * A timer that finds the wrong mode makes no sample, so perf's throttle cannot slow
 * it down. Each such expiry doubles the time to the next, up to this limit.
 */
#define MAX_RETRY_NS	(250 * NSEC_PER_USEC)

/* Up to 16 us, so that the timer cannot fall into step with the workload */
#define JITTER_BITS	14

/* A flag may have been set just before one poll, but not before this many in a row. */
#define MAX_UNANSWERED	3

static void v7_poll_restart_window(struct perf_event *event, ktime_t now)
{
	struct v7_event *ev = to_v7_event(event);

	ev->window_start = now;
	ev->window_count = local64_read(&event->count);
}

/* The cycle counter stops in WFI, so idle says nothing of the rate of the next task. */
static u32 *v7_poll_rate(struct perf_event *event)
{
	return &to_v7_event(event)->rate[is_idle_task(current)];
}

static bool v7_timer_found_excluded_mode(struct perf_event *event)
{
	struct pt_regs *regs = get_irq_regs();

	return regs && user_mode(regs) ? event->attr.exclude_user : event->attr.exclude_kernel;
}

/* Update the estimate of the event's rate, and the delay before another try. */
static void v7_poll_adapt(struct perf_event *event, ktime_t now)
{
	struct v7_event *ev = to_v7_event(event);
	u64 events = local64_read(&event->count) - ev->window_count;
	u64 ns = ktime_sub(now, ev->window_start);

	if (!v7_timer_found_excluded_mode(event)) {
		ev->retry_ns = 0;
	} else {
		ev->retry_ns = clamp_t(u32, 2 * ev->retry_ns, V7_WAIT_MIN_NS, MAX_RETRY_NS);
		/* A long system call says nothing of the rate of the code that follows it. */
		if (!events && !is_idle_task(current))
			ev->window_start = now;
	}

	if (ktime_sub(now, ev->window_start) < V7_WAIT_MIN_NS)
		return;
	/* The count goes backwards if it is reset. */
	if (ns <= U32_MAX && events <= U32_MAX)
		*v7_poll_rate(event) = v7_period_rate(*v7_poll_rate(event), events, ns);
	v7_poll_restart_window(event, now);
}

/* Return the nanoseconds until @event needs the timer. @polled says that it has just run. */
static u32 v7_poll_event_wait(struct v7_cpu *cpu, struct perf_event *event, bool polled)
{
	struct v7_event *ev = to_v7_event(event);

	if (cpu->irq_works)
		return ev->pending.periods && !polled ? V7_WAIT_MAX_NS : V7_WRAP_POLL_NS;
	if (ev->pending.periods)
		return max_t(u32, ev->retry_ns, polled ? V7_WAIT_MIN_NS : 0);
	return max(v7_period_wait(local64_read(&event->hw.period_left), *v7_poll_rate(event)),
		   ev->retry_ns);
}

static void v7_poll_set_timer(struct v7_cpu *cpu, ktime_t now, bool polled)
{
	u32 sampling = cpu->sampling;
	u32 wait = cpu->unanswered ? V7_WAIT_MAX_NS : V7_WRAP_POLL_NS;
	ktime_t due;

	while (sampling) {
		struct perf_event *event = cpu->events[v7_next_counter(&sampling)];

		wait = min(wait, v7_poll_event_wait(cpu, event, polled));
	}
	due = ktime_add_ns(now, wait + hash_32(now, JITTER_BITS));

	cpu->poll_soon = false;
	if (!hrtimer_is_queued(&cpu->timer) || due < hrtimer_get_expires(&cpu->timer))
		hrtimer_start(&cpu->timer, due, HRTIMER_MODE_ABS_PINNED_HARD);
}

/**
 * v7_poll_arm() - Make the timer fire soon enough for the running events
 * @cpu: This CPU
 *
 * Nothing cancels it at a task switch, which would cost more than the switch.
 * It ends by itself when it finds no event.
 */
void v7_poll_arm(struct v7_cpu *cpu)
{
	v7_poll_set_timer(cpu, ktime_get(), false);
}

/**
 * v7_poll_event_started() - Note that a sampling event is about to run, or has a new task
 * @cpu: This CPU
 * @event: The event
 */
void v7_poll_event_started(struct v7_cpu *cpu, struct perf_event *event)
{
	if (!cpu->irq_works) {
		v7_poll_restart_window(event, ktime_get());
		to_v7_event(event)->retry_ns = 0;
	}
	/* A rare event may never count again, so its pending sample cannot wait for an overflow. */
	if (!cpu->irq_works || to_v7_event(event)->pending.periods)
		cpu->poll_soon = true;
}

/**
 * v7_poll_replace_interrupt() - Sample by timer from now on
 * @cpu: This CPU, with interrupts masked
 * @problem: What is wrong with the interrupt, for the log; NULL if the CPU is going offline
 */
void v7_poll_replace_interrupt(struct v7_cpu *cpu, const char *problem)
{
	struct v7_pmu *pmu = cpu->pmu;

	cpu->irq_works = false;
	cpu->unanswered = 0;
	v7_switch_finish(cpu);
	if (cpu->running) {
		v7_counters_commit(cpu);
		v7_poll_arm(cpu);
	}

	if (problem && !pmu->announced)
		pmu->irq_problem = problem;
	else if (problem && problem != pmu->irq_problem)
		pr_warn("%s: sampling by timer on CPU %d (%s)\n", pmu->core->name,
			smp_processor_id(), problem);
}

static void v7_poll_check_interrupt(struct v7_cpu *cpu)
{
	/* A thread with user access can hold the interrupt back, by stopping the PMU. */
	if (cpu->reader)
		return;
	/* Leave the flag set, so that a working interrupt is taken when this timer returns. */
	if ((read_sysreg(V7_PMOVSR) & cpu->interrupting) && ++cpu->unanswered == MAX_UNANSWERED)
		v7_poll_replace_interrupt(cpu, "the interrupt has stopped arriving");
}

static enum hrtimer_restart v7_poll_timer(struct hrtimer *timer)
{
	struct v7_cpu *cpu = container_of(timer, struct v7_cpu, timer);
	u64 start = sched_clock();
	ktime_t now = ktime_get();
	unsigned int samples = 0;
	u32 left;

	/* The timers of a CPU that goes offline move to another. */
	if (cpu != this_cpu_ptr(&v7_cpus) || !cpu->running)
		return HRTIMER_NORESTART;

	if (cpu->irq_works && cpu->loaded & cpu->interrupting)
		v7_poll_check_interrupt(cpu);

	left = cpu->loaded;
	while ((left &= cpu->loaded)) {
		struct perf_event *event = cpu->events[v7_next_counter(&left)];

		samples += v7_sample_service(cpu, event, false);
		if (!cpu->irq_works && is_sampling_event(event))
			v7_poll_adapt(event, now);
	}

	/* A sample can restart its event and so this timer, which rules out HRTIMER_RESTART. */
	v7_poll_set_timer(cpu, ktime_get(), true);
	if (samples)
		v7_sample_account_time(start, samples);
	return HRTIMER_NORESTART;
}

/**
 * v7_poll_init() - Prepare a CPU's timer
 * @cpu: Any CPU
 */
void v7_poll_init(struct v7_cpu *cpu)
{
	hrtimer_setup(&cpu->timer, v7_poll_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_HARD);
}
