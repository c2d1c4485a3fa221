/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which code each process has at which GPU address, at one moment
 */
#ifndef GPUPERF_SPACE_H
#define GPUPERF_SPACE_H

#include <stdint.h>
#include <sys/types.h>

struct extent {
	uint64_t start;
	uint64_t size;
	uint64_t file_offset;
	/* Whatever the caller knows the code object by; NULL for none */
	void *object;
};

/* Replace all that overlaps an extent with it. @spaces is a map that starts as NULL. */
void space_map(void **spaces, pid_t pid, struct extent extent);
/* Forget what an earlier process of this number had. */
void space_clear(void **spaces, pid_t pid);
/* Return the object at an address, and where in its file that is; or NULL. */
void *space_find(void **spaces, pid_t pid, uint64_t address, uint64_t *offset);

#endif
