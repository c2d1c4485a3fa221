// SPDX-License-Identifier: GPL-2.0
/*
 * Sessions that race, and events that outlive their GPU or CPU. This needs two CPUs.
 */
#include <glob.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "common.h"
#include "kselftest_harness.h"

#define SPANS 1000
/* An event's clock and the driver's are compared to within this. */
#define SLACK_NS (2 * US * slowdown())

static void come_and_go(__u64 method)
{
	run_on_cpu(1);
	for (;;) {
		struct event event = open_on_gpu(every(method, 0));

		sleep_ns(rand() % (2 * BRISK_NS));
		event_close(&event);
		sleep_ns(rand() % (2 * BRISK_NS));
	}
}

FIXTURE(life) {};
FIXTURE_VARIANT(life) { __u64 method; };
FIXTURE_VARIANT_ADD(life, wave_read) { WAVE_READ };
FIXTURE_VARIANT_ADD(life, host_trap) { HOST_TRAP };
FIXTURE_SETUP(life) { sleep_ns(SETTLE_NS); }
FIXTURE_TEARDOWN(life) { restore_gpu(); }

GPU_TEST(life, a_thousand_enables_beside_a_user_who_is_killed)
{
	struct perf_event_attr attr = sampling(variant->method, BRISK_US);
	static long long on[SPANS], off[SPANS];
	long long samples = 0, accesses;
	const struct sample *sample;
	struct event event;
	int status, span = 0;
	pid_t other;

	/* So some traps are in flight at most stops. */
	set_key("trap-ns", "%lld", BRISK_NS / 8);
	set_key("handler-ns", "%lld", BRISK_NS / 4);
	waves_at(CODE);
	attr.disabled = 1;
	event = open_on_gpu(attr);
	other = fork();
	if (!other)
		come_and_go(variant->method);

	srand(7);
	for (int i = 0; i < SPANS; i++) {
		on[i] = raw_ns();
		event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0);
		sleep_ns(rand() % (2 * BRISK_NS));
		event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);
		off[i] = raw_ns();
		/* Half of the starts race with the stop before them. */
		if (rand() % 2)
			sleep_ns(rand() % (2 * BRISK_NS));
		if (i == SPANS / 2)
			kill(other, SIGKILL);
	}
	wait(&status);
	EXPECT_EQ(status, SIGKILL);

	sleep_ns(10 * BRISK_NS);
	accesses = hwctl_number("pc.accesses");
	sleep_ns(100 * MS);
	EXPECT_EQ(hwctl_number("pc.accesses"), accesses);
	EXPECT_EQ(hwctl_number("pc.selector"), BROADCAST);
	EXPECT_EQ(hwctl_number("pc.flagged") + hwctl_number("pc.in-handler"), 0);
	EXPECT_EQ(session_number(variant->method, "users"), 1);
	EXPECT_EQ(session_number(variant->method, "active"), 0);

	for (long long dropped = 0; (sample = next_sample(&event, &dropped)); samples++) {
		for (span = SPANS - 1; span && on[span] > sample->time + SLACK_NS; span--)
			;
		ASSERT_GE(sample->time + SLACK_NS, on[span]);
		ASSERT_LE(sample->time, off[span] + SLACK_NS);
	}
	EXPECT_GT(samples, SPANS * cu_count() / 5);
}

/* Return how many threads were moved. */
static int move_samplers(int cpu)
{
	int moved = 0;
	cpu_set_t set;
	glob_t tasks;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (glob("/proc/[0-9]*/comm", 0, NULL, &tasks))
		return 0;
	for (size_t i = 0; i < tasks.gl_pathc; i++) {
		/* A task may have ended since it was listed. */
		FILE *file = fopen(tasks.gl_pathv[i], "r");
		pid_t pid = atoi(tasks.gl_pathv[i] + strlen("/proc/"));
		int method;

		if (!file)
			continue;
		if (fscanf(file, "gpu_pc_0/%d", &method) == 1)
			moved += !sched_setaffinity(pid, sizeof(set), &set);
		fclose(file);
	}
	globfree(&tasks);
	return moved;
}

/* The thread then has to call the events' CPU in each round, and wait for it. */
GPU_TEST(life, a_sampler_on_another_cpu_loses_no_round)
{
	struct event lost = open_on_gpu(every(variant->method | LOST, BRISK_US));

	waves_at(CODE);
	ASSERT_EQ(move_samplers(1), 1);
	event_ioctl(&lost, PERF_EVENT_IOC_RESET, 0);
	time_to_spin(100 * MS);
	EXPECT_EQ(event_count(&lost), 0);
}

GPU_TEST(life, events_follow_to_another_cpu)
{
	struct event event = open_on_gpu(sampling(variant->method, BRISK_US));
	long long samples = 0, dropped = 0;

	waves_at(CODE);
	for (int cpu = 0; cpu < 2; cpu++) {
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
	EXPECT_EQ(session_number(variant->method, "active"), 1);
}

FIXTURE(going) {};
FIXTURE_VARIANT(going) { void (*go)(void); void (*come)(void); bool with_waves; };
FIXTURE_VARIANT_ADD(going, unbind) { unbind, bind_again, true };
FIXTURE_VARIANT_ADD(going, unplug) { unplug, plug, true };
FIXTURE_VARIANT_ADD(going, vanish) { fall_off, reappear, true };
FIXTURE_VARIANT_ADD(going, rmmod) { unload, load, false };
FIXTURE_SETUP(going) {}
FIXTURE_TEARDOWN(going) { restore_gpu(); }

GPU_TEST(going, counts_freeze_and_the_name_stays)
{
	struct event old[] = { count(WAVE_READ), count(HOST_TRAP) };
	long long frozen[2], accesses;
	long type = read_number(PMU "type");
	int fd = waves_at(CODE);

	sleep_ns(20 * MS);
	if (!variant->with_waves)
		close(fd);
	variant->go();

	accesses = hwctl_number("pc.accesses");
	for (int i = 0; i < 2; i++) {
		frozen[i] = event_count(&old[i]);
		EXPECT_GT(frozen[i], 0);
		event_ioctl(&old[i], PERF_EVENT_IOC_DISABLE, 0);
		event_ioctl(&old[i], PERF_EVENT_IOC_ENABLE, 0);
		EXPECT_EQ(event_errno(counting(METHOD(i)), -1, 0), ENODEV);
	}
	sleep_ns(20 * MS);
	EXPECT_EQ(hwctl_number("pc.accesses"), accesses);
	if (variant->with_waves)
		EXPECT_EQ(ioctl(fd, QEMU_GPU_PC_STOP) ? errno : 0, ENODEV);

	/* The old events no longer fix the interval. */
	variant->come();
	EXPECT_EQ(read_number(PMU "type"), type);
	waves_at(CODE);
	for (int i = 0; i < 2; i++) {
		EXPECT_GT(watch(METHOD(i), BRISK_US, 10).of[SAMPLES], 0);
		EXPECT_EQ(event_count(&old[i]), frozen[i]);
		event_close(&old[i]);
		EXPECT_EQ(session_number(METHOD(i), "users"), 0);
	}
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
	waves_at(CODE);
	event = open_on_gpu(every(variant->method, 0));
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
	system_prepare();
	return test_harness_run(argc, argv);
}
