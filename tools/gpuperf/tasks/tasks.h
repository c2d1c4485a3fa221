/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's records of every process that forks or maps code
 */
#ifndef GPUPERF_TASKS_H
#define GPUPERF_TASKS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A process has mapped part of a file as code. */
struct mapped_file {
	pid_t pid;
	uint64_t time;
	dev_t device;
	uint64_t inode;
	char *path;
};

/* Start to listen, or exit. @epoll becomes readable when there are records. */
void tasks_open(int epoll);
/* Tell family.h of the forks so far, and queue the mapped files. */
void tasks_read(void);
/* Listen on the CPUs that have come online, and look in /proc for forks that were missed. */
void tasks_catch_up(void);
/* Whether a CPU has come online. Perf record does not listen on such a CPU. */
bool tasks_cpus_changed(void);
/* Return the name that a process has now, or NULL. */
char *tasks_name(pid_t pid);
/* Take one from the queue. Its path is to be freed. */
bool tasks_next_file(struct mapped_file *file);
/* List the processes that there are now, in an array that ends with 0 and is to be freed. */
pid_t *tasks_list(void);

#endif
