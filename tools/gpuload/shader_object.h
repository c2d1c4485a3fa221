/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GPULOAD_SHADER_OBJECT_H
#define GPULOAD_SHADER_OBJECT_H

#include "kernels.h"

/* A code object, read into memory. Each function exits with a message if it fails. */
struct shader_object {
	const char *path;
	size_t offset;
	size_t size;
	char *bytes;
	Elf *elf;
	struct kernel *kernels;
	size_t kernel_count;
};

/* Read the object that lies between @offset and the end of a file. */
void shader_object_read(struct shader_object *object, const char *path, size_t offset);
struct kernel shader_object_kernel(const struct shader_object *object, const char *name);
/* Return the name that the ROCm runtime would give it, to be freed. */
char *shader_object_uri(const struct shader_object *object, bool in_memory);

#endif
