// SPDX-License-Identifier: GPL-2.0
/*
 * What is particular to nouveau on the GP10B. This needs two CPUs.
 */
#include <signal.h>
#include <sys/wait.h>

#include "common.h"
#include "kselftest_harness.h"

#define CHANNELS 7

FIXTURE(nouveau) { long long misuses; struct event all, lost, invalid; };

FIXTURE_SETUP(nouveau)
{
	ASSERT_TRUE(gpu_is_gp10b());
	self->misuses = misuse_count();
	self->all = count(SWITCHES);
	self->lost = count(LOST);
	self->invalid = count(INVALID);
}

FIXTURE_TEARDOWN(nouveau)
{
	EXPECT_EQ(event_count(&self->lost), 0);
	EXPECT_EQ(event_count(&self->invalid), 0);
	EXPECT_EQ(statistic("ownerless"), 0);
	EXPECT_EQ(statistic("timeouts"), 0);
	restore_ctxsw();
	EXPECT_EQ(misuse_count(), self->misuses);
}

/* Each test follows a new bind, so nouveau has yet to make its golden context. */
GPU_TEST(nouveau, first_program_loses_nothing)
{
	int fd;

	/* The polls go on meanwhile, on the other CPU. */
	run_on_cpu(1);
	fd = context_new(MS, 10, QEMU_GPU_CTXSW_WFI);
	sleep_ns(50 * MS);
	EXPECT_STREQ(first_line(PMU "state"), "tracing");
	contexts_run();
	context_wait(fd);
	EXPECT_EQ(event_count(&self->all), 10);
}

GPU_TEST(nouveau, each_of_seven_channels_gets_its_switches_and_time)
{
	struct event switches[CHANNELS], residency[CHANNELS];
	struct client *clients[CHANNELS];
	long long loads[CHANNELS], total = 0;

	for (int i = 0; i < CHANNELS; i++) {
		loads[i] = i < CHANNELS - 1 ? 14000 + 100 * i : 100000 - total;
		clients[i] = client_new(FAST_NS * (1 + i % 3), loads[i], i % 4);
		switches[i] = count_for(SWITCHES, clients[i]->pid);
		residency[i] = count_for(RESIDENCY, clients[i]->pid);
		total += loads[i];
	}
	contexts_run();
	clients_wait();

	EXPECT_EQ(event_count(&self->all), 100000);
	for (int i = 0; i < CHANNELS; i++) {
		long long truth = clients[i]->result.resident_ns;

		TH_LOG("channel %d: %lld ns of %lld", i, event_count(&residency[i]), truth);
		EXPECT_EQ(event_count(&switches[i]), loads[i]);
		EXPECT_NEAR(event_count(&residency[i]), truth, truth / 100);
	}
}

GPU_TEST(nouveau, reading_the_ring_leaves_the_l2_alone)
{
	long long operations;
	char text[4096];
	FILE *ring;

	context_new(MS, 1000000, QEMU_GPU_CTXSW_WFI);
	contexts_run();
	operations = hwctl_number("ctxsw.l2-operations");
	ASSERT_GT(operations, 0);

	sleep_ns(100 * MS);
	ring = fopen(DEBUGFS "ctxsw_trace_ring", "r");
	while (fread(text, 1, sizeof(text), ring))
		;
	EXPECT_FALSE(ferror(ring));
	EXPECT_GE(event_count(&self->all), 100);
	EXPECT_EQ(hwctl_number("ctxsw.l2-operations"), operations);
}

/* The engine also stops and starts, whenever the last channel goes. */
GPU_TEST(nouveau, killed_clients_keep_their_switches)
{
	long long loads = -hwctl_number("ctxsw.switches"), owned = 0;

	for (int round = 0; round < 12; round++) {
		int number = 1 + round % 3;
		struct event events[3];
		pid_t pids[3];

		for (int i = 0; i < number; i++) {
			pids[i] = client_new(5 * FAST_NS, 1000000, QEMU_GPU_CTXSW_WFI)->pid;
			events[i] = count_for(SWITCHES, pids[i]);
		}
		contexts_run();
		for (int i = 0; i < number; i++) {
			sleep_ns(5 * MS + 7 * US * round);
			kill(pids[i], SIGKILL);
			waitpid(pids[i], NULL, 0);
			EXPECT_GT(event_count(&events[i]), 0);
			owned += event_count(&events[i]);
			event_close(&events[i]);
		}
		EXPECT_STREQ(first_line(PMU "state"), "asleep");
	}

	loads += hwctl_number("ctxsw.switches");
	EXPECT_EQ(event_count(&self->all), loads);
	EXPECT_EQ(owned, loads);
}

GPU_TEST(nouveau, tracing_goes_on_after_each_recovery)
{
	struct event mine = count_for(RESETS, getpid());

	keep_awake();
	for (int round = 1; round <= 3; round++) {
		int fd = context_new(10000 * MS, 1, QEMU_GPU_CTXSW_WFI);

		contexts_run();
		set_key_later(10 * MS, 0, "ctxsw.fault=hang");
		EXPECT_EQ(context_finish(fd) ? errno : 0, EIO);
		context_close(fd);
		make_switches(100, MS);
		EXPECT_EQ(event_count(&mine), round);
		EXPECT_EQ(event_count(&self->all), 101 * round);
	}
}

int main(int argc, char **argv)
{
	ctxsw_prepare();
	return test_harness_run(argc, argv);
}
