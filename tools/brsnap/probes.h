/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Probes on single instructions. Each hit gives the registers and a snapshot.
 */
#ifndef PROBES_H
#define PROBES_H

#include "a64.h"
#include "symbols.h"

struct brsnap_bpf;

/* A function, with probes on its first instruction and on its returns if they are allowed */
struct code {
	const struct symbol *symbol;
	/* As they were before the probes replaced some */
	struct a64 *insns;
	size_t count;
	/* Why it has no probe on its first instruction, or NULL */
	const char *problem;
};

void probes_init(struct brsnap_bpf *bpf);

/* Return a function's code, and put its probes in if this is the first time. */
const struct code *probes_code(const struct symbol *symbol, bool is_syscall);
/* Return the instruction at an address, or NULL if that is outside the function. */
const struct a64 *code_at(const struct code *code, __u64 address);
/* Return the instruction that a probe replaced. */
const struct a64 *probes_insn(const struct hit *hit);

/*
 * Put a probe on an instruction, unless it has one. Return NULL, or why that cannot be done.
 * arm64 allows none within 32 instructions after a load-acquire.
 */
const char *probes_add(const struct code *code, __u64 address);
__u32 probes_count(void);

#endif
