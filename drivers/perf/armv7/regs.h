/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ARMv7 PMU's CP15 registers. A write to one of them is only sure to have
 * had its effect after an ISB or an exception return. Emulators do not show a
 * missing barrier, so every one is here, beside its reason.
 */
#ifndef ARMV7_REGS_H
#define ARMV7_REGS_H

#include <linux/bits.h>
#include <linux/types.h>

#include <asm/barrier.h>
#include <asm/cp15.h>

#define V7_PMCR			__ACCESS_CP15(c9, 0, c12, 0)
#define V7_PMCNTENSET		__ACCESS_CP15(c9, 0, c12, 1)
#define V7_PMCNTENCLR		__ACCESS_CP15(c9, 0, c12, 2)
#define V7_PMOVSR		__ACCESS_CP15(c9, 0, c12, 3)
#define V7_PMSWINC		__ACCESS_CP15(c9, 0, c12, 4)
#define V7_PMSELR		__ACCESS_CP15(c9, 0, c12, 5)
#define V7_PMCCNTR		__ACCESS_CP15(c9, 0, c13, 0)
#define V7_PMXEVTYPER		__ACCESS_CP15(c9, 0, c13, 1)
#define V7_PMXEVCNTR		__ACCESS_CP15(c9, 0, c13, 2)
#define V7_PMUSERENR		__ACCESS_CP15(c9, 0, c14, 0)
#define V7_PMINTENSET		__ACCESS_CP15(c9, 0, c14, 1)
#define V7_PMINTENCLR		__ACCESS_CP15(c9, 0, c14, 2)
#define V7_SDER			__ACCESS_CP15(c1, 0, c1, 1)

#define V7_PMCR_E		BIT(0)
#define V7_PMCR_N		GENMASK(15, 11)
#define V7_PMSELR_SEL		GENMASK(4, 0)
#define V7_PMXEVTYPER_EVTCOUNT	GENMASK(7, 0)
#define V7_PMXEVTYPER_NSH	BIT(27)		/* Count in Hyp mode */
#define V7_PMXEVTYPER_U		BIT(30)		/* Do not count in user mode */
#define V7_PMXEVTYPER_P		BIT(31)		/* Do not count in kernel mode */
#define V7_SDER_SUNIDEN		BIT(1)
#define V7_ID_DFR0_PERFMON	GENMASK(27, 24)

/* The cycle counter's bit in the masks, and its filter's place in PMSELR */
#define V7_CYCLE_COUNTER	31

#define V7_EVENT_SW_INCR	0x00
#define V7_EVENT_CPU_CYCLES	0x11
/* This is not a hardware event number. It asks for the cycle counter. */
#define V7_EVENT_CYCLE_COUNTER	0xff

static inline void v7_select_counter(u32 index)
{
	write_sysreg(index, V7_PMSELR);
	/* Without the barrier, PMXEVTYPER and PMXEVCNTR may still reach the old counter. */
	isb();
}

/* Read a counter, which has to be selected unless it is the cycle counter. */
static inline u32 v7_read_counter(u32 index)
{
	return index == V7_CYCLE_COUNTER ? read_sysreg(V7_PMCCNTR) : read_sysreg(V7_PMXEVCNTR);
}

static inline void v7_write_counter(u32 index, u32 value)
{
	if (index == V7_CYCLE_COUNTER)
		write_sysreg(value, V7_PMCCNTR);
	else
		write_sysreg(value, V7_PMXEVCNTR);
}

/*
 * Add to a running counter, but not past -1: a wrap by a write would raise no
 * flag. Return what was added. Events between the read and the write go
 * uncounted, which is why the compiler may put nothing else there.
 */
#define __V7_ADVANCE(op2, step) ({					\
	u32 __old, __new;						\
	asm volatile("mrc	p15, 0, %0, c9, c13, %c3\n"		\
		     "adds	%1, %0, %2\n"				\
		     "it	pl\n"					\
		     "mvnpl	%1, #0\n"				\
		     "mcr	p15, 0, %1, c9, c13, %c3"		\
		     : "=&r" (__old), "=r" (__new)			\
		     : "r" (step), "i" (op2) : "cc");			\
	__new - __old;							\
})

static inline u32 v7_advance_counter(u32 index, u32 step)
{
	/* PMCCNTR or PMXEVCNTR */
	return index == V7_CYCLE_COUNTER ? __V7_ADVANCE(0, step) : __V7_ADVANCE(2, step);
}

static inline void v7_stop_pmu(void)
{
	write_sysreg(0, V7_PMCR);
	/* The reads that follow have to give final values. */
	isb();
}

static inline void v7_start_pmu(void)
{
	/* No counter may run with its old type, value or flag. */
	isb();
	write_sysreg(V7_PMCR_E, V7_PMCR);
}

static inline void v7_disable_counters(u32 counters)
{
	write_sysreg(counters, V7_PMCNTENCLR);
	/* The reads that follow have to give final values. */
	isb();
}

static inline void v7_enable_counters(u32 counters)
{
	/* No counter may start with its old type, value or flag. */
	isb();
	write_sysreg(counters, V7_PMCNTENSET);
}

/* Change the set of enabled counters. A later v7_start_pmu() has the barrier. */
static inline void v7_set_enabled_counters(u32 counters)
{
	write_sysreg(~counters, V7_PMCNTENCLR);
	write_sysreg(counters, V7_PMCNTENSET);
}

/* No barrier: the handler allows for an interrupt that comes a little late. */
static inline void v7_set_interrupts(u32 counters)
{
	write_sysreg(~counters, V7_PMINTENCLR);
	write_sysreg(counters, V7_PMINTENSET);
}

/* Return the overflow flags, and clear them. */
static inline u32 v7_read_and_clear_overflows(void)
{
	u32 flags = read_sysreg(V7_PMOVSR);

	write_sysreg(flags, V7_PMOVSR);
	/* If the write took effect after a reload, it would erase the next overflow. */
	isb();
	return flags;
}

static inline void v7_write_pmswinc(u32 counters)
{
	/* A filter or an enable that was just written has to apply. */
	isb();
	write_sysreg(counters, V7_PMSWINC);
	/* A later change of the filter or the enable must not apply. */
	isb();
}

/* No barrier: user code can only run after an exception return. */
static inline void v7_set_pmuserenr(bool allow)
{
	write_sysreg(allow, V7_PMUSERENR);
}

/* Put the PMU into a known state. Types and values are written when a counter is used. */
static inline void v7_reset_pmu(bool set_suniden)
{
	if (set_suniden)
		write_sysreg(read_sysreg(V7_SDER) | V7_SDER_SUNIDEN, V7_SDER);
	v7_set_pmuserenr(false);
	write_sysreg(~0, V7_PMINTENCLR);
	write_sysreg(~0, V7_PMCNTENCLR);
	v7_stop_pmu();
	write_sysreg(~0, V7_PMOVSR);
}

#endif
