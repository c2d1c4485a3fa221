// SPDX-License-Identifier: GPL-2.0
/*
 * The BRBE model against the architecture's rules, on the bare machine. This
 * reaches what no Linux driver does. It prints TAP on the UART, and first reads
 * a letter from it that tells how the CPU was set up.
 */
#include <stdbool.h>

#include "bare.h"

#define BRBCR_EL1	"S2_1_C9_C0_0"
#define BRBCR_EL2	"S2_4_C9_C0_0"
#define BRBCR_EL12	"S2_5_C9_C0_0"
#define BRBFCR		"S2_1_C9_C0_1"
#define BRBTS		"S2_1_C9_C0_2"
#define BRBINFINJ	"S2_1_C9_C1_0"
#define BRBSRCINJ	"S2_1_C9_C1_1"
#define BRBTGTINJ	"S2_1_C9_C1_2"
#define BRBIDR0		"S2_1_C9_C2_0"
#define HDFGRTR		"S3_4_C3_C1_4"
#define HDFGWTR		"S3_4_C3_C1_5"
#define HFGITR		"S3_4_C1_C1_6"

#define get(name)	({ uint64_t v; asm volatile("mrs %0, " name : "=r" (v)); v; })
#define put(name, v)	({ asm volatile("msr " name ", %0" : : "r" ((uint64_t)(v))); })
#define set(name, v)	({ put(name, v); asm volatile("isb"); })

enum {
	E0BRE = 1 << 0, EXBRE = 1 << 1, CC = 1 << 3, MPRED = 1 << 4, TS_VIRTUAL = 1 << 5,
	TS_PHYSICAL = 3 << 5, FZP = 1 << 8, ERTN = 1 << 22, EXCEPTION = 1 << 23,
};

enum { PAUSED = 1 << 7, ENI = 1 << 16, DIRECT = 1 << 17, ALL = 0x3f << 17, BANK_1 = 1 << 28 };

/* SPSR values, with all interrupts masked */
enum { EL0 = 0x3c0, EL1 = 0x3c5, EL2 = 0x3c9 };

enum { EC_UNKNOWN = 0x00, EC_HVC = 0x16, EC_SYSREG = 0x18 };

#define HCR_RW		(1UL << 31)
#define HCR_VHE_HOST	(1UL << 34 | 1UL << 27)
#define CCU		(1UL << 46)
#define UART		0x09000000UL

/* A record's TYPE, EL and VALID */
#define INFO(type, el, valid)	((type) << 8 | (el) << 6 | (valid))
#define INFO_MASK		0x3fc3

static struct record {
	uint64_t info, source, target;
} records[64];

static int tests;

static void print(const char *text)
{
	while (*text)
		asm volatile("strb %w0, [%1]" : : "r" (*text++), "r" (UART));
}

static void print_number(int number)
{
	if (number >= 10)
		print_number(number / 10);
	print((char []) { '0' + number % 10, '\0' });
}

static char read_letter(void)
{
	uint32_t word;

	do {
		asm volatile("ldr %w0, [%1, #0x18]" : "=r" (word) : "r" (UART));
	} while (word & 0x10);
	asm volatile("ldr %w0, [%1]" : "=r" (word) : "r" (UART));
	return word;
}

static void check(bool holds, const char *rule)
{
	print(holds ? "ok " : "not ok ");
	print_number(++tests);
	print(" ");
	print(rule);
	print("\n");
}

/* Read both banks into records[], and return how many are valid. */
static int read_records(void)
{
	int valid = 0;

	for (int bank = 0; bank < 2; bank++) {
		struct record *to = &records[32 * bank];

		set(BRBFCR, PAUSED | bank * BANK_1);
		asm volatile(".irp high, 0, 4\n"
			     ".irp low, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
			     ".irp part, 0, 1, 2\n"
			     ".inst 0xd5318009 | (\\low << 8) | ((\\high + \\part) << 5)\n"
			     "str x9, [%0], #8\n"
			     ".endr\n.endr\n.endr" : "+r" (to) : : "x9", "memory");
	}
	while (valid < 64 && (records[valid].info & 3))
		valid++;
	return valid;
}

