/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The children of gpuperf record: perf, and the user's command
 */
#ifndef GPUPERF_CHILD_H
#define GPUPERF_CHILD_H

#include "options.h"

struct child {
	pid_t pid;
	/* Our end of the socket that starts or stops it */
	int control;
};

/* Turn the signals that concern us into the signalfd that is returned. Call this first. */
int child_take_signals(void);

/* Start perf record, and wait until it is recording, or exit. It adds @events, up to a NULL. */
struct child perf_start(const struct options *options, char **events);
/* Make it finish its file, and return whether it did. */
bool perf_stop(struct child *perf);

/* Make the command's process, which waits for command_release(), or dies with us. */
struct child command_prepare(char **argv);
void command_release(struct child *command);

#endif
