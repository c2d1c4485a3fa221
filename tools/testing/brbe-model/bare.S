/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Start-up at EL2, a way to run code until its first exception, and that code.
 */
#define BRBFCR		S2_1_C9_C0_1
#define PAUSED		0x80

.macro	symbol, name
	.globl	\name
\name:
.endm

	.bss
	.balign	16
	.space	16384
stack_top:

	.text
	symbol	_start
	adr	x0, stack_top
	mov	sp, x0
	adr	x0, vectors
	msr	vbar_el2, x0
	adr	x0, vectors_el1
	msr	vbar_el1, x0
	isb
	b	main

/*
 * u64 run(code, spsr, brbfcr, argument)
 *
 * Set BRBFCR and return to the code, with the argument in x0. At the first
 * exception to EL2, pause the buffer without taking a branch and return ESR_EL2.
 */
	symbol	run
	mov	x17, x30
	msr	elr_el2, x0
	msr	spsr_el2, x1
	mov	x0, x3
	msr	BRBFCR, x2
	symbol	run_eret
	eret

	.balign	2048
	symbol	vectors
	.rept	16
	.balign	128
	mrs	x0, BRBFCR
	adr	x1, brbfcr_at_exception
	str	x0, [x1]
	orr	x0, x0, #PAUSED
	msr	BRBFCR, x0
	isb
	mrs	x0, esr_el2
	ret	x17
	.endr

	.balign	2048
	symbol	vectors_el1
	.rept	16
	.balign	128
	hvc	#1
	.endr

	.data
	.balign	8
	symbol	brbfcr_at_exception
	.quad	0

	.text
.macro	snippet, name, insn:vararg
	symbol	\name
	\insn
	hvc	#0
.endm

	snippet	nothing, nop
	snippet	do_svc, svc #0
	snippet	do_brk, brk #0
	snippet	do_udf, udf #0
	snippet	do_isb, isb
	snippet	load, ldr x0, [x0]
	snippet	jump, br x0
	snippet	read_idr, mrs x0, S2_1_C9_C2_0
	snippet	read_cr, mrs x0, S2_1_C9_C0_0
	snippet	read_cr_el2, mrs x0, S2_4_C9_C0_0
	snippet	read_cr_el12, mrs x0, S2_5_C9_C0_0
	snippet	write_fcr, msr BRBFCR, x0
	snippet	read_record, mrs x0, S2_1_C8_C3_1
	snippet	write_ts, msr S2_1_C9_C0_2, x0
	snippet	do_iall, sys #1, C7, C2, #4
	snippet	do_inj, sys #1, C7, C2, #5

	/* 40 branches, each to the next instruction */
	symbol	ladder
	.rept	40
	b	. + 4
	.endr
	hvc	#0

	symbol	one_of_each
	b	. + 4
	bl	. + 4
	cbz	xzr, . + 4
	hvc	#0

	/* The second branch comes 2 * x0 + 1 instructions after the first. */
	symbol	far_apart
	b	1f
1:	subs	x0, x0, #1
	b.ne	1b
	b	. + 4
	hvc	#0

	/* Write BRBFCR, take a branch, synchronise, take another. */
	symbol	write_then_branch
	msr	BRBFCR, x0
	b	. + 4
	isb
	b	. + 4
	hvc	#0

	.section .note.GNU-stack, "", %progbits
