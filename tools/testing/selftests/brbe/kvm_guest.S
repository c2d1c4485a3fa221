/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A guest for brbe_kvm. It runs at EL1 with the MMU off, from any address.
 *
 * It loops at EL1 and at EL0, then tries each kind of BRBE access. It ends by
 * storing to the address in x0: how many it tried, and how many were undefined.
 */
	.section .rodata
	.balign	2048
	.globl	kvm_guest, kvm_guest_end

.macro	loop
	mov	x4, #(4 << 16)
1:	subs	x4, x4, #1
	b.ne	1b
.endm

.macro	try, insn:vararg
	add	x1, x1, #1
	\insn
.endm

kvm_guest:
	adr	x1, kvm_guest
	msr	vbar_el1, x1
	loop
	adr	x1, .Lel0
	msr	elr_el1, x1
	mov	x1, #0x3c0
	msr	spsr_el1, x1
	eret
.Lel0:	loop
	svc	#0

	/* An exception at EL1: count it if its class is "unknown reason", and go on. */
	.org	0x200
	mrs	x3, esr_el1
	cmp	xzr, x3, lsr #26
	cinc	x2, x2, eq
	mrs	x3, elr_el1
	add	x3, x3, #4
	msr	elr_el1, x3
	eret

	/* The SVC */
	.org	0x400
	mov	x1, #0
	mov	x2, #0
	try	mrs x3, S2_1_C9_C2_0		// BRBIDR0_EL1
	try	mrs x3, S2_1_C9_C0_0		// BRBCR_EL1
	try	msr S2_1_C9_C0_0, xzr
	try	mrs x3, S2_1_C9_C0_1		// BRBFCR_EL1
	try	msr S2_1_C9_C0_1, xzr
	try	mrs x3, S2_1_C9_C0_2		// BRBTS_EL1
	try	msr S2_1_C9_C1_1, xzr		// BRBSRCINJ_EL1
	try	mrs x3, S2_1_C8_C0_0		// BRBINF0_EL1
	try	mrs x3, S2_1_C8_C0_1		// BRBSRC0_EL1
	try	mrs x3, S2_1_C8_C15_6		// BRBTGT31_EL1
	try	sys #1, C7, C2, #4		// BRB IALL
	try	sys #1, C7, C2, #5		// BRB INJ
	orr	x1, x1, x2, lsl #32
	str	x1, [x0]
kvm_guest_end:

	.section .note.GNU-stack, "", %progbits
