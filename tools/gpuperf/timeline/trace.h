/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A trace in the JSON Trace Event Format, which Perfetto opens. Times are given
 * in nanoseconds.
 */
#ifndef GPUPERF_TRACE_H
#define GPUPERF_TRACE_H

#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

enum track_kind {
	TRACK_GPU,
	TRACK_CPU,
	TRACK_KERNELS,
};

struct track {
	enum track_kind kind;
	uint32_t number;
	/* Only kernels have more than one. */
	uint32_t lane;
};

void trace_begin(FILE *file);
void trace_end(FILE *file);
void trace_name_track(FILE *file, struct track track);

/* Return what to call a process in a slice, to be freed. */
char *trace_process_name(const char *comm, pid_t pid);

/* @details are further members of a JSON object, each after a comma. */
void trace_slice(FILE *file, struct track track, uint64_t start, uint64_t end, const char *name,
		 pid_t pid, const char *details);
/* @pid is -1 if it concerns no process. */
void trace_instant(FILE *file, struct track track, uint64_t time, const char *name, pid_t pid);

#endif
