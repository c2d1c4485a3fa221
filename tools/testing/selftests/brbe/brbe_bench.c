// SPDX-License-Identifier: GPL-2.0
/*
 * Costs in instructions and register accesses. Run it with --icount, where a
 * nanosecond is an instruction. Each figure is the difference between a run
 * with and a run without, per operation; one line each: name, tab, value.
 */
#include <stdio.h>
#include <unistd.h>

#include "probe.h"
#include "system.h"
#include "workloads.h"

#define PERIOD		100003
#define SAMPLES		1000
#define SNAPSHOTS	10000

struct cost {
	double instructions, accesses;
};

/* The counters stop in the overflow handler, so only the clock sees all of it. */
static struct cost measure(void (*work)(void), struct event *event)
{
	struct cost cost;

	/* Let the deferred work of closing earlier events finish. */
	sleep(3);
	keep_the_cpu();
	cost.accesses = -hwctl_number("brbe.accesses");
	event_ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
	cost.instructions = -now_ns();
	work();
	cost.instructions += now_ns();
	event_ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
	cost.accesses += hwctl_number("brbe.accesses");
	return cost;
}

static struct cost excess(struct cost with, struct cost without, double operations)
{
	return (struct cost) {
		(with.instructions - without.instructions) / operations,
		(with.accesses - without.accesses) / operations,
	};
}

static void report(const char *name, struct cost cost)
{
	printf("%s: instructions\t%.0f\n", name, cost.instructions);
	printf("%s: BRBE accesses\t%.0f\n", name, cost.accesses);
}

static void compute(void)
{
	spin(SAMPLES * PERIOD / 4);
}

/* The cost of one interrupt, in which @events events overflow */
static struct cost sample_cost(__u64 branches, int events)
{
	struct perf_event_attr attr = event_attr(branches, PERIOD);
	struct event counting = event_open(event_attr(0, 0)), group[2];
	struct cost without = measure(compute, &counting), with;
	struct sample sample;
	long samples = 0;

	attr.exclude_kernel = 1;
	for (int i = 0; i < events; i++) {
		attr.disabled = !i;
		group[i] = event_open_in(attr, 0, -1, i ? group[0].fd : -1);
	}
	with = measure(compute, group);

	while (event_next(group, &sample))
		samples++;
	for (int i = 0; i < events; i++)
		event_close(&group[i]);
	event_close(&counting);
	return excess(with, without, samples);
}

static void call(void)
{
	for (int i = 0; i < SNAPSHOTS; i++)
		getppid();
}

static struct cost calls_with(struct bpf_program *program, struct event *event)
{
	struct bpf_link *link = probe_attach(program);
	struct cost cost = measure(call, event);

	bpf_link__destroy(link);
	return cost;
}

static void snapshots(void)
{
	struct event event = event_open(event_attr(B_ALL, 0));
	struct cost without = calls_with(probe->progs.exit_0, &event);
	struct cost with_32 = calls_with(probe->progs.exit_32, &event);
	struct cost with_64 = calls_with(probe->progs.exit_64, &event);
	struct perf_branch_entry *entries = probe->bss->at_exit.entries;

	/* A kernel without snapshots has no such figures. */
	if (!probe->bss->at_exit.succeeded)
		return;

	report("Snapshot of 32 records", excess(with_32, without, SNAPSHOTS));
	report("Snapshot of 64 records", excess(with_64, without, SNAPSHOTS));
	printf("Entries newer than the traced function\t%d\n", entries_since_getppid(entries, 64));
}

int main(void)
{
	struct cost plain;

	system_prepare();
	probe_load();

	plain = sample_cost(0, 1);
	printf("Sample without branches: instructions\t%.0f\n", plain.instructions);
	report("Extra for 64 records", excess(sample_cost(B_ALL, 1), plain, 1));
	report("Extra for 64 user records", excess(sample_cost(B(ANY) | B(USER), 1), plain, 1));
	report("Extra for two events at once", excess(sample_cost(B_ALL, 2), sample_cost(0, 2), 1));
	snapshots();
	return 0;
}
