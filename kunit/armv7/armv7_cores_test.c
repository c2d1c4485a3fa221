// SPDX-License-Identifier: GPL-2.0
/*
 * What the ARMv7 driver decides about each core, including those that QEMU lacks
 */
#include <kunit/test.h>

#include "../cores.h"

#define MIDR_CORTEX_A53	0x410fd034

static const struct core_case {
	const char *compatible;
	u32 midr;
	/* The events in sysfs on that core, and on another that poses as it */
	u32 named, named_on_other;
	bool may_filter;
	u8 instructions, branches;
} core_cases[] = {
	{ "arm,cortex-a5-pmu",  0x410fc051, 0x0007ffff, 0x0007ffff, true,  0x08, 0x0c },
	{ "arm,cortex-a7-pmu",  0x410fc075, 0x23ffffff, 0x3fffffff, true,  0x08, 0x0c },
	{ "arm,cortex-a8-pmu",  0x413fc082, 0x0007ffff, 0x0007ffff, false, 0x08, 0x0c },
	{ "arm,cortex-a9-pmu",  0x412fc09a, 0x0007beff, 0x0007ffff, false, 0x68, 0x0c },
	{ "arm,cortex-a12-pmu", 0x410fc0d1, 0x3fffffff, 0x3fffffff, true,  0x08, 0x76 },
	{ "arm,cortex-a15-pmu", 0x412fc0f3, 0x3fff0f3f, 0x3fffffff, true,  0x08, 0x76 },
	{ "arm,cortex-a17-pmu", 0x411fc0e1, 0x3bff0f3e, 0x3fffffff, true,  0x08, 0x76 },
};

KUNIT_ARRAY_PARAM_DESC(core, core_cases, compatible);

static const struct v7_core *core_of(struct kunit *test)
{
	const struct core_case *c = test->param_value;
	const struct of_device_id *id = v7_compatibles;

	while (id->data && strcmp(id->compatible, c->compatible))
		id++;
	KUNIT_ASSERT_NOT_NULL(test, id->data);
	return id->data;
}

static void events_are_hidden_only_on_the_real_core(struct kunit *test)
{
	const struct core_case *c = test->param_value;

	KUNIT_EXPECT_EQ(test, v7_core_named_events(core_of(test), c->midr), c->named);
	KUNIT_EXPECT_EQ(test, v7_core_named_events(core_of(test), MIDR_CORTEX_A53),
			c->named_on_other);
}

static void filters_need_pmuv2(struct kunit *test)
{
	const struct core_case *c = test->param_value;
	const struct v7_core *core = core_of(test);

	KUNIT_EXPECT_EQ(test, v7_core_has_filters(core, 0x02010444), c->may_filter);
	KUNIT_EXPECT_EQ(test, v7_core_has_filters(core, 0x03010066), c->may_filter);
	KUNIT_EXPECT_FALSE(test, v7_core_has_filters(core, 0x00010444));
	KUNIT_EXPECT_FALSE(test, v7_core_has_filters(core, 0x01010444));
	KUNIT_EXPECT_FALSE(test, v7_core_has_filters(core, 0x0f010444));
}

static void generic_events_have_codes(struct kunit *test)
{
	const struct core_case *c = test->param_value;
	const struct v7_core *core = core_of(test);
	u32 hw = PERF_TYPE_HARDWARE;

	KUNIT_EXPECT_EQ(test, v7_core_map(core, hw, PERF_COUNT_HW_CPU_CYCLES), 0xff);
	KUNIT_EXPECT_EQ(test, v7_core_map(core, hw, PERF_COUNT_HW_INSTRUCTIONS), c->instructions);
	KUNIT_EXPECT_EQ(test, v7_core_map(core, hw, PERF_COUNT_HW_BRANCH_INSTRUCTIONS),
			c->branches);
	KUNIT_EXPECT_EQ(test, v7_core_map(core, hw, PERF_COUNT_HW_REF_CPU_CYCLES), -ENOENT);
	KUNIT_EXPECT_EQ(test, v7_core_map(core, hw, PERF_COUNT_HW_MAX), -EINVAL);
	KUNIT_EXPECT_EQ(test, v7_core_map(core, PERF_TYPE_HW_CACHE, 0x010001), 0x01);
	KUNIT_EXPECT_EQ(test, v7_core_map(core, PERF_TYPE_HW_CACHE, 0x020000), -EINVAL);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(events_are_hidden_only_on_the_real_core, core_gen_params),
	KUNIT_CASE_PARAM(filters_need_pmuv2, core_gen_params),
	KUNIT_CASE_PARAM(generic_events_have_codes, core_gen_params),
	{}
};

static struct kunit_suite suite = {
	.name = "armv7_cores",
	.test_cases = cases,
};

kunit_test_suite(suite);
