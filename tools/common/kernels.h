/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The functions of an AMD GPU code object, which are its kernels and what those call
 */
#ifndef KERNELS_H
#define KERNELS_H

#include <gelf.h>
#include <stdbool.h>

struct kernel {
	/* In the ELF file's memory */
	const char *name;
	uint64_t start;
	uint64_t size;
};

/*
 * List the functions by address, in an array that is to be freed, or exit. One without a
 * size, as in hand-written assembly, reaches to the next function or its section's end.
 */
struct kernel *kernels_list(Elf *elf, size_t *count);
/* Return the function of that list that has an address, or NULL. */
const struct kernel *kernels_find(const struct kernel *kernels, size_t count, uint64_t address);

#endif
