// SPDX-License-Identifier: GPL-2.0
/*
 * What tracing costs, under --icount. One line each: name, tab, value.
 */
#include <limits.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "common.h"

#define SPINS 300000000
#define CALLS 4000

/* Return how long a fixed amount of work takes while the GPU switches, and how often it did. */
static long long spin(long long slice_ns, long long *switches)
{
	int fd = context_new(slice_ns, 1000000000, QEMU_GPU_CTXSW_WFI);
	long long time;

	contexts_run();
	sleep_ns(20 * MS);
	*switches = -context_result(fd).loads;
	time = time_to_spin(SPINS);
	*switches += context_result(fd).loads;
	context_close(fd);
	return time;
}

static void cost(const char *name, struct event *events, int number, long long idle)
{
	long long switches, time = spin(10 * US, &switches);

	printf("%s: instructions per record\t%lld\n", name, (time - idle) / switches);
	while (number--)
		event_close(&events[number]);
}

/* The burst begins at the worst time, which is just after a poll of the idle GPU. */
static bool holds(long long slice_ns)
{
	struct event switches = count(SWITCHES), lost = count(LOST);
	long long polls;
	bool held;

	for (int i = 0; i < 2; i++)
		client_new(slice_ns, 100000, QEMU_GPU_CTXSW_WFI);
	sleep_ns(20 * MS);
	polls = statistic("polls");
	while (statistic("polls") == polls)
		sleep_ns(10 * US);
	contexts_run();
	clients_wait();
	held = event_count(&switches) == 200000 && !event_count(&lost);
	event_close(&switches);
	event_close(&lost);
	return held;
}

/* Take the cheapest batch, which is one that no tick or poll has interrupted. */
static double system_call_cost(void)
{
	long long least = LLONG_MAX;

	for (int batch = 0; batch < 100; batch++) {
		long long ns = -now_ns();

		for (int i = 0; i < CALLS; i++)
			getppid();
		ns += now_ns();
		least = MIN(least, ns);
	}
	return (double)least / CALLS;
}

/* Another process records the idle GPU, with the attributes that perf record uses. */
static void bystander(void)
{
	struct perf_event_attr attr = sampling(SWITCHES);
	struct event event;

	printf("Another task's system call, no recording\t%.0f\n", system_call_cost());
	attr.sample_id_all = 1;
	event = open_on_gpu(attr);
	sleep_ns(20 * MS);
	fflush(stdout);
	if (!fork()) {
		printf("The same, while the GPU is recorded\t%.0f\n", system_call_cost());
		exit(0);
	}
	wait(NULL);
	event_close(&event);
}

int main(void)
{
	static const __u64 all[] = { SWITCHES, RESIDENCY, PREEMPT_TIME, SAVE_TIME, RESTORE_TIME,
				     LOST, INVALID };
	long long idle, switches, accesses, too_fast = 100, slow_enough = 10000;
	struct event events[7];

	ctxsw_prepare();
	keep_awake();

	accesses = hwctl_number("ctxsw.index-accesses");
	idle = spin(10 * US, &switches);
	printf("No event open: accesses to the ring's indices\t%lld\n",
	       hwctl_number("ctxsw.index-accesses") - accesses);

	events[0] = count(SWITCHES);
	accesses = hwctl_number("ctxsw.accesses");
	switches = hwctl_number("ctxsw.switches");
	cost("Counting switches", events, 1, idle);
	printf("The same: register accesses per 100 records\t%lld\n",
	       100 * (hwctl_number("ctxsw.accesses") - accesses) /
	       (hwctl_number("ctxsw.switches") - switches));

	for (int i = 0; i < 7; i++)
		events[i] = count(all[i]);
	cost("Counting all seven events", events, 7, idle);

	events[0] = open_on_gpu(sampling(SWITCHES));
	overwrite_ring(&events[0]);
	cost("Sampling", events, 1, idle);

	bystander();

	while (slow_enough - too_fast > 5) {
		long long slice_ns = (slow_enough + too_fast) / 2;

		*(holds(slice_ns) ? &slow_enough : &too_fast) = slice_ns;
	}
	printf("Highest rate counted without loss, 1,000/s\t%lld\n", MS / slow_enough);
	return 0;
}
