// SPDX-License-Identifier: GPL-2.0
/*
 * Writing perf.data again, with other records
 */
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "lib/replace.h"
#include "perfdata.h"
#include "perfdata_internal.h"

/* Perf holds records in memory for sorting until a round ends. */
#define ROUND_RECORDS 10000

/* Write a record of a body, a text, and the words that tell of the mapping's process and time. */
static void put_record(FILE *file, const struct perfdata_event *event,
		       const struct perfdata_mapping *mapping, uint32_t type, struct span body,
		       const char *text)
{
	uint64_t has = event->attr.sample_id_all ? event->attr.sample_type : 0;
	size_t length = strlen(text), padded = roundup(length + 1, sizeof(uint64_t));
	struct perf_event_header head = { .type = type, .misc = PERF_RECORD_MISC_USER };
	uint64_t trailer[6], zero = 0;
	size_t words = 0;

	if (has & PERF_SAMPLE_TID)
		trailer[words++] = (uint64_t)mapping->pid << 32 | (uint32_t)mapping->pid;
	if (has & PERF_SAMPLE_TIME)
		trailer[words++] = mapping->time;
	if (has & PERF_SAMPLE_ID)
		trailer[words++] = event->first_id;
	if (has & PERF_SAMPLE_STREAM_ID)
		trailer[words++] = event->first_id;
	if (has & PERF_SAMPLE_CPU)
		trailer[words++] = 0;
	if (has & PERF_SAMPLE_IDENTIFIER)
		trailer[words++] = event->first_id;

	head.size = sizeof(head) + body.size + padded + words * sizeof(*trailer);
	fwrite(&head, sizeof(head), 1, file);
	fwrite(body.bytes, 1, body.size, file);
	fwrite(text, 1, length, file);
	fwrite(&zero, 1, padded - length, file);
	fwrite(trailer, sizeof(*trailer), words, file);
}

static void put_mapping(FILE *file, const struct perfdata_event *event,
			const struct perfdata_mapping *mapping)
{
	struct mmap2_body body = {
		.pid = mapping->pid,
		.tid = mapping->pid,
		.start = mapping->start,
		.size = mapping->size,
		.file_offset = mapping->file_offset,
		.protection = PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE,
	};
	struct span whole = { .bytes = (char *)&body, .size = sizeof(body) };

	/* Both kinds of record start with the process and the thread. */
	if (mapping->comm)
		put_record(file, event, mapping, PERF_RECORD_COMM,
			   span_part(whole, 0, offsetof(struct mmap2_body, start)), mapping->comm);
	put_record(file, event, mapping, PERF_RECORD_MMAP2, whole, mapping->path);
}

static void put_records(FILE *file, const struct perfdata *data,
			const struct perfdata_mapping *mappings, size_t count)
{
	const struct perf_event_header round = { RECORD_FINISHED_ROUND, 0, sizeof(round) };
	size_t next = 0;

	for (size_t i = 0; i < data->record_count; i++) {
		const struct perfdata_record *record = &data->records[i];
		struct perf_event_header head = perfdata_head(record);

		while (next < count && mappings[next].time <= record->time)
			put_mapping(file, data->events, &mappings[next++]);
		if (head.type != RECORD_FINISHED_ROUND && head.type != RECORD_COMPRESSED &&
		    head.type != RECORD_COMPRESSED2)
			fwrite(record->bytes, 1, head.size, file);
		if (record->time && i % ROUND_RECORDS == 0)
			fwrite(&round, sizeof(round), 1, file);
	}
	while (next < count)
		put_mapping(file, data->events, &mappings[next++]);
	fwrite(&round, sizeof(round), 1, file);
}

static void put_features(FILE *file, const struct span *features, struct perfdata_header *header)
{
	struct perfdata_section section = { .offset = ftello(file) };

	for (int i = 0; i < FEATURE_COUNT; i++)
		section.offset += features[i].bytes ? sizeof(section) : 0;
	for (int i = 0; i < FEATURE_COUNT; i++) {
		if (!features[i].bytes)
			continue;
		header->features[i / 64] |= UINT64_C(1) << i % 64;
		section.size = features[i].size;
		fwrite(&section, sizeof(section), 1, file);
		section.offset += section.size;
	}
	for (int i = 0; i < FEATURE_COUNT; i++) {
		if (features[i].bytes)
			fwrite(features[i].bytes, 1, features[i].size, file);
	}
}

/* The percentages of perf report --time are of the time between these two. */
static void find_sample_times(const struct perfdata *data, uint64_t times[2])
{
	for (size_t i = 0; i < data->record_count; i++) {
		if (perfdata_head(&data->records[i]).type != PERF_RECORD_SAMPLE)
			continue;
		times[0] = times[0] ?: data->records[i].time;
		times[1] = data->records[i].time;
	}
}

struct contents {
	const struct perfdata *data;
	const struct perfdata_mapping *mappings;
	size_t count;
};

static bool put_file(FILE *file, void *context)
{
	const struct contents *contents = context;
	const struct perfdata *data = contents->data;
	struct perfdata_header header = data->header;
	struct span features[FEATURE_COUNT];
	uint64_t times[2] = {};
	FILE *records;

	memcpy(features, data->features, sizeof(features));
	/* Perf record puts the events and their ids before the data, so they do not move. */
	fwrite(data->file.bytes, 1, header.data.offset, file);
	records = features[FEATURE_COMPRESSED].bytes ?
		  perfdata_compressor(file, &features[FEATURE_COMPRESSED]) : file;
	put_records(records, data, contents->mappings, contents->count);
	if (records != file && fclose(records))
		return false;
	header.data.size = ftello(file) - header.data.offset;

	find_sample_times(data, times);
	features[FEATURE_SAMPLE_TIME] = (struct span){ (char *)times, sizeof(times), false };
	put_features(file, features, &header);

	return !ferror(file) && !fseeko(file, 0, SEEK_SET) &&
	       fwrite(&header, sizeof(header), 1, file);
}

bool perfdata_rewrite(const struct perfdata *data, const struct perfdata_mapping *mappings,
		      size_t count)
{
	return replace_file(data->path, put_file, &(struct contents){ data, mappings, count });
}
