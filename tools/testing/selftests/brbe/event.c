// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "event.h"
#include "system.h"

int buffer_size(void)
{
	return read_number("/sys/bus/event_source/devices/armv[89]*/caps/branches");
}

struct perf_event_attr event_attr(__u64 branches, __u64 period)
{
	return (struct perf_event_attr) {
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       (branches ? PERF_SAMPLE_BRANCH_STACK : 0),
		.branch_sample_type = branches ? branches | B(HW_INDEX) : 0,
		.disabled = 1,
	};
}

bool event_next(struct event *event, struct sample *sample)
{
	const struct {
		struct perf_event_header header;
		__u64 ip;
		__u32 pid, tid;
		__u64 nr, hw_idx;
		struct perf_branch_entry entries[];
	} *record;

	do {
		record = (const void *)event_record(event);
		if (!record)
			return false;
	} while (record->header.type != PERF_RECORD_SAMPLE);

	sample->misc = record->header.misc;
	sample->ip = record->ip;
	sample->pid = record->pid;
	sample->tid = record->tid;
	sample->nr = 0;
	if (event->sample_type & PERF_SAMPLE_BRANCH_STACK) {
		if (record->nr > MAX_RECORDS)
			errx(1, "a sample claims %llu branches", record->nr);
		sample->nr = record->nr;
		sample->hw_idx = record->hw_idx;
		memcpy(sample->entries, record->entries, record->nr * sizeof(*record->entries));
	}
	return true;
}

bool same_branch(const struct perf_branch_entry *a, const struct perf_branch_entry *b)
{
	return a->from == b->from && a->to == b->to && a->type == b->type &&
	       a->new_type == b->new_type;
}

bool sample_touches(const struct sample *sample, const void *start, const void *end)
{
	__u64 size = (__u64)end - (__u64)start;

	for (__u64 i = 0; i < sample->nr; i++) {
		if (sample->entries[i].from - (__u64)start < size ||
		    sample->entries[i].to - (__u64)start < size)
			return true;
	}
	return false;
}

void print_entries(const struct perf_branch_entry *entries, int count)
{
	for (int i = 0; i < count; i++) {
		const struct perf_branch_entry *e = &entries[i];

		printf("#   %2d: %llx -> %llx type %d/%d priv %d cycles %d\n", i, e->from, e->to,
		       e->type, e->new_type, e->priv, e->cycles);
	}
	fflush(stdout);
}
