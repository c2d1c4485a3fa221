// SPDX-License-Identifier: GPL-2.0
/*
 * Events across a system suspend. Run this through from_memory.sh, with two CPUs.
 */
#include "common.h"
#include "kselftest_harness.h"

/* Without --icount, a higher rate would lose probes on a GPU that is awake. */
#define PROBES_PER_S	200
/* The kernel's test modes turn back after five seconds. */
#define PROBES_DUE	(5 * PROBES_PER_S)

FIXTURE(asleep) {};
FIXTURE_VARIANT(asleep) { const char *state, *level; };
/* Without ACPI, amdgpu suspends its GPU for the second, and leaves it running in the first. */
FIXTURE_VARIANT_ADD(asleep, suspend) { "freeze", "devices" };
FIXTURE_VARIANT_ADD(asleep, hibernation) { "disk", "devices" };
FIXTURE_SETUP(asleep) {}
FIXTURE_TEARDOWN(asleep) {}

GPU_TEST(asleep, probes_are_lost_and_then_made_again)
{
	struct event lost = open_on_gpu(every(LOST, 1000000 / PROBES_PER_S * cu_count()));
	struct event junk = count(JUNK), empty = count(EMPTY);

	/* The kernel spins on this CPU meanwhile, so a sampler here would lose probes anyway. */
	ASSERT_TRUE(move_sampler(1));
	sleep_and_wake(variant->state, variant->level);
	event_ioctl(&empty, PERF_EVENT_IOC_RESET, 0);
	while (!event_count(&empty))
		sleep_ns(10 * MS);
	EXPECT_GT(event_count(&lost), PROBES_DUE * 9 / 10);
	EXPECT_EQ(event_count(&junk), 0);
}

int main(int argc, char **argv)
{
	pc_prepare();
	return test_harness_run(argc, argv);
}
