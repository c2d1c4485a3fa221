// SPDX-License-Identifier: GPL-2.0
/*
 * How BRBE records become perf's entries. Records are spelled out from the
 * architecture, so that a mistake in regs.h cannot hide.
 */
#include <kunit/test.h>
#include <linux/prandom.h>

#include "../record.h"

#define B(name)		PERF_SAMPLE_BRANCH_##name
#define ALL		(B(ANY) | B(USER) | B(KERNEL))

#define U1		0x0000aaaa00001000ULL
#define U2		0x0000aaaa00002000ULL
#define K1		0xffff800080001000ULL
#define K2		0xffff800080002000ULL

#define INFO(type, el, valid)	((type) << 8 | (el) << 6 | (valid))
#define MPRED			0x20
#define CC(exponent, mantissa)	((u64)(exponent) << 40 | (u64)(mantissa) << 32)
#define CCU			BIT_ULL(46)

#define RECORD(from, to, inf)	{ .source = (from), .target = (to), .info = (inf) }
#define USER_ENTRY(...)		{ U1, U2, .priv = PERF_BR_PRIV_USER, __VA_ARGS__ }
#define ENTERS_KERNEL(...)	{ U1, K1, .priv = PERF_BR_PRIV_KERNEL, .predicted = 1, __VA_ARGS__ }

static unsigned int decode(union brbe_record *records, unsigned int count, u64 request)
{
	return brbe_records_decode(records, count, brbe_filter_from_perf(request, false));
}

