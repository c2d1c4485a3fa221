/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Copies of code objects, as files of their own that perf report can read
 */
#ifndef GPUPERF_STORE_H
#define GPUPERF_STORE_H

#include <gelf.h>

struct code_object {
	/* Of the copy; absolute */
	char *path;
	/* Its executable segments */
	GElf_Phdr *segments;
	size_t segment_count;
};

/* Name the folder, which is made when it is first needed. */
void store_set_folder(const char *path);
/* Check an object and keep a copy under @name. Returns what is wrong, or NULL. */
const char *store_add(struct code_object *object, const char *name, char *bytes, size_t size);

#endif
