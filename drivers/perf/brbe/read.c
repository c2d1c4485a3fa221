// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the records for an overflow, without a call or a jump table for each.
 */
#include <linux/stringify.h>

#include <asm/barrier.h>
#include <asm/sysreg.h>

#include "record.h"

/* Buffers come in multiples of this many records. */
#define BRBE_GROUP	8

#define BRBE_FIRST(reg)		__stringify(reg(.L__brbe_first))
#define BRBE_SECOND(reg)	__stringify(reg(.L__brbe_second))

/*
 * Read eight records of the selected bank, and say whether the last is valid.
 * A record's number is part of the instruction, so only the assembler can loop.
 */
static __always_inline bool brbe_read_group(union brbe_record *bank, const int first)
{
	struct { union brbe_record records[BRBE_GROUP]; } *group = (void *)&bank[first];
	u64 even, odd;

	/* Two records are six words, which three instructions store. */
	asm volatile(DEFINE_MRS_S
		     ".irp n, 0, 2, 4, 6\n"
		     "	.set	.L__brbe_first, %c[first] + \\n\n"
		     "	.set	.L__brbe_second, .L__brbe_first + 1\n"
		     "	mrs_s	%[even], " BRBE_FIRST(SYS_BRBSRC_EL1) "\n"
		     "	mrs_s	%[odd], " BRBE_FIRST(SYS_BRBTGT_EL1) "\n"
		     "	stp	%[even], %[odd], [%[to], #24 * \\n]\n"
		     "	mrs_s	%[even], " BRBE_FIRST(SYS_BRBINF_EL1) "\n"
		     "	mrs_s	%[odd], " BRBE_SECOND(SYS_BRBSRC_EL1) "\n"
		     "	stp	%[even], %[odd], [%[to], #24 * \\n + 16]\n"
		     "	mrs_s	%[even], " BRBE_SECOND(SYS_BRBTGT_EL1) "\n"
		     "	mrs_s	%[odd], " BRBE_SECOND(SYS_BRBINF_EL1) "\n"
		     "	stp	%[even], %[odd], [%[to], #24 * \\n + 32]\n"
		     ".endr\n"
		     UNDEFINE_MRS_S
		     : [even] "=&r" (even), [odd] "=&r" (odd), "=m" (*group)
		     : [to] "r" (group), [first] "i" (first));

	return odd & BRBINF_VALID;
}

/**
 * brbe_records_read() - Pause the buffer, and read it as far as it is filled.
 * @records: Room for @size records.
 * @size: How many the buffer holds.
 * @brbfcr: The type filter.
 *
 * The buffer stays paused until arm_brbe_start().
 *
 * Return: How many records were stored; the last few may be invalid.
 */
unsigned int brbe_records_read(union brbe_record *records, unsigned int size, u64 brbfcr)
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
