/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GPUPERF_TOOL_H
#define GPUPERF_TOOL_H

#include <stdio.h>

/* The name by which a tool opens the file that tool_run() lends it */
#define TOOL_FILE "/proc/self/fd/3"

/* Return an empty file without a name, or exit. */
FILE *scratch_file(void);
/*
 * Run a program on some @input, or on none, and return what it printed. It can open the
 * descriptor @lent as TOOL_FILE, so that no other user sees the path in its arguments. If it
 * fails, say so and return NULL.
 */
FILE *tool_run(const char *const *argv, FILE *input, int lent);

#endif
