/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Perf events with branch stacks
 */
#ifndef EVENT_H
#define EVENT_H

#include "perf.h"

#define B(name)		PERF_SAMPLE_BRANCH_##name
#define B_ALL		(B(ANY) | B(USER) | B(KERNEL))
#define MAX_RECORDS	64

struct sample {
	__u16 misc;
	__u64 ip;
	__u32 pid, tid;
	__u64 hw_idx;
	__u64 nr;
	struct perf_branch_entry entries[MAX_RECORDS];
};

static inline bool in_kernel(__u64 address)
{
	return address >> 63;
}

/* Return caps/branches, or -1 if there is no such file. */
int buffer_size(void);

/*
 * A disabled event on instructions. It counts if @period is 0, and has no
 * branch stack if @branches is 0.
 */
struct perf_event_attr event_attr(__u64 branches, __u64 period);

/* Take the oldest sample from the ring, if there is one. */
bool event_next(struct event *event, struct sample *sample);

/* Whether two entries are the same branch, whatever their flags and cycles */
bool same_branch(const struct perf_branch_entry *a, const struct perf_branch_entry *b);

/* Whether either end of some entry lies from @start up to @end */
bool sample_touches(const struct sample *sample, const void *start, const void *end);

void print_entries(const struct perf_branch_entry *entries, int count);

#endif