static const struct entry_case {
	const char *name;
	u64 request;
	union brbe_record record;
	struct perf_branch_entry entry;		/* all 0 if it is dropped */
} entry_cases[] = {
	{ "B", ALL, RECORD(U1, U2, INFO(0x00, 0, 3)),
	  USER_ENTRY(.type = PERF_BR_UNCOND, .predicted = 1) },
	{ "BR", ALL, RECORD(U1, U2, INFO(0x01, 0, 3)),
	  USER_ENTRY(.type = PERF_BR_IND, .predicted = 1) },
	{ "BL", ALL, RECORD(U1, U2, INFO(0x02, 0, 3)),
	  USER_ENTRY(.type = PERF_BR_CALL, .predicted = 1) },
	{ "BLR", ALL, RECORD(U1, U2, INFO(0x03, 0, 3)),
	  USER_ENTRY(.type = PERF_BR_IND_CALL, .predicted = 1) },
	{ "RET", ALL, RECORD(U1, U2, INFO(0x05, 0, 3)),
	  USER_ENTRY(.type = PERF_BR_RET, .predicted = 1) },
	{ "B.cond, mispredicted", ALL, RECORD(U1, U2, INFO(0x08, 0, 3) | MPRED | CC(0, 9)),
	  USER_ENTRY(.type = PERF_BR_COND, .mispred = 1, .cycles = 9) },
	{ "no_flags", ALL | B(NO_FLAGS), RECORD(U1, U2, INFO(0x08, 0, 3) | MPRED | CC(0, 9)),
	  USER_ENTRY(.type = PERF_BR_COND, .cycles = 9) },
	{ "no_cycles", ALL | B(NO_CYCLES), RECORD(U1, U2, INFO(0x08, 0, 3) | CC(0, 9)),
	  USER_ENTRY(.type = PERF_BR_COND, .predicted = 1) },
	{ "EL2 is the kernel", ALL, RECORD(K1, K2, INFO(0x02, 2, 3)),
	  { K1, K2, .type = PERF_BR_CALL, .priv = PERF_BR_PRIV_KERNEL, .predicted = 1 } },

	{ "SVC", ALL, RECORD(U1, K1, INFO(0x22, 1, 3)), ENTERS_KERNEL(.type = PERF_BR_SYSCALL) },
	{ "trap", ALL, RECORD(U1, K1, INFO(0x23, 1, 3)), ENTERS_KERNEL(.type = PERF_BR_IRQ) },
	{ "SError", ALL, RECORD(U1, K1, INFO(0x24, 1, 3)), ENTERS_KERNEL(.type = PERF_BR_SERROR) },
	{ "IRQ", ALL, RECORD(U1, K1, INFO(0x2e, 1, 3)), ENTERS_KERNEL(.type = PERF_BR_IRQ) },
	{ "alignment", ALL, RECORD(U1, K1, INFO(0x2a, 1, 3)),
	  ENTERS_KERNEL(.type = PERF_BR_EXTEND_ABI, .new_type = PERF_BR_NEW_FAULT_ALGN) },
	{ "instruction fault", ALL, RECORD(U1, K1, INFO(0x2b, 1, 3)),
	  ENTERS_KERNEL(.type = PERF_BR_EXTEND_ABI, .new_type = PERF_BR_NEW_FAULT_INST) },
	{ "data fault", ALL, RECORD(U1, K1, INFO(0x2c, 1, 3)),
	  ENTERS_KERNEL(.type = PERF_BR_EXTEND_ABI, .new_type = PERF_BR_NEW_FAULT_DATA) },
	{ "breakpoint", ALL, RECORD(U1, K1, INFO(0x26, 1, 3)),
	  ENTERS_KERNEL(.type = PERF_BR_EXTEND_ABI, .new_type = PERF_BR_ARM64_DEBUG_INST) },
	{ "watchpoint", ALL, RECORD(U1, K1, INFO(0x27, 1, 3)),
	  ENTERS_KERNEL(.type = PERF_BR_EXTEND_ABI, .new_type = PERF_BR_ARM64_DEBUG_DATA) },
	{ "FIQ", ALL, RECORD(U1, K1, INFO(0x2f, 1, 3)),
	  ENTERS_KERNEL(.type = PERF_BR_EXTEND_ABI, .new_type = PERF_BR_ARM64_FIQ) },
	{ "debug halt", ALL, RECORD(U1, K1, INFO(0x21, 1, 3)),
	  ENTERS_KERNEL(.type = PERF_BR_EXTEND_ABI, .new_type = PERF_BR_ARM64_DEBUG_HALT) },
	{ "debug exit", ALL, RECORD(U1, K1, INFO(0x39, 1, 3)),
	  ENTERS_KERNEL(.type = PERF_BR_EXTEND_ABI, .new_type = PERF_BR_ARM64_DEBUG_EXIT) },
	{ "a reserved type", ALL, RECORD(U1, U2, INFO(0x04, 0, 3)) },

	{ "target only", ALL, RECORD(0, K1, INFO(0x22, 1, 1) | CCU),
	  { 0, K1, .type = PERF_BR_SYSCALL, .priv = PERF_BR_PRIV_KERNEL } },
	{ "source only", ALL, RECORD(K1, 0, INFO(0x07, 0, 2) | CC(0, 7)),
	  { K1, 0, .type = PERF_BR_ERET, .predicted = 1, .cycles = 7 } },
	{ "k: no user source", B(ANY) | B(KERNEL), RECORD(U1, K1, INFO(0x22, 1, 3) | CC(0, 7)),
	  { 0, K1, .type = PERF_BR_SYSCALL, .priv = PERF_BR_PRIV_KERNEL } },
	{ "k: no user target", B(ANY) | B(KERNEL), RECORD(K1, U1, INFO(0x07, 0, 3)),
	  { K1, 0, .type = PERF_BR_ERET, .predicted = 1 } },
	{ "k: no user branch", B(ANY) | B(KERNEL), RECORD(U1, U2, INFO(0x00, 0, 3)) },
	{ "u: no kernel branch", B(ANY) | B(USER), RECORD(K1, K2, INFO(0x00, 1, 3)) },
	{ "u: no firmware at low addresses", B(ANY) | B(USER), RECORD(U1, U2, INFO(0x00, 1, 3)) },
	{ "u: no SVC", B(ANY) | B(USER), RECORD(U1, K1, INFO(0x22, 1, 3)) },
	{ "u: no half of an ERET", B(ANY) | B(USER), RECORD(0, U1, INFO(0x07, 0, 1)) },
	{ "u: no wild target", B(ANY) | B(USER), RECORD(U1, K1, INFO(0x01, 0, 3)),
	  { U1, 0, .type = PERF_BR_IND, .predicted = 1 } },
	{ "call: no SVC", B(CALL) | B(USER) | B(KERNEL), RECORD(U1, K1, INFO(0x22, 1, 3)) },
	{ "cond: no B", B(COND) | B(USER), RECORD(U1, U2, INFO(0x00, 0, 3)) },
};

