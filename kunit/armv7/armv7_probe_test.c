// SPDX-License-Identifier: GPL-2.0
/*
 * Which driver gets which ARMv7 PMU, and what probing may touch
 */
#include <kunit/test.h>
#include <linux/of.h>

#include "../armv7.h"

static bool driver_matches(struct kunit *test, const char *name, const char *compatible)
{
	struct device_driver *driver = driver_find(name, &platform_bus_type);

	KUNIT_ASSERT_NOT_NULL(test, driver);
	for (const struct of_device_id *id = driver->of_match_table; *id->compatible; id++) {
		if (!strcmp(id->compatible, compatible))
			return true;
	}
	return false;
}

static void stock_driver_stays_for_qualcomm(struct kunit *test)
{
	static const char * const qualcomm[] = {
		"qcom,krait-pmu", "qcom,scorpion-pmu", "qcom,scorpion-mp-pmu",
	};

	for (int i = 0; i < ARRAY_SIZE(qualcomm); i++) {
		KUNIT_EXPECT_TRUE(test, driver_matches(test, "armv7-qcom-pmu", qualcomm[i]));
		KUNIT_EXPECT_FALSE(test, driver_matches(test, "armv7-pmu", qualcomm[i]));
	}
	for (const struct of_device_id *id = v7_compatibles; *id->compatible; id++)
		KUNIT_EXPECT_FALSE(test, driver_matches(test, "armv7-qcom-pmu", id->compatible));
}

/* In Non-secure state, the read of SDER is an undefined instruction. */
static void looking_for_suniden_is_harmless(struct kunit *test)
{
	struct v7_pmu *pmu = raw_cpu_ptr(&v7_cpus)->pmu;

	if (!pmu || pmu->prohibited)
		kunit_skip(test, "needs a PMU that counts in all modes");
	KUNIT_EXPECT_FALSE(test, v7_selftest_suniden(&pmu->cpus));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(stock_driver_stays_for_qualcomm),
	KUNIT_CASE(looking_for_suniden_is_harmless),
	{}
};

static struct kunit_suite suite = {
	.name = "armv7_probe",
	.test_cases = cases,
};

kunit_test_suite(suite);
