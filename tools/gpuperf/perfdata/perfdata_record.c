// SPDX-License-Identifier: GPL-2.0
/*
 * The fields of one record of perf.data
 */
#include <sys/param.h>

#include "perfdata.h"
#include "perfdata_internal.h"

/* A sample starts with these words, in this order. Other records end with the second set. */
static const uint64_t sample_words[] = {
	PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP, PERF_SAMPLE_TID, PERF_SAMPLE_TIME, PERF_SAMPLE_ADDR,
	PERF_SAMPLE_ID, PERF_SAMPLE_STREAM_ID, PERF_SAMPLE_CPU, PERF_SAMPLE_PERIOD, 0
};

static const uint64_t trailer_words[] = {
	PERF_SAMPLE_TID, PERF_SAMPLE_TIME, PERF_SAMPLE_ID, PERF_SAMPLE_STREAM_ID, PERF_SAMPLE_CPU,
	PERF_SAMPLE_IDENTIFIER, 0
};

struct perf_event_header perfdata_head(const struct perfdata_record *record)
{
	struct perf_event_header head;

	memcpy(&head, record->bytes, sizeof(head));
	return head;
}

struct span perfdata_body(const struct perfdata_record *record)
{
	struct span whole = { .bytes = record->bytes, .size = perfdata_head(record).size };

	span_take(&whole, sizeof(struct perf_event_header));
	return whole;
}

/* Return the size of those of @words that an event has before @wanted, or of all if that is 0. */
static size_t bytes_before(const struct perfdata_event *event, const uint64_t *words,
			   uint64_t wanted)
{
	size_t bytes = 0;

	for (; *words != wanted; words++)
		bytes += event->attr.sample_type & *words ? sizeof(uint64_t) : 0;
	return bytes;
}

struct span perfdata_word(const struct perfdata_record *record, const struct perfdata_event *event,
			  uint64_t wanted)
{
	struct span body = perfdata_body(record);
	bool is_sample = perfdata_head(record).type == PERF_RECORD_SAMPLE;

	if (!(event->attr.sample_type & wanted) || !(is_sample || event->attr.sample_id_all))
		return span_take(&body, 0);
	if (!is_sample)
		span_take(&body, body.size - bytes_before(event, trailer_words, 0));
	span_take(&body, bytes_before(event, is_sample ? sample_words : trailer_words, wanted));
	return body;
}

uint64_t perfdata_u64(const struct perfdata_record *record, const struct perfdata_event *event,
		      uint64_t wanted)
{
	struct span word = perfdata_word(record, event, wanted);

	return span_u64(&word);
}

uint32_t perfdata_u32(const struct perfdata_record *record, uint64_t wanted)
{
	struct span word = perfdata_word(record, record->event, wanted);

	return span_u32(&word);
}

static void skip_counts(struct span *body, uint64_t layout)
{
	uint64_t times = layout & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
	uint64_t members = layout & PERF_FORMAT_GROUP ? span_u64(body) : 1;
	int each = 1 + __builtin_popcountll(layout & (PERF_FORMAT_ID | PERF_FORMAT_LOST));

	span_take(body, sizeof(uint64_t) * (__builtin_popcountll(times) +
					    MIN(members, UINT16_MAX) * each));
}

struct perfdata_sample perfdata_sample(const struct perfdata_record *record)
{
	const struct perf_event_attr *attr = &record->event->attr;
	struct span body = perfdata_body(record);
	uint64_t depth;

	span_take(&body, bytes_before(record->event, sample_words, 0));
	if (attr->sample_type & PERF_SAMPLE_READ)
		skip_counts(&body, attr->read_format);
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN) {
		depth = span_u64(&body);
		span_take(&body, sizeof(uint64_t) * MIN(depth, UINT16_MAX));
	}
	return (struct perfdata_sample){
		.ip = perfdata_u64(record, record->event, PERF_SAMPLE_IP),
		.pid = perfdata_u32(record, PERF_SAMPLE_TID),
		.period = perfdata_u64(record, record->event, PERF_SAMPLE_PERIOD) ?:
			  attr->sample_period,
		.raw = span_take(&body, attr->sample_type & PERF_SAMPLE_RAW ? span_u32(&body) : 0),
	};
}

bool perfdata_mapping(const struct perfdata_record *record, struct perfdata_mapping *mapping)
{
	struct span body = perfdata_body(record);
	struct mmap2_body fields;

	if (perfdata_head(record).type != PERF_RECORD_MMAP2)
		return false;
	span_copy(&body, &fields, sizeof(fields));
	*mapping = (struct perfdata_mapping){
		.time = record->time,
		.pid = fields.pid,
		.start = fields.start,
		.size = fields.size,
		.file_offset = fields.file_offset,
		.path = span_string(&body),
	};
	/* The kernel's own records of files have an inode. */
	return !body.overrun && !fields.inode &&
	       (strstr(mapping->path, OBJECTS_SUFFIX "/") || !strcmp(mapping->path, UNLOADED));
}

bool perfdata_task(const struct perfdata_record *record, struct perfdata_task *task)
{
	struct span body = perfdata_body(record);

	*task = (struct perfdata_task){ .type = perfdata_head(record).type };
	if (task->type != PERF_RECORD_COMM && task->type != PERF_RECORD_FORK &&
	    task->type != PERF_RECORD_EXIT)
		return false;
	task->pid = span_u32(&body);
	if (task->type != PERF_RECORD_COMM)
		task->parent = span_u32(&body);
	if ((pid_t)span_u32(&body) != task->pid)
		return false;
	if (task->type == PERF_RECORD_COMM)
		task->comm = span_string(&body);
	return true;
}
