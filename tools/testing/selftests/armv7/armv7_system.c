// SPDX-License-Identifier: GPL-2.0
/*
 * Hotplug, idle, clusters, and hardware that falls short. Each fixture needs a
 * machine set up for it, so choose one with -f.
 */
#include <sched.h>

#include "common.h"
#include "kselftest_harness.h"

#define POWERDOWNS	"/sys/devices/system/cpu/cpu0/cpuidle/state1/usage"
#define PERIOD		100003

static __u64 samples_in_spin(struct event *event, int periods)
{
	take_profile(event);
	count_spin(event, periods * PERIOD / 1000 + 50);
	return take_profile(event).in_spin / PERIOD;
}

/* The emulator's cycles go on while another CPU works, as when it frees the last ring. */
static void expect_samples_among_cpus(struct __test_metadata *_metadata, struct event *event)
{
	long long start = now_ns(), samples = samples_in_spin(event, 100);

	EXPECT_GE(samples, 98);
	EXPECT_LE(samples, (now_ns() - start) / PERIOD + 1);
}

FIXTURE(hotplug) {};
FIXTURE_SETUP(hotplug) {}
FIXTURE_TEARDOWN(hotplug) {}

TEST_F(hotplug, cpu_counts_and_samples_again)
{
	for (int round = 0; round < 3; round++) {
		struct event stale = event_open_in(raw_event(CYCLES, ALL, PERIOD), -1, 1, -1);
		struct event event;

		event_ioctl(&stale, PERF_EVENT_IOC_ENABLE, 0);
		set_cpu_online(1, false);
		set_cpu_online(1, true);
		run_on_cpu(1);
		event = event_open(raw_event(CYCLES, USER, PERIOD));
		expect_samples_among_cpus(_metadata, &event);
		event_close(&event);
		event_close(&stale);
		run_on_cpu(0);
	}
	EXPECT_FALSE(kernel_logged("sampling by timer on CPU 1"));
}

/* Closing such a leader would leave its member pointing at freed memory. */
TEST_F(hotplug, leader_that_lost_its_cpu_takes_no_members)
{
	struct event leader = event_open_in(raw_event(CYCLES, ALL, 0), -1, 1, -1);

	set_cpu_online(1, false);
	set_cpu_online(1, true);
	EXPECT_EQ(event_errno_in(raw_event(INSTRUCTIONS, ALL, 0), -1, 1, leader.fd), ENODEV);
}

TEST_F(hotplug, event_follows_a_task_off_a_dying_cpu)
{
	long long start = now_ns(), counted;
	struct event event = event_start(raw_event(INSTRUCTIONS, USER, 0));
	cpu_set_t cluster;

	/* A task that is left with no CPU may be moved to any, and so to another PMU's. */
	CPU_ZERO(&cluster);
	CPU_SET(0, &cluster);
	CPU_SET(1, &cluster);
	run_on_cpu(1);
	spin(100000);
	ASSERT_EQ(sched_setaffinity(0, sizeof(cluster), &cluster), 0);
	set_cpu_online(1, false);
	spin(5000000);
	set_cpu_online(1, true);
	run_on_cpu(1);
	spin(5000000);
	counted = event_count(&event);
	EXPECT_GE(counted, 10080000000);
	/* The emulator counts the instructions of all CPUs as one, each in a nanosecond. */
	EXPECT_LE(counted, now_ns() - start);
}

/* Its waits would take minutes under --icount, so this fixture runs without it. */
FIXTURE(asleep) {};
FIXTURE_SETUP(asleep) {}
FIXTURE_TEARDOWN(asleep) {}

FIXTURE_VARIANT(asleep) {
	const char *state, *level;
};

FIXTURE_VARIANT_ADD(asleep, suspend) { "freeze", "platform" };
FIXTURE_VARIANT_ADD(asleep, hibernation) { "disk", "processors" };

TEST_F_TIMEOUT(asleep, every_cpu_keeps_its_interrupt, 600)
{
	struct event event = event_start(raw_event(CYCLES, ALL, 0));
	__u64 before;

	sleep_and_wake(variant->state, variant->level);
	before = event_count(&event);
	spin(1000);
	EXPECT_GT(event_count(&event), before);

	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		event = event_open_in(raw_event(CYCLES, ALL, 10000019), 0, cpu, -1);
		run_on_cpu(cpu);
		event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0);
		while (!take_profile(&event).samples)
			spin(1000);
		event_close(&event);
	}
	EXPECT_FALSE(kernel_logged("Unbalanced"));
	EXPECT_FALSE(kernel_logged("sampling by timer"));
}

FIXTURE(powerdown) {};

