/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an A64 instruction does to the flow of control, and to where a value is
 */
#ifndef A64_H
#define A64_H

#include <stdbool.h>

#include "brsnap.h"

#define A64_SIZE	4

/*
 * A __uint128_t is a set of places that can hold a value: a bit for each of x0 to x30, the flags,
 * and each of the first 96 words above the stack pointer, where registers are spilled.
 */
#define A64_FLAGS	((__uint128_t)1 << 31)

enum a64_kind {
	A64_OTHER,
	A64_BRANCH,
	/* B.cond, CBZ, CBNZ, TBZ and TBNZ */
	A64_CONDITIONAL,
	A64_INDIRECT,
	A64_CALL,
	A64_RETURN,
	/* BRK, which is how BUG() and WARN() begin */
	A64_BREAK,
	/* MOVN, which loads a small negative number */
	A64_CONSTANT,
	/* MOV between registers, SXTW, and a spill or a reload */
	A64_MOVE,
	/* CSEL, CSINC, CSINV and CSNEG */
	A64_SELECT,
};

struct a64 {
	enum a64_kind kind;
	__u32 word;
	/* What it may change. A call may change all registers that the callee need not save. */
	__uint128_t writes;
	/* The registers that it compares, or on which its condition depends */
	__uint128_t tests;
	/* What a move copies, or the registers that a select chooses from: true, then false */
	__uint128_t sources[2];
	/* Where a direct branch or call goes */
	__u64 target;
	/* The low half of a constant */
	int value;
};

struct a64 a64_decode(__u32 word, __u64 address);

/* Return whether the condition of a conditional branch or of a select is true. */
bool a64_holds(const struct a64 *insn, const struct registers *before);
/* Return the low half of what a select gives for either outcome of its condition. */
int a64_selected(const struct a64 *insn, const struct registers *before, bool holds);
/* Return the same number for two branches or comparisons that differ only in their registers. */
__u32 a64_shape(const struct a64 *insn);
/* Return the operand of MOVZ, MOVN or MOVK with its shift, or 0 for any other instruction. */
__u32 a64_immediate(const struct a64 *insn);
/* Return the address of the instruction that runs after this one. */
__u64 a64_next(const struct a64 *insn, const struct registers *before);

#endif
