/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The instructions that one call of a function ran, from its return backwards
 */
#ifndef PATH_H
#define PATH_H

#include "probes.h"

/* What has to be recorded. Without calls, a probe's handler uses up fewer records. */
#define PATH_BRANCH_TYPES	(PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_IND_JUMP | \
				 PERF_SAMPLE_BRANCH_ANY_RETURN)

/* Where a function returned, in the records */
struct exit {
	__u64 address;
	/* The hit of the probe there, with -1; or else the hit, and its first older entry */
	const struct hit *hit;
	int entry;
};

struct step {
	__u64 address;
	const struct a64 *insn;
	/* The hit of a probe on this instruction, or NULL */
	const struct hit *hit;
	/* For a call */
	struct exit callee;
};

struct path {
	const struct code *code;
	/* The first hit of the system call. The others follow it in one array. */
	const struct hit *hits;
	/* Step 0 is the return. */
	struct step *steps;
	size_t count;

	/* The hit whose snapshot is being read, and its next entry; or -1 if that is of no use */
	const struct hit *hit;
	int entry;

	/* When a step is not known: one more than the step where a probe would tell, or 0 */
	size_t wanted;
	/* The oldest step is the function's first instruction. */
	bool is_whole;
};

/* Return where a function returned, from the hit there or in its kretprobe; or the address 0. */
struct exit path_exit(const struct code *code, const struct hit *hit);
void path_start(struct path *path, const struct code *code, const struct hit *hits,
		struct exit exit);
/* Extend a path so that it has a step of this index, and return whether that is known. */
bool path_reaches(struct path *path, size_t index);

#endif
