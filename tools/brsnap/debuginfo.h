/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DEBUGINFO_H
#define DEBUGINFO_H

#include "symbols.h"

/* A place in the source of a function */
struct place {
	const char *function;
	/* From the top of the kernel's tree, if it lies there; or NULL if it is not known */
	const char *file;
	int line, column;
};

/*
 * Open the running kernel's debug information: that in @vmlinux, or if that is NULL, any that
 * is installed. Return whether there is some.
 */
bool debuginfo_load(const char *vmlinux);

/* Return the place of an address in the innermost function that is inlined there. */
struct place debuginfo_line(__u64 address);
/* Return the places of an address in a new array: in its symbol, and in each inlined function. */
struct place *debuginfo_places(__u64 address, size_t *count);
/* Return whether clang compiled the code at an address. */
bool debuginfo_is_clangs(__u64 address);

/* Return how often a symbol's own source file inlines it, or -1 if that is not known. */
int debuginfo_count_inlined(const struct symbol *symbol);
/* Return a symbol into which a function has been inlined, or NULL. This can take seconds. */
const struct symbol *debuginfo_find_inliner(const char *function);

#endif
