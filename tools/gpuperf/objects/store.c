// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps copies of code objects. Even an object that is a whole file is copied,
 * since the file may be temporary, or be rebuilt before the profile is read.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/memory.h"
#include "store.h"

static const char *folder;

void store_set_folder(const char *path)
{
	folder = path;
}

static bool lies_within(uint64_t offset, uint64_t length, size_t size)
{
	return offset <= size && length <= size - offset;
}

static const char *find_segments(struct code_object *object, Elf *elf, size_t size)
{
	GElf_Phdr segment;
	GElf_Ehdr header;

	if (elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &header))
		return "not an ELF file";
	if (header.e_machine != EM_AMDGPU || header.e_type != ET_DYN)
		return "not an AMD GPU code object";
	if (!lies_within(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), size))
		return "the object is truncated";

	for (int i = 0; i < header.e_phnum; i++) {
		if (!gelf_getphdr(elf, i, &segment) ||
		    !lies_within(segment.p_offset, segment.p_filesz, size))
			return "a segment lies outside the object";
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && segment.p_filesz)
			*APPEND(object->segments, object->segment_count) = segment;
	}
	return NULL;
}

/* FNV-1a. It spreads objects over folders; their bytes decide which are the same. */
static uint32_t hash(const char *bytes, size_t size)
{
	uint32_t value = 2166136261;

	while (size--)
		value = (value ^ (unsigned char)*bytes++) * 16777619;
	return value;
}

static bool holds(const char *path, const char *bytes, size_t size)
{
	FILE *file = fopen(path, "re");
	char *content = allocate(size + 1);
	bool same = file && fread(content, 1, size + 1, file) == size &&
		    !memcmp(content, bytes, size);

	if (file)
		fclose(file);
	free(content);
	return same;
}

/* Returns 0, or an errno, which is EEXIST if another object has the name. */
static int write_copy(const char *path, const char *bytes, size_t size)
{
	FILE *file = fopen(path, "wxe");
	int error = errno;
	bool written;

	if (!file)
		return error == EEXIST && holds(path, bytes, size) ? 0 : error;
	written = fwrite(bytes, 1, size, file) == size;
	if (!fclose(file) && written)
		return 0;
	error = errno;
	unlink(path);
	return error;
}

const char *store_add(struct code_object *object, const char *name, char *bytes, size_t size)
{
	Elf *elf = elf_memory(bytes, size);
	const char *problem;
	int error = EEXIST;

	*object = (struct code_object){};
	problem = find_segments(object, elf, size);
	elf_end(elf);
	if (problem)
		return problem;

	/* Like perf.data, it is for its owner alone: it may hold other users' code. */
	mkdir(folder, 0700);
	for (uint32_t number = hash(bytes, size); error == EEXIST; number++) {
		char *subfolder = format("%s/%08" PRIx32, folder, number);

		mkdir(subfolder, 0700);
		free(object->path);
		object->path = format("%s/%s", subfolder, name);
		free(subfolder);
		error = write_copy(object->path, bytes, size);
	}
	return error ? format("copying it to %s: %s", folder, strerror(error)) : NULL;
}
