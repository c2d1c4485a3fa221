// SPDX-License-Identifier: GPL-2.0
/*
 * Hotplug, idle, unlike CPUs, and how often the hardware is touched. Each
 * fixture needs a machine set up for it, so choose one with -f.
 */
#include "kselftest_harness.h"
#include "probe.h"
#include "system.h"
#include "workloads.h"

#define POWERDOWNS	"/sys/devices/system/cpu/cpu0/cpuidle/state1/usage"
#define PERIOD		(10007 * slowdown())

static struct event start_on_cpu(int cpu)
{
	struct event event = event_open_in(event_attr(B_ALL, PERIOD), -1, cpu, -1);

	event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0);
	return event;
}

/* Run the loop. Return how many samples show it in full, or -1 if any shows nonsense. */
static int good_samples(struct event *event)
{
	int size = buffer_size(), good = 0;
	struct sample sample;

	spin(10 * PERIOD);
	event_ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
	while (event_next(event, &sample)) {
		/* Junk has no address of ours, and cannot be followed. */
		for (int i = 0; i < sample.nr; i++) {
			__u64 top = sample.entries[i].from >> 48;

			if (top && top != 0xffff) {
				print_entries(sample.entries, sample.nr);
				return -1;
			}
		}
		good += sample.nr == size && sample_touches(&sample, spin, spin_end) &&
			sample.entries[0].predicted && sample.entries[0].cycles;
	}
	event_ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
	return good;
}

FIXTURE(hotplug) {};
FIXTURE_SETUP(hotplug) {}
FIXTURE_TEARDOWN(hotplug) {}

TEST_F(hotplug, cpu_records_again)
{
	for (int round = 0; round < 3; round++) {
		struct event stale = start_on_cpu(1), event;

		set_cpu_online(1, false);
		set_cpu_online(1, true);
		run_on_cpu(1);
		EXPECT_EQ(probe_snapshot(32 * ENTRY_SIZE, 0), -ENOENT);

		event = start_on_cpu(1);
		EXPECT_GE(good_samples(&event), 20);
		event_close(&event);
		event_close(&stale);
		run_on_cpu(0);
	}
}

TEST_F(hotplug, event_follows_a_task_off_a_dying_cpu)
{
	struct event event = event_start(event_attr(B_ALL, PERIOD));

	run_on_cpu(1);
	EXPECT_GE(good_samples(&event), 20);
	set_cpu_online(1, false);
	EXPECT_GE(good_samples(&event), 0);
	EXPECT_GE(good_samples(&event), 20);
	set_cpu_online(1, true);
	run_on_cpu(1);
	EXPECT_GE(good_samples(&event), 0);
	EXPECT_GE(good_samples(&event), 20);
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

TEST_F_TIMEOUT(asleep, every_cpu_records_again, 600)
{
	struct perf_event_attr attr = event_attr(B_ALL, 10000019);
	struct sample sample;
	struct event event;

	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	event = event_start(attr);
	sleep_and_wake(variant->state, variant->level);
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		run_on_cpu(cpu);
		while (event_next(&event, &sample))
			;
		do
			spin(100000);
		while (!event_next(&event, &sample) || !sample_touches(&sample, spin, spin_end));
		EXPECT_GT(sample.nr, 0);
	}
	EXPECT_FALSE(kernel_logged("Unbalanced"));
}

FIXTURE(kprobe) {};
FIXTURE_SETUP(kprobe) {}
FIXTURE_TEARDOWN(kprobe) {}

/* It takes 64 records to reach from a sample back to the BRK. */
TEST_F(kprobe, leaves_no_gap)
{
	struct event event = event_open(event_attr(B_ALL, 1009));
	struct sample sample;
	int breakpoints = 0;

	probe_attach(probe->progs.breakpoint);
	keep_the_cpu();
	event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0);
	for (int i = 0; i < 200; i++) {
		spin(i + 1);
		getppid();
	}
	event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);

	while (event_next(&event, &sample)) {
		ASSERT_TRUE(path_is_whole(sample.entries, sample.nr))
			print_entries(sample.entries, sample.nr);
		for (int i = 0; i < sample.nr; i++)
			breakpoints += sample.entries[i].type == PERF_BR_EXTEND_ABI &&
				       sample.entries[i].new_type == PERF_BR_ARM64_DEBUG_INST;
	}
	EXPECT_GT(breakpoints, 10);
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