FIXTURE_SETUP(powerdown)
{
	limit_sample_rate(IDLE_SAMPLE_RATE);
}

FIXTURE_TEARDOWN_PARENT(powerdown)
{
	limit_sample_rate(USUAL_SAMPLE_RATE);
}

static struct event start_cpu_wide(int code, enum modes modes, __u64 period)
{
	struct event event = event_open_in(raw_event(code, modes, period), -1, 0, -1);

	event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0);
	return event;
}

/* Return how many of the naps lost the registers. */
static long work_and_nap(int times, int rounds)
{
	long before = read_number(POWERDOWNS);

	for (int i = 0; i < times; i++) {
		spin(rounds + i % 7);
		usleep(3000);
	}
	return read_number(POWERDOWNS) - before;
}

TEST_F(powerdown, counts_survive)
{
	struct event cycles = start_cpu_wide(CYCLES, USER, 0);
	struct event instructions = start_cpu_wide(INSTRUCTIONS, USER, 0);

	EXPECT_GT(work_and_nap(700, 997), 300);
	EXPECT_NEAR(event_count(&cycles), 700000000, 300000);
	EXPECT_NEAR(event_count(&instructions), 700000000, 300000);
}

/* The way into idle has interrupts masked, and is long beside this period. */
TEST_F(powerdown, no_sample_is_lost)
{
	struct event event = start_cpu_wide(INSTRUCTIONS, ALL, 20011);

	EXPECT_GT(work_and_nap(1000, 1), 300);
	spin(2000);
	event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);
	EXPECT_NEAR(take_profile(&event).samples, event_count(&event) / 20011, 1);
}

TEST_F(powerdown, throttled_event_stays_stopped)
{
	struct event event = start_cpu_wide(SW_INCR, ALL, 1);
	int checked = 0;

	keep_the_cpu();
	limit_sample_rate("500");
	for (int i = 0; i < 100; i++) {
		long tick = last_tick(), naps;
		__u64 count;

		/* The throttle lasts until the next tick. */
		increment_by_file("20");
		spin(1100);
		count = event_count(&event);
		naps = work_and_nap(1, 1);
		increment_by_file("1");
		if (naps && tick == last_tick() && take_profile(&event).throttles) {
			ASSERT_EQ(event_count(&event), count);
			checked++;
		}
		take_profile(&event);
	}
	EXPECT_GT(checked, 5);
}

TEST_F(powerdown, no_event_no_access)
{
	struct event event = event_open(raw_event(CYCLES, ALL, PERIOD));
	long long accesses;

	count_spin(&event, 1000);
	event_close(&event);
	accesses = hwctl_number("pmu.accesses");
	EXPECT_GT(accesses, 0);
	EXPECT_GT(work_and_nap(200, 1), 100);
	EXPECT_EQ(hwctl_number("pmu.accesses"), accesses);
}

FIXTURE(clusters) {};
FIXTURE_SETUP(clusters) {}
FIXTURE_TEARDOWN(clusters) {}

static struct perf_event_attr cycles_of(const char *type_file)
{
	struct perf_event_attr attr = raw_event(0, USER, 0);

	attr.type = PERF_TYPE_HARDWARE;
	attr.config = (__u64)read_number(type_file) << PERF_PMU_TYPE_SHIFT;
	return attr;
}

TEST_F(clusters, each_pmu_counts_on_its_own_cpus)
{
	struct perf_event_attr a7 = cycles_of(PMUS "armv7_cortex_a7/type");
	struct perf_event_attr a15 = cycles_of(PMUS "armv7_cortex_a15/type");
	struct event little = event_start(a7), big = event_start(a15);

	EXPECT_EQ(read_number(PMUS "armv7_cortex_a15/cpus"), 2);
	EXPECT_EQ(event_errno(a7, -1, 1), 0);
	EXPECT_EQ(event_errno(a7, -1, 2), ENOENT);
	EXPECT_EQ(event_errno(a15, -1, 1), ENOENT);
	EXPECT_EQ(event_errno_in(a7, 0, -1, big.fd), EINVAL);
	for (int cpu = 0; cpu < 4; cpu++) {
		run_on_cpu(cpu);
		spin(100000 << cpu);
	}
	EXPECT_NEAR(event_count(&little), 300000000, 3000000);
	EXPECT_NEAR(event_count(&big), 1200000000, 3000000);
}

TEST_F(clusters, each_cpu_samples)
{
	for (int cpu = 0; cpu < 4; cpu++) {
		struct event event = event_open_in(raw_event(CYCLES, USER, PERIOD), 0, cpu, -1);

		run_on_cpu(cpu);
		expect_samples_among_cpus(_metadata, &event);
		event_close(&event);
	}
}

