// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: Arm's Branch Record Buffer Extension
 *
 * Each CPU has a buffer of its last 8 to 64 taken branches. A record is three
 * system registers, and BRBFCR_EL1.BANK chooses which 32 records those show::
 *
 *                 BRBSRC<n>   BRBTGT<n>   BRBINF<n>
 *               +-----------+-----------+---------------------+
 *      newest 0 | source    | target    | type, level, cycles |  bank 0
 *           ... |           |           |                     |
 *            31 +-----------+-----------+---------------------+
 *           ... |           |           |                     |  bank 1
 *      oldest 63+-----------+-----------+---------------------+
 *
 * BRBE is not a PMU of its own. arm_pmuv3.c calls the functions in this file for
 * events that have a branch stack. filter.c turns what all of a CPU's events ask
 * for into BRBCR and BRBFCR. A counter's overflow freezes the buffer, the handler
 * reads it once through hw.c, and record.c decodes for each event the records that
 * it may see. snapshot.S is a second reader, for bpf_get_branch_snapshot().
 *
 * The buffer keeps running while the PMU is merely stopped, which perf does at
 * every tick for an event with a frequency. It is emptied only when its records
 * would mislead: after a pause, a change of events or a change of task.
 *
 * All state is per CPU, and is changed with interrupts masked or in the overflow
 * handler, so there are no locks after probing. A snapshot can come at any time,
 * even from an NMI, and reads only the two variables in snapshot.h.
 *
 * See Documentation/admin-guide/perf/arm-brbe.rst for what users see.
 */
#define pr_fmt(fmt) "arm_brbe: " fmt

#include <linux/cleanup.h>
#include <linux/log2.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/perf/arm_brbe.h>
#include <linux/perf/arm_pmu.h>
#include <linux/perf/arm_pmuv3.h>
#include <linux/smp.h>
#include <linux/static_call.h>
#include <linux/string.h>

#include <asm/virt.h>

#include "hw.h"
#include "snapshot.h"

/**
 * struct brbe_cpu - The state of one CPU's buffer.
 * @size: How many records it holds; 0 if this CPU has none.
 * @users: A bit for each counter whose event has a branch stack.
 * @samplers: Those of @users that take samples.
 * @brbfcr: The type filter in force, while brbe_live_records is not 0.
 */
struct brbe_cpu {
	unsigned int size;
	unsigned long users;
	unsigned long samplers;
	u64 brbfcr;
};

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

DEFINE_PER_CPU(unsigned long, brbe_live_records);
DEFINE_PER_CPU(unsigned long, brbe_expected_pause);
static DEFINE_PER_CPU(struct brbe_cpu, brbe_cpu);
static struct brbe_scratch __percpu *brbe_scratch __read_mostly;

/* An event keeps its filter in two words that Arm has no other use for. */
static struct brbe_filter brbe_event_filter(const struct perf_event *event)
{
	return (struct brbe_filter) {
		.types = event->hw.branch_reg.config,
		.control = event->hw.extra_reg.config,
	};
}

/* Stop recording until arm_brbe_start() finds users. */
static void brbe_switch_off(void)
{
	if (!__this_cpu_read(brbe_live_records))
		return;

	/* Clear the count first, so that a snapshot never reads a disabled buffer. */
	__this_cpu_write(brbe_live_records, 0);
	barrier();
	brbe_hw_disable();
}

static void brbe_switch_on(struct arm_pmu *pmu, struct brbe_cpu *cpu)
{
	struct perf_event **events = this_cpu_ptr(pmu->hw_events)->events;
	struct brbe_filter all = {};
	unsigned int idx;

	for_each_set_bit(idx, &cpu->users, ARMPMU_MAX_HWEVENTS) {
		struct brbe_filter filter = brbe_event_filter(events[idx]);

		all.types |= filter.types;
		all.control |= filter.control;
	}

	/* With FZP any counter's overflow freezes the buffer, so set it only for sampling. */
	cpu->brbfcr = brbe_filter_brbfcr(all);
	brbe_hw_enable(brbe_filter_brbcr(all) | (cpu->samplers ? BRBCR_FZP : 0), cpu->brbfcr);
	__this_cpu_write(brbe_live_records, cpu->size);
}

/**
 * arm_brbe_start() - Start or restart recording, just before the PMU starts.
 * @pmu: This CPU's PMU.
 */
void arm_brbe_start(struct arm_pmu *pmu)
{
	struct brbe_cpu *cpu = this_cpu_ptr(&brbe_cpu);

	if (!cpu->users || !cpu->size)
		return;

	__this_cpu_write(brbe_expected_pause, 0);
	if (!__this_cpu_read(brbe_live_records)) {
		brbe_switch_on(pmu, cpu);
		return;
	}

	/*
	 * If an overflow is waiting for its interrupt, the frozen records belong to its
	 * sample. This function is called again when it is handled or cancelled.
	 */
	if (cpu->samplers && brbe_hw_paused() && !(read_pmovsclr() & cpu->samplers))
		brbe_hw_restart(cpu->brbfcr);
}

/**
 * arm_brbe_reset() - Leave the buffer off, before power is lost or after it is back.
 * @pmu: This CPU's PMU.
 */