TEST_F(powerdown, loses_nothing_and_shows_no_junk)
{
	struct bpf_link *link = probe_attach(probe->progs.wakeup);
	long before = read_number(POWERDOWNS);
	struct event event = start_on_cpu(0);

	/* The naps end at all points between two ticks. */
	for (int round = 0; round < 100; round++) {
		usleep(50000 + 41 * round);
		ASSERT_GE(good_samples(&event), 20);
	}
	EXPECT_GE(read_number(POWERDOWNS) - before, 5);
	EXPECT_GE(probe->bss->at_wakeup.taken, 5);
	EXPECT_EQ(probe->bss->at_wakeup.succeeded, 0);
	bpf_link__destroy(link);
}

FIXTURE(unlike_cpus) {};
FIXTURE_SETUP(unlike_cpus) {}
FIXTURE_TEARDOWN(unlike_cpus) {}

TEST_F(unlike_cpus, only_the_first_records)
{
	struct event event = event_start(event_attr(B_ALL, PERIOD));
	struct sample sample;
	int samples = 0;

	EXPECT_EQ(event_errno(event_attr(B_ALL, PERIOD), -1, 0), 0);
	EXPECT_EQ(event_errno(event_attr(B_ALL, PERIOD), -1, 1), EOPNOTSUPP);
	EXPECT_GE(good_samples(&event), 20);

	run_on_cpu(1);
	EXPECT_EQ(probe_snapshot(32 * ENTRY_SIZE, 0), -ENOENT);
	while (event_next(&event, &sample))
		;
	spin(10 * PERIOD);
	for (; event_next(&event, &sample); samples++)
		ASSERT_EQ(sample.nr, 0);
	EXPECT_GE(samples, 20);
}

FIXTURE(accesses) {};
FIXTURE_SETUP(accesses) {}
FIXTURE_TEARDOWN(accesses) {}

TEST_F(accesses, none_without_a_branch_event)
{
	long before = hwctl_number("brbe.accesses");
	struct event event = event_start(event_attr(0, PERIOD));

	spin(10 * PERIOD);
	usleep(10000);
	probe_snapshot(32 * ENTRY_SIZE, 0);
	event_close(&event);
	EXPECT_EQ(hwctl_number("brbe.accesses"), before);
}

TEST_F(accesses, events_that_overflow_together_share_a_read)
{
	struct perf_event_attr calls = event_attr(B(CALL) | B(USER), PERIOD);
	struct perf_event_attr conds = event_attr(B(COND) | B(USER), PERIOD);
	long size = buffer_size(), samples = 0, accesses;
	struct event first, second;
	struct sample a, b;

	calls.exclude_kernel = 1;
	conds.exclude_kernel = 1;
	conds.disabled = 0;
	first = event_open(calls);
	second = event_open_in(conds, 0, -1, first.fd);

	keep_the_cpu();
	accesses = -hwctl_number("brbe.accesses");
	event_ioctl(&first, PERF_EVENT_IOC_ENABLE, 0);
	spin(10 * PERIOD);
	event_ioctl(&first, PERF_EVENT_IOC_DISABLE, 0);
	accesses += hwctl_number("brbe.accesses");

	for (; event_next(&first, &a); samples++) {
		ASSERT_TRUE(event_next(&second, &b));
		ASSERT_EQ(a.nr, size / 2);
		ASSERT_EQ(b.nr, size / 2);
		for (int i = 0; i < size / 2; i++) {
			ASSERT_EQ((int)a.entries[i].type, PERF_BR_CALL);
			ASSERT_EQ((int)b.entries[i].type, PERF_BR_COND);
		}
		/* As if the other's records were not there: a turn is four instructions. */
		ASSERT_TRUE(a.entries[0].cycles == 4 || !a.entries[0].cycles);
	}
	ASSERT_GE(samples, 30);
	EXPECT_GE(accesses, samples * 3 * size);
	EXPECT_LT(accesses, samples * 4 * size);
}

int main(int argc, char **argv)
{
	system_prepare();
	probe_load();
	return test_harness_run(argc, argv);
}
