// SPDX-License-Identifier: GPL-2.0
/*
 * Reading perf.data
 */
#include <byteswap.h>
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "alloc.h"
#include "lib/tool.h"
#include "perfdata.h"
#include "perfdata_internal.h"

#define MAGIC			0x32454c4946524550ULL	/* PERFILE2 */
#define PIPE_HEADER_SIZE	16

/* A pipe cannot be mapped, so what comes from one goes to a temporary file. */
static int spool(int input)
{
	FILE *file = scratch_file();
	char buffer[65536];
	ssize_t size;

	while ((size = read(input, buffer, sizeof(buffer))) > 0) {
		if (fwrite(buffer, size, 1, file) != 1)
			break;
	}
	if (size || fflush(file))
		err(1, "copying the pipe to a temporary file");
	close(input);
	return fileno(file);
}

static const char *map_file(struct perfdata *data)
{
	int fd = strcmp(data->path, "-") ? open(data->path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
	const char *problem = NULL;
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return strerror(errno);
	if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) {
		fd = spool(fd);
		fstat(fd, &status);
	}
	if (!S_ISREG(status.st_mode)) {
		problem = "not a regular file or a pipe";
	} else if (!status.st_size) {
		problem = "the file is empty";
	} else {
		data->file.size = status.st_size;
		data->file.bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
		if (data->file.bytes == MAP_FAILED)
			problem = strerror(errno);
	}
	close(fd);
	return problem;
}

static const char *read_header(struct perfdata *data)
{
	struct perfdata_header *header = &data->header;
	struct span file = data->file;

	memcpy(header, file.bytes, MIN(file.size, sizeof(*header)));
	if (header->magic == bswap_64(MAGIC))
		return "recorded on a machine of the other byte order";
	if (header->magic != MAGIC)
		return "not a perf.data file";
	/* In a pipe, records take the place of all the rest. */
	if (header->size == PIPE_HEADER_SIZE && file.size >= PIPE_HEADER_SIZE) {
		*header = (struct perfdata_header){
			.data = { PIPE_HEADER_SIZE, file.size - PIPE_HEADER_SIZE },
		};
		return NULL;
	}
	if (file.size < sizeof(*header) ||
	    span_part(file, header->data.offset, header->data.size).overrun)
		return "the file is truncated";
	if (header->size != sizeof(*header) || header->data.offset < sizeof(*header))
		return "the header is malformed";
	if (!header->data.size)
		return "perf record did not finish the file";
	return NULL;
}

/* Read an offset and a size, and return what they point to. */
static struct span take_section(const struct perfdata *data, struct span *from)
{
	struct perfdata_section section;

	span_copy(from, &section, sizeof(section));
	return from->overrun ? *from : span_part(data->file, section.offset, section.size);
}

static const char *read_features(struct perfdata *data)
{
	struct span table = data->file;

	span_take(&table, data->header.data.offset + data->header.data.size);
	for (int i = 0; i < FEATURE_COUNT; i++) {
		if (!(data->header.features[i / 64] >> i % 64 & 1))
			continue;
		data->features[i] = take_section(data, &table);
		if (data->features[i].overrun)
			return "the file is truncated";
	}
	if (data->features[FEATURE_DIR_FORMAT].bytes)
		return "recorded with --threads; record without it";
	return NULL;
}

static const char *read_events(struct perfdata *data)
{
	const struct perfdata_header *header = &data->header;
	struct span table = span_part(data->file, header->attrs.offset, header->attrs.size);

	while (table.size) {
		struct span attr = span_take(&table,
					     header->attr_size - sizeof(struct perfdata_section));

		if (!perfdata_add_event(data, attr, take_section(data, &table)))
			return MALFORMED_EVENTS;
	}
	return NULL;
}

static const char *index_events(struct perfdata *data)
{
	size_t id_bytes = 0;

	for (size_t i = 0; i < data->event_count; i++) {
		struct perfdata_event *event = &data->events[i];

		id_bytes += event->ids.size;
		if (id_bytes > data->file.size)
			return MALFORMED_EVENTS;
		for (struct span ids = event->ids; ids.size;) {
			uint64_t id = span_u64(&ids);

			*slot_for(&data->events_by_id, id) = event;
			event->first_id = event->first_id ?: id;
		}
	}
	return data->event_count ? NULL : MALFORMED_EVENTS;
}

