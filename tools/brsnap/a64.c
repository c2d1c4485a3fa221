// SPDX-License-Identifier: GPL-2.0
/*
 * The encodings are those of the Arm ARM (DDI 0487), "A64 Instruction Set Encoding". Where in
 * doubt, an instruction is taken to write a register. That can only lose track of a value.
 */
#include "a64.h"

#define CALLER_SAVED	(((1U << 19) - 1) | 1U << 30 | A64_FLAGS)

/* Where the numbers of the registers are */
enum { RD = 0, RN = 5, RT2 = 10, RM = 16 };

static __u32 field(__u32 word, int low, int width)
{
	return word >> low & ((1U << width) - 1);
}

/* Return a register as a set. Number 31 is the zero register or the stack pointer. */
static __uint128_t operand(__u32 word, int low)
{
	return 1U << field(word, low, 5) & ~A64_FLAGS;
}

static __uint128_t stack_words(int offset, int size)
{
	__uint128_t words = 0;

	for (int word = offset / 4; offset >= 0 && word < 96 && word * 4 < offset + size; word++)
		words |= A64_FLAGS << (1 + word);
	return words;
}

static __u64 value_of(__u32 word, int low, const struct registers *registers)
{
	return operand(word, low) ? registers->x[field(word, low, 5)] : 0;
}

static __s64 displacement(__u32 word, int low, int width)
{
	__s64 sign = 1 << (width - 1);

	return ((field(word, low, width) ^ sign) - sign) * A64_SIZE;
}

static bool is_compare_and_branch(__u32 word)
{
	return (word & 0x7e000000) == 0x34000000;
}

static bool is_test_and_branch(__u32 word)
{
	return (word & 0x7e000000) == 0x36000000;
}

static void decode_branch_or_system(struct a64 *insn, __u32 word, __u64 address)
{
	static const enum a64_kind by_register[] = { A64_INDIRECT, A64_CALL, A64_RETURN,
						     A64_INDIRECT };

	if ((word & 0x7c000000) == 0x14000000) {
		insn->kind = word >> 31 ? A64_CALL : A64_BRANCH;
		insn->target = address + displacement(word, 0, 26);
	} else if ((word & 0xff000000) == 0x54000000) {
		insn->kind = A64_CONDITIONAL;
		insn->tests = A64_FLAGS;
		insn->target = address + displacement(word, 5, 19);
	} else if (is_compare_and_branch(word) || is_test_and_branch(word)) {
		insn->kind = A64_CONDITIONAL;
		insn->tests = operand(word, RD);
		insn->target = address + displacement(word, 5, is_test_and_branch(word) ? 14 : 19);
	} else if ((word & 0xfe000000) == 0xd6000000) {
		insn->kind = by_register[field(word, 21, 2)];
	} else if ((word & 0xffe0001f) == 0xd4200000) {
		insn->kind = A64_BREAK;
	} else if ((word & 0xffe00000) == 0xd5200000) {		/* MRS and SYSL */
		insn->writes = operand(word, RD);
	} else if ((word & 0xffe00000) == 0xd4000000) {		/* HVC and SMC */
		insn->writes = CALLER_SAVED;
	}
	if (insn->kind == A64_CALL)
		insn->writes = CALLER_SAVED;
}

/* LDR, LDRSW and STR of a word or two, at an unsigned offset from the stack pointer */
static void decode_spill(struct a64 *insn, __u32 word)
{
	int size = 1 << field(word, 30, 2), offset = field(word, 10, 12) * size;
	bool is_load = field(word, 22, 2);

	insn->kind = A64_MOVE;
	insn->writes = is_load ? operand(word, RD) : stack_words(offset, size);
	insn->sources[0] = is_load ? stack_words(offset, 4) : operand(word, RD);
}

static void decode_load_or_store(struct a64 *insn, __u32 word)
{
	bool is_atomic = (word & 0x3b200c00) == 0x38200000;

	if ((word & 0xbf0003e0) == 0xb90003e0) {
		decode_spill(insn, word);
		return;
	}
	if ((word & 0x7fc003e0) == 0x290003e0) {		/* STP to the stack */
		int size = 4 << field(word, 31, 1);

		insn->writes = stack_words(displacement(word, 15, 7) / A64_SIZE * size, 2 * size);
		return;
	}
	if (field(word, 26, 1))					/* SIMD registers */
		return;
	switch (field(word, 28, 2)) {
	case 0:							/* exclusives and CAS */
		insn->writes = operand(word, RD) | operand(word, RT2) | operand(word, RM);
		break;
	case 1:							/* literals and RCpc */
		insn->writes = operand(word, RD);
		break;
	case 2:							/* pairs */
		insn->writes = field(word, 22, 1) ? operand(word, RD) | operand(word, RT2) : 0;
		break;
	default:
		insn->writes = field(word, 22, 2) || is_atomic ? operand(word, RD) : 0;
	}
}

