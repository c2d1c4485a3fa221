// SPDX-License-Identifier: GPL-2.0
/*
 * Checks records against the layout in <linux/perf_event.h>. The GPU core fills
 * in samples by hand, and a wrong size would spoil all that follows in a file.
 */
#include <string.h>

#include "stress.h"

#define WORDS_BEFORE_COUNTS	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | \
				 PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | \
				 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
#define WORDS_AFTER_STACK	(PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | \
				 PERF_SAMPLE_TRANSACTION)
#define LAST_WORDS		(PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP | \
				 PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE | \
				 PERF_SAMPLE_AUX)
#define TIMES			(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

#define bits(mask)		__builtin_popcountll(mask)

struct sample {
	const struct perf_event_attr *attr;
	const __u64 *next, *end;
};

static const __u64 *take(struct sample *sample, __u64 words)
{
	const __u64 *first = sample->next;

	if (words > sample->end - first)
		fault("a sample of PMU %u is too short for its type, %#llx", sample->attr->type,
		      sample->attr->sample_type);
	sample->next += words;
	return first;
}

static void take_branches(struct sample *sample)
{
	__u64 wanted = sample->attr->branch_sample_type, count = *take(sample, 1);

	take(sample, bits(wanted & PERF_SAMPLE_BRANCH_HW_INDEX));
	while (count--) {
		const __u64 *entry = take(sample, 3);

		if ((wanted & PERF_SAMPLE_BRANCH_PLM_ALL) == PERF_SAMPLE_BRANCH_USER &&
		    (entry[0] | entry[1]) >> 63)
			fault("a branch from %#llx to %#llx is no user's", entry[0], entry[1]);
	}
}

static void check_sample(struct sample sample)
{
	const struct perf_event_attr *attr = sample.attr;
	__u64 type = attr->sample_type, format = attr->read_format, size;
	bool padded = false;

	take(&sample, bits(type & WORDS_BEFORE_COUNTS));
	if (type & PERF_SAMPLE_READ) {
		__u64 members = format & PERF_FORMAT_GROUP ? *take(&sample, 1) : 1;

		take(&sample, bits(format & TIMES) +
		     members * (1 + bits(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST))));
		/* Perf goes on leaving room for the group of a leader that was closed. */
		padded = format & PERF_FORMAT_GROUP && members == 1;
	}
	if (type & PERF_SAMPLE_CALLCHAIN)
		take(&sample, *take(&sample, 1));
	if (type & PERF_SAMPLE_RAW) {
		__u32 bytes;

		memcpy(&bytes, take(&sample, 1), sizeof(bytes));
		take(&sample, bytes / sizeof(__u64));
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		take_branches(&sample);
	if (type & PERF_SAMPLE_REGS_USER && *take(&sample, 1))
		take(&sample, bits(attr->sample_regs_user));
	if (type & PERF_SAMPLE_STACK_USER) {
		size = *take(&sample, 1);
		take(&sample, size / sizeof(__u64) + !!size);
	}
	take(&sample, bits(type & WORDS_AFTER_STACK));
	if (type & PERF_SAMPLE_REGS_INTR && *take(&sample, 1))
		take(&sample, bits(attr->sample_regs_intr));
	take(&sample, bits(type & LAST_WORDS));

	if (sample.next != sample.end && !padded)
		fault("a sample of PMU %u is too long for its type, %#llx", attr->type, type);
}

void ring_drain(struct perf_event_mmap_page *ring, const struct perf_event_attr *attr)
{
	__u64 head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE), at = ring->data_tail;
	const __u64 *data = (void *)ring + ring->data_offset;
	size_t words = ring->data_size / sizeof(*data);
	static __u64 record[1 << 13];

	while (words && at != head) {
		struct perf_event_header header;
		size_t first = at / sizeof(*data) % words, length;

		memcpy(&header, &data[first], sizeof(header));
		if (!header.size || header.size % sizeof(*data) || header.size > head - at)
			fault("a record of type %u has %u bytes", header.type, header.size);
		length = header.size / sizeof(*data);
		for (size_t i = 0; i < length; i++)
			record[i] = data[(first + i) % words];
		if (header.type == PERF_RECORD_SAMPLE)
			check_sample((struct sample){ attr, record + 1, record + length });
		at += header.size;
		tally(RECORDS);
	}
	__atomic_store_n(&ring->data_tail, at, __ATOMIC_RELEASE);
}
