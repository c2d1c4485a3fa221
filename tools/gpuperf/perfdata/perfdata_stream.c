// SPDX-License-Identifier: GPL-2.0
/*
 * The records that carry other things: a pipe's header, and compressed records
 */
#include <err.h>
#include <stdlib.h>
#include <sys/param.h>
#include <zstd.h>

#include "alloc.h"
#include "perfdata_internal.h"

/* Perf's records shrink to a tenth or so. */
#define MAX_RATIO	1000
/* This much still fits one record if it cannot be compressed. */
#define CHUNK_SIZE	(32 << 10)

struct expansion {
	ZSTD_DStream *stream;
	ZSTD_outBuffer out;
	size_t limit;
};

/* FEATURE_COMPRESSED */
struct compression {
	uint32_t version, type, level, ratio;
	/* Perf expands a record into a buffer of this size. */
	uint32_t buffer_size;
};

const char *perfdata_take_record(struct span *rest, struct perfdata_record *record,
				 struct span *payload)
{
	struct perf_event_header head;
	struct span body;

	record->bytes = rest->bytes;
	span_copy(rest, &head, sizeof(head));
	if (!rest->overrun && head.size < sizeof(head))
		return "a record has an impossible size";
	if (head.type == RECORD_AUXTRACE)
		return "the file has a hardware trace; record without it";
	body = span_take(rest, head.size - sizeof(head));
	*payload = span_take(rest, head.type == RECORD_TRACING_DATA ? span_u32(&body) : 0);
	return rest->overrun ? "the last record is truncated" : NULL;
}

bool perfdata_add_event(struct perfdata *data, struct span attr, struct span ids)
{
	struct perfdata_event *event = APPEND(data->events, data->event_count);

	memcpy(&event->attr, attr.bytes, MIN(attr.size, sizeof(event->attr)));
	event->pmu = "";
	event->ids = ids;
	return attr.size >= PERF_ATTR_SIZE_VER0 && !ids.overrun;
}

static bool add_piped_event(struct perfdata *data, struct span body)
{
	struct span size = span_part(body, offsetof(struct perf_event_attr, size), sizeof(__u32));
	struct span attr = span_take(&body, span_u32(&size));

	return perfdata_add_event(data, attr, body);
}

/* Zstandard's stream, and perf's records in it, run on from one compressed record to the next. */
static const char *expand(struct expansion *expansion, struct span bytes)
{
	ZSTD_inBuffer in = { .src = bytes.bytes, .size = bytes.size };
	ZSTD_outBuffer *out = &expansion->out;

	expansion->stream = expansion->stream ?: ZSTD_createDStream();
	if (!expansion->stream)
		errx(1, "out of memory");
	do {
		if (out->pos > expansion->limit)
			return "it expands to more than the limit of 1,000 times its size";
		if (out->pos == out->size) {
			out->size += out->size / 2 + CHUNK_SIZE;
			out->dst = resize(out->dst, out->size);
		}
		if (bytes.overrun ||
		    ZSTD_isError(ZSTD_decompressStream(expansion->stream, out, &in)))
			return "a compressed record is malformed";
	} while (in.pos < in.size || out->pos == out->size);
	return NULL;
}

static const char *unpack_record(struct perfdata *data, struct expansion *expansion,
				 const struct perfdata_record *record, struct span payload)
{
	struct span body = perfdata_body(record);
	uint64_t number;

	switch (perfdata_head(record).type) {
	case RECORD_ATTR:
		return add_piped_event(data, body) ? NULL : MALFORMED_EVENTS;
	case RECORD_TRACING_DATA:
		data->features[FEATURE_TRACING_DATA] = payload;
		break;
	case RECORD_FEATURE:
		number = span_u64(&body);
		if (number < FEATURE_COUNT && body.size)
			data->features[number] = body;
		break;
	case RECORD_COMPRESSED:
		return expand(expansion, body);
	case RECORD_COMPRESSED2:
		number = span_u64(&body);
		return expand(expansion, span_take(&body, number));
	}
	return NULL;
}

const char *perfdata_unpack(struct perfdata *data, struct span records, struct span *expanded)
{
	struct expansion expansion = { .limit = MAX_RATIO * data->file.size };
	const char *problem = NULL;

	while (records.size && !problem) {
		struct perfdata_record record;
		struct span payload;

		problem = perfdata_take_record(&records, &record, &payload) ?:
			  unpack_record(data, &expansion, &record, payload);
	}
	ZSTD_freeDStream(expansion.stream);
	if (expansion.out.pos)
		*expanded = (struct span){ .bytes = expansion.out.dst, .size = expansion.out.pos };
	return problem;
}

static struct compression compression;

static ssize_t write_compressed(void *file, const char *bytes, size_t size)
{
	static char packed[ZSTD_COMPRESSBOUND(CHUNK_SIZE)];

	for (size_t done = 0; done < size; done += CHUNK_SIZE) {
		size_t length = ZSTD_compress(packed, sizeof(packed), bytes + done,
					      MIN(size - done, CHUNK_SIZE), compression.level);
		struct perf_event_header head = { RECORD_COMPRESSED, 0, sizeof(head) + length };

		if (ZSTD_isError(length))
			return 0;
		fwrite(&head, sizeof(head), 1, file);
		fwrite(packed, 1, length, file);
	}
	return size;
}

FILE *perfdata_compressor(FILE *file, struct span *feature)
{
	FILE *stream = fopencookie(file, "w", (cookie_io_functions_t){ .write = write_compressed });
	static char buffer[CHUNK_SIZE];

	if (!stream)
		errx(1, "out of memory");
	setvbuf(stream, buffer, _IOFBF, sizeof(buffer));
	span_copy(feature, &compression, sizeof(compression));
	compression.buffer_size = 2 * CHUNK_SIZE;
	*feature = (struct span){ .bytes = (char *)&compression, .size = sizeof(compression) };
	return stream;
}
