/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SYMBOLS_H
#define SYMBOLS_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

struct symbol {
	__u64 address;
	char *name;
	/* NULL in the kernel proper */
	char *module;
};

/* The running kernel's code symbols, by their addresses */
extern struct symbol *symbols;
extern size_t symbol_count;

/* Read them, or read them again to find a new module's. The old ones stay valid. */
void symbols_load(void);

/* These return NULL if there is none. */
const struct symbol *symbol_at(__u64 address);
const struct symbol *symbol_named(const char *name);

/* Return how far it is to the next symbol. */
__u64 symbol_size(const struct symbol *symbol);

/* Return a sentence with the names that begin with @prefix and go on most like @name, or "". */
char *symbols_nearest(const char *prefix, const char *name);

/* This returns text that is good until the next call. */
const char *describe_address(__u64 address);

#endif
