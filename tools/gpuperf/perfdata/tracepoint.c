// SPDX-License-Identifier: GPL-2.0
/*
 * The fields of tracepoints, from the copy of tracefs's format files in perf.data
 */
#include <err.h>
#include <regex.h>
#include <stdlib.h>
#include <sys/param.h>

#include "alloc.h"
#include "tracepoint.h"

#define PRINT_FORMAT	"print fmt:"
/* A format up to there, as tracefs writes it. The fields have a type, a name and maybe a size. */
#define WORD		"[[:alpha:]_][[:alnum:]_]*"
#define DECLARATION	WORD "( " WORD "| \\*+|\\[])* " WORD "(\\[[[:alnum:]_ +*-]+])?"
#define FIELD		"\tfield:" DECLARATION ";\toffset:[0-9]+;\tsize:[0-9]+;\tsigned:[01];\n"
#define FORMAT		"^name: " WORD "\nID: [0-9]+\nformat:\n(" FIELD "|\n)*$"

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

/* libtraceevent trusts its input, and some damage to a field makes it crash. */
static bool is_well_formed(const char *text, size_t size)
{
	char *copy = format("%.*s", (int)MIN(size, INT_MAX), text);
	regex_t pattern;
	bool matches;

	if (regcomp(&pattern, FORMAT, REG_EXTENDED | REG_NOSUB))
		errx(1, "out of memory");
	matches = strlen(copy) == size && !regexec(&pattern, copy, 0, NULL, 0);
	regfree(&pattern);
	free(copy);
	return matches;
}

static struct tep_event *parse_format(struct span file, const char *system, const char *name)
{
	/* Nothing here prints an event, and that part of the format is C. */
	const char *print = memmem(file.bytes, file.size, PRINT_FORMAT, strlen(PRINT_FORMAT));
	size_t size = print ? (size_t)(print - file.bytes) : file.size;
	struct tep_handle *parser = tep_alloc();
	struct tep_event *event = NULL;

	tep_set_loglevel(TEP_LOG_NONE);
	if (!parser)
		errx(1, "out of memory");
	tep_set_file_bigendian(parser, tep_is_local_bigendian(parser));
	if (is_well_formed(file.bytes, size))
		tep_parse_format(parser, &event, file.bytes, size, system);
	if (!event)
		errx(1, "the file's description of %s is malformed", name);
	return event;
}

struct tep_event *tracepoint_find(const struct perfdata *data, const char *system, const char *name)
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
				return parse_format(file, system, name);
		}
	}
	if (archive.overrun)
		errx(1, "%s: the description of the tracepoints is malformed", data->path);
	return NULL;
}

bool tracepoint_made(const struct tep_event *tracepoint, const struct perfdata_record *record)
{
	return tracepoint && perfdata_head(record).type == PERF_RECORD_SAMPLE &&
	       record->event->attr.type == PERF_TYPE_TRACEPOINT &&
	       record->event->attr.config == (uint64_t)tracepoint->id;
}

static struct span field_bytes(struct tep_event *tracepoint, struct span raw, const char *name)
{
	const struct tep_format_field *field = tep_find_field(tracepoint, name);

	/* A dynamic field holds only the place of its value. */
	if (!field || field->flags & TEP_FIELD_IS_DYNAMIC)
		errx(1, "the file's description of %s has no field %s", tracepoint->name, name);
	raw = span_part(raw, field->offset, field->size);
	if (raw.overrun)
		errx(1, "a sample of %s is too short to hold %s", tracepoint->name, name);
	return raw;
}

uint64_t tracepoint_number(struct tep_event *tracepoint, struct span raw, const char *field)
{
	struct span bytes = field_bytes(tracepoint, raw, field);
	uint64_t aligned = 0;

	if (bytes.size > sizeof(aligned) || __builtin_popcount(bytes.size) != 1)
		errx(1, "the field %s of %s is not a number", field, tracepoint->name);
	memcpy(&aligned, bytes.bytes, bytes.size);
	return tep_read_number(tracepoint->tep, &aligned, bytes.size);
}

void tracepoint_comm(struct tep_event *tracepoint, struct span raw, const char *field,
		     char comm[COMM_SIZE + 1])
{
	struct span value = field_bytes(tracepoint, raw, field);

	memset(comm, 0, COMM_SIZE + 1);
	memcpy(comm, value.bytes, MIN(value.size, COMM_SIZE));
}
