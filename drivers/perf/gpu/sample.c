// SPDX-License-Identifier: GPL-2.0
/*
 * Counting what a GPU did, and writing samples that describe the GPU and not
 * whatever the CPU was doing when it found out
 */
#include <linux/jiffies.h>
#include <linux/pid_namespace.h>

#include "internal.h"
#include "pace.h"

/* What perf leaves in hw.interrupts while it throttles an event */
#define THROTTLED		(~0ULL)

/* Two clocks that were read further apart than this are read again. */
#define CLOCK_GAP_NS		2000
#define CLOCK_TRIES		3

static u64 gpu_time_in_clock_of(struct perf_event *perf, u64 time)
{
	u64 before, theirs, gap;
	int tries = CLOCK_TRIES;

	do {
		before = gpu_pmu_now();
		theirs = perf->clock();
		gap = gpu_pmu_now() - before;
	} while (gap > CLOCK_GAP_NS && --tries);

	return theirs - (before + gap / 2 - time);
}

/* As perf_event_output(), but the address is a process's, whichever mode the CPU is in. */
void gpu_event_output(struct perf_event *perf, struct perf_sample_data *data, struct pt_regs *regs)
{
	typeof(data->tid_entry) owner = data->tid_entry;
	struct perf_output_handle handle;
	struct perf_event_header header;
	u64 time = data->time;

	guard(rcu)();
	perf_prepare_sample(data, perf, regs);
	perf_prepare_header(&header, data, perf, regs);
	header.misc = PERF_RECORD_MISC_USER;

	if (perf_output_begin(&handle, data, perf, header.size))
		return;
	/* If the ring was full, that has put the current task and time here for its report. */
	data->tid_entry = owner;
	data->time = time;
	perf_output_sample(&handle, &header, data, perf);
	perf_output_end(&handle);
}

/* Leave empty what perf would fill in from the current task. */
static void gpu_sample_blank(struct perf_sample_data *data, u64 wanted)
{
	data->regs_user = (struct perf_regs){ .abi = PERF_SAMPLE_REGS_ABI_NONE };
	data->regs_intr = data->regs_user;
	if (wanted & PERF_SAMPLE_REGS_USER)
		data->dyn_size += sizeof(u64);
	if (wanted & PERF_SAMPLE_REGS_INTR)
		data->dyn_size += sizeof(u64);

	data->phys_addr = 0;
	data->cgroup = 0;
	data->data_page_size = 0;
	data->code_page_size = 0;
	data->sample_flags |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR |
			      PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
			      PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE;
}

static void gpu_sample_write(struct perf_event *perf, const struct gpu_sample *sample, u64 period)
{
	struct perf_raw_record raw = { .frag = { .data = sample->raw, .size = sample->raw_size } };
	u64 chain[] = { sample->ip ? 2 : 0, PERF_CONTEXT_USER, sample->ip };
	u64 wanted = perf->attr.sample_type;
	struct perf_sample_data data;
	struct pt_regs regs = {};

	perf_sample_data_init(&data, 0, period);
	gpu_sample_blank(&data, wanted);

	/* As for any task: 0 is outside the reader's namespace, and -1 is nobody. */
	data.tid_entry.pid = sample->owner ? pid_nr_ns(sample->owner, perf->ns) : -1;
	data.tid_entry.tid = data.tid_entry.pid;
	data.ip = sample->ip;
	data.addr = sample->addr;
	data.sample_flags |= PERF_SAMPLE_TID | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR;

	if (wanted & PERF_SAMPLE_TIME) {
		data.time = gpu_time_in_clock_of(perf, sample->time);
		data.sample_flags |= PERF_SAMPLE_TIME;
	}
	if (wanted & PERF_SAMPLE_CALLCHAIN) {
		data.callchain = (struct perf_callchain_entry *)chain;
		data.dyn_size += (1 + chain[0]) * sizeof(u64);
		data.sample_flags |= PERF_SAMPLE_CALLCHAIN;
	}
	if (sample->raw)
		perf_sample_save_raw_data(&data, perf, &raw);

	/* A BPF program may unwind from these. */
	perf_fetch_caller_regs(&regs);
	perf_event_overflow(perf, &data, &regs);
}

static bool gpu_event_can_write(const struct gpu_event *event)
{
	return event->running && READ_ONCE(event->event->oncpu) == smp_processor_id();
}

/**
 * gpu_event_drop() - tell an event's reader of samples that it will not get
 * @event: a sampling event
 * @samples: how many
 */
void gpu_event_drop(struct gpu_event *event, u64 samples)
{
	/* The perf tool adds up the two ways of saying it, so use just one. */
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
 * Perf limits the samples that arrive in one tick. A batch holds those of many
 * ticks, and an idle CPU has none, so the limit goes by the samples' own times.
 */
static bool gpu_event_within_limit(struct gpu_event *event, u64 time)
{
	u32 cost = (u32)NSEC_PER_SEC / max(READ_ONCE(sysctl_perf_event_sample_rate), 1);
	struct hw_perf_event *hw = &event->event->hw;

	if (hw->interrupts == THROTTLED || !gpu_pace(&event->paid_until, time, cost, TICK_NSEC))
		return false;
	hw->interrupts = 0;
	return true;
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
	    !gpu_pace(&event->due, sample->time, event->interval, event->interval / 2) :
	    period < perf->hw.sample_period)
		return;
	event->unsampled = 0;

	if (!gpu_event_can_write(event) || !gpu_event_within_limit(event, sample->time)) {
		gpu_event_drop(event, 1);
		return;
	}
	gpu_event_report_drops(event);
	gpu_sample_write(perf, sample, period);

	/* PERF_EVENT_IOC_REFRESH has run out, and the disable comes only after this batch. */
	if (READ_ONCE(perf->pending_disable))
		event->until = sample->time;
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
 * gpu_pmu_tally() - count what has neither a time nor an owner
 * @pmu: the PMU
 * @id: which event; all that are enabled count it, whatever their pid filter
 * @amount: how much
 */
void gpu_pmu_tally(struct gpu_pmu *pmu, u8 id, u64 amount)
{
	struct gpu_event *event;

	list_for_each_entry(event, &pmu->events, node) {
		if (event->id == id && event->until == U64_MAX)
			gpu_event_add(event, amount);
	}
}
