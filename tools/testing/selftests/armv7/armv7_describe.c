// SPDX-License-Identifier: GPL-2.0
/*
 * Prints what the driver makes of many events, for comparing two drivers: the
 * errno, or what reaches the hardware. Run it on one CPU.
 */
#include <stdio.h>
#include <string.h>

#include "common.h"

static void describe(const char *what, unsigned int number, struct perf_event_attr attr)
{
	int error = event_errno(attr, 0, -1);
	struct event event;

	printf("%s %#x: ", what, number);
	if (error) {
		puts(strerrorname_np(error));
		return;
	}
	event = event_start(attr);
	/* The cycle counter leaves counter 0 as it was. */
	if (attr.type == PERF_TYPE_HARDWARE && attr.config == PERF_COUNT_HW_CPU_CYCLES)
		puts("opens");
	else
		printf("%#llx\n", hwctl_number("pmu.type0"));
	event_close(&event);
}

static void describe_generic(const char *what, int type, int config)
{
	struct perf_event_attr attr = raw_event(config, ALL, 0);

	attr.type = type;
	describe(what, config, attr);
}

/* Print how many of an event a group can hold. */
static void describe_group(const char *what, int code, bool leader_disabled)
{
	struct perf_event_attr attr = raw_event(code, ALL, 0);
	struct event events[32];
	int size = 1;

	attr.disabled = leader_disabled;
	events[0] = event_open(attr);
	attr.disabled = 0;
	while (!event_errno_in(attr, 0, -1, events[0].fd))
		events[size++] = open_sibling(events, code, ALL);
	printf("group of %s: %d\n", what, size);
	while (size--)
		event_close(&events[size]);
}

int main(void)
{
	struct perf_event_attr attr;

	system_prepare();
	for (int i = 0; i <= PERF_COUNT_HW_MAX; i++)
		describe_generic("hardware", PERF_TYPE_HARDWARE, i);
	for (int cache = 0; cache <= PERF_COUNT_HW_CACHE_MAX; cache++) {
		for (int op = 0; op <= PERF_COUNT_HW_CACHE_OP_MAX; op++) {
			for (int result = 0; result <= PERF_COUNT_HW_CACHE_RESULT_MAX; result++)
				describe_generic("cache", PERF_TYPE_HW_CACHE,
						 cache | op << 8 | result << 16);
		}
	}
	describe_generic("cache", PERF_TYPE_HW_CACHE, 1 << 24);
	describe_generic("raw", PERF_TYPE_RAW, 0x1241b);

	for (int flags = 0; flags < 64; flags++) {
		attr = raw_event(INSTRUCTIONS, ALL, 0);
		attr.exclude_user = flags;
		attr.exclude_kernel = flags >> 1;
		attr.exclude_hv = flags >> 2;
		attr.exclude_idle = flags >> 3;
		attr.exclude_host = flags >> 4;
		attr.exclude_guest = flags >> 5;
		describe("exclude", flags, attr);
	}

	attr = raw_event(INSTRUCTIONS, ALL, 1000000);
	describe("sampling", 0, attr);
	attr.precise_ip = 2;
	describe("precise", 0, attr);
	attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	describe("branches", 0, attr);

	describe_group("instructions", INSTRUCTIONS, false);
	describe_group("instructions, leader disabled", INSTRUCTIONS, true);
	describe_group("cycles", CYCLES, false);
	return 0;
}
