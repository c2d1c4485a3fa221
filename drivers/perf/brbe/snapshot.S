/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The branch snapshot: reading the buffer without its other users noticing.
 *
 * No branch is taken before the pause, where it would push out one of the
 * caller's, nor during it, where it would be missed. As nothing is missed,
 * the history stays whole and need not be invalidated. Only assembly can
 * promise this, under any compiler and any instrumentation.
 *
 * BRBFCR goes back as it was found. If a counter overflows after it is read,
 * that undoes the freeze, but only for an instant: freezing is a level test,
 * and with exceptions masked no handler has cleared the overflow flag.
 *
 * A buffer that is found paused ends at some earlier moment, so the snapshot is
 * empty, except for a program on the overflow that froze it.
 *
 * All state is in registers and the caller's buffer. So a snapshot may nest,
 * even from an exception that DAIF does not mask: the inner one finds the
 * buffer paused and leaves it so.
 */
#include <linux/cfi_types.h>
#include <linux/linkage.h>

#include <asm/assembler.h>
#include <asm/sysreg.h>

#include "regs.h"

/* Not .req, which mrs_s and msr_s do not understand */
#define count	w1
#define brbcr	x2
#define cursor	x3
#define source	x4
#define target	x5
#define info	x6
#define found	x7
#define wanted	x8
#define flags	x9
#define spare	x10

/*
 * Stopping at the end of the caller's buffer would take a branch, so a record goes to a
 * spare slot instead unless the condition "fits" holds.
 */
.macro	read_record, n, fits
	csel	cursor, cursor, spare, \fits
	mrs_s	source, SYS_BRBSRC_EL1((\n))
	mrs_s	target, SYS_BRBTGT_EL1((\n))
	mrs_s	info, SYS_BRBINF_EL1((\n))
	str	info, [cursor, #16]
	stp	source, target, [cursor], #24
.endm

.macro	read_bank, first
	.irp	n, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30
	cmp	count, #(\first + \n + 1)
	read_record \n, hs
	read_record (\n+1), hi
	.endr
.endm

	.pushsection .noinstr.text, "ax"

/*
 * int brbe_snapshot(struct perf_branch_entry *entries, unsigned int count)
 *
 * Fill at most count entries, newest first, and return how many. Callers are
 * privileged, so they get all that any event has had recorded.
 */
SYM_TYPED_FUNC_START(brbe_snapshot)
	/*
	 * Mask first, or an IPI could remove the last event after the test.
	 * No C runs until DAIF is back, so PMR and lockdep need not know.
	 */
	mrs	flags, daif
	msr	daifset, #0xf
	ldr_this_cpu x4, brbe_live_records, x5
	cmp	count, w4
	csel	count, count, w4, lo
	cbz	count, .Lnothing

	/* The bank may be 1 if this has interrupted another reader. */
	mrs_s	found, SYS_BRBFCR_EL1
	orr	wanted, found, #BRBFCR_PAUSED
	bic	wanted, wanted, #BRBFCR_BANK_1
	msr_s	SYS_BRBFCR_EL1, wanted
	isb

	ldr_this_cpu x4, brbe_expected_pause, x5
	bic	x4, found, x4
	tst	x4, #BRBFCR_PAUSED
	csel	count, count, wzr, eq

	sub	sp, sp, #32
	mov	spare, sp
	mov	cursor, x0
	mrs_s	brbcr, SYS_BRBCR_EL1
	read_bank 0

	/* Either go on to bank 1, or resume and only then take the branch. */
	orr	wanted, wanted, #BRBFCR_BANK_1
	cmp	count, #BRBE_BANK_RECORDS
	csel	wanted, wanted, found, hi
	msr_s	SYS_BRBFCR_EL1, wanted
	isb
	b.ls	.Lresumed

	read_bank BRBE_BANK_RECORDS
	msr_s	SYS_BRBFCR_EL1, found
	isb

.Lresumed:
	add	sp, sp, #32
	msr	daif, flags
	b	brbe_records_decode_all

.Lnothing:
	msr	daif, flags
	mov	w0, #0
	ret
SYM_FUNC_END(brbe_snapshot)

	.popsection
