// SPDX-License-Identifier: GPL-2.0
/*
 * What sampling costs, under --icount. One line each: name, tab, value.
 */
#include "common.h"

#define SPINS 300000000

static void print_reads(const char *name, int outcome)
{
	long long before = hwctl_number("pc.reads");
	struct outcomes seen = watch(16000);

	printf("%s\t%lld\n", name, 100 * (hwctl_number("pc.reads") - before) / seen.of[outcome]);
}

/* Return the samples a second that are written while the CPU is wanted, and their cost. */
static long long rate(long interval, long long *cost, long long *lost)
{
	long long alone = time_to_spin(SPINS), time, samples, dropped;
	struct perf_event_attr attr = sampling(interval);
	struct event event, missed;
	__u64 values[2];

	attr.read_format = PERF_FORMAT_LOST;
	event = open_on_gpu(attr);
	overwrite_ring(&event);
	missed = count(LOST);
	time = time_to_spin(SPINS);
	if (read(event.fd, values, sizeof(values)) != sizeof(values))
		exit(1);
	samples = values[0];
	dropped = values[1];
	*lost = dropped + event_count(&missed);
	event_close(&missed);
	event_close(&event);

	*cost = (time - alone) / samples;
	return samples * 1000 * MS / time;
}

static void costs(const char *name)
{
	long too_fast = read_number(PMU "caps/min_interval") - 1, slow_enough = 1000;
	long long cost, lost;

	rate(0, &cost, &lost);
	printf("%s: instructions per sample\t%lld\n", name, cost);

	while (slow_enough - too_fast > 1) {
		long interval = (slow_enough + too_fast) / 2;

		rate(interval, &cost, &lost);
		*(lost ? &too_fast : &slow_enough) = interval;
	}
	printf("%s: highest rate without loss, 1,000/s\t%lld\n", name,
	       rate(slow_enough, &cost, &lost) / 1000);
}

int main(void)
{
	pc_prepare();
	/* Otherwise it is perf's own limit that would be measured. */
	limit_sample_rate("10000000");

	print_reads("wave_read: register reads per 100 empty slots", EMPTY);
	set_key("occupancy", "100");
	process_at(CODE);
	print_reads("wave_read: register reads per 100 samples", SAMPLES);
	costs("wave_read");
	return 0;
}
