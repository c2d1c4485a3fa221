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
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/memory.h"
#include "perfdata.h"

#define MAGIC			0x32454c4946524550ULL	/* PERFILE2 */
#define PIPE_HEADER_SIZE	16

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

/* Return a record from one of its words on, or nothing if its event has no such word. */
static struct span find_word(const struct perfdata_record *record,
			     const struct perfdata_event *event, uint64_t wanted)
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

static uint64_t word64(const struct perfdata_record *record, const struct perfdata_event *event,
		       uint64_t wanted)
{
	struct span word = find_word(record, event, wanted);

	return span_u64(&word);
}

/* The first half of a word that has two */
static uint32_t word32(const struct perfdata_record *record, uint64_t wanted)
{
	struct span word = find_word(record, record->event, wanted);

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
		.ip = word64(record, record->event, PERF_SAMPLE_IP),
		.pid = word32(record, PERF_SAMPLE_TID),
		.period = word64(record, record->event, PERF_SAMPLE_PERIOD) ?: attr->sample_period,
		.raw = span_take(&body, attr->sample_type & PERF_SAMPLE_RAW ? span_u32(&body) : 0),
	};
}

static const char *map_file(struct perfdata *data)
{
	int fd = open(data->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	const char *problem = NULL;
	struct stat status;

	if (fd < 0)
		return strerror(errno);
	if (fstat(fd, &status) || !S_ISREG(status.st_mode)) {
		problem = "not a regular file";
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
	if (header->size == PIPE_HEADER_SIZE)
		return "recorded to a pipe; record with -o FILE instead";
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
	uint64_t attr_size = header->attr_size - sizeof(struct perfdata_section);
	static const char malformed[] = "the list of events is malformed";
	size_t id_bytes = 0;

	if (attr_size < PERF_ATTR_SIZE_VER0 || attr_size >= table.size)
		return malformed;
	data->event_count = table.size / header->attr_size;
	data->events = allocate(data->event_count * sizeof(*data->events));

	for (size_t i = 0; i < data->event_count; i++) {
		struct perfdata_event *event = &data->events[i];
		struct span attr = span_take(&table, attr_size);
		struct span ids = take_section(data, &table);

		id_bytes += ids.size;
		if (ids.overrun || id_bytes > data->file.size)
			return malformed;
		memcpy(&event->attr, attr.bytes, MIN(attr.size, sizeof(event->attr)));
		event->pmu = "";
		event->id_count = ids.size / sizeof(uint64_t);
		while (ids.size) {
			uint64_t id = span_u64(&ids);

			*slot_for(&data->events_by_id, id) = event;
			event->first_id = event->first_id ?: id;
		}
	}
	return table.size ? malformed : NULL;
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
	uint64_t id = word64(record, first, first->attr.sample_type & PERF_SAMPLE_IDENTIFIER ?:
					    PERF_SAMPLE_ID);

	/* What perf found in /proc at the start has the id 0. */
	return data->event_count == 1 || !id ? first : *slot_for(&data->events_by_id, id);
}

static uint32_t *losses_on(struct perfdata *data, uint32_t cpu)
{
	void **slot = slot_for(&data->losses_by_cpu, cpu);

	if (!*slot)
		*slot = allocate(sizeof(uint32_t));
	return *slot;
}

bool perfdata_lost_after(struct perfdata *data, const struct perfdata_record *record)
{
	return record->losses != *losses_on(data, record->cpu) + record->event->losses;
}

static const char *parse_record(struct perfdata *data, struct perfdata_record *record)
{
	uint32_t type = perfdata_head(record).type;

	if (type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2)
		return "the file is compressed; record without -z";
	if (type == RECORD_AUXTRACE)
		return "the file has a hardware trace; record without it";
	if (type >= RECORD_FIRST_OF_PERF)
		return NULL;

	record->event = event_of(data, record);
	if (!record->event)
		return "a record is of an event that the file does not list";
	if (type == PERF_RECORD_SAMPLE ? perfdata_sample(record).raw.overrun :
	    find_word(record, record->event, PERF_SAMPLE_TIME).overrun)
		return "a record is too short";
	record->time = word64(record, record->event, PERF_SAMPLE_TIME);
	record->cpu = word32(record, PERF_SAMPLE_CPU);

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

static const char *read_records(struct perfdata *data)
{
	struct span rest = span_part(data->file, data->header.data.offset, data->header.data.size);
	const char *problem = NULL;

	while (rest.size && !problem) {
		struct perfdata_record *record = APPEND(data->records, data->record_count);
		struct perf_event_header head;

		record->bytes = rest.bytes;
		span_copy(&rest, &head, sizeof(head));
		if (head.size < sizeof(head) || span_take(&rest, head.size - sizeof(head)).overrun)
			return "a record has an impossible size";
		problem = parse_record(data, record);
	}
	return problem;
}

bool perfdata_read(struct perfdata *data, const char *path)
{
	const char *problem;

	*data = (struct perfdata){ .path = path };
	problem = map_file(data) ?: read_header(data) ?: read_features(data) ?:
		  read_events(data) ?: read_pmus(data) ?: read_records(data);
	if (problem)
		warnx("%s: %s", path, problem);
	return !problem;
}

static int compare_records(const void *one, const void *other)
{
	const struct perfdata_record *a = one, *b = other;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

void perfdata_sort(struct perfdata *data)
{
	qsort(data->records, data->record_count, sizeof(*data->records), compare_records);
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
