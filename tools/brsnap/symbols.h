/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SYMBOLS_H
#define SYMBOLS_H

#include <linux/types.h>
#include <stdbool.h>

struct symbol {
	__u64 address;
	char *name;
	bool in_module;
};

/* Read the running kernel's symbols and, if @vmlinux is not NULL, its line numbers. */
void symbols_load(const char *vmlinux);

/* Return the symbol that an address lies in, or NULL. */
const struct symbol *symbol_at(__u64 address);

/*
 * Exit if several of the kernel's functions have this name, and warn of each copy
 * of it that the compiler has made or that a module has.
 */
void symbols_check_copies(const char *function);

/* These return text that is good until the next call. */
const char *describe_address(__u64 address);
const char *describe_line(__u64 address);

#endif