KUNIT_ARRAY_PARAM_DESC(entry, entry_cases, name);

static void entry_test(struct kunit *test)
{
	const struct entry_case *c = test->param_value;
	union brbe_record record = c->record;
	unsigned int wanted = c->entry.type != PERF_BR_UNKNOWN;

	KUNIT_ASSERT_EQ(test, decode(&record, 1, c->request), wanted);
	if (wanted)
		KUNIT_EXPECT_MEMEQ(test, &record.entry, &c->entry, sizeof(c->entry));
}

static const struct cycles_case {
	const char *name;
	u64 field;
	unsigned int cycles;
} cycles_cases[] = {
	{ "255",		CC(0, 255),	255 },
	{ "256",		CC(1, 0),	256 },
	{ "511",		CC(1, 255),	511 },
	{ "512",		CC(2, 0),	512 },
	{ "1001, rounded down",	CC(2, 244),	1000 },
	{ "the most that fits",	CC(8, 255),	65408 },
	{ "65536",		CC(9, 0),	65535 },
	{ "counter overflow",	CC(63, 255),	65535 },
	{ "unknown",		CCU | CC(0, 5),	0 },
};

KUNIT_ARRAY_PARAM_DESC(cycles, cycles_cases, name);

static void cycles_test(struct kunit *test)
{
	const struct cycles_case *c = test->param_value;
	union brbe_record record = RECORD(U1, U2, INFO(0x00, 0, 3) | c->field);

	KUNIT_ASSERT_EQ(test, decode(&record, 1, ALL), 1);
	KUNIT_EXPECT_EQ(test, (unsigned int)record.entry.cycles, c->cycles);
}

static void invalid_record_ends_the_stack_test(struct kunit *test)
{
	union brbe_record records[] = {
		RECORD(U1, U2, INFO(0x00, 0, 3)),
		RECORD(U1, U2, INFO(0x00, 0, 0)),
		RECORD(U1, U2, INFO(0x00, 0, 3)),
	};

	KUNIT_EXPECT_EQ(test, decode(records, 0, ALL), 0);
	KUNIT_EXPECT_EQ(test, decode(records, ARRAY_SIZE(records), ALL), 1);
}

static void cycles_span_dropped_records_test(struct kunit *test)
{
	union brbe_record records[] = {
		RECORD(U1, U2, INFO(0x08, 0, 3) | CC(0, 1)),
		RECORD(U1, U2, INFO(0x02, 0, 3) | CC(0, 10)),	/* takes in the next two */
		RECORD(U1, U2, INFO(0x08, 0, 3) | CC(0, 20)),
		RECORD(U1, U2, INFO(0x05, 0, 3) | CC(0, 30)),
		RECORD(U1, U2, INFO(0x02, 0, 3) | CC(0, 40)),	/* follows the kernel */
		RECORD(K1, K2, INFO(0x02, 1, 3) | CC(0, 50)),
		RECORD(U1, U2, INFO(0x02, 0, 3) | CC(8, 255)),	/* saturates */
		RECORD(U1, U2, INFO(0x08, 0, 3) | CC(0, 200)),
		RECORD(U1, U2, INFO(0x02, 0, 3) | CC(0, 60)),	/* its start is lost */
		RECORD(U1, U2, INFO(0x08, 0, 3) | CC(0, 70)),
	};
	static const unsigned int cycles[] = { 60, 0, 65535, 0 };

	KUNIT_ASSERT_EQ(test, decode(records, ARRAY_SIZE(records), B(CALL) | B(USER)), 4);
	for (int i = 0; i < ARRAY_SIZE(cycles); i++)
		KUNIT_EXPECT_EQ(test, (unsigned int)records[i].entry.cycles, cycles[i]);
}

