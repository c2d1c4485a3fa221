/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LISTING_H
#define LISTING_H

#include "brsnap.h"
#include "symbols.h"

/* Print a function's return, and the branches that it took on the way. */
void listing_print(const struct trace *trace, const struct symbol *function, bool with_lines);

#endif
