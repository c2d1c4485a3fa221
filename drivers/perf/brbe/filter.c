// SPDX-License-Identifier: GPL-2.0
/*
 * Turns an event's branch_sample_type into the values of BRBCR and BRBFCR.
 */
#include <linux/array_size.h>
#include <linux/perf_event.h>

#include "filter.h"

#define BRBE_CALLS	(BIT_ULL(BRBE_TYPE_DIRCALL) | BIT_ULL(BRBE_TYPE_INDCALL))

/* The bits of branch_sample_type that select no type of branch */
#define BRBE_MODIFIERS	(PERF_SAMPLE_BRANCH_PLM_ALL | PERF_SAMPLE_BRANCH_NO_FLAGS | \
			 PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_TYPE_SAVE | \
			 PERF_SAMPLE_BRANCH_HW_INDEX | PERF_SAMPLE_BRANCH_PRIV_SAVE)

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
 * brbe_filter_supported() - Tell whether BRBE can give what an event asks for.
 * @attr: The attributes of an event that has a branch stack.
 *
 * Return: true if it can.
 */
bool brbe_filter_supported(const struct perf_event_attr *attr)
{
	u64 requests = attr->branch_sample_type & ~BRBE_MODIFIERS;

	/* Guests are never recorded, and neither is a hypervisor above us. */
	if (attr->exclude_host || (attr->exclude_user && attr->exclude_kernel))
		return false;
	if (!requests)
		return false;

	for (int i = 0; i < ARRAY_SIZE(brbe_requests); i++)
		requests &= ~brbe_requests[i].request;
	return !requests;
}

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

/**
 * brbe_filter_brbcr() - Work out the part of a filter that BRBCR applies.
 * @filter: The filter.
 *
 * Return: The register's value, without BRBCR_FZP.
 */
u64 brbe_filter_brbcr(struct brbe_filter filter)
{
	/* Nothing reads the time stamp, but a TS of 0 is reserved. */
	return filter.control | BRBCR_TS_VIRTUAL |
	       (filter.types & BRBE_EXCEPTIONS ? BRBCR_EXCEPTION : 0) |
	       (filter.types & BRBE_EXCEPTION_RETURNS ? BRBCR_ERTN : 0);
}

/**
 * brbe_filter_brbfcr() - Work out the part of a filter that BRBFCR applies.
 * @filter: The filter.
 *
 * Return: The register's value, running and with bank 0 selected.
 */
u64 brbe_filter_brbfcr(struct brbe_filter filter)
{
	static const u32 enable[] = {
		[BRBE_TYPE_DIRECT]	= BRBFCR_DIRECT,
		[BRBE_TYPE_INDIRECT]	= BRBFCR_INDIRECT,
		[BRBE_TYPE_DIRCALL]	= BRBFCR_DIRCALL,
		[BRBE_TYPE_INDCALL]	= BRBFCR_INDCALL,
		[BRBE_TYPE_RETURN]	= BRBFCR_RTN,
		[BRBE_TYPE_CONDDIR]	= BRBFCR_CONDDIR,
	};
	u64 brbfcr = 0;

	for (int type = 0; type < ARRAY_SIZE(enable); type++) {
		if (filter.types & BIT_ULL(type))
			brbfcr |= enable[type];
	}
	return brbfcr;
}
