/* SPDX-License-Identifier: GPL-2.0 */
#ifndef COMMAND_H
#define COMMAND_H

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

/*
 * Start the user's command with a limit on its open @files, or exit with 127. The child sets
 * *@started, which has to be in shared memory, just before its exec. If @stopped, it stops
 * itself before that.
 */
pid_t command_start(char **argv, const struct rlimit *files, bool *started, bool stopped);
/* Reap the children that have ended, and return whether the command is among them. */
bool command_ended(pid_t command, int *status);

#endif
