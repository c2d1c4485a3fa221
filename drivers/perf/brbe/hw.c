// SPDX-License-Identifier: GPL-2.0
/*
 * The register sequences, except for the snapshot's. Each acts on this CPU, and has
 * taken effect when it returns.
 */
#include <linux/bitfield.h>
#include <linux/cpufeature.h>
#include <linux/log2.h>
#include <linux/stringify.h>

#include <asm/barrier.h>
#include <asm/sysreg.h>
#include <asm/virt.h>

#include "hw.h"

/* Buffers come in multiples of this many records. */
#define BRBE_GROUP	8

/**
 * brbe_hw_probe() - Look for a buffer that we understand.
 *
 * Return: How many records it holds, or 0.
 */
unsigned int brbe_hw_probe(void)
{
	unsigned int version = cpu_brbe_version(), size;
	u64 id;

	if (!version || version > ID_AA64DFR0_EL1_BRBE_BRBE_V1P1)
		return 0;

	id = read_sysreg_s(SYS_BRBIDR0_EL1);
	size = FIELD_GET(BRBIDR0_NUMREC, id);
	if (FIELD_GET(BRBIDR0_FORMAT, id) || FIELD_GET(BRBIDR0_CC, id) != BRBIDR0_CC_20_BITS ||
	    size < BRBE_GROUP || size > BRBE_MAX_RECORDS || !is_power_of_2(size))
		return 0;

	return size;
}

static void brbe_write_brbcr(u64 brbcr)
{
	/*
	 * Under VHE, the name BRBCR_EL1 reaches BRBCR_EL2. Freezing, cycle counts and
	 * mispredicts must also be enabled in the real BRBCR_EL1, whose level bits stay
	 * clear because they would record a guest.
	 */
	if (is_kernel_in_hyp_mode())
		write_sysreg_s(brbcr & ~(BRBCR_E0BRE | BRBCR_E1BRE), SYS_BRBCR_EL12);
	write_sysreg_s(brbcr, SYS_BRBCR_EL1);
}

/**
 * brbe_hw_disable() - Stop recording.
 */
void brbe_hw_disable(void)
{
	brbe_write_brbcr(BRBCR_TS_VIRTUAL);
	isb();
}

/**
 * brbe_hw_invalidate() - Empty the buffer.
 */
void brbe_hw_invalidate(void)
{
	/* The barriers put earlier branches before it, and later ones after. */
	isb();
	asm volatile(__msr_s(OP_BRB_IALL, "xzr"));
	isb();
}

/**
 * brbe_hw_restart() - Empty a paused buffer and let it run.
 * @brbfcr: The type filter.
 *
 * Branches were missed during the pause. Kept, the old records would join the
 * new ones in a path that never ran.
 */
void brbe_hw_restart(u64 brbfcr)
{
	brbe_hw_invalidate();
	write_sysreg_s(brbfcr, SYS_BRBFCR_EL1);
	isb();
}

/**
 * brbe_hw_enable() - Start recording afresh, from any state.
 * @brbcr: The control register's value.
 * @brbfcr: The type filter.
 */
void brbe_hw_enable(u64 brbcr, u64 brbfcr)
{
	write_sysreg_s(brbfcr | BRBFCR_PAUSED, SYS_BRBFCR_EL1);
	brbe_write_brbcr(brbcr);
	brbe_hw_restart(brbfcr);
}

/**
 * brbe_hw_paused() - Tell whether a freeze or brbe_hw_read() has stopped the buffer.
 *
 * Return: true if so.
 */
bool brbe_hw_paused(void)
{
	return read_sysreg_s(SYS_BRBFCR_EL1) & BRBFCR_PAUSED;
}

#define BRBE_IN_GROUP(reg)	__stringify(reg(.L__brbe_record))

/*
 * Read eight records of the selected bank, and say whether the last is valid.
 * A record's number is part of the instruction, so only the assembler can loop.
 */
static __always_inline bool brbe_read_group(union brbe_record *bank, const int first)
{
	struct { union brbe_record records[BRBE_GROUP]; } *group = (void *)&bank[first];
	u64 source, target, info;

	asm volatile(DEFINE_MRS_S
		     ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
		     "	.set	.L__brbe_record, %c[first] + \\n\n"
		     "	mrs_s	%[source], " BRBE_IN_GROUP(SYS_BRBSRC_EL1) "\n"
		     "	mrs_s	%[target], " BRBE_IN_GROUP(SYS_BRBTGT_EL1) "\n"
		     "	mrs_s	%[info], " BRBE_IN_GROUP(SYS_BRBINF_EL1) "\n"
		     "	stp	%[source], %[target], [%[to], #24 * \\n]\n"
		     "	str	%[info], [%[to], #24 * \\n + 16]\n"
		     ".endr\n"
		     UNDEFINE_MRS_S
		     : [source] "=&r" (source), [target] "=&r" (target), [info] "=&r" (info),
		       "=m" (*group)
		     : [to] "r" (group), [first] "i" (first));

	return info & BRBINF_VALID;
}

/**
 * brbe_hw_read() - Pause the buffer, and read it as far as it is filled.
 * @records: Room for @size records.
 * @size: What brbe_hw_probe() returned.
 * @brbfcr: The type filter.
 *
 * The buffer stays paused until brbe_hw_restart().
 *
 * Return: How many records were stored; the last few may be invalid.
 */
unsigned int brbe_hw_read(union brbe_record *records, unsigned int size, u64 brbfcr)
{
	unsigned int done = 0;

	do {
		union brbe_record *bank = &records[done];

		write_sysreg_s(brbfcr | BRBFCR_PAUSED | (done ? BRBFCR_BANK_1 : 0), SYS_BRBFCR_EL1);
		isb();

		if (!brbe_read_group(bank, 0) || size == 8)
			return done + 8;
		if (!brbe_read_group(bank, 8) || size == 16)
			return done + 16;
		if (!brbe_read_group(bank, 16))
			return done + 24;
		if (!brbe_read_group(bank, 24))
			return done + 32;
		done += BRBE_BANK_RECORDS;
	} while (done < size);

	return done;
}