static void decode_data_processing(struct a64 *insn, __u32 word)
{
	bool has_rm = field(word, 27, 1);

	insn->writes = operand(word, RD);
	if ((word & 0x7fe00000) == 0x12800000) {
		insn->kind = A64_CONSTANT;
		insn->value = ~field(word, 5, 16);
	} else if ((word & 0x7fe0ffe0) == 0x2a0003e0) {		/* ORR with the zero register */
		insn->kind = A64_MOVE;
		insn->sources[0] = operand(word, RM);
	} else if ((word & 0xfffffc00) == 0x93407c00) {		/* SXTW */
		insn->kind = A64_MOVE;
		insn->sources[0] = operand(word, RN);
	} else if ((word & 0x3fe00800) == 0x1a800000) {
		insn->kind = A64_SELECT;
		insn->tests = A64_FLAGS;
		insn->sources[0] = operand(word, RN);
		/* All but CSEL change their second operand. */
		insn->sources[1] = word & 0x40000400 ? 0 : operand(word, RM);
	} else if ((word & 0x3fe00000) == 0x3a400000) {		/* CCMP and CCMN */
		insn->writes = A64_FLAGS;
		insn->tests = operand(word, RN) | (field(word, 11, 1) ? 0 : operand(word, RM));
	} else if ((word & 0x3f800000) == 0x31000000 ||		/* ADDS and SUBS, so also CMP */
		   (word & 0x3f000000) == 0x2b000000 ||
		   (word & 0x7f800000) == 0x72000000 ||		/* ANDS, so also TST */
		   (word & 0x7f000000) == 0x6a000000) {
		insn->writes |= A64_FLAGS;
		insn->tests = operand(word, RN) | (has_rm ? operand(word, RM) : 0);
	}
}

struct a64 a64_decode(__u32 word, __u64 address)
{
	struct a64 insn = { .word = word };

	if ((word & 0x1c000000) == 0x14000000)
		decode_branch_or_system(&insn, word, address);
	else if ((word & 0x0a000000) == 0x08000000)
		decode_load_or_store(&insn, word);
	else
		decode_data_processing(&insn, word);
	return insn;
}

static bool condition_holds(__u32 condition, __u64 pstate)
{
	bool n = field(pstate, 31, 1), z = field(pstate, 30, 1);
	bool c = field(pstate, 29, 1), v = field(pstate, 28, 1);
	bool even[] = { z, c, n, v, c && !z, n == v, n == v && !z, true };

	return condition == 15 || even[condition / 2] != condition % 2;
}

bool a64_holds(const struct a64 *insn, const struct registers *before)
{
	__u32 word = insn->word;
	__u64 value = value_of(word, RD, before);

	if (is_compare_and_branch(word))
		return ((word >> 31 ? value : (__u32)value) != 0) == field(word, 24, 1);
	if (is_test_and_branch(word))
		return (value >> (word >> 31 << 5 | field(word, 19, 5)) & 1) == field(word, 24, 1);
	return condition_holds(field(word, insn->kind == A64_SELECT ? 12 : 0, 4), before->pstate);
}

int a64_selected(const struct a64 *insn, const struct registers *before, bool holds)
{
	__u64 second = value_of(insn->word, RM, before);

	if (holds)
		return value_of(insn->word, RN, before);
	return (field(insn->word, 30, 1) ? ~second : second) + field(insn->word, 10, 1);
}

__u32 a64_shape(const struct a64 *insn)
{
	/* A branch's opposite has its shape too. */
	if (is_compare_and_branch(insn->word))
		return insn->word & 0xfe000000;
	if (is_test_and_branch(insn->word))
		return insn->word & 0xfef80000;
	if (insn->kind == A64_CONDITIONAL)
		return insn->word & 0xff00000e;
	return insn->word & (field(insn->word, 27, 1) ? 0xffe0fc00 : 0xfffffc00);
}

__u32 a64_immediate(const struct a64 *insn)
{
	return (insn->word & 0x1f800000) == 0x12800000 ? field(insn->word, 5, 18) : 0;
}

__u64 a64_next(const struct a64 *insn, const struct registers *before)
{
	switch (insn->kind) {
	case A64_CONDITIONAL:
		return a64_holds(insn, before) ? insn->target : before->pc + A64_SIZE;
	case A64_BRANCH:
	case A64_CALL:
	case A64_INDIRECT:
	case A64_RETURN:
		return insn->target ?: value_of(insn->word, RN, before);
	default:
		return before->pc + A64_SIZE;
	}
}