static const char *read_pmus(struct perfdata *data)
{
	struct span list = data->features[FEATURE_PMU_MAPPINGS];

	for (uint32_t count = list.bytes ? span_u32(&list) : 0; count; count--) {
		uint32_t type = span_u32(&list);
		struct span padded = span_take(&list, span_u32(&list));
		const char *name = span_string(&padded);

		if (padded.overrun)
			return "the list of PMUs is malformed";
		for (size_t i = 0; i < data->event_count; i++) {
			if (data->events[i].attr.type == type)
				data->events[i].pmu = name;
		}
	}
	return NULL;
}

static struct perfdata_event *event_of(struct perfdata *data, const struct perfdata_record *record)
{
	/* Perf puts the id in the same place for all events of a file. */
	struct perfdata_event *first = data->events;
	uint64_t word = first->attr.sample_type & PERF_SAMPLE_IDENTIFIER ?: PERF_SAMPLE_ID;
	uint64_t id = perfdata_u64(record, first, word);

	/* What perf found in /proc at the start has the id 0. */
	return data->event_count == 1 || !id ? first : *slot_for(&data->events_by_id, id);
}

static uint32_t *losses_on(struct perfdata *data, uint32_t cpu)
{
	return item_for(&data->losses_by_cpu, cpu, sizeof(uint32_t));
}

bool perfdata_lost_after(struct perfdata *data, const struct perfdata_record *record)
{
	return record->losses != *losses_on(data, record->cpu) + record->event->losses;
}

static const char *parse_record(struct perfdata *data, struct perfdata_record *record)
{
	uint32_t type = perfdata_head(record).type;

	if (type >= RECORD_FIRST_OF_PERF)
		return NULL;

	record->event = event_of(data, record);
	if (!record->event)
		return "a record is of an event that the file does not list";
	if (type == PERF_RECORD_SAMPLE ? perfdata_sample(record).raw.overrun :
	    perfdata_word(record, record->event, PERF_SAMPLE_TIME).overrun)
		return "a record is too short";
	record->time = perfdata_u64(record, record->event, PERF_SAMPLE_TIME);
	record->cpu = perfdata_u32(record, PERF_SAMPLE_CPU);

	/*
	 * The events of a CPU share a ring, so its overflow can hit any of them.
	 * Without a time, LOST_SAMPLES is only perf's closing total.
	 */
	if (type == PERF_RECORD_LOST)
		++*losses_on(data, record->cpu);
	if (type == PERF_RECORD_THROTTLE || (type == PERF_RECORD_LOST_SAMPLES && record->time))
		record->event->losses++;
	record->losses = *losses_on(data, record->cpu) + record->event->losses;
	return NULL;
}

static const char *read_records(struct perfdata *data, struct span rest)
{
	const char *problem = NULL;

	while (rest.size && !problem) {
		struct perfdata_record *record = APPEND(data->records, data->record_count);

		problem = perfdata_take_record(&rest, record, &(struct span){}) ?:
			  parse_record(data, record);
	}
	return problem;
}

static const char *read_data(struct perfdata *data)
{
	struct span section = span_part(data->file, data->header.data.offset,
					data->header.data.size);
	struct span expanded = { .bytes = "" };
	const char *problem = perfdata_unpack(data, section, &expanded);

	return problem ?: index_events(data) ?: read_pmus(data) ?: read_records(data, section) ?:
	       read_records(data, expanded);
}

bool perfdata_read(struct perfdata *data, const char *path)
{
	const char *problem;

	*data = (struct perfdata){ .path = path };
	problem = map_file(data) ?: read_header(data) ?: read_features(data) ?:
		  read_events(data) ?: read_data(data);
	if (problem)
		warnx("%s: %s", path, problem);
	return !problem;
}

static int compare_records(const void *one, const void *other)
{
	const struct perfdata_record *a = one, *b = other;

	return COMPARE(a->time, b->time) ?: COMPARE(a->bytes, b->bytes);
}

void perfdata_sort(struct perfdata *data)
{
	SORT(data->records, data->record_count, compare_records);
}

int perfdata_pmu_number(const struct perfdata_event *event, const char *prefix)
{
	size_t length = strlen(prefix);
	unsigned long number;
	char *end;

	if (strncmp(event->pmu, prefix, length) || !isdigit((unsigned char)event->pmu[length]))
		return -1;
	number = strtoul(event->pmu + length, &end, 10);
	return *end || number > INT_MAX ? -1 : (int)number;
}
