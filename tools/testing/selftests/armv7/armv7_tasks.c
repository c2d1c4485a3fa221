// SPDX-License-Identifier: GPL-2.0
/*
 * Samples belong to the task whose periods ended, and the rest is reported lost
 * exactly once. Run it on one CPU.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/random.h>
#include <time.h>

#include "common.h"
#include "kselftest_harness.h"

#define PERIOD		100003
#define SAMPLE_LIMIT	"/proc/sys/kernel/perf_event_max_sample_rate"
#define TIME_LIMIT	"/proc/sys/kernel/perf_cpu_time_max_percent"

struct reading {
	__u64 count, lost;
};

static struct reading read_with_losses(struct event *event)
{
	struct reading reading;

	if (read(event->fd, &reading, sizeof(reading)) != sizeof(reading))
		err(1, "reading an event");
	return reading;
}

/* Count nothing in user mode for 2 ms, after which a timer expects no sample soon. */
static void work_in_the_kernel(void)
{
	static char bytes[64 << 10];

	if (getrandom(bytes, sizeof(bytes), GRND_INSECURE) != sizeof(bytes))
		err(1, "getrandom");
}

static struct event start_cpu_wide(enum modes modes)
{
	struct perf_event_attr attr = raw_event(CYCLES, modes, PERIOD);
	struct event event;

	attr.sample_type = PERF_SAMPLE_TID;
	event = event_open_in(attr, -1, 0, -1);
	event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0);
	return event;
}

static int samples_of(struct event *event, pid_t pid)
{
	const struct perf_event_header *header;
	int samples = 0;

	while ((header = event_record(event))) {
		if (header->type == PERF_RECORD_SAMPLE)
			samples += *(const pid_t *)(header + 1) == pid;
	}
	return samples;
}

FIXTURE(limited) {};

FIXTURE_SETUP(limited)
{
	write_text(TIME_LIMIT, "25");
}

FIXTURE_TEARDOWN_PARENT(limited)
{
	limit_sample_rate(USUAL_SAMPLE_RATE);
}

TEST_F(limited, bursts_are_not_charged_to_the_idle_task)
{
	int rounds = 0, samples;
	struct event event;
	clock_t cpu_us;

	limit_sample_rate(IDLE_SAMPLE_RATE);
	event = start_cpu_wide(ALL);
	cpu_us = clock();
	for (int i = 0; i < 200; i++) {
		int length = 300 + rand() % 400;

		spin(length);
		rounds += length;
		usleep(5000 + rand() % 1000);
	}
	cpu_us = clock() - cpu_us;
	samples = samples_of(&event, getpid());

	/* The kernel adds 2 to 5% to the bursts, which the scheduler's account includes. */
	EXPECT_GE(samples, rounds / 100 * 97 / 100);
	EXPECT_LE(samples, cpu_us * 1000LL / PERIOD * 103 / 100);
}

/* A late timer would find this task in user mode. Its turns are whole periods long. */
static pid_t start_busy_partner(void)
{
	pid_t partner = fork_partner();

	while (!partner) {
		spin(3 * PERIOD / 1000);
		sched_yield();
	}
	return partner;
}

static void check_bursts_before_switches(struct __test_metadata *_metadata)
{
	pid_t partner = start_busy_partner();
	struct event event = start_cpu_wide(USER);
	int rounds = 0;

	for (int i = 0; i < 100; i++) {
		int length = 100 + rand() % 200;

		work_in_the_kernel();
		spin(length);
		rounds += length;
		sched_yield();
	}
	stop_task(partner);
	EXPECT_NEAR(samples_of(&event, getpid()), rounds / 100, 3);
}

TEST(bursts_are_not_charged_to_the_next_task)
{
	check_bursts_before_switches(_metadata);
}

/* With an event of its own, a task takes another path through the perf core's switch. */
TEST(nor_are_those_of_a_task_with_a_software_event)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .type = PERF_TYPE_SOFTWARE };

	attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	event_open(attr);
	check_bursts_before_switches(_metadata);
}

