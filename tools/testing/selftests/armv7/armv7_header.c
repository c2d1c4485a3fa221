// SPDX-License-Identifier: GPL-2.0
/*
 * armv7_counter.h gives the whole count or an error, on any machine and with or
 * without access to the hardware.
 */
#include "armv7_counter.h"
#include "common.h"
#include "kselftest_harness.h"

FIXTURE(header) {};

FIXTURE_VARIANT(header) {
	const char *user_access;
	bool ordinary_user;
};

FIXTURE_VARIANT_ADD(header, by_register) { "1" };
FIXTURE_VARIANT_ADD(header, by_system_call) { "0" };
FIXTURE_VARIANT_ADD(header, ordinary_user) { "1", true };

/* The sysctl is absent without CONFIG_ARM_V7_CORTEX_PMU_USER_ACCESS. */
static void set_user_access(const char *value)
{
	if (read_number(USER_ACCESS) >= 0)
		write_text(USER_ACCESS, value);
}

FIXTURE_SETUP(header)
{
	set_user_access(variant->user_access);
	if (variant->ordinary_user)
		become_nobody();
}

FIXTURE_TEARDOWN_PARENT(header)
{
	set_user_access("0");
}

static struct perf_event_attr enabled(int type, int config)
{
	struct perf_event_attr attr = raw_event(config, USER, 0);

	attr.type = type;
	attr.disabled = 0;
	return attr;
}

/* Return the count of spin(@rounds), or minus the errno. */
static long long measure(struct armv7_counter *counter, int rounds)
{
	uint64_t before, after;

	if (armv7_counter_read(counter, &before))
		return -errno;
	spin(rounds);
	return armv7_counter_read(counter, &after) ? -errno : (long long)(after - before);
}

TEST_F(header, counts_on_every_cpu)
{
	const struct perf_event_attr attrs[] = {
		enabled(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES),
		enabled(PERF_TYPE_RAW, INSTRUCTIONS),
	};
	int cpus = sysconf(_SC_NPROCESSORS_ONLN);

	for (int i = 0; i < ARRAY_SIZE(attrs); i++) {
		long long opened = now_ns();
		struct armv7_counter counter;
		uint64_t total;

		ASSERT_EQ(armv7_counter_open(&counter, &attrs[i], -1), 0);
		for (int cpu = 0; cpu < 2 * cpus; cpu++) {
			long long start, counted;

			run_on_cpu(cpu % cpus);
			start = now_ns();
			counted = measure(&counter, 50000);
			EXPECT_GE(counted, 49000000);
			/* The emulator's counters go on while another CPU has its turn. */
			EXPECT_LE(counted, now_ns() - start);
		}
		ASSERT_EQ(armv7_counter_read(&counter, &total), 0);
		EXPECT_GE(total / (2 * cpus), 49000000);
		EXPECT_LE(total, now_ns() - opened);
		armv7_counter_close(&counter);
	}
}

TEST_F(header, keeps_its_counter_while_other_events_take_turns)
{
	struct perf_event_attr attr = enabled(PERF_TYPE_RAW, INSTRUCTIONS);
	struct armv7_counter counter;

	for (int i = 0; i < 12; i++)
		event_open(attr);
	ASSERT_EQ(armv7_counter_open(&counter, &attr, -1), 0);
	EXPECT_NEAR(measure(&counter, 200000), 200000000, 2000000);
}

TEST_F(header, fails_without_a_counter)
{
	struct perf_event_attr attr = enabled(PERF_TYPE_RAW, INSTRUCTIONS), pinned = attr;
	struct armv7_counter counter;
	long long result;

	pinned.pinned = 1;
	for (int i = 0; i < 6; i++)
		event_open(pinned);
	/* With two clusters, the open already reads the events. */
	result = armv7_counter_open(&counter, &attr, -1) ? -errno : measure(&counter, 1000);
	EXPECT_EQ(result, -EBUSY);
}

TEST_F(header, fails_in_a_group_that_takes_turns)
{
	struct perf_event_attr attr = enabled(PERF_TYPE_RAW, INSTRUCTIONS);
	struct event leader = event_open(attr);
	struct armv7_counter counter;

	ASSERT_EQ(armv7_counter_open(&counter, &attr, leader.fd), 0);
	EXPECT_NEAR(measure(&counter, 50000), 50000000, 1000000);
	for (int i = 0; i < 12; i++)
		event_open(attr);
	EXPECT_EQ(measure(&counter, 200000), -EBUSY);
}

int main(int argc, char **argv)
{
	system_prepare();
	return test_harness_run(argc, argv);
}
