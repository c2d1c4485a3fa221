// SPDX-License-Identifier: GPL-2.0
/*
 * Counts what a GPU did, and writes its samples
 */
#include <linux/jiffies.h>
#include <linux/math64.h>

#include "internal.h"
#include "rate.h"

/* If reading the two clocks took longer than this, it was interrupted, and is repeated. */
#define CLOCK_GAP_NS		2000
#define CLOCK_TRIES		3
/* The most samples for one stretch of time, which are written with interrupts off */
#define MAX_BURST		512

static u64 gpu_clock_offset(struct perf_event *perf)
{
	u64 before, theirs, gap;
	int tries = CLOCK_TRIES;

	do {
		before = gpu_pmu_now();
		theirs = perf->clock();
		gap = gpu_pmu_now() - before;
	} while (gap > CLOCK_GAP_NS && --tries);

	return theirs - (before + gap / 2);
}

static void gpu_sample_write(struct gpu_event *event, const struct gpu_sample *sample, u64 period)
{
	struct perf_event *perf = event->event;
	struct perf_raw_record raw = { .frag = { .data = sample->raw, .size = sample->raw_size } };
	struct gpu_pmu *pmu = to_gpu_pmu(perf->pmu);
	struct perf_device_sample out = {
		.pid = sample->owner,
		.ip = sample->ip,
		.addr = sample->addr,
		.period = period,
		.raw = sample->raw ? &raw : NULL,
	};

	/* The clocks drift apart by at most half a nanosecond in each microsecond of a batch. */
	if (event->clock_batch != pmu->batch) {
		event->clock_batch = pmu->batch;
		event->clock_offset = gpu_clock_offset(perf);
	}
	out.time = sample->time + event->clock_offset;

	pmu->sample_time = sample->time;
	perf_event_device_overflow(perf, &out);
	pmu->sample_time = 0;
}

static bool gpu_event_can_write(const struct gpu_event *event)
{
	return event->running && event->cpu == smp_processor_id();
}

/**
 * gpu_event_drop() - tell an event's reader of samples that it will not get
 * @event: a sampling event
 * @samples: how many
 */
void gpu_event_drop(struct gpu_event *event, u64 samples)
{
	/* The perf tool adds up both ways of reporting a loss, so use only one. */
	if (event->event->attr.read_format & PERF_FORMAT_LOST)
		atomic64_add(samples, &event->event->lost_samples);
	else
		event->dropped += samples;
}

void gpu_event_report_drops(struct gpu_event *event)
{
	if (event->dropped && gpu_event_can_write(event)) {
		perf_log_lost_samples(event->event, event->dropped);
		event->dropped = 0;
	}
}

/*
 * Perf's own throttle counts the samples that arrive in one tick, but a batch holds
 * those of many ticks. So the driver applies the same limit to the samples' own
 * times.
 */
static bool gpu_event_within_limit(struct gpu_event *event, u64 time)
{
	u32 cost = (u32)NSEC_PER_SEC / max(READ_ONCE(sysctl_perf_event_sample_rate), 1);

	return gpu_rate_allows(&event->next_allowed, time, cost, TICK_NSEC);
}

static void gpu_event_emit(struct gpu_event *event, const struct gpu_sample *sample, u64 period)
{
	if (!gpu_event_can_write(event) || !gpu_event_within_limit(event, sample->time)) {
		gpu_event_drop(event, 1);
		return;
	}
	gpu_event_report_drops(event);
	gpu_sample_write(event, sample, period);
}

/**
 * gpu_event_sample() - count one occurrence, and take a sample if one is due
 * @event: an event that wants it
 * @sample: the occurrence
 */
void gpu_event_sample(struct gpu_event *event, const struct gpu_sample *sample)
{
	struct perf_event *perf = event->event;
	u64 period;

	gpu_event_add(event, 1);
	if (!is_sampling_event(perf))
		return;

	period = ++event->unsampled;
	if (event->interval ?
	    !gpu_rate_allows(&event->due, sample->time, event->interval, event->interval / 2) :
	    period < perf->hw.sample_period)
		return;
	event->unsampled = 0;
	gpu_event_emit(event, sample, period);
}

/**
 * gpu_event_sample_time() - sample the periods that end in some stretch of time
 * @event: a sampling event whose unit is the nanosecond; the caller does the counting
 * @sample: whose time it was, and when it ended
 * @ns: how long it was
 */
void gpu_event_sample_time(struct gpu_event *event, const struct gpu_sample *sample, u64 ns)
{
	u64 period = event->interval ?: event->event->hw.sample_period;
	u64 due = div64_u64_rem(event->unsampled + ns, period, &event->unsampled);
	struct gpu_sample each = *sample;

	/* A sample that says how much it stands for can stand for them all. */
	if (due && (event->event->attr.sample_type & PERF_SAMPLE_PERIOD)) {
		gpu_event_emit(event, sample, due * period);
		return;
	}

	if (due > MAX_BURST) {
		gpu_event_drop(event, due - MAX_BURST);
		due = MAX_BURST;
	}
	while (due--) {
		each.time = sample->time - event->unsampled - due * period;
		gpu_event_emit(event, &each, period);
	}
}

/**
 * gpu_pmu_report() - pass an occurrence to the events that want it
 * @pmu: the PMU
 * @id: which event it is an occurrence of
 * @sample: the occurrence
 */
void gpu_pmu_report(struct gpu_pmu *pmu, u8 id, const struct gpu_sample *sample)
{
	struct gpu_event *event;

	list_for_each_entry(event, &pmu->events, node) {
		if (event->id == id && gpu_event_wants(event, sample->time, sample->owner))
			gpu_event_sample(event, sample);
	}
}

/**
 * gpu_pmu_count() - count what has neither a time nor an owner
 * @pmu: the PMU
 * @id: which event; all that are enabled count it, whatever their filters
 * @amount: how much
 */
void gpu_pmu_count(struct gpu_pmu *pmu, u8 id, u64 amount)
{
	struct gpu_event *event;

	list_for_each_entry(event, &pmu->events, node) {
		if (event->id == id && event->until == U64_MAX)
			gpu_event_add(event, amount);
	}
}
