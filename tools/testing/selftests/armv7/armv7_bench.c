// SPDX-License-Identifier: GPL-2.0
/*
 * Costs in instructions, CP15 accesses and ISBs. Run it with --icount, where a
 * nanosecond is an instruction. Each figure is the difference between a run
 * with and a run without, per operation; one line each: name, tab, value.
 */
#include <err.h>
#include <sched.h>
#include <stdio.h>

#include "armv7_counter.h"
#include "common.h"

#define ROUNDS	20000
#define PERIOD	100003

struct cost {
	double instructions, accesses, barriers;
};

static struct cost measure(void (*work)(void), struct event *events, int count)
{
	struct cost cost;

	/* Let the deferred work of closing earlier events finish. */
	sleep(3);
	cost.accesses = -hwctl_number("pmu.accesses");
	cost.barriers = -hwctl_number("pmu.barriers");
	for (int i = 0; i < count; i++)
		event_ioctl(&events[i], PERF_EVENT_IOC_ENABLE, 0);
	cost.instructions = -now_ns();
	work();
	cost.instructions += now_ns();
	for (int i = 0; i < count; i++)
		event_ioctl(&events[i], PERF_EVENT_IOC_DISABLE, 0);
	cost.accesses += hwctl_number("pmu.accesses");
	cost.barriers += hwctl_number("pmu.barriers");
	return cost;
}

/* The partner exists only in here, since it would spin while we wait for hwctl. */
static void switch_tasks(void)
{
	pid_t partner = start_partner();

	for (int i = 0; i < ROUNDS; i++)
		sched_yield();
	stop_task(partner);
}

static struct cost switches_with(int type, bool cycles, int others)
{
	struct event events[5];
	struct cost cost;
	int count;

	for (count = 0; count < cycles + others; count++) {
		struct perf_event_attr attr = raw_event(count < others ? INSTRUCTIONS : CYCLES,
							ALL, 0);

		attr.type = type;
		if (type == PERF_TYPE_SOFTWARE)
			attr.config = PERF_COUNT_SW_DUMMY;
		events[count] = event_open(attr);
	}
	cost = measure(switch_tasks, events, count);
	while (count--)
		event_close(&events[count]);
	return cost;
}

static void switches(void)
{
	struct cost none = switches_with(PERF_TYPE_RAW, false, 0);
	struct cost four = switches_with(PERF_TYPE_RAW, false, 4);
	struct cost five = switches_with(PERF_TYPE_RAW, true, 4);
	/* The perf core has ISBs of its own, when it reads the clock. */
	struct cost core = switches_with(PERF_TYPE_SOFTWARE, true, 4);

	printf("Switch, cycles and four events: CP15 accesses\t%.0f\n", five.accesses / ROUNDS);
	printf("Switch, cycles and four events: ISBs\t%.0f\n",
	       (five.barriers - core.barriers) / ROUNDS);
	printf("Switch, cycles and four events: instructions\t%.0f\n",
	       (five.instructions - none.instructions) / ROUNDS);
	printf("Switch, four events: instructions\t%.0f\n",
	       (four.instructions - none.instructions) / ROUNDS);
}

static void compute(void)
{
	spin(ROUNDS * (PERIOD / 1000));
}

static void samples(const char *name, int code)
{
	struct event counter = event_open(raw_event(code, USER, 0));
	struct event sampler = event_open(raw_event(code, USER, PERIOD));
	struct cost without = measure(compute, &counter, 1), with = measure(compute, &sampler, 1);

	printf("Sample of %s: instructions\t%.0f\n", name,
	       (with.instructions - without.instructions) / take_profile(&sampler).samples);
	event_close(&counter);
	event_close(&sampler);
}

static struct armv7_counter counter;

static void read_by_call(void)
{
	uint64_t value;

	for (int i = 0; i < ROUNDS; i++) {
		if (read(counter.fd, &value, sizeof(value)) < 0)
			err(1, "read");
	}
}

static void read_by_page(void)
{
	uint64_t value;

	for (int i = 0; i < ROUNDS; i++) {
		if (armv7_counter_read(&counter, &value))
			err(1, "armv7_counter_read");
		asm volatile("" : : "r" (value));
	}
}

/* On the stock driver, the header falls back to read(). The loop is included. */
static void reads(void)
{
	struct perf_event_attr attr = raw_event(INSTRUCTIONS, ALL, 0);
	struct event event;

	if (read_number(USER_ACCESS) == 0)
		write_text(USER_ACCESS, "1");
	if (armv7_counter_open(&counter, &attr, -1))
		err(1, "armv7_counter_open");
	event.fd = counter.fd;
	printf("Read by armv7_counter.h: instructions\t%.0f\n",
	       measure(read_by_page, &event, 1).instructions / ROUNDS);
	armv7_counter_close(&counter);

	event = event_open(attr);
	counter.fd = event.fd;
	printf("Read by read(): instructions\t%.0f\n",
	       measure(read_by_call, &event, 1).instructions / ROUNDS);
}

int main(void)
{
	system_prepare();
	/* Otherwise the real-time tasks here would be made to sit out some time. */
	write_text("/proc/sys/kernel/sched_rt_runtime_us", "-1");
	switches();
	samples("cycles", CYCLES);
	samples("an event counter", INSTRUCTIONS);
	reads();
	return 0;
}
