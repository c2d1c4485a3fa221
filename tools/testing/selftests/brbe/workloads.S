/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Programs whose every branch is known. The tour lists its own steps, from its
 * labels, so the expected branches come from neither a driver nor a model.
 */
#define __ASSEMBLY__
#include <asm/unistd.h>

#include "workloads.h"

	.arch	armv8.3-a

#define IOC_DISABLE	0x2401
#define IOC_REFRESH	0x2402

.macro	symbol, name
	.globl	\name
\name:
.endm

.macro	function, name
	.type	\name, %function
	symbol	\name
.endm

.macro	step, kind, from, to
	.pushsection .data.rel.ro, "aw"
	.quad	\from, \to, \kind
	.popsection
.endm

/* A branch to label 1, with x9 holding that address, signed by \sign if given */
.macro	jump, kind, insn, sign=nop
	adr	x9, 1f
	\sign
.Ljump\@:
	\insn
	udf	#0
1:	step	\kind, .Ljump\@, 1b
.endm

/* An instruction that enters the kernel. \resume is where it returns, from itself. */
.macro	exception, kind, saved, resume, insn:vararg
.Lexception\@:
	\insn
	step	\kind, .Lexception\@ + \saved, STEP_KERNEL
	step	STEP_ERET, STEP_KERNEL, .Lexception\@ + \resume
.endm

	.section .data.rel.ro, "aw"
	.balign	8
	symbol	tour_steps

	.text
	/* One page holds the tour, so no fault comes unannounced. */
	.balign	4096
	function tour
	mov	x12, x30
	mov	x13, x0
	mov	x14, x1
	mov	x8, #__NR_ioctl
	mov	x1, #IOC_REFRESH
	mov	x2, #1
	svc	#0
1:	step	STEP_ERET, STEP_KERNEL, 1b

	jump	STEP_B, "b 1f"
	jump	STEP_BL, "bl 1f"
	jump	STEP_BR, "br x9"
	jump	STEP_BLR, "blr x9"
	jump	STEP_RET, "ret x9"
	jump	STEP_BR, "br x9", "orr x9, x9, #0x3c00000000000000"	// the tag must go

	mov	x10, #1
	cmp	x10, #1
	jump	STEP_COND, "b.eq 1f"
	jump	STEP_COND, "b.al 1f"
	jump	STEP_COND, "b.nv 1f"
	jump	STEP_COND, ".inst 0x54000050"				// bc.eq 1f
	jump	STEP_COND, "cbz xzr, 1f"
	jump	STEP_COND, "cbnz x10, 1f"
	jump	STEP_COND, "tbz x10, #1, 1f"
	jump	STEP_COND, "tbnz x10, #0, 1f"

	/* None of these is taken, and SB is no branch although it ends a block. */
	b.ne	.
	cbz	x10, .
	cbnz	xzr, .
	tbz	x10, #0, .
	tbnz	x10, #1, .
	.inst	0xd50330ff

1:	isb
	step	STEP_ISB, 1b, 1b + 4

	mov	x8, #__NR_getppid
	exception STEP_SVC, 4, 4, svc #0

	jump	STEP_BR, "braaz x9", "paciza x9"
	jump	STEP_BR, "brabz x9", "pacizb x9"
	jump	STEP_BR, "braa x9, x10", "pacia x9, x10"
	jump	STEP_BR, "brab x9, x10", "pacib x9, x10"
	jump	STEP_BLR, "blraaz x9", "paciza x9"
	jump	STEP_BLR, "blrabz x9", "pacizb x9"
	jump	STEP_BLR, "blraa x9, x10", "pacia x9, x10"
	jump	STEP_BLR, "blrab x9, x10", "pacib x9, x10"
	adr	x30, 1f
	jump	STEP_RET, retaa, paciasp
	adr	x30, 1f
	jump	STEP_RET, retab, pacibsp

	exception STEP_DATA_FAULT, 0, 0, ldr x9, [x14]
	exception STEP_TRAP, 0, 4, mrs x9, id_aa64isar0_el1

1:	bl	.Lfar
	step	STEP_BL, 1b, .Lfar
	step	STEP_INSN_FAULT, .Lfar, STEP_KERNEL
	step	STEP_ERET, STEP_KERNEL, .Lfar
	step	STEP_RET, .Lfar, 1b + 4

	/* Room for the last samples, however coarsely their periods are swept */
	.fill	2 * 64, 4, 0xd503201f
	mov	x0, x13
	mov	x8, #__NR_ioctl
	mov	x1, #IOC_DISABLE
	svc	#0
1:	step	STEP_SVC, 1b, STEP_KERNEL
	ret	x12
	.size	tour, . - tour

	/* Alone in the window that the kernel maps around a fault, for any page size */
	.balign	65536
	symbol	tour_far_page
.Lfar:	ret
	.balign	65536

	.section .data.rel.ro, "aw"
	symbol	tour_steps_end

/* A taken branch that is the last of \count instructions */
.macro	after, count, insn:vararg
	.fill	\count - 1, 4, 0xd503201f
	\insn
1:
.endm

	.text
	function paced
	mov	x12, x30
	b	paced_start
	symbol	paced_start
	after	1, b 1f
	after	9, cbz xzr, 1f		// forward, so mispredicted
	after	255, b 1f
	after	256, b 1f
	after	1001, b 1f
	after	70000, b 1f
	after	2, bl 1f
	adr	x9, 1f
	after	2, ret x9		// not to where the call was, so mispredicted
	symbol	paced_end
	.fill	20000, 4, 0xd503201f
	ret	x12
	.size	paced, . - paced

.macro	spinner, name
	function \name
	mov	x12, x30
1:	bl	2f
	subs	x0, x0, #1
	b.gt	1b
	ret	x12
2:	ret
	symbol	\name\()_end
	.size	\name, . - \name
	nop
.endm

	spinner	spin
	spinner	other_spin

	.section .note.GNU-stack, "", %progbits
