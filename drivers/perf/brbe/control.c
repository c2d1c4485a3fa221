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
 * BRBE is not a PMU of its own. arm_pmuv3.c calls the functions in this folder for
 * events that have a branch stack. control.c decides when the buffer runs, and has
 * arm_brbe.c turn what all of a CPU's events ask for into BRBCR and BRBFCR. A counter's
 * overflow freezes the buffer, sample.c reads it once, and record.c decodes for each
 * event the records that it may see. snapshot.S is a second reader, for
 * bpf_get_branch_snapshot().
 *
 * The buffer keeps running while the PMU is merely stopped, which perf does at
 * every tick for an event with a frequency. It is emptied only when its records
 * would mislead: after a pause, a change of events or a change of task.
 *
 * All state is per CPU, and is changed with interrupts masked or in the overflow
 * handler, so there are no locks after probing. A snapshot can come at any time,
 * even from an NMI, and reads only brbe_live_records and brbe_expected_pause.
 *
 * See Documentation/admin-guide/perf/arm-brbe.rst for what users see.
 */
#define pr_fmt(fmt) "arm_brbe: " fmt

#include <linux/bitfield.h>
#include <linux/perf/arm_brbe.h>
#include <linux/perf/arm_pmu.h>
#include <linux/perf/arm_pmuv3.h>
#include <linux/smp.h>

#include "../arm_brbe.h"
#include "control.h"
#include "regs.h"

DEFINE_PER_CPU(struct brbe_cpu, brbe_cpu);
DEFINE_PER_CPU(unsigned long, brbe_live_records);
DEFINE_PER_CPU(unsigned long, brbe_expected_pause);

/* Stop recording until arm_brbe_start() finds users. */
static void brbe_switch_off(void)
{
	if (!__this_cpu_read(brbe_live_records))
		return;

	/* Clear the count first, so that a snapshot never reads a disabled buffer. */
	__this_cpu_write(brbe_live_records, 0);
	barrier();
	brbe_disable();
}

static void brbe_switch_on(struct arm_pmu *pmu, struct brbe_cpu *cpu)
{
	brbe_enable(pmu);
	isb();
	cpu->brbfcr = read_sysreg_s(SYS_BRBFCR_EL1) & ~BRBFCR_PAUSED;
	__this_cpu_write(brbe_live_records, cpu->size);
}

/*
 * Branches were missed while the buffer was paused. Kept, the old records would join
 * the new ones in a path that never ran.
 */
static void brbe_restart(struct brbe_cpu *cpu)
{
	brbe_invalidate();
	write_sysreg_s(cpu->brbfcr, SYS_BRBFCR_EL1);
	isb();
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
	if (cpu->samplers && (read_sysreg_s(SYS_BRBFCR_EL1) & BRBFCR_PAUSED) &&
	    !(read_pmovsclr() & cpu->samplers))
		brbe_restart(cpu);
}

/**
 * arm_brbe_reset() - Leave the buffer off, before power is lost or after it is back.
 * @pmu: This CPU's PMU.
 */
void arm_brbe_reset(struct arm_pmu *pmu)
{
	struct brbe_cpu *cpu = this_cpu_ptr(&brbe_cpu);

	if (!pmu->reg_brbidr)
		return;

	__this_cpu_write(brbe_live_records, 0);
	barrier();

	/* This may be a CPU that was offline when the PMU was probed. */
	cpu->size = FIELD_GET(BRBIDR0_NUMREC, brbe_read_id());
	if (cpu->size)
		brbe_disable();
}

/**
 * arm_brbe_event_valid() - Check and prepare an event that has a branch stack.
 * @event: A new event of a PMU that has branch records.
 *
 * Return: false if it cannot be had.
 */
bool arm_brbe_event_valid(struct perf_event *event)
{
	/* Firmware may describe different CPUs as one PMU. */
	if (event->cpu >= 0 && cpu_online(event->cpu) && !per_cpu(brbe_cpu, event->cpu).size) {
		pr_debug("CPU %d has no branch record buffer\n", event->cpu);
		return false;
	}

	return brbe_branch_attr_valid(event);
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

	__clear_bit(event->hw.idx, &cpu->samplers);
	__clear_bit(event->hw.idx, &cpu->users);
	brbe_switch_off();
}

/**
 * arm_brbe_sched_task() - Discard the records, which do not name their task, at a switch.
 *
 * Call this at both switch-out and switch-in, because an NMI can take a sample between
 * the two.
 */
void arm_brbe_sched_task(void)
{
	if (__this_cpu_read(brbe_live_records))
		brbe_invalidate();
}

static void brbe_probe_cpu(void *id)
{
	*(u64 *)id = brbe_read_id();
}

/**
 * arm_brbe_probe() - Look for a buffer on each CPU of a PMU.
 * @pmu: The PMU, not yet registered. Its reg_brbidr becomes that of the largest.
 */
void arm_brbe_probe(struct arm_pmu *pmu)
{
	unsigned int cpu;

	for_each_cpu(cpu, &pmu->supported_cpus) {
		u64 id = 0;

		smp_call_function_single(cpu, brbe_probe_cpu, &id, true);
		per_cpu(brbe_cpu, cpu).size = FIELD_GET(BRBIDR0_NUMREC, id);
		if (per_cpu(brbe_cpu, cpu).size > brbe_num_branch_records(pmu))
			pmu->reg_brbidr = id;
	}
}