static bool record_is(int n, uint64_t info, const char *source, const char *target)
{
	return (records[n].info & INFO_MASK) == info && records[n].source == (uint64_t)source &&
	       records[n].target == (uint64_t)target;
}

/* Leave the buffer empty and paused, with these controls. */
static void prepare(uint64_t brbcr_el1, uint64_t brbcr_el2)
{
	set(BRBFCR, PAUSED);
	set("pmovsclr_el0", ~0UL);
	set(BRBCR_EL1, brbcr_el1);
	set(BRBCR_EL2, brbcr_el2);
	asm volatile("sys #1, C7, C2, #4; isb");
}

static int records_of(const char *code, uint64_t spsr, uint64_t brbfcr, uint64_t argument)
{
	run(code, spsr, brbfcr, argument);
	return read_records();
}

static bool holds_ladder(void)
{
	bool holds = read_records() == 40;

	for (int n = 0; n < 40; n++)
		holds &= record_is(n, INFO(0, 1, 3), ladder + 4 * (39 - n), ladder + 4 * (40 - n));
	return holds;
}

static void test_reset(void)
{
	check(get(BRBIDR0) == 0x5040, "BRBIDR0 describes 64 records");
	check(!((get(BRBCR_EL1) | get(BRBCR_EL2)) & 3) && !get(BRBTS), "reset disables recording");
	check(read_records() > 0 && records[0].source, "reset leaves junk in the records");
}

static void test_branches(void)
{
	prepare(EXBRE, 0);
	run(ladder, EL1, ALL, 0);
	check(holds_ladder(), "records run from the newest, across both banks");
	check(records_of(ladder, EL1, ALL, 0) == 64 && records[63].source == (uint64_t)ladder + 64,
	      "the oldest record falls out");

	prepare(EXBRE, 0);
	check(records_of(one_of_each, EL1, DIRECT, 0) == 1 && !(records[0].info & 0x3f00),
	      "a filter bit includes its type");
	prepare(EXBRE, 0);
	check(records_of(one_of_each, EL1, ENI | DIRECT, 0) == 2 &&
	      record_is(1, INFO(2, 1, 3), one_of_each + 4, one_of_each + 8),
	      "with EnI it excludes its type");
	prepare(EXBRE, 0);
	check(!records_of(ladder, EL1, ALL | PAUSED, 0), "nothing is recorded while paused");
	prepare(E0BRE, EXBRE | E0BRE);
	check(!records_of(ladder, EL1, ALL, 0), "nothing is recorded in a prohibited region");
	prepare(EXBRE, 0);
	check(!records_of(do_isb, EL1, ALL, 0), "ISB leaves no record by default");
}

static void test_cycles_and_mispredicts(void)
{
	prepare(EXBRE | CC | MPRED, CC | MPRED);
	records_of(one_of_each, EL1, ALL, 0);
	check(records[2].info >> 32 == CCU >> 32 && records[1].info >> 32 == 1,
	      "the first count is unknown and the next is not");
	check(records[0].info & 0x20, "a forward conditional branch is mispredicted");

	prepare(EXBRE | CC | MPRED, 0);
	records_of(one_of_each, EL1, ALL, 0);
	check((records[0].info & (CCU | 0x20)) == CCU, "CC and MPRED need BRBCR_EL2 too");

	prepare(EXBRE | CC, CC);
	records_of(far_apart, EL1, DIRECT, 500);
	check(records[0].info >> 32 == (2 << 8 | 244), "1001 cycles are exponent 2, mantissa 244");
	records_of(far_apart, EL1, DIRECT, (1 << 19) - 1);
	check(records[0].info >> 32 == (12 << 8 | 255), "the largest count has exponent 12");
	records_of(far_apart, EL1, DIRECT, 1 << 19);
	check(records[0].info >> 32 == 0x3fff, "a count of 2^20 is all ones");
}

