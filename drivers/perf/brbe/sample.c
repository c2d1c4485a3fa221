// SPDX-License-Identifier: GPL-2.0
/*
 * Gives branch stacks to the samples of an overflow interrupt.
 */
#include <linux/cleanup.h>
#include <linux/log2.h>
#include <linux/mutex.h>
#include <linux/perf/arm_brbe.h>
#include <linux/perf/arm_pmu.h>
#include <linux/string.h>

#include <asm/virt.h>

#include "control.h"
#include "record.h"

/**
 * struct brbe_scratch - Per-CPU memory for the overflow handler.
 * @count: How many records it has read.
 * @shared: They are in @records, for several events. Otherwise they are in
 *	@stack already, and one event decodes them there.
 * @records: The records, kept whole.
 * @stack: What one event sees of them.
 */
struct brbe_scratch {
	unsigned int count;
	bool shared;
	union brbe_record records[BRBE_MAX_RECORDS];
	struct perf_branch_stack stack;
};

static struct brbe_scratch __percpu *brbe_scratch __read_mostly;

/**
 * arm_brbe_sample_init() - Prepare for the samples of a PMU that has branch records.
 *
 * Return: 0, or -ENOMEM.
 */
int arm_brbe_sample_init(void)
{
	static DEFINE_MUTEX(lock);

	/* All PMUs share this, and most machines never need it. */
	guard(mutex)(&lock);
	if (!brbe_scratch) {
		brbe_record_init();
		brbe_scratch = __alloc_percpu(struct_size_t(struct brbe_scratch, stack.entries,
							    BRBE_MAX_RECORDS),
					      __alignof__(struct brbe_scratch));
	}
	return brbe_scratch ? 0 : -ENOMEM;
}

/**
 * arm_brbe_set_filter() - Work out which records an event may see.
 * @event: A new event that has a branch stack.
 *
 * The filter is kept in two words that Arm has no other use for.
 */
void arm_brbe_set_filter(struct perf_event *event)
{
	struct brbe_filter filter = brbe_filter_from_perf(event->attr.branch_sample_type,
							  is_kernel_in_hyp_mode());

	event->hw.config = filter.types;
	event->hw.event_base = filter.control;
}

static bool brbe_overflow_runs_bpf(struct arm_pmu *pmu, u64 overflowed)
{
	struct perf_event **events = this_cpu_ptr(pmu->hw_events)->events;

	for (; overflowed; overflowed &= overflowed - 1) {
		struct perf_event *event = events[__ffs(overflowed)];

		if (event && event->prog)
			return true;
	}
	return false;
}

/**
 * arm_brbe_capture() - Read the buffer once, for all the events that overflowed.
 * @pmu: This CPU's PMU.
 * @overflowed: The PMU's overflow flags.
 *
 * Context: The overflow handler, before arm_brbe_save().
 */
void arm_brbe_capture(struct arm_pmu *pmu, u64 overflowed)
{
	struct brbe_cpu *cpu = this_cpu_ptr(&brbe_cpu);
	u64 readers = overflowed & cpu->samplers;
	struct brbe_scratch *scratch;
	union brbe_record *to;

	/* The handler ends with arm_brbe_start(), which clears this again. */
	if (cpu->samplers && brbe_overflow_runs_bpf(pmu, overflowed))
		__this_cpu_write(brbe_expected_pause, BRBFCR_PAUSED);
	if (!readers)
		return;

	scratch = this_cpu_ptr(brbe_scratch);
	scratch->shared = !is_power_of_2(readers);
	to = scratch->shared ? scratch->records : (union brbe_record *)scratch->stack.entries;
	scratch->count = __this_cpu_read(brbe_live_records) ?
			 brbe_records_read(to, cpu->size, cpu->brbfcr) : 0;
}

/**
 * arm_brbe_save() - Add to a sample the captured records that its event may see.
 * @event: An event that overflowed, and for which arm_brbe_samples() holds.
 * @data: Its sample. The stack is valid until the next call.
 */
void arm_brbe_save(struct perf_event *event, struct perf_sample_data *data)
{
	struct brbe_scratch *scratch = this_cpu_ptr(brbe_scratch);
	struct perf_branch_stack *stack = &scratch->stack;
	union brbe_record *records = (union brbe_record *)stack->entries;
	struct brbe_filter filter = { event->hw.config, event->hw.event_base };

	if (scratch->shared)
		memcpy(records, scratch->records, scratch->count * sizeof(*records));

	stack->hw_idx = 0;
	stack->nr = brbe_records_decode(records, scratch->count, filter);
	perf_sample_save_brstack(data, event, stack, NULL);
}
