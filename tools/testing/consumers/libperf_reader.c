// SPDX-License-Identifier: GPL-2.0
/*
 * Counts a known loop through libperf, and prints the user page's index and the count.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <perf/core.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>
#include <stdio.h>

static void count(int code)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.config = code,
		.config1 = 1 << 1,
		.exclude_kernel = 1,
	};
	struct perf_thread_map *threads = perf_thread_map__new_dummy();
	struct perf_evsel *evsel = perf_evsel__new(&attr);
	struct perf_counts_values before, after;
	struct perf_event_mmap_page *page;
	int rounds = 500000;

	perf_thread_map__set_pid(threads, 0, 0);
	if (perf_evsel__open(evsel, NULL, threads) || perf_evsel__mmap(evsel, 0))
		errx(1, "cannot open event %#x", code);
	page = perf_evsel__mmap_base(evsel, 0, 0);

	perf_evsel__read(evsel, 0, 0, &before);
	asm volatile("1: subs %0, #1\nbne 1b" : "+r" (rounds) : : "cc");
	perf_evsel__read(evsel, 0, 0, &after);
	printf("%u %llu\n", page->index, (unsigned long long)(after.val - before.val));
}

int main(void)
{
	libperf_init(NULL);
	count(0xff);
	count(0x08);
	return 0;
}
