// SPDX-License-Identifier: GPL-2.0
/*
 * The code objects of gpuload shader
 */
#include <ctype.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shader_object.h"

void shader_object_read(struct shader_object *object, const char *path, size_t offset)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK);
	struct stat status;
	GElf_Ehdr header;

	if (fd < 0 || fstat(fd, &status))
		err(1, "%s", path);
	if (!S_ISREG(status.st_mode) || (size_t)status.st_size <= offset)
		errx(1, "%s: no AMD GPU code object at byte %zu", path, offset);

	object->path = path;
	object->offset = offset;
	object->size = status.st_size - offset;
	object->bytes = malloc(object->size);
	if (!object->bytes ||
	    pread(fd, object->bytes, object->size, offset) != (ssize_t)object->size)
		err(1, "%s", path);
	close(fd);

	elf_version(EV_CURRENT);
	object->elf = elf_memory(object->bytes, object->size);
	if (!gelf_getehdr(object->elf, &header) || header.e_machine != EM_AMDGPU ||
	    header.e_type != ET_DYN)
		errx(1, "%s: no AMD GPU code object at byte %zu", path, offset);
	object->kernels = kernels_list(object->elf, &object->kernel_count);
}

struct kernel shader_object_kernel(const struct shader_object *object, const char *name)
{
	for (size_t i = 0; i < object->kernel_count; i++) {
		if (!strcmp(object->kernels[i].name, name))
			return object->kernels[i];
	}
	fprintf(stderr, "gpuload: %s has no kernel '%s'; it has:", object->path, name);
	for (size_t i = 0; i < object->kernel_count; i++)
		fprintf(stderr, " %s", object->kernels[i].name);
	fputc('\n', stderr);
	exit(1);
}

char *shader_object_uri(const struct shader_object *object, bool in_memory)
{
	char *uri, *path = realpath(object->path, NULL);
	size_t length;
	FILE *text = open_memstream(&uri, &length);

	if (!path || !text)
		err(1, "%s", object->path);
	if (in_memory) {
		fprintf(text, "memory://%d#offset=%p&size=%zu", getpid(), object->bytes,
			object->size);
	} else {
		fputs("file://", text);
		for (unsigned char *c = (unsigned char *)path; *c; c++)
			fprintf(text, isalnum(*c) || strchr("/_.~-", *c) ? "%c" : "%%%02X", *c);
		if (object->offset)
			fprintf(text, "#offset=%zu&size=%zu", object->offset, object->size);
	}
	if (fclose(text))
		err(1, "%s", object->path);
	free(path);
	return uri;
}
