/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A code object: an ELF file of AMD GPU code
 */
#ifndef GPUPERF_CODE_H
#define GPUPERF_CODE_H

#include "kernels.h"

#define MAX_OBJECT_SIZE		(1 << 30)
/* Perf has room for no more. */
#define MAX_BUILD_ID_SIZE	20

struct build_id {
	uint8_t bytes[MAX_BUILD_ID_SIZE];
	/* 0 if there is none */
	uint8_t size;
};

struct code {
	/* Its executable segments */
	GElf_Phdr *segments;
	size_t segment_count;
	/* By address; the names are copies */
	struct kernel *kernels;
	size_t kernel_count;
	struct build_id id;
};

/* Check an object, and describe it. Return what is wrong, or NULL. */
const char *code_inspect(struct code *code, char *bytes, size_t size);
/*
 * Make an inspected object fit for perf: give its kernels sizes, hide the labels in them, and
 * add the build id @id if it has none. The bytes are reallocated.
 */
void code_prepare(struct code *code, char **bytes, size_t *size, struct build_id id);
/* Return the address in the ELF file of the code at some offset in it, or UINT64_MAX. */
uint64_t code_address(const struct code *code, uint64_t offset);
/* Return where a build-id cache has an object, relative to the cache, to be freed. */
char *build_id_path(const struct build_id *id);

#endif
