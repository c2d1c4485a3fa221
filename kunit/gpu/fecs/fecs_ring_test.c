// SPDX-License-Identifier: GPL-2.0
/*
 * Telling a full FECS ring from an error of the firmware
 */
#include <kunit/test.h>

#include "../fecs.h"

static u32 read_error_code(void *code, u32 offset)
{
	return offset == 0x409818 ? *(u32 *)code : 0;
}

static void only_the_chips_own_code_means_full(struct kunit *test)
{
	static const struct gpu_fecs_ops ops = { .read = read_error_code };
	struct gpu_fecs *fecs = kunit_kzalloc(test, sizeof(*fecs), GFP_KERNEL);
	u32 code = 0x32;

	KUNIT_ASSERT_NOT_NULL(test, fecs);
	fecs->host = (struct gpu_fecs_host){ .ops = &ops, .data = &code, .full_code = 0x32 };
	KUNIT_EXPECT_TRUE(test, gpu_fecs_is_ring_full(fecs));
	code = 0x26;
	KUNIT_EXPECT_FALSE(test, gpu_fecs_is_ring_full(fecs));

	fecs->host.full_code = 0;
	code = 0;
	KUNIT_EXPECT_FALSE(test, gpu_fecs_is_ring_full(fecs));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(only_the_chips_own_code_means_full),
	{}
};

static struct kunit_suite suite = {
	.name = "fecs_ring",
	.test_cases = cases,
};

kunit_test_suite(suite);
