/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a function's code does with an error on the paths that did not run
 */
#ifndef FLOW_H
#define FLOW_H

#include "path.h"

#define X0	1U

/* What is known before an instruction */
struct state {
	/* As wide as the others, since a state is hashed with any padding */
	__uint128_t address;
	/* These have the error. The flags have it if they come from a comparison of it. */
	__uint128_t error;
	/* These have another error code. */
	__uint128_t other_error;
};

/* What the other side of a branch can return */
enum {
	SAME_ERROR = 1,
	OTHER_ERROR = 2,
	OTHER_VALUE = 4,
	NOT_KNOWN = 8,
};

struct search {
	struct path *path;
	int error;
	/* For each step after the one that loads the error: the place that carries it on */
	__uint128_t *carriers;
	/* The number of those, and so the index of that step */
	size_t origin;
};

/* Return the state after an instruction that copies from @source, if from anything. */
struct state flow_run(const struct a64 *insn, struct state before, __uint128_t source, int error);
/* Return what the function could have returned, had a conditional branch gone the other way. */
int flow_explore(const struct search *search, size_t branch, struct state before);
/* Return whether the error is in its place at a step on every path that leads there. */
bool flow_is_private(const struct search *search, size_t step);

#endif
