/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FUNCTIONS_H
#define FUNCTIONS_H

#include "brsnap.h"
#include "symbols.h"

struct brsnap_bpf;

/* Trace the returns of the functions that the user named, or exit. */
void functions_attach(struct brsnap_bpf *bpf);
const struct symbol *functions_symbol(const struct trace *trace);
/* Warn of the returns that could not be printed, or that there were none. */
void functions_warn(struct brsnap_bpf *bpf);

#endif
