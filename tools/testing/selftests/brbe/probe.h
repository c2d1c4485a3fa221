/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tests' use of probe.bpf.c. These end the program if they fail.
 */
#ifndef PROBE_H
#define PROBE_H

#include "event.h"
#include "snapshot.h"

#include "probe.skel.h"

#define ENTRY_SIZE	((long)sizeof(struct perf_branch_entry))

extern struct probe_bpf *probe;

/* Load the programs, once and before the tests fork. None is attached yet. */
void probe_load(void);
struct bpf_link *probe_attach(struct bpf_program *program);

/* Take a snapshot into probe->bss->on_request, and return the helper's result. */
long probe_snapshot(__u64 size, __u64 flags);

__u64 kernel_symbol(const char *name);

/* Count the entries up to and with the return from the traced function. */
int entries_since_getppid(const struct perf_branch_entry *entries, int count);

/* Return up to 1,024 instructions, good until the next call; NULL if there are none. */
const __u32 *read_code(__u64 address, int count);
bool is_unconditional_branch(__u32 instruction);
bool is_conditional_branch(__u32 instruction);

/* Whether the code can really run from each entry's target to the next one's source */
bool path_is_whole(const struct perf_branch_entry *entries, int count);

#endif
