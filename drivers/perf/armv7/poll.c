// SPDX-License-Identifier: GPL-2.0
/*
 * A timer on each CPU that has events. It keeps counts exact across wraps
 * whatever the interrupt and the flags do, notices an interrupt that has died,
 * and takes the samples where there is none.
 */
#include <linux/hash.h>
#include <linux/sched/clock.h>

#include <asm/irq_regs.h>

#include "armv7.h"

/* Half of a counter's range lasts this long at 10.7 billion events a second. */
#define GUARD_NS	(200 * NSEC_PER_MSEC)

/*
 * A wait for the right mode makes no samples, so perf's throttle cannot end it.
 * Each try that fails doubles the time to the next, up to this.
 */
#define MAX_RETRY_NS	(250 * NSEC_PER_USEC)

/* Up to 16 us, so that the timer cannot fall into step with the workload */
#define JITTER_BITS	14

/* One flag may have been raised just now, but not this many in a row. */
#define MAX_UNANSWERED	3

static void open_window(struct perf_event *event, ktime_t now)
{
	struct v7_event *ev = to_v7_event(event);

	ev->window_start = now;
	ev->window_count = local64_read(&event->count);
}

/* The cycle counter stops in WFI, so idle says nothing of the pace of the next task. */
static u32 *v7_pace(struct perf_event *event)
{
	return &to_v7_event(event)->pace[is_idle_task(current)];
}

static bool v7_timer_found_excluded_mode(struct perf_event *event)
{
	struct pt_regs *regs = get_irq_regs();

	return regs && user_mode(regs) ? event->attr.exclude_user : event->attr.exclude_kernel;
}

/* Learn from one expiry of the timer when the next should be. */
static void v7_poll_adapt(struct perf_event *event, ktime_t now)
{
	struct v7_event *ev = to_v7_event(event);
	u64 events = local64_read(&event->count) - ev->window_count;
	u64 ns = ktime_sub(now, ev->window_start);

	if (!v7_timer_found_excluded_mode(event)) {
		ev->retry_ns = 0;
	} else {
		ev->retry_ns = clamp_t(u32, 2 * ev->retry_ns, V7_WAIT_MIN_NS, MAX_RETRY_NS);
		/* A long system call says nothing of the pace of the code that follows it. */
		if (!events && !is_idle_task(current))
			ev->window_start = now;
	}

	if (ktime_sub(now, ev->window_start) < V7_WAIT_MIN_NS)
		return;
	/* The count goes backwards if it is reset. */
	if (ns <= U32_MAX && events <= U32_MAX)
		*v7_pace(event) = v7_period_pace(*v7_pace(event), events, ns);
	open_window(event, now);
}

/* Return how long @event can do without the timer, which has just tried if @polled. */
static u32 wait_for(struct v7_cpu *cpu, struct perf_event *event, bool polled)
{
	struct v7_event *ev = to_v7_event(event);

	if (cpu->irq_works)
		return ev->debt.periods && !polled ? V7_WAIT_MAX_NS : GUARD_NS;
	if (ev->debt.periods)
		return max_t(u32, ev->retry_ns, polled ? V7_WAIT_MIN_NS : 0);
	return max(v7_period_wait(local64_read(&event->hw.period_left), *v7_pace(event)),
		   ev->retry_ns);
}

static void arm(struct v7_cpu *cpu, ktime_t now, bool polled)
{
	u32 sampling = cpu->sampling;
	u32 wait = cpu->unanswered ? V7_WAIT_MAX_NS : GUARD_NS;
	ktime_t due;

	while (sampling)
		wait = min(wait, wait_for(cpu, cpu->events[v7_next_counter(&sampling)], polled));
	due = ktime_add_ns(now, wait + hash_32(now, JITTER_BITS));

	cpu->poll_soon = false;
	if (!hrtimer_is_queued(&cpu->timer) || due < hrtimer_get_expires(&cpu->timer))
		hrtimer_start(&cpu->timer, due, HRTIMER_MODE_ABS_PINNED_HARD);
}

/**
 * v7_poll_arm() - See that the timer fires soon enough for the running events
 * @cpu: This CPU
 *
 * Nothing cancels it at a task switch, which would cost more than the switch.
 * It ends by itself when it finds no event.
 */
void v7_poll_arm(struct v7_cpu *cpu)
{
	arm(cpu, ktime_get(), false);
}

/**
 * v7_poll_event_started() - Note that a sampling event is about to run, or has a new task
 * @cpu: This CPU
 * @event: The event
 */
void v7_poll_event_started(struct v7_cpu *cpu, struct perf_event *event)
{
	if (!cpu->irq_works) {
		open_window(event, ktime_get());
		to_v7_event(event)->retry_ns = 0;
	}
	/* The count that would bring a rare event its interrupt may never come. */
	if (!cpu->irq_works || to_v7_event(event)->debt.periods)
		cpu->poll_soon = true;
}

static void watch_interrupt(struct v7_cpu *cpu)
{
	/* A reader can hold the interrupt back, by stopping the PMU. */
	if (cpu->reader)
		return;
	/* The flag stays, for the handler to answer once this timer is done. */
	if ((read_sysreg(V7_PMOVSR) & cpu->interrupting) && ++cpu->unanswered == MAX_UNANSWERED)
		v7_irq_give_up(cpu, "the interrupt has stopped arriving");
}

static enum hrtimer_restart v7_poll(struct hrtimer *timer)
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
		watch_interrupt(cpu);

	left = cpu->loaded;
	while ((left &= cpu->loaded)) {
		struct perf_event *event = cpu->events[v7_next_counter(&left)];

		samples += v7_sample_service(cpu, event, false);
		if (!cpu->irq_works && is_sampling_event(event))
			v7_poll_adapt(event, now);
	}

	/* A sample can restart its event and so this timer, which rules out HRTIMER_RESTART. */
	arm(cpu, ktime_get(), true);
	if (samples)
		v7_sample_took(start, samples);
	return HRTIMER_NORESTART;
}

/**
 * v7_poll_init() - Prepare a CPU's timer
 * @cpu: Any CPU
 */
void v7_poll_init(struct v7_cpu *cpu)
{
	hrtimer_init(&cpu->timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_HARD);
	cpu->timer.function = v7_poll;
}
