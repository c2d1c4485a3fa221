// SPDX-License-Identifier: GPL-2.0
/*
 * Every CPU counts and profiles, however the board has wired its PMU.
 *
 * QEMU's own boards cannot reach the host's files, so this can be process 1.
 */
#include <err.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "common.h"
#include "kselftest_harness.h"

/* Over one wrap of 32 bits */
#define LONG_ROUNDS	5000000
#define PERIOD		100003

/* QEMU has one tally of instructions, so the other CPUs' ticks add a little. */
TEST(every_cpu_counts_across_a_wrap)
{
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		struct event event = event_open_in(raw_event(INSTRUCTIONS, USER, 0), -1, cpu, -1);

		run_on_cpu(cpu);
		EXPECT_NEAR(count_spin(&event, LONG_ROUNDS), LONG_ROUNDS * 1000LL, LONG_ROUNDS);
		event_close(&event);
	}
}

TEST(every_cpu_gives_a_profile_of_70_to_30)
{
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		struct profile profile;
		struct event event;

		run_on_cpu(cpu);
		event = event_start(raw_event(CYCLES, USER, PERIOD));
		spin_70_to_30();
		event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);

		profile = take_profile(&event);
		TH_LOG("CPU %d: %llu samples", cpu, profile.samples);
		ASSERT_GT(profile.samples, 3000);
		EXPECT_NEAR(profile.in_spin * 1000 / profile.events, 700, 30);
		EXPECT_NEAR(profile.elsewhere * 1000 / profile.events, 300, 30);
		event_close(&event);
	}
}

static void mount_at(const char *path, const char *type)
{
	mkdir(path, 0755);
	if (mount(type, path, type, 0, NULL))
		err(1, "mounting %s", path);
}

int main(int argc, char **argv)
{
	int status;

	if (getpid() == 1) {
		mount_at("/proc", "proc");
		mount_at("/sys", "sysfs");
		/* Drivers probe for ten more seconds, and their instructions would be counted. */
		sleep(30);
	}
	system_prepare();
	status = test_harness_run(argc, argv);
	fflush(stdout);
	while (getpid() == 1)
		pause();
	return status;
}
