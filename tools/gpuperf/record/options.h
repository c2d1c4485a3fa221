/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The command line of gpuperf record
 */
#ifndef GPUPERF_OPTIONS_H
#define GPUPERF_OPTIONS_H

#include <stdbool.h>
#include <sys/types.h>

struct options {
	const char *output;
	bool all;
	pid_t pid;
	/* Among the user's events are some of a PC sampling PMU, and some of another. */
	bool gpu_events, other_events;
	bool no_cache, by_frequency;
	/* Each of these ends with NULL. @for_perf has the user's events too, in their places. */
	char **events, **for_perf, **runtimes, **command;
};

/* Exit if the command line is wrong. */
struct options options_parse(int argc, char **argv);

#endif