static bool exception_is(const char *code, uint64_t argument, int type, const char *source)
{
	prepare(0, EXBRE | EXCEPTION);
	return records_of(code, EL2, 0, argument) == 1 &&
	       record_is(0, INFO(type, 2, 3), source, vectors + 0x200);
}

static void test_exceptions(void)
{
	const char *const nowhere = (char *)(1UL << 54);

	prepare(EXBRE, EXBRE | EXCEPTION | ERTN);
	check(records_of(nothing, EL1, 0, 0) == 2 &&
	      record_is(1, INFO(0x07, 1, 3), run_eret, nothing) &&
	      record_is(0, INFO(0x22, 2, 3), nothing + 8, vectors + 0x400),
	      "ERET and HVC ignore the type filter");
	prepare(0, EXBRE | EXCEPTION | ERTN);
	check(records_of(nothing, EL1, 0, 0) == 2 && record_is(1, INFO(0x07, 0, 2), run_eret, 0) &&
	      record_is(0, INFO(0x22, 2, 1), 0, vectors + 0x400),
	      "a prohibited EL1 leaves half records");
	prepare(EXBRE, EXCEPTION);
	check(records_of(nothing, EL1, 0, 0) == 1 && record_is(0, INFO(0x22, 0, 2), nothing + 8, 0),
	      "a prohibited target's EXCEPTION bit still counts");
	prepare(EXBRE | EXCEPTION | ERTN, EXBRE);
	check(!records_of(nothing, EL1, 0, 0), "BRBCR_EL1 has no say over EL2's exceptions");
	prepare(E0BRE | EXBRE | EXCEPTION, 0);
	check(records_of(do_svc, EL0, 0, 0) == 1 &&
	      record_is(0, INFO(0x22, 1, 3), do_svc + 4, vectors_el1 + 0x400), "SVC is a call");
	prepare(0, EXBRE | ERTN);
	check(records_of(nothing, 0x3cd, 0, 0) == 1 &&
	      record_is(0, INFO(0x07, 2, 3), run_eret, nothing), "an illegal return stays at EL2");

	check(exception_is(do_udf, 0, 0x23, do_udf), "an undefined instruction is a trap");
	check(exception_is(do_brk, 0, 0x26, do_brk), "BRK is instruction debug");
	check(exception_is(jump, (uint64_t)jump + 2, 0x2a, jump + 2), "a misaligned PC");
	check(exception_is(jump, (uint64_t)nowhere, 0x2b, nowhere), "an instruction abort");
	check(exception_is(load, (uint64_t)records + 1, 0x2c, load),
	      "a misaligned load is a data abort");
}

/* Whether the buffer is frozen after the ladder, with one overflow flag set */
static bool freezes(uint64_t brbcr_el1, uint64_t brbcr_el2, int counter)
{
	prepare(brbcr_el1, brbcr_el2);
	set("pmovsset_el0", 1UL << counter);
	return !records_of(ladder, EL1, ALL, 0) && (brbfcr_at_exception & PAUSED);
}

static bool stamped(uint64_t offset)
{
	return get("cntpct_el0") - offset - get(BRBTS) < 1000;
}

