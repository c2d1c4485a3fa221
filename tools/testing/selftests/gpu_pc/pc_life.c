// SPDX-License-Identifier: GPL-2.0
/*
 * Sessions that race, and events that outlive their GPU or CPU. This needs two CPUs.
 */
#include <signal.h>
#include <sys/wait.h>

#include "common.h"
#include "kselftest_harness.h"

#define SPANS 1000
/* An event's clock and the driver's are compared to within this. */
#define SLACK_NS (2 * US * slowdown())

static void come_and_go(void)
{
	run_on_cpu(1);
	for (;;) {
		struct event event = open_on_gpu(every(SAMPLES, 0));

		sleep_ns(rand() % PROBES_NS(32));
		event_close(&event);
		sleep_ns(rand() % PROBES_NS(32));
	}
}

FIXTURE(life) {};
FIXTURE_SETUP(life) { sleep_ns(SETTLE_NS); }
FIXTURE_TEARDOWN(life) { pc_restore(); }

GPU_TEST(life, a_thousand_enables_beside_a_user_who_is_killed)
{
	struct perf_event_attr attr = sampling(BRISK_US);
	static long long on[SPANS], off[SPANS];
	long long samples = 0, accesses;
	const struct sample *sample;
	struct event event;
	int status, span = 0;
	pid_t other;

	process_at(CODE);
	attr.disabled = 1;
	event = open_on_gpu(attr);
	other = fork();
	if (!other)
		come_and_go();

	srand(7);
	for (int i = 0; i < SPANS; i++) {
		on[i] = raw_ns();
		event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0);
		sleep_ns(rand() % PROBES_NS(32));
		event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);
		off[i] = raw_ns();
		/* Half of the starts race with the stop before them. */
		if (rand() % 2)
			sleep_ns(rand() % PROBES_NS(32));
		if (i == SPANS / 2)
			kill(other, SIGKILL);
	}
	waitpid(other, &status, 0);
	EXPECT_EQ(status, SIGKILL);

	sleep_ns(10 * BRISK_NS);
	accesses = hwctl_number("pc.accesses");
	sleep_ns(100 * MS);
	EXPECT_EQ(hwctl_number("pc.accesses"), accesses);
	EXPECT_EQ(hwctl_number("pc.selector"), BROADCAST);
	EXPECT_EQ(session_number("users"), 1);
	EXPECT_EQ(session_number("active"), 0);

	for (long long dropped = 0; (sample = next_sample(&event, &dropped)); samples++) {
		for (span = SPANS - 1; span && on[span] > sample->time + SLACK_NS; span--)
			;
		ASSERT_GE(sample->time + SLACK_NS, on[span]);
		ASSERT_LE(sample->time, off[span] + SLACK_NS);
	}
	EXPECT_GT(samples, 3 * SPANS);
}

/* The thread then has to call the events' CPU in each step, and wait for it. */
GPU_TEST(life, a_sampler_on_another_cpu_loses_no_round)
{
	struct event lost = open_on_gpu(every(LOST, BRISK_US));

	process_at(CODE);
	ASSERT_TRUE(move_sampler(1));
	event_ioctl(&lost, PERF_EVENT_IOC_RESET, 0);
	time_to_spin(100 * MS);
	EXPECT_EQ(event_count(&lost), 0);
}

GPU_TEST(life, events_follow_to_another_cpu)
{
	struct event event = open_on_gpu(sampling(BRISK_US));
	long long samples = 0, dropped = 0;

	process_at(CODE);
	for (int cpu = can_go_offline(0) ? 0 : 1; cpu < 2; cpu++) {
		long long before;

		set_cpu_online(cpu, false);
		EXPECT_EQ(read_number(PMU "cpumask"), !cpu);
		while (next_sample(&event, &dropped))
			samples++;
		before = samples;
		sleep_ns(20 * BRISK_NS);
		while (next_sample(&event, &dropped))
			samples++;
		EXPECT_GT(samples - before, 10 * cu_count());
		set_cpu_online(cpu, true);
	}
	EXPECT_EQ(session_number("active"), 1);
}

/* Each switch to such a task has perf stop and start the CPU's other events. */
GPU_TEST(life, a_task_with_a_pinned_event_gets_to_run)
{
	struct perf_event_attr pinned = {
		.size = sizeof(pinned),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CONTEXT_SWITCHES,
		.pinned = 1,
	};
	struct event event;
	int status = -1;
	pid_t task;

	/* The sampler's thread would wake on an idle CPU, and harm nobody. */
	set_cpu_online(1, false);
	process_at(CODE);
	event = open_on_gpu(every(SAMPLES, 0));
	task = fork();
	if (!task) {
		struct event switches = event_open(pinned);

		for (int i = 0; i < 10; i++)
			sleep_ns(MS);
		_exit(event_count(&switches) > 100);
	}
	for (int i = 0; i < 20 && !waitpid(task, &status, WNOHANG); i++)
		sleep_ns(5 * MS * slowdown());
	/* This frees a task that the sampler's thread keeps from running. */
	event_close(&event);
	set_cpu_online(1, true);
	EXPECT_EQ(status, 0);
}

int main(int argc, char **argv)
{
	pc_prepare();
	return test_harness_run(argc, argv);
}
