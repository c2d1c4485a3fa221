// SPDX-License-Identifier: GPL-2.0
/*
 * What BRBE is told for each request. Register values are spelled out from
 * the architecture, so that a mistake in regs.h cannot hide.
 */
#include <kunit/test.h>
#include <linux/perf_event.h>

#include "../../arm_brbe.h"

#define B(name)	PERF_SAMPLE_BRANCH_##name

static const struct registers_case {
	const char *name;
	u64 request;
	bool vhe;
	u64 brbcr;
	u64 brbfcr;
} registers_cases[] = {
	{ "any,u",	  B(ANY) | B(USER),		   false, 0x000039, 0x7e0000 },
	{ "any,k",	  B(ANY) | B(KERNEL),		   false, 0xc0003a, 0x7e0000 },
	{ "any,u,k",	  B(ANY) | B(USER) | B(KERNEL),	   false, 0xc0003b, 0x7e0000 },
	{ "any_call,u",	  B(ANY_CALL) | B(USER),	   false, 0x000039, 0x300000 },
	{ "any_call,k",	  B(ANY_CALL) | B(KERNEL),	   false, 0x80003a, 0x300000 },
	{ "any_ret,u",	  B(ANY_RETURN) | B(USER),	   false, 0x000039, 0x080000 },
	{ "any_ret,k",	  B(ANY_RETURN) | B(KERNEL),	   false, 0x40003a, 0x080000 },
	{ "call,k",	  B(CALL) | B(KERNEL),		   false, 0x00003a, 0x200000 },
	{ "ind_call,u",	  B(IND_CALL) | B(USER),	   false, 0x000039, 0x100000 },
	{ "cond,u",	  B(COND) | B(USER),		   false, 0x000039, 0x400000 },
	{ "ind_jmp,u",	  B(IND_JUMP) | B(USER),	   false, 0x000039, 0x040000 },
	{ "call,cond,u",  B(CALL) | B(COND) | B(USER),	   false, 0x000039, 0x600000 },
	{ "no_cycles",	  B(ANY) | B(USER) | B(NO_CYCLES), false, 0x000031, 0x7e0000 },
	{ "no_flags",	  B(ANY) | B(USER) | B(NO_FLAGS),  false, 0x000029, 0x7e0000 },
	{ "hv at EL1",	  B(ANY) | B(HV),		   false, 0x000038, 0x7e0000 },
	{ "hv under VHE", B(ANY) | B(HV),		   true,  0x00003a, 0x7e0000 },
};

KUNIT_ARRAY_PARAM_DESC(registers, registers_cases, name);

static void registers_test(struct kunit *test)
{
	const struct registers_case *c = test->param_value;
	struct brbe_filter filter = brbe_filter_from_perf(c->request, c->vhe);

	KUNIT_EXPECT_EQ(test, brbe_filter_brbcr(filter), c->brbcr);
	KUNIT_EXPECT_EQ(test, brbe_filter_brbfcr(filter), c->brbfcr);
}

static const struct supported_case {
	const char *name;
	struct perf_event_attr attr;
	bool supported;
} supported_cases[] = {
	{ "any",	   { .branch_sample_type = B(ANY) }, true },
	{ "saves",	   { .branch_sample_type = B(COND) | B(TYPE_SAVE) | B(PRIV_SAVE) }, true },
	{ "hw_index",	   { .branch_sample_type = B(ANY) | B(HW_INDEX) }, true },
	{ "exclude_guest", { .branch_sample_type = B(ANY), .exclude_guest = 1 }, true },
	{ "other level",   { .branch_sample_type = B(ANY) | B(USER), .exclude_user = 1 }, true },
	{ "no type",	   { .branch_sample_type = B(TYPE_SAVE) | B(USER) }, false },
	{ "abort_tx",	   { .branch_sample_type = B(ANY) | B(ABORT_TX) }, false },
	{ "in_tx",	   { .branch_sample_type = B(ANY) | B(IN_TX) }, false },
	{ "no_tx",	   { .branch_sample_type = B(ANY) | B(NO_TX) }, false },
	{ "call_stack",	   { .branch_sample_type = B(ANY) | B(CALL_STACK) }, false },
	{ "counters",	   { .branch_sample_type = B(ANY) | B(COUNTERS) }, false },
	{ "a future bit",  { .branch_sample_type = B(ANY) | B(MAX) }, false },
	{ "exclude_host",  { .branch_sample_type = B(ANY), .exclude_host = 1 }, false },
	{ "only hv counts",
	  { .branch_sample_type = B(ANY), .exclude_user = 1, .exclude_kernel = 1 }, false },
};

KUNIT_ARRAY_PARAM_DESC(supported, supported_cases, name);

static void supported_test(struct kunit *test)
{
	const struct supported_case *c = test->param_value;

	KUNIT_EXPECT_EQ(test, brbe_filter_supported(&c->attr), c->supported);
}

static struct kunit_case brbe_filter_cases[] = {
	KUNIT_CASE_PARAM(registers_test, registers_gen_params),
	KUNIT_CASE_PARAM(supported_test, supported_gen_params),
	{}
};

static struct kunit_suite brbe_filter_suite = {
	.name = "brbe_filter",
	.test_cases = brbe_filter_cases,
};

kunit_test_suite(brbe_filter_suite);