static void test_freeze(void)
{
	int at[2];

	set("mdcr_el2", 2);
	set("cntvoff_el2", 100000);
	check(freezes(EXBRE | FZP | TS_VIRTUAL, 0, 1), "BRBCR_EL1.FZP freezes below HPMN");
	check(stamped(100000), "BRBTS has the virtual time");
	check(freezes(EXBRE | TS_VIRTUAL, FZP | TS_PHYSICAL, 2), "BRBCR_EL2.FZP freezes from HPMN");
	check(stamped(0), "BRBCR_EL2.TS wins");
	check(!freezes(EXBRE | FZP, 0, 2) && !freezes(EXBRE, FZP, 1), "neither covers the other");
	check(!freezes(EXBRE | FZP, FZP, 31), "the cycle counter never freezes");
	check(!freezes(E0BRE | FZP, 0, 0), "there is no freeze in a prohibited region");

	freezes(EXBRE | FZP, 0, 0);
	check(!records_of(write_then_branch, EL1, ALL, ALL) && (brbfcr_at_exception & PAUSED),
	      "unpausing with the flag still set freezes again");
	set("pmovsclr_el0", 1);
	check(records_of(write_then_branch, EL1, ALL | PAUSED, ALL) == 2,
	      "unpausing with the flag clear does not");

	/* Count EL1's instructions. Nothing but the PMU's own timer can notice this overflow. */
	set("pmevtyper0_el0", 1 << 30 | 0x08);
	set("pmcntenset_el0", 1);
	set("pmcr_el0", 1);
	for (int i = 0; i < 2; i++) {
		prepare(EXBRE | FZP, 0);
		set("pmevcntr0_el0", (uint32_t)(-10 - i));
		at[i] = records_of(ladder, EL1, ALL, 0);
	}
	check(at[0] == 10 && at[1] == 11, "an event counter overflows on the very instruction");

	/* Count the records that are made at EL1 and EL2. */
	set("pmevtyper0_el0", 1 << 30 | 1 << 27 | 0x811f);
	prepare(EXBRE | FZP, EXBRE | ERTN);
	set("pmevcntr0_el0", UINT32_MAX);
	check(records_of(ladder, EL1, ALL, 0) == 1, "an ERET's record freezes as it overflows");
	prepare(FZP, EXBRE | EXCEPTION);
	set("pmevcntr0_el0", UINT32_MAX);
	run(nothing, EL2, 0, 0);
	check(brbfcr_at_exception & PAUSED, "and so does an exception's");
	set("pmcr_el0", 0);
}

static void inject(uint64_t info)
{
	put(BRBINFINJ, info);
	put(BRBSRCINJ, nothing);
	put(BRBTGTINJ, ladder);
	asm volatile("sys #1, C7, C2, #5; isb");
}

static void test_injection(void)
{
	prepare(0, 0);
	inject(INFO(0x02, 1, 3));
	inject(INFO(0x22, 0, 2));
	check(read_records() == 2 && record_is(1, INFO(0x02, 1, 3), nothing, ladder) &&
	      record_is(0, INFO(0x22, 0, 2), nothing, 0), "BRB INJ pushes a record");
	check(get(BRBSRCINJ) != (uint64_t)nothing, "and spoils its registers");
	prepare(0, EXBRE);
	inject(INFO(0x02, 1, 3));
	check(!read_records(), "but not where recording is allowed");
}

static int class_at(const char *code, uint64_t spsr)
{
	uint64_t esr = run(code, spsr, PAUSED, PAUSED);

	/* HVC #1 is EL1's vector passing an exception on. */
	if (esr >> 26 == EC_HVC && (esr & 0xffff) == 1)
		esr = get("esr_el1");
	return esr >> 26;
}

static void set_traps(uint64_t reads, uint64_t writes, uint64_t instructions)
{
	set(HDFGRTR, 7UL << 59 & ~reads);
	set(HDFGWTR, 3UL << 60 & ~writes);
	set(HFGITR, 3UL << 55 & ~instructions);
}

