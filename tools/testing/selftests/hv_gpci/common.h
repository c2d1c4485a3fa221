/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the hv_gpci tests share. Their expected values come from the model's
 * documented rates, and the clock.
 */
#ifndef COMMON_H
#define COMMON_H

#include "perf.h"
#include "system.h"

#define PMU		"/sys/bus/event_source/devices/hv_gpci/"
#define OWN		0xffffffffU
#define LEVEL		(1ULL << 63)

#define QUEUING		0xe0
#define QUEUING_EVENTS	9

/* An enabled event on a field */
struct perf_event_attr field(__u32 request, __u32 index, __u32 offset, __u8 length);

/* The same for the @n-th counter of request 0xe0, of partition 1 */
struct perf_event_attr queuing(int n);

struct event open_on_cpu0(struct perf_event_attr attr, int group_fd);

/* Open the nine events of request 0xe0, disabled, as one group or not. */
void open_queuing(struct event *events, bool grouped);

/* Read a group. Return 0, or the errno. */
int read_group(struct event *leader, __u64 *values);

/* What the model adds to a counter in a microsecond */
static inline __u64 rate(int unit, int offset)
{
	return 100 * unit + offset / 8 + 1;
}

/* Let time pass without idling, which makes an --icount clock leap. */
void busy_us(int us);

/* Put the model's keys back to their defaults. */
void reset_model(void);

/* Return the hypercalls since the last call of this. */
long long new_calls(void);

/* Measures an event's growth against the clock */
struct watch {
	struct event *event;
	long long count, ns;
};

struct watch watch_start(struct event *event);

/* Return the microseconds by which the growth so far misses @rate; negative is too little. */
long long watch_error(struct watch *watch, __u64 rate);

/* What a read may take, in microseconds */
#define SLACK		(100 * slowdown())

#endif
