// SPDX-License-Identifier: GPL-2.0
/*
 * Writing the trace
 *
 * The format knows only processes and threads, so the GPUs pose as the threads
 * of one process, and the CPUs as those of another.
 */
#include <inttypes.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>

#include "trace.h"

#define MAX_CODE_POINT 0x10ffff

static const char *const kind_names[] = { [TRACK_GPU] = "GPU", [TRACK_CPU] = "CPU" };

/* A process's name can hold any bytes, and the kernel may have cut a character in two. */
static void put_string(FILE *file, const char *text)
{
	fputc('"', file);
	while (*text) {
		mbstate_t state = {};
		wchar_t character;
		ssize_t length = mbrtowc(&character, text, strlen(text), &state);

		if (length < 0 || character > MAX_CODE_POINT)
			fputs("\\ufffd", file);
		else if (character < ' ' || character == '"' || character == '\\')
			fprintf(file, "\\u%04x", (unsigned int)character);
		else
			fwrite(text, 1, length, file);
		text += length < 0 ? 1 : length;
	}
	fputc('"', file);
}

static void put_time(FILE *file, const char *key, uint64_t ns)
{
	fprintf(file, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, ns / 1000, ns % 1000);
}

static void start_event(FILE *file, const char *phase, struct track track, const char *name)
{
	/* Thread ids are global, and one that equals a process id would be its main thread. */
	fprintf(file, ",\n{\"ph\":\"%s\",\"pid\":%d,\"tid\":%" PRIu64 ",\"name\":", phase,
		track.kind + 1, (track.kind + 1) * UINT64_C(100000) + track.number);
	put_string(file, name);
}

void trace_begin(FILE *file)
{
	setlocale(LC_CTYPE, "C.UTF-8");
	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", file);
	for (int kind = TRACK_GPU; kind <= TRACK_CPU; kind++)
		fprintf(file, "%s\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",%s\"%ss\"}}",
			kind ? "," : "", kind + 1, "\"args\":{\"name\":", kind_names[kind]);
}

void trace_end(FILE *file)
{
	fputs("\n]}\n", file);
}

void trace_name_track(FILE *file, struct track track)
{
	start_event(file, "M", track, "thread_name");
	fprintf(file, ",\"args\":{\"name\":\"%s %u\"}}", kind_names[track.kind], track.number);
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