/* The table for plain records is only a short cut, and no filter lets the kernel out. */
static void random_records_test(struct kunit *test)
{
	struct rnd_state random;

	prandom_seed_state(&random, 1);
	for (int i = 0; i < 50000; i++) {
		u32 bits = prandom_u32_state(&random);
		u64 request = prandom_u32_state(&random) % B(MAX);
		struct brbe_filter filter = brbe_filter_from_perf(request, false);
		union brbe_record slow = RECORD(bits & BIT(31) ? K1 : U1, bits & BIT(30) ? K2 : U2,
						(bits & 0x2fe3) | CC(bits >> 16 & 3, i & 255));
		bool from_kernel = slow.info & 0xc0;
		union brbe_record fast = slow;
		bool wanted = brbe_record_decode(&slow, filter);

		KUNIT_ASSERT_EQ(test, decode(&fast, 1, request), wanted);
		if (!wanted)
			continue;
		KUNIT_ASSERT_MEMEQ(test, &fast, &slow, sizeof(slow));
		if (!(request & B(KERNEL))) {
			KUNIT_ASSERT_FALSE(test, from_kernel);
			KUNIT_ASSERT_NE(test, fast.entry.to, K2);
		}
	}
}

static int brbe_record_suite_init(struct kunit_suite *suite)
{
	brbe_record_init();
	return 0;
}

/* Records of one buffer, most of them plain, must come out as they would one by one. */
static void random_buffers_test(struct kunit *test)
{
	static const u8 types[] = { 0x00, 0x01, 0x02, 0x03, 0x05, 0x08, 0x07, 0x22, 0x2e };
	union brbe_record *fast = kunit_kcalloc(test, 128, sizeof(*fast), GFP_KERNEL), *slow;
	struct rnd_state random;

	KUNIT_ASSERT_NOT_NULL(test, fast);
	slow = fast + 64;
	prandom_seed_state(&random, 2);
	for (int round = 0; round < 3000; round++) {
		u32 choice = prandom_u32_state(&random);
		u64 request = B(USER) | (choice & BIT(0) ? B(KERNEL) : 0) |
			      (choice & BIT(1) ? B(NO_FLAGS) : 0) |
			      (choice & GENMASK(3, 2) ? B(ANY) : B(COND) | B(ANY_RETURN));
		unsigned int count = choice & BIT(4) ? 64 : (choice >> 8) % 65;
		unsigned int valid = choice & BIT(5) ? count : (choice >> 16) % (count + 1);
		unsigned int kept = 0;

		for (int i = 0; i < count; i++) {
			u32 bits = prandom_u32_state(&random);
			u32 oddity = (bits >> 24) % 128;
			u64 type = types[oddity < 3 ? 6 + oddity : bits % 6];
			u64 ends = i >= valid ? 0 : oddity < 3 ? 1 + bits % 3 : 3;

			fast[i] = (union brbe_record)RECORD(U1 + 4 * i, oddity == 3 ? K2 : U2,
				INFO(type, oddity == 4, ends) | (bits & MPRED) |
				CC(oddity == 5 ? 3 : bits >> 6 & 1, bits >> 8 & 255) |
				(oddity == 6 ? CCU : 0));
			slow[kept] = fast[i];
			kept += ends && brbe_record_decode(&slow[kept],
							   brbe_filter_from_perf(request, false));
		}

		KUNIT_ASSERT_EQ(test, decode(fast, count, request), kept);
		/* Where records were dropped, their cycles have been added to others. */
		for (int i = 0; kept < valid && i < kept; i++)
			slow[i].entry.cycles = fast[i].entry.cycles;
		KUNIT_ASSERT_MEMEQ(test, fast, slow, kept * sizeof(*fast));
	}
}

static struct kunit_case brbe_record_cases[] = {
	KUNIT_CASE_PARAM(entry_test, entry_gen_params),
	KUNIT_CASE_PARAM(cycles_test, cycles_gen_params),
	KUNIT_CASE(invalid_record_ends_the_stack_test),
	KUNIT_CASE(cycles_span_dropped_records_test),
	KUNIT_CASE(random_records_test),
	KUNIT_CASE(random_buffers_test),
	{}
};

static struct kunit_suite brbe_record_suite = {
	.name = "brbe_record",
	.suite_init = brbe_record_suite_init,
	.test_cases = brbe_record_cases,
};

kunit_test_suite(brbe_record_suite);
