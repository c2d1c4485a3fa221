/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __BRBE_FILTER_H
#define __BRBE_FILTER_H

#include <linux/types.h>

#include "regs.h"

/* The types that stay within one exception level */
#define BRBE_BRANCHES	(BIT_ULL(BRBE_TYPE_DIRECT) | BIT_ULL(BRBE_TYPE_INDIRECT) | \
			 BIT_ULL(BRBE_TYPE_DIRCALL) | BIT_ULL(BRBE_TYPE_INDCALL) | \
			 BIT_ULL(BRBE_TYPE_RETURN) | BIT_ULL(BRBE_TYPE_CONDDIR))

#define BRBE_EXCEPTIONS	(BIT_ULL(BRBE_TYPE_CALL) | BIT_ULL(BRBE_TYPE_TRAP) | \
			 BIT_ULL(BRBE_TYPE_SERROR) | BIT_ULL(BRBE_TYPE_ALIGNMENT) | \
			 BIT_ULL(BRBE_TYPE_INSN_FAULT) | BIT_ULL(BRBE_TYPE_DATA_FAULT) | \
			 BIT_ULL(BRBE_TYPE_INSN_DEBUG) | BIT_ULL(BRBE_TYPE_DATA_DEBUG) | \
			 BIT_ULL(BRBE_TYPE_IRQ) | BIT_ULL(BRBE_TYPE_FIQ) | \
			 BIT_ULL(BRBE_TYPE_DEBUG_HALT))

#define BRBE_EXCEPTION_RETURNS	(BIT_ULL(BRBE_TYPE_ERET) | BIT_ULL(BRBE_TYPE_DEBUG_EXIT))

#define BRBE_ALL_TYPES	(BRBE_BRANCHES | BRBE_EXCEPTIONS | BRBE_EXCEPTION_RETURNS)
#define BRBE_ALL_LEVELS	(BRBCR_E0BRE | BRBCR_E1BRE)

/**
 * struct brbe_filter - The records that an event wants, and what of them.
 * @types: A bit for each value of BRBINF_TYPE.
 * @control: Any of BRBCR_E0BRE, BRBCR_E1BRE, BRBCR_CC and BRBCR_MPRED.
 */
struct brbe_filter {
	u64 types;
	u64 control;
};

struct brbe_filter brbe_filter_from_perf(u64 branch_sample_type, bool vhe);

#endif /* __BRBE_FILTER_H */
