/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Looking into another process, which may be in a container, or gone
 */
#ifndef GPUPERF_PROCESS_H
#define GPUPERF_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

/* A line of /proc/PID/maps that has a file, and the state for reading the next */
struct region {
	uint64_t start, end, offset, inode;
	dev_t device;
	bool executable;
	const char *path;

	FILE *maps;
	char *line;
	size_t capacity;
};

/* Step through a process's regions, from a zeroed one until this returns false. */
bool process_next_region(pid_t pid, struct region *region);
/* Open a regular file by the name that a process has for it. Returns -1 and sets errno. */
int process_open(pid_t pid, const char *path);
/* This sets errno if it fails. */
bool process_read(pid_t pid, uint64_t address, void *buffer, size_t size);
/* Read a string, cut short if need be. */
bool process_read_string(pid_t pid, uint64_t address, char *buffer, size_t size);

#endif
