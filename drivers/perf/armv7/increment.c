// SPDX-License-Identifier: GPL-2.0
/*
 * The software increment: event 0x00, which counts writes to PMSWINC
 */
#include <linux/export.h>
#include <linux/perf/armv7_pmu.h>

#include "armv7.h"

/**
 * armv7_pmu_sw_increment() - Add one to the sw_incr events that run on this CPU
 *
 * The increment happens in kernel mode, so events that exclude the kernel do
 * not see it. Where no such event runs, or the driver is not bound, it does nothing.
 *
 * Context: Any but FIQ.
 */
void armv7_pmu_sw_increment(void)
{
	u32 counters;

	guard(irqsave)();
	/* The hardware ignores the bits of counters that count other events. */
	counters = __this_cpu_read(v7_cpus.loaded) & ~BIT(V7_CYCLE_COUNTER);
	if (counters)
		v7_write_pmswinc(counters);
}
EXPORT_SYMBOL_GPL(armv7_pmu_sw_increment);

/**
 * v7_increment_for_user() - Increment as a write from user mode would
 * @cpu: This CPU, with interrupts masked
 * @counters: A mask of the counters
 */
void v7_increment_for_user(struct v7_cpu *cpu, u32 counters)
{
	counters &= cpu->loaded & ~BIT(V7_CYCLE_COUNTER);
	while (counters) {
		u32 index = v7_next_counter(&counters);
		u32 type = to_v7_event(cpu->events[index])->type;

		if ((type & V7_PMXEVTYPER_EVTCOUNT) != V7_EVENT_SW_INCR || (type & V7_PMXEVTYPER_U))
			continue;
		/* The write happens in kernel mode, so lift the kernel filter for it. */
		v7_counter_set_type(cpu, index, type & ~V7_PMXEVTYPER_P);
		v7_write_pmswinc(BIT(index));
		v7_counter_set_type(cpu, index, type);
	}
}
