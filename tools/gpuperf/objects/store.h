/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Copies of code objects, as files of their own that perf report can read
 */
#ifndef GPUPERF_STORE_H
#define GPUPERF_STORE_H

#include "code/code.h"

struct code_object {
	struct code code;
	/* Of the copy; absolute. NULL if there is no folder. */
	char *path;
	/* For the caller to set */
	bool sampled;
};

/* Name the folder, which is made when it is first needed. Without one, nothing is written. */
void store_set_folder(const char *path);
/*
 * Check an object and keep a copy under @name, which is NULL for an object in memory. The
 * bytes may be changed and reallocated. Returns what is wrong, or NULL.
 */
const char *store_add(struct code_object **object, const char *name, char **bytes, size_t size);

#endif
