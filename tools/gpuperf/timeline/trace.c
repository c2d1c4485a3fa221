// SPDX-License-Identifier: GPL-2.0
/*
 * Writing the trace
 *
 * The format knows only processes and threads, so the GPUs pose as the threads
 * of one process, the CPUs as those of another, and the lanes of kernels of a third.
 */
#include <iconv.h>
#include <inttypes.h>
#include <string.h>
#include <wchar.h>

#include "alloc.h"
#include "trace.h"

#define MAX_CODE_POINT	0x10ffff
#define MAX_UNITS	100000

static const char *const group_names[] = {
	[TRACK_GPU] = "GPUs", [TRACK_CPU] = "CPUs", [TRACK_KERNELS] = "GPU kernels",
};

/* Unlike mbrtowc(), this needs no locale to be installed. */
static iconv_t from_utf8;

/* A process's name can hold any bytes, and the kernel may have cut a character in two. */
static void put_string(FILE *file, const char *text)
{
	fputc('"', file);
	for (size_t left = strlen(text); left;) {
		char *rest = (char *)text;
		wchar_t character = 0;
		size_t length;

		iconv(from_utf8, &rest, &(size_t){ left }, &(char *){ (char *)&character },
		      &(size_t){ sizeof(character) });
		length = rest - text ?: 1;
		if (!character || character > MAX_CODE_POINT)
			fputs("\\ufffd", file);
		else if (character < ' ' || character == '"' || character == '\\')
			fprintf(file, "\\u%04x", (unsigned int)character);
		else
			fwrite(text, 1, length, file);
		text += length;
		left -= length;
	}
	fputc('"', file);
}

/* The pid is in the name, or Perfetto would merge the slices of processes that share one. */
char *trace_process_name(const char *comm, pid_t pid)
{
	return pid == -1 ? format("unknown") : format("%s [%d]", *comm ? comm : "process", pid);
}

static void put_time(FILE *file, const char *key, uint64_t ns)
{
	fprintf(file, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, ns / 1000, ns % 1000);
}

static void start_event(FILE *file, const char *phase, struct track track, const char *name)
{
	/* Thread ids are global, and one that equals a process id would be its main thread. */
	fprintf(file, ",\n{\"ph\":\"%s\",\"pid\":%d,\"tid\":%" PRIu64 ",\"name\":", phase,
		track.kind + 1, ((uint64_t)track.lane + track.kind + 1) * MAX_UNITS + track.number);
	put_string(file, name);
}

void trace_begin(FILE *file)
{
	from_utf8 = from_utf8 ?: iconv_open("WCHAR_T", "UTF-8");
	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", file);
	for (int kind = TRACK_GPU; kind <= TRACK_KERNELS; kind++)
		fprintf(file, "%s\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",%s\"%s\"}}",
			kind ? "," : "", kind + 1, "\"args\":{\"name\":", group_names[kind]);
}

void trace_end(FILE *file)
{
	fputs("\n]}\n", file);
}

void trace_name_track(FILE *file, struct track track)
{
	start_event(file, "M", track, "thread_name");
	fprintf(file, ",\"args\":{\"name\":\"%s %u", track.kind == TRACK_CPU ? "CPU" : "GPU",
		track.number);
	if (track.kind == TRACK_KERNELS)
		fprintf(file, " kernels %u", track.lane);
	fputs("\"}}", file);
}

void trace_slice(FILE *file, struct track track, uint64_t start, uint64_t end, const char *name,
		 pid_t pid, const char *details)
{
	start_event(file, "X", track, name);
	put_time(file, "ts", start);
	put_time(file, "dur", end - start);
	fprintf(file, ",\"args\":{\"pid\":%d%s}}", pid, details);
}

void trace_instant(FILE *file, struct track track, uint64_t time, const char *name, pid_t pid)
{
	start_event(file, "i", track, name);
	put_time(file, "ts", time);
	if (pid != -1)
		fprintf(file, ",\"args\":{\"pid\":%d}", pid);
	fputs(",\"s\":\"t\"}", file);
}
