// SPDX-License-Identifier: GPL-2.0
/*
 * The fields of tracepoints, from the copy of tracefs's format files in perf.data
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "lib/memory.h"
#include "tracepoint.h"

struct tracepoint_field {
	char *name;
	uint64_t offset;
	uint64_t size;
};

static struct span take_file(struct span *archive)
{
	return span_take(archive, span_u64(archive));
}

/* Pass over all that precedes the systems of tracepoints. */
static bool skip_preamble(struct span *archive)
{
	static const char magic[] = "\x17\x08\x44tracing";
	struct span start = span_take(archive, strlen(magic));

	if (start.overrun || memcmp(start.bytes, magic, start.size))
		return false;

	/* The version, the byte order, and the sizes of a long and of a page */
	span_string(archive);
	span_take(archive, 1 + 1 + 4);
	/* header_page and header_event */
	for (int i = 0; i < 2; i++) {
		span_string(archive);
		take_file(archive);
	}
	/* The formats of ftrace's own events */
	for (uint32_t count = span_u32(archive); count && !archive->overrun; count--)
		take_file(archive);
	return true;
}

static bool describes(struct span file, const char *name)
{
	char *heading = format("name: %s\n", name);
	bool matches = file.size >= strlen(heading) &&
		       !memcmp(file.bytes, heading, strlen(heading));

	free(heading);
	return matches;
}

/* A field's line is like "\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:0;". */
static void parse_line(struct tracepoint *tracepoint, const char *line)
{
	struct tracepoint_field field;
	char declaration[128], *name;

	if (sscanf(line, "ID: %" SCNu64, &tracepoint->id) == 1 ||
	    sscanf(line, " field:%127[^;]; offset:%" SCNu64 "; size:%" SCNu64 ";", declaration,
		   &field.offset, &field.size) != 3)
		return;

	/* Such a field holds only the place of its value, so leave it out. */
	if (strstr(declaration, "_loc "))
		return;
	*strchrnul(declaration, '[') = '\0';
	name = strrchr(declaration, ' ');
	field.name = format("%s", name ? name + 1 : declaration);
	*APPEND(tracepoint->fields, tracepoint->field_count) = field;
}

static struct tracepoint *parse_format(struct span file, const char *name)
{
	struct tracepoint *tracepoint = allocate(sizeof(*tracepoint));
	char *text = memcpy(allocate(file.size + 1), file.bytes, file.size);

	tracepoint->name = name;
	for (char *rest = text; rest;)
		parse_line(tracepoint, strsep(&rest, "\n"));
	free(text);
	if (!tracepoint->id)
		errx(1, "the file's description of %s has no ID", name);
	return tracepoint;
}

struct tracepoint *tracepoint_find(const struct perfdata *data, const char *system,
				   const char *name)
{
	struct span archive = data->features[FEATURE_TRACING_DATA];

	if (!archive.bytes)
		return NULL;
	if (!skip_preamble(&archive))
		archive.overrun = true;

	for (uint32_t systems = span_u32(&archive); systems && !archive.overrun; systems--) {
		bool right_system = !strcmp(span_string(&archive), system);

		for (uint32_t files = span_u32(&archive); files && !archive.overrun; files--) {
			struct span file = take_file(&archive);

			if (right_system && describes(file, name))
				return parse_format(file, name);
		}
	}
	if (archive.overrun)
		errx(1, "%s: the description of the tracepoints is malformed", data->path);
	return NULL;
}

bool tracepoint_made(const struct tracepoint *tracepoint, const struct perfdata_record *record)
{
	return tracepoint && perfdata_head(record).type == PERF_RECORD_SAMPLE &&
	       record->event->attr.type == PERF_TYPE_TRACEPOINT &&
	       record->event->attr.config == tracepoint->id;
}

static struct span field_bytes(const struct tracepoint *tracepoint, struct span raw,
			       const char *name)
{
	for (size_t i = 0; i < tracepoint->field_count; i++) {
		const struct tracepoint_field *field = &tracepoint->fields[i];

		if (strcmp(field->name, name))
			continue;
		raw = span_part(raw, field->offset, field->size);
		if (raw.overrun)
			errx(1, "a sample of %s is too short to hold %s", tracepoint->name, name);
		return raw;
	}
	errx(1, "the file's description of %s has no field %s", tracepoint->name, name);
}

uint64_t tracepoint_number(const struct tracepoint *tracepoint, struct span raw, const char *field)
{
	struct span value = field_bytes(tracepoint, raw, field);
	uint16_t half;

	switch (value.size) {
	case sizeof(uint8_t):
		return (uint8_t)*value.bytes;
	case sizeof(uint16_t):
		span_copy(&value, &half, sizeof(half));
		return half;
	case sizeof(uint32_t):
		return span_u32(&value);
	case sizeof(uint64_t):
		return span_u64(&value);
	}
	errx(1, "the field %s of %s is not a number", field, tracepoint->name);
}

void tracepoint_comm(const struct tracepoint *tracepoint, struct span raw, const char *field,
		     char comm[COMM_SIZE + 1])
{
	struct span value = field_bytes(tracepoint, raw, field);

	memset(comm, 0, COMM_SIZE + 1);
	memcpy(comm, value.bytes, MIN(value.size, COMM_SIZE));
}
