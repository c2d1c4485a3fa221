/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What LLVM's tools know of a code object. These exit if a tool is missing or fails.
 */
#ifndef GPUPERF_LLVM_H
#define GPUPERF_LLVM_H

#include "profile.h"

struct instruction {
	uint64_t address;
	char *text;
	/* The label before it, or NULL */
	char *label;
};

struct frame {
	char *function;
	/* The file and the line, or "" */
	char *place;
};

/* The functions that an instruction is in: the innermost inlined one first */
struct chain {
	struct frame *frames;
	size_t depth;
};

struct instruction *llvm_disassemble(const struct profile_object *object,
				     const struct kernel *kernel, size_t *count);
/* Return a chain for each address. Without debug information, it has one frame. */
struct chain *llvm_symbolize(const struct profile_object *object, const uint64_t *addresses,
			     size_t count);

#endif
