/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The libraries that are ROCm runtimes
 */
#ifndef GPUPERF_LIBRARY_H
#define GPUPERF_LIBRARY_H

#include <sys/stat.h>

#include "runtime.h"

struct library {
	struct runtime runtime;
	struct stat status;
	char *path;
	int fd;
	struct library *next;
};

/* Probe the libraries in @runtimes, which ends with NULL, and the installed ones; or exit. */
void library_open_all(char **runtimes);
/* Return the library that a process has mapped, probing it if it is new; or NULL. */
struct library *library_of(pid_t pid, dev_t device, uint64_t inode, const char *path);
/* Probe the function that a running process has shown to be in r_brk. */
void library_set_breakpoint(struct library *library, uint64_t address);
/* Whether some library has yet to be given that */
bool library_lacks_breakpoint(void);
/* Return the library that was found last, or NULL. */
const struct library *library_newest(void);

#endif
