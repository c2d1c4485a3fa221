/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SYMBOLS_H
#define SYMBOLS_H

#include <linux/types.h>

struct symbol {
	__u64 address;
	char *name;
};

/* Read the running kernel's symbols and, if @vmlinux is not NULL, its line numbers. */
void symbols_load(const char *vmlinux);

/* Return the symbol that an address lies in, or NULL. */
const struct symbol *symbol_at(__u64 address);

/* These return text that is good until the next call. */
const char *describe_address(__u64 address);
const char *describe_line(__u64 address);

#endif
