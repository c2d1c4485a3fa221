/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where the error that one call of a function returned came from
 */
#ifndef CAUSE_H
#define CAUSE_H

#include "path.h"

enum cause_kind {
	/* The step is a call, which returned the error. */
	CAUSE_CALLEE,
	/* The step is the conditional branch, indirect jump or select that decided. */
	CAUSE_DECISION,
	/* The step loads the error, and the function can return nothing else. */
	CAUSE_ALWAYS,
	/* The path is too short. It tells which probe it wants, if any. */
	CAUSE_INCOMPLETE,
	CAUSE_UNKNOWN,
};

struct cause {
	enum cause_kind kind;
	size_t step;
	/* Why it is unknown */
	const char *reason;
};

struct cause cause_find(struct path *path, int error);

#endif