static void test_traps(void)
{
	static const struct {
		const char *code, *rule;
		uint64_t reads, writes, instructions;
	} cases[] = {
		{ read_idr, "nBRBIDR traps its read alone", 1UL << 59, 0, 0 },
		{ read_cr, "nBRBCTL traps its reads alone", 1UL << 60, 0, 0 },
		{ read_record, "nBRBDATA traps its reads alone", 1UL << 61, 0, 0 },
		{ write_fcr, "nBRBCTL traps its writes alone", 0, 1UL << 60, 0 },
		{ write_ts, "nBRBDATA traps its writes alone", 0, 1UL << 61, 0 },
		{ do_inj, "nBRBINJ traps its instruction alone", 0, 0, 1UL << 55 },
		{ do_iall, "nBRBIALL traps its instruction alone", 0, 0, 1UL << 56 },
	};
	bool undefined = true;

	prepare(0, 0);
	for (int i = 0; i < 7; i++) {
		bool holds;

		set_traps(cases[i].reads, cases[i].writes, cases[i].instructions);
		holds = class_at(cases[i].code, EL1) == EC_SYSREG;
		for (int j = 0; j < 7; j++)
			holds &= j == i || class_at(cases[j].code, EL1) == EC_HVC;
		check(holds, cases[i].rule);
		undefined &= class_at(cases[i].code, EL0) == EC_UNKNOWN;
	}
	check(undefined, "at EL0 all are undefined");
	set_traps(0, 0, 0);
	check(class_at(read_cr_el2, EL1) == EC_UNKNOWN, "BRBCR_EL2 is undefined at EL1");
}

static void test_vhe(void)
{
	prepare(MPRED, CC);
	check(class_at(read_cr_el12, EL2) == EC_UNKNOWN, "BRBCR_EL12 needs E2H");

	set("hcr_el2", HCR_RW | HCR_VHE_HOST);
	check(get(BRBCR_EL1) == CC && get(BRBCR_EL12) == MPRED, "E2H redirects reads");
	set(BRBCR_EL1, E0BRE);
	check(records_of(ladder, EL0, ALL, 0) == 40, "with TGE, EL0 obeys E0HBRE");
	prepare(0, 0);
	set(BRBCR_EL12, E0BRE);
	check(!records_of(ladder, EL0, ALL, 0), "and not E0BRE");

	set("hcr_el2", HCR_RW);
	check(get(BRBCR_EL1) == E0BRE && !get(BRBCR_EL2), "E2H redirects writes");
}

static void test_isb_and_delay(void)
{
	uint64_t early;

	prepare(EXBRE, 0);
	check(records_of(do_isb, EL1, ALL, 0) == 1 &&
	      record_is(0, INFO(0, 1, 3), do_isb, do_isb + 4), "ISB leaves a direct branch");
	prepare(EXBRE, 0);
	check(records_of(write_then_branch, EL1, ALL, ALL | PAUSED) == 1 &&
	      records[0].source == (uint64_t)write_then_branch + 4,
	      "a pause waits for the ISB, which leaves no record");
	prepare(EXBRE, 0);
	check(records_of(write_then_branch, EL1, ALL | PAUSED, ALL) == 2 &&
	      records[1].source == (uint64_t)write_then_branch + 8,
	      "an unpause waits for the ISB, which leaves one");

	set(BRBFCR, PAUSED);
	put(BRBFCR, PAUSED | BANK_1);
	early = get("S2_1_C8_C0_1");
	asm volatile("isb");
	check(early == records[0].source && !get("S2_1_C8_C0_1"), "BANK waits for the ISB");
}

static void test_migration(void)
{
	prepare(EXBRE | CC, CC | MPRED);
	run(ladder, EL1, ALL, 0);
	set(BRBTS, 12345);
	print("# ready to migrate\n");
	read_letter();

	check(get(BRBCR_EL1) == (EXBRE | CC) && get(BRBCR_EL2) == (CC | MPRED) &&
	      get(BRBFCR) == (ALL | PAUSED) && get(BRBTS) == 12345, "registers migrate");
	check(holds_ladder(), "records migrate");
	check(records_of(ladder, EL1, ALL, 0) == 64, "recording goes on");
}

int main(void)
{
	char mode = read_letter();

	set("hcr_el2", HCR_RW);
	set_traps(0, 0, 0);
	if (mode == 'd') {
		test_isb_and_delay();
	} else if (mode == 'm') {
		test_migration();
	} else {
		test_reset();
		test_branches();
		test_cycles_and_mispredicts();
		test_exceptions();
		test_freeze();
		test_injection();
		test_traps();
		test_vhe();
	}
	print("1..");
	print_number(tests);
	print("\n");
	for (;;)
		asm volatile("wfi");
}