void arm_brbe_reset(struct arm_pmu *pmu)
{
	struct brbe_cpu *cpu = this_cpu_ptr(&brbe_cpu);

	if (!pmu->branch_records)
		return;

	__this_cpu_write(brbe_live_records, 0);
	barrier();

	/* This may be a CPU that was offline when the PMU was probed. */
	cpu->size = brbe_hw_probe();
	if (cpu->size)
		brbe_hw_disable();
}

/**
 * arm_brbe_event_init() - Check and prepare an event that has a branch stack.
 * @event: The new event.
 *
 * Return: 0, or -EOPNOTSUPP.
 */
int arm_brbe_event_init(struct perf_event *event)
{
	struct brbe_filter filter;

	if (!to_arm_pmu(event->pmu)->branch_records) {
		pr_debug("the CPUs have no branch record buffer, or arm64.nobrbe is set\n");
		return -EOPNOTSUPP;
	}
	if (!brbe_filter_supported(&event->attr)) {
		pr_debug("branch_sample_type %#llx or the exclude bits cannot be applied\n",
			 event->attr.branch_sample_type);
		return -EOPNOTSUPP;
	}

	/* Firmware may describe different CPUs as one PMU. */
	if (event->cpu >= 0 && cpu_online(event->cpu) && !per_cpu(brbe_cpu, event->cpu).size) {
		pr_debug("CPU %d has no branch record buffer\n", event->cpu);
		return -EOPNOTSUPP;
	}

	filter = brbe_filter_from_perf(event->attr.branch_sample_type, is_kernel_in_hyp_mode());
	event->hw.branch_reg.config = filter.types;
	event->hw.extra_reg.config = filter.control;
	event->attach_state |= PERF_ATTACH_SCHED_CB;
	return 0;
}

/**
 * arm_brbe_event_add() - Count an event with a branch stack among the users.
 * @event: The event, which has just been given a counter on this CPU.
 *
 * Context: The PMU is stopped.
 */
void arm_brbe_event_add(struct perf_event *event)
{
	struct brbe_cpu *cpu = this_cpu_ptr(&brbe_cpu);

	__set_bit(event->hw.idx, &cpu->users);
	if (arm_brbe_samples(event))
		__set_bit(event->hw.idx, &cpu->samplers);
	brbe_switch_off();
	perf_sched_cb_inc(event->pmu);
}

/**
 * arm_brbe_event_del() - Undo arm_brbe_event_add().
 * @event: The event, which is stopped but still has its counter.
 *
 * Context: The PMU is stopped.
 */
void arm_brbe_event_del(struct perf_event *event)
{
	struct brbe_cpu *cpu = this_cpu_ptr(&brbe_cpu);

	perf_sched_cb_dec(event->pmu);
	__clear_bit(event->hw.idx, &cpu->samplers);
	__clear_bit(event->hw.idx, &cpu->users);
	brbe_switch_off();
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
			 brbe_hw_read(to, cpu->size, cpu->brbfcr) : 0;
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

	if (scratch->shared)
		memcpy(records, scratch->records, scratch->count * sizeof(*records));

	stack->hw_idx = 0;
	stack->nr = brbe_records_decode(records, scratch->count, brbe_event_filter(event));
	perf_sample_save_brstack(data, event, stack, NULL);
}

/*
 * Records do not name their task, so they are discarded at a task switch. That is
 * done at both switch-out and switch-in, because an NMI can take a sample between
 * the two.
 */
static void brbe_sched_task(struct perf_event_pmu_context *pmu_ctx, struct task_struct *task,
			    bool sched_in)
{
	if (__this_cpu_read(brbe_live_records))
		brbe_hw_invalidate();
}

static void brbe_probe_cpu(void *unused)
{
	__this_cpu_write(brbe_cpu.size, brbe_hw_probe());
}

/* Set up what all PMUs share. Most machines never need it. */
static bool brbe_setup(void)
{
	static DEFINE_MUTEX(lock);
	struct brbe_scratch __percpu *scratch;

	guard(mutex)(&lock);
	if (brbe_scratch)
		return true;

	scratch = __alloc_percpu(struct_size_t(struct brbe_scratch, stack.entries,
					       BRBE_MAX_RECORDS),
				 __alignof__(struct brbe_scratch));
	if (!scratch)
		return false;

	brbe_scratch = scratch;
	brbe_record_init();

	/* The BPF verifier copies the target into programs, so it is set once, for all CPUs. */
	static_call_update(perf_snapshot_branch_stack, brbe_snapshot);
	return true;
}

/**
 * arm_brbe_probe() - Enable branch stacks on a PMU whose CPUs can record them.
 * @pmu: The PMU, not yet registered. Its branch_records tells the outcome.
 */
void arm_brbe_probe(struct arm_pmu *pmu)
{
	unsigned int cpu, size = 0;

	on_each_cpu_mask(&pmu->supported_cpus, brbe_probe_cpu, NULL, true);
	for_each_cpu(cpu, &pmu->supported_cpus)
		size = max(size, per_cpu(brbe_cpu, cpu).size);
	if (!size)
		return;

	if (!brbe_setup()) {
		pr_warn("out of memory, so branch stacks are not available\n");
		return;
	}

	pmu->branch_records = size;
	pmu->pmu.sched_task = brbe_sched_task;
}
