/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Code whose instructions are known; see common.h
 */
	.syntax	unified
	.arch	armv7-a
	.text

.macro	function name, state
	.\state
	.balign	4
	.globl	\name
	.type	\name, %function
\name:
.endm

/* The loop is 1000 instructions long. An emulator gets through NOPs quickly. */
.macro	spinner name
	function \name, arm
1:	.rept	998
	nop
	.endr
	subs	r0, r0, #1
	bne	1b
	bx	lr
	.size	\name, . - \name
	.globl	\name\()_end
\name\()_end:
.endm

	spinner	spin
	spinner	spin_elsewhere

/* Select r0 if r1 is set, and return PMSELR, or 99 if r1 is clear. */
.macro	conditional_select name, state
	function \name, \state
	cmp	r1, #0
	itte	ne
	mcrne	p15, 0, r0, c9, c12, 5
	mrcne	p15, 0, r0, c9, c12, 5
	moveq	r0, #99
	bx	lr
.endm

	conditional_select select_in_arm, arm
	conditional_select select_in_thumb, thumb

	.section .note.GNU-stack, "", %progbits
