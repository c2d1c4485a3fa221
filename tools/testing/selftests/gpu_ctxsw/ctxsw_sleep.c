// SPDX-License-Identifier: GPL-2.0
/*
 * Events across a system suspend, in which the GP10B loses its power and nouveau does
 * not notice. Run this through from_memory.sh, with two CPUs.
 */
#include "common.h"
#include "kselftest_harness.h"

FIXTURE(asleep) {};
FIXTURE_VARIANT(asleep) { const char *state, *level; };
FIXTURE_VARIANT_ADD(asleep, suspend) { "freeze", "platform" };
/* This also takes the second CPU offline, and moves the events. */
FIXTURE_VARIANT_ADD(asleep, hibernation) { "disk", "processors" };

FIXTURE_SETUP(asleep)
{
	ASSERT_TRUE(gpu_is_gp10b());
	/* Give the PMU to the second CPU. The kernel spins on the first, so no poll could run. */
	run_on_cpu(1);
	set_cpu_online(0, false);
	set_cpu_online(0, true);
	run_on_cpu(0);
	ASSERT_EQ(read_number(PMU "cpumask"), 1);
}

FIXTURE_TEARDOWN(asleep) { restore_ctxsw(); }

GPU_TEST(asleep, gpu_without_power_is_not_read)
{
	struct event switches = count(SWITCHES), residency = count(RESIDENCY), lost = count(LOST);
	int fd = context_new(MS, 10, QEMU_GPU_CTXSW_WFI);
	long long accesses = hwctl_number("ctxsw.unpowered"), frozen;

	contexts_run();
	context_wait(fd);
	sleep_and_wake(variant->state, variant->level);
	EXPECT_EQ(hwctl_number("ctxsw.unpowered"), accesses);

	/* nouveau does not start the firmware again, and the events have to say so. */
	for (int i = 0; i < 1000 && !event_count(&lost); i++)
		sleep_ns(10 * MS);
	EXPECT_EQ(event_count(&lost), 1);
	EXPECT_STREQ(first_line(PMU "state"), "broken");
	frozen = event_count(&residency);
	sleep_ns(50 * MS);
	EXPECT_EQ(event_count(&residency), frozen);
	EXPECT_EQ(event_count(&switches), 10);

	restore_ctxsw();
	switches = count(SWITCHES);
	make_switches(10, MS);
	EXPECT_EQ(event_count(&switches), 10);
}

int main(int argc, char **argv)
{
	ctxsw_prepare();
	return test_harness_run(argc, argv);
}
