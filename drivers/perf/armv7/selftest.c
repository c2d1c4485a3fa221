// SPDX-License-Identifier: GPL-2.0
/*
 * Finds out what neither the device tree nor a register tells: whether the
 * interrupt arrives, and whether Secure state lets the counters count.
 */
#include <linux/delay.h>

#include <asm/ptrace.h>
#include <asm/traps.h>

#include "armv7.h"

#define TIMEOUT_US	1000

/* Events do not count during a test, and are programmed again after it. */
static void v7_selftest_begin(struct v7_cpu *cpu)
{
	v7_counters_save(cpu);
	cpu->testing = true;
	v7_reset_pmu(cpu->pmu->set_suniden);
}

static void v7_selftest_end(struct v7_cpu *cpu)
{
	v7_reset_pmu(false);
	cpu->testing = false;
	v7_cpu_unpause(cpu);
}

/**
 * v7_selftest_interrupt() - Let the cycle counter wrap, and wait for the handler
 * @cpu: This CPU, with its interrupt requested and enabled
 *
 * Return: True if the handler ran.
 */
bool v7_selftest_interrupt(struct v7_cpu *cpu)
{
	bool answered;

	guard(preempt)();
	scoped_guard(irq) {
		v7_selftest_begin(cpu);
		if (cpu->pmu->has_filters)
			v7_counter_set_type(cpu, V7_CYCLE_COUNTER, 0);
		v7_write_counter(V7_CYCLE_COUNTER, v7_period_start(1));
		v7_set_interrupts(BIT(V7_CYCLE_COUNTER));
		v7_set_enabled_counters(BIT(V7_CYCLE_COUNTER));
		cpu->unanswered = 1;
		v7_start_pmu();
	}

	/* The time starts at the wrap, in case the counter's clock is slow to start. */
	for (int us = 0; us < TIMEOUT_US && (s32)v7_read_counter(V7_CYCLE_COUNTER) < 0; us++)
		udelay(1);
	for (int us = 0; us < TIMEOUT_US && READ_ONCE(cpu->unanswered); us++)
		udelay(1);

	scoped_guard(irq) {
		answered = !cpu->unanswered;
		cpu->unanswered = 0;
		cpu->irq_works = answered;
		v7_selftest_end(cpu);
	}
	return answered;
}

static void v7_selftest_count_cycles(void *unused)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);

	v7_selftest_begin(cpu);
	v7_counter_set_type(cpu, 0, V7_EVENT_CPU_CYCLES);
	v7_write_counter(0, 0);
	v7_set_enabled_counters(BIT(0));
	v7_start_pmu();
	udelay(2);
	v7_stop_pmu();
	WRITE_ONCE(cpu->pmu->prohibited, !v7_read_counter(0));
	v7_selftest_end(cpu);
}

/**
 * v7_selftest_prohibited() - See whether an event counter counts in kernel mode
 * @pmu: The PMU, whose @prohibited is updated
 *
 * Return: True if it does not.
 */
bool v7_selftest_prohibited(struct v7_pmu *pmu)
{
	if (pmu->event_counters)
		smp_call_function_any(&pmu->cpus, v7_selftest_count_cycles, NULL, true);
	return READ_ONCE(pmu->prohibited);
}

static int v7_skip_instruction(struct pt_regs *regs, unsigned int insn)
{
	regs->ARM_pc += 4;
	return 0;
}

static void v7_read_suniden(void *found)
{
	u32 sder = 0;

	/* The register keeps its 0 if the instruction is skipped. */
	asm volatile("mrc p15, 0, %0, c1, c1, 1" : "+r" (sder));
	if (sder & V7_SDER_SUNIDEN)
		WRITE_ONCE(*(bool *)found, true);
}

/**
 * v7_selftest_suniden() - See whether a boot loader has allowed counting in Secure user mode
 * @cpus: Where to look. A boot loader often sets up only the CPU that it runs on.
 *
 * Return: True if SDER.SUNIDEN is set on any of them. The read then also proves
 * that Linux is in Secure state, and can set the bit wherever it is lost.
 */
bool v7_selftest_suniden(const struct cpumask *cpus)
{
	/* In Non-secure state, the read of SDER is an undefined instruction. */
	struct undef_hook hook = {
		.instr_mask = 0x0fff0fff,
		.instr_val = 0x0e110f31,
		.cpsr_mask = MODE_MASK,
		.cpsr_val = SVC_MODE,
		.fn = v7_skip_instruction,
	};
	bool found = false;

	register_undef_hook(&hook);
	on_each_cpu_mask(cpus, v7_read_suniden, &found, true);
	unregister_undef_hook(&hook);
	return found;
}