/* This checks the emulator, in which all other CPUs are charged for the wait of one. */
TEST_F(clusters, a_call_to_another_cpu_takes_a_short_turn)
{
	struct event event = event_open_in(raw_event(CYCLES, ALL, 0), -1, 1, -1);
	long long start;

	event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0);
	run_on_cpu(0);
	start = now_ns();
	for (int i = 0; i < 100; i++)
		event_count(&event);
	EXPECT_LT((now_ns() - start) / 100, PERIOD / 2);
}

FIXTURE(pmuv1) {};
FIXTURE_SETUP(pmuv1) {}
FIXTURE_TEARDOWN(pmuv1) {}

TEST_F(pmuv1, counts_and_samples_but_cannot_filter)
{
	struct event cycles = event_open(raw_event(CYCLES, ALL, PERIOD));
	struct event second = open_sibling(&cycles, CYCLES, ALL);

	EXPECT_NEAR(samples_in_spin(&cycles, 100), 102, 4);
	EXPECT_EQ(event_count(&second), event_count(&cycles));
	EXPECT_EQ(event_errno(raw_event(CYCLES, USER, 0), 0, -1), EINVAL);
	EXPECT_TRUE(kernel_logged("no mode filters"));
}

FIXTURE(secure) {};
FIXTURE_SETUP(secure) {}
FIXTURE_TEARDOWN(secure) {}

TEST_F(secure, is_explained_and_refused_until_lifted)
{
	struct event event = event_open(raw_event(CYCLES, USER, 0));
	struct perf_event_attr second = raw_event(CYCLES, USER, 0);

	EXPECT_TRUE(kernel_logged("only cycles can be counted: Linux seems to run in Secure"));
	EXPECT_NEAR(count_spin(&event, 1000), 1000000, 5000);
	EXPECT_EQ(event_errno(raw_event(INSTRUCTIONS, USER, 0), 0, -1), EOPNOTSUPP);
	second.disabled = 0;
	EXPECT_EQ(event_errno_in(second, 0, -1, event.fd), EINVAL);

	hwctl("pmu.secure=off");
	event = event_open(raw_event(INSTRUCTIONS, USER, 0));
	EXPECT_NEAR(count_spin(&event, 1000), 1000000, 5000);
}

FIXTURE(sder) {};
FIXTURE_SETUP(sder) {}
FIXTURE_TEARDOWN(sder) {}

TEST_F(sder, user_mode_counts)
{
	struct event event = event_open(raw_event(INSTRUCTIONS, USER, 0));

	EXPECT_TRUE(kernel_logged("count in user mode only"));
	/* The bit is lost with the power. */
	EXPECT_GT(work_and_nap(20, 1), 0);
	EXPECT_NEAR(count_spin(&event, 1000), 1000000, 5000);
	EXPECT_EQ(event_errno(raw_event(INSTRUCTIONS, KERNEL, 0), 0, -1), EOPNOTSUPP);
	/* This would show the user's part as the whole. */
	EXPECT_EQ(event_errno(raw_event(INSTRUCTIONS, ALL, 0), 0, -1), EOPNOTSUPP);
}

TEST_F(sder, last_cpu_counts_too)
{
	struct event event = event_open(raw_event(INSTRUCTIONS, USER, 0));

	run_on_cpu(sysconf(_SC_NPROCESSORS_ONLN) - 1);
	EXPECT_NEAR(count_spin(&event, 50000), 50000000, 1000000);
}

FIXTURE(failing) {};
FIXTURE_SETUP(failing) {}
FIXTURE_TEARDOWN(failing) {}

TEST_F(failing, lost_flags_lose_no_count_and_no_period)
{
	struct event event = event_open(raw_event(INSTRUCTIONS, USER, 50000000));

	hwctl("pmu.lossy=on");
	EXPECT_NEAR(count_spin(&event, 9000000), 9000000000, 5000);
	/* The last few wait for the next poll. */
	EXPECT_NEAR(take_profile(&event).samples, 178, 2);
	hwctl("pmu.lossy=off");
	EXPECT_FALSE(kernel_logged("sampling by timer"));
}

TEST_F(failing, interrupt_that_dies_is_replaced)
{
	struct event event = event_open(raw_event(CYCLES, USER, PERIOD));

	hwctl("pmu.muted=on");
	count_spin(&event, 300000);
	EXPECT_TRUE(kernel_logged("sampling by timer on CPU 0 (the interrupt has stopped"));
	EXPECT_NEAR(samples_in_spin(&event, 100), 101, 3);
}

int main(int argc, char **argv)
{
	system_prepare();
	return test_harness_run(argc, argv);
}
