// SPDX-License-Identifier: GPL-2.0
/*
 * Turns an event's branch_sample_type into the records that it may see.
 */
#include <linux/array_size.h>
#include <linux/perf_event.h>

#include "filter.h"

#define BRBE_CALLS	(BIT_ULL(BRBE_TYPE_DIRCALL) | BIT_ULL(BRBE_TYPE_INDCALL))

static const struct {
	u64 request;
	u64 types;
} brbe_requests[] = {
	{ PERF_SAMPLE_BRANCH_ANY,	 BRBE_ALL_TYPES },
	{ PERF_SAMPLE_BRANCH_ANY_CALL,	 BRBE_CALLS | BRBE_EXCEPTIONS },
	{ PERF_SAMPLE_BRANCH_ANY_RETURN, BIT_ULL(BRBE_TYPE_RETURN) | BRBE_EXCEPTION_RETURNS },
	{ PERF_SAMPLE_BRANCH_CALL,	 BIT_ULL(BRBE_TYPE_DIRCALL) },
	{ PERF_SAMPLE_BRANCH_IND_CALL,	 BIT_ULL(BRBE_TYPE_INDCALL) },
	{ PERF_SAMPLE_BRANCH_COND,	 BIT_ULL(BRBE_TYPE_CONDDIR) },
	{ PERF_SAMPLE_BRANCH_IND_JUMP,	 BIT_ULL(BRBE_TYPE_INDIRECT) },
};

/**
 * brbe_filter_from_perf() - Make an event's filter.
 * @branch_sample_type: The field of that name, as the perf core completed it.
 * @vhe: The kernel runs at EL2, and so is the hypervisor.
 *
 * Return: The filter.
 */
struct brbe_filter brbe_filter_from_perf(u64 branch_sample_type, bool vhe)
{
	struct brbe_filter filter = {};

	for (int i = 0; i < ARRAY_SIZE(brbe_requests); i++) {
		if (branch_sample_type & brbe_requests[i].request)
			filter.types |= brbe_requests[i].types;
	}

	/* Even the user half of an exception record reveals what the kernel did. */
	if (branch_sample_type & PERF_SAMPLE_BRANCH_KERNEL)
		filter.control |= BRBCR_E1BRE;
	else
		filter.types &= BRBE_BRANCHES;

	if (vhe && (branch_sample_type & PERF_SAMPLE_BRANCH_HV))
		filter.control |= BRBCR_E1BRE;
	if (branch_sample_type & PERF_SAMPLE_BRANCH_USER)
		filter.control |= BRBCR_E0BRE;
	if (!(branch_sample_type & PERF_SAMPLE_BRANCH_NO_CYCLES))
		filter.control |= BRBCR_CC;
	if (!(branch_sample_type & PERF_SAMPLE_BRANCH_NO_FLAGS))
		filter.control |= BRBCR_MPRED;

	return filter;
}
