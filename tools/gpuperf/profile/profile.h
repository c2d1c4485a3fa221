/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The PC samples of a recording, with their processes and their code
 */
#ifndef GPUPERF_PROFILE_H
#define GPUPERF_PROFILE_H

#include "perfdata/perfdata.h"

struct profile_object {
	/* As perf report shows it */
	char *name;
	/* The file that was found for it, or NULL */
	char *path;
	struct code code;
	/* For the caller */
	void *state;
};

enum barrier {
	NOT_AT_BARRIER,
	AT_BARRIER,
	/* The sample has no raw data, or the GPU does not tell. */
	BARRIER_UNKNOWN,
};

struct profile_sample {
	int gpu;
	uint64_t time;
	uint64_t period;
	pid_t pid;
	/* "" if it is not known */
	const char *comm;
	enum barrier barrier;
	/* These two are NULL if they are not known. The address is that in the object. */
	struct profile_object *object;
	const struct kernel *kernel;
	uint64_t address;
};

bool profile_has_event(const struct perfdata *data);
/* Read a recording of PC samples, and sort it; or exit. */
void profile_open(struct perfdata *data, const char *path);
/* Pass each PC sample of a sorted recording to a function. Warn of objects that are missing. */
void profile_walk(struct perfdata *data,
		  void (*take)(const struct profile_sample *sample, void *context), void *context);

/* The name that a process has after the records so far, in a map that starts as NULL */
char *profile_comm(void **comms, pid_t pid);
void profile_follow_comm(void **comms, const struct perfdata_task *task);

#endif
