/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OPTIONS_H
#define OPTIONS_H

#include <stdbool.h>

struct options {
	/* Either names and patterns of functions, or a system call */
	char **functions;
	int function_count;
	const char *syscall;

	const char *vmlinux;
	char **command;
	bool errors_only, verbose;
	/* These two are 0 for any. */
	int error, pid;
	long count;
};

extern struct options options;

/* Fill in the options, or exit. */
void options_parse(int argc, char **argv);

#endif