TEST(samples_due_at_exit_are_written)
{
	struct perf_event_attr attr = raw_event(CYCLES, USER, PERIOD);
	struct event event;

	attr.inherit = 1;
	attr.disabled = 0;
	attr.sample_type = PERF_SAMPLE_TID;
	event = event_open_in(attr, 0, 0, -1);
	keep_the_cpu();
	for (int periods = 1; periods <= 20; periods++) {
		pid_t child = fork();

		if (!child) {
			work_in_the_kernel();
			spin(periods * 100 + 5);
			_exit(0);
		}
		waitpid(child, NULL, 0);
		EXPECT_EQ(samples_of(&event, child), periods);
	}
}

static sig_atomic_t signals;

static void count_signal(int number)
{
	__atomic_add_fetch(&signals, 1, __ATOMIC_RELAXED);
}

TEST(period_that_ends_just_before_a_disable_gives_its_signal)
{
	signal(SIGIO, count_signal);
	for (int i = 1; i <= 10; i++) {
		struct event event = event_open(raw_event(INSTRUCTIONS, USER, PERIOD));

		ASSERT_EQ(fcntl(event.fd, F_SETOWN, getpid()), 0);
		ASSERT_EQ(fcntl(event.fd, F_SETFL, O_ASYNC), 0);
		event_ioctl(&event, PERF_EVENT_IOC_REFRESH, 1);
		work_in_the_kernel();
		spin(101);
		event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);
		/* On one CPU, the signal may wait for the next tick. */
		spin(20000);
		EXPECT_EQ(__atomic_load_n(&signals, __ATOMIC_RELAXED), i);
		event_close(&event);
	}
}

FIXTURE(throttled) {};
FIXTURE_SETUP(throttled) {}
FIXTURE_TEARDOWN(throttled) {}

FIXTURE_VARIANT(throttled) {
	bool in_a_child;
};

FIXTURE_VARIANT_ADD(throttled, own_event) { false };
FIXTURE_VARIANT_ADD(throttled, inherited_event) { true };

/* perf adds what read() gives to what the records say. */
TEST_F(throttled, reports_each_loss_once)
{
	struct perf_event_attr attr = raw_event(CYCLES, ALL, 50);
	struct reading reading;
	struct profile profile;
	struct event event;

	attr.read_format = PERF_FORMAT_LOST;
	attr.inherit = variant->in_a_child;
	event = event_open_in(attr, 0, 0, -1);
	event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0);
	if (!variant->in_a_child) {
		spin(100000);
	} else if (!fork()) {
		spin(100000);
		_exit(0);
	}
	wait(NULL);
	event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);

	reading = read_with_losses(&event);
	profile = take_profile(&event);
	EXPECT_GT(reading.lost, 0);
	EXPECT_EQ(profile.lost, 0);
	/* Each of the two tasks leaves a period unfinished. */
	EXPECT_NEAR(profile.samples + reading.lost, reading.count / 50, variant->in_a_child);
}

/* The first period is one event, and the core needs a while to find the right one. */
TEST(frequency_invents_no_losses)
{
	for (int limit = 1; limit <= 5; limit++) {
		struct perf_event_attr attr = raw_event(CYCLES, ALL, 4000);
		struct profile profile;
		struct event event;

		attr.freq = 1;
		event = event_open(attr);
		event_ioctl(&event, PERF_EVENT_IOC_REFRESH, limit);
		spin(100000);
		profile = take_profile(&event);
		EXPECT_EQ(profile.samples, limit);
		/* One sample would have covered all that was counted after the last. */
		EXPECT_LE(profile.lost, 1);
		event_close(&event);
	}
}

/* The core allows a sample 2.5 microseconds, and one takes about half of that. */
TEST_F(limited, bursts_leave_the_systems_sample_limit_alone)
{
	struct event event = event_start(raw_event(SW_INCR, ALL, 1));

	ASSERT_EQ(read_number(SAMPLE_LIMIT), 100000);
	for (int i = 0; i < 100; i++) {
		increment_by_file("100");
		spin(10000);
	}
	EXPECT_EQ(take_profile(&event).samples, 10000);
	EXPECT_EQ(read_number(SAMPLE_LIMIT), 100000);
}

int main(int argc, char **argv)
{
	system_prepare();
	return test_harness_run(argc, argv);
}
