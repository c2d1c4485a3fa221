// SPDX-License-Identifier: GPL-2.0
/*
 * Finds and programs the branch record buffer, which Linux does itself from 6.17 on
 *
 * brbe/ decides when the buffer runs, and reads it. Each register sequence here acts on
 * this CPU, and has taken effect when it returns.
 */
#define pr_fmt(fmt) "arm_brbe: " fmt

#include <linux/cpufeature.h>
#include <linux/log2.h>

#include <asm/barrier.h>
#include <asm/sysreg.h>
#include <asm/virt.h>

#include "arm_brbe.h"

#define BRBE_MIN_RECORDS	8

/* The bits of branch_sample_type that select no type of branch */
#define BRBE_MODIFIERS	(PERF_SAMPLE_BRANCH_PLM_ALL | PERF_SAMPLE_BRANCH_NO_FLAGS | \
			 PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_TYPE_SAVE | \
			 PERF_SAMPLE_BRANCH_HW_INDEX | PERF_SAMPLE_BRANCH_PRIV_SAVE)

/**
 * brbe_read_id() - Look for a buffer that we understand.
 *
 * Return: Its BRBIDR0_EL1, or 0.
 */
u64 brbe_read_id(void)
{
	unsigned int version = cpu_brbe_version(), size;
	u64 id;

	if (!version || version > ID_AA64DFR0_EL1_BRBE_BRBE_V1P1)
		return 0;

	id = read_sysreg_s(SYS_BRBIDR0_EL1);
	size = FIELD_GET(BRBIDR0_NUMREC, id);
	if (FIELD_GET(BRBIDR0_FORMAT, id) || FIELD_GET(BRBIDR0_CC, id) != BRBIDR0_CC_20_BITS ||
	    size < BRBE_MIN_RECORDS || size > BRBE_MAX_RECORDS || !is_power_of_2(size))
		return 0;

	return id;
}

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

	for (u64 left = requests; left; left &= left - 1) {
		if (!brbe_filter_from_perf(BIT_ULL(__ffs64(left)), false).types)
			return false;
	}
	return requests;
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

/**
 * brbe_branch_attr_valid() - Check an event, and work out its BRBCR and BRBFCR.
 * @event: A new event that has a branch stack.
 *
 * Return: false if BRBE cannot give what it asks for.
 */
bool brbe_branch_attr_valid(struct perf_event *event)
{
	u64 request = event->attr.branch_sample_type;
	struct brbe_filter filter = brbe_filter_from_perf(request, is_kernel_in_hyp_mode());

	if (!brbe_filter_supported(&event->attr)) {
		pr_debug("branch_sample_type %#llx or the exclude bits cannot be applied\n",
			 request);
		return false;
	}

	/* With FZP any counter's overflow freezes the buffer, so set it only for sampling. */
	event->hw.extra_reg.config = brbe_filter_brbcr(filter) |
				     (is_sampling_event(event) ? BRBCR_FZP : 0);
	event->hw.branch_reg.config = brbe_filter_brbfcr(filter);
	return true;
}

static void brbe_write_brbcr(u64 brbcr)
{
	/*
	 * Under VHE, the name BRBCR_EL1 reaches BRBCR_EL2. Freezing, cycle counts and
	 * mispredicts must also be enabled in the real BRBCR_EL1, whose level bits stay
	 * clear because they would record a guest.
	 */
	if (is_kernel_in_hyp_mode())
		write_sysreg_s(brbcr & ~(BRBCR_E0BRE | BRBCR_E1BRE), SYS_BRBCR_EL12);
	write_sysreg_s(brbcr, SYS_BRBCR_EL1);
}

/**
 * brbe_disable() - Stop recording.
 */
void brbe_disable(void)
{
	brbe_write_brbcr(BRBCR_TS_VIRTUAL);
	isb();
}

/**
 * brbe_invalidate() - Empty the buffer.
 */
void brbe_invalidate(void)
{
	/* The barriers put earlier branches before it, and later ones after. */
	isb();
	asm volatile(__msr_s(OP_BRB_IALL, "xzr"));
	isb();
}

/**
 * brbe_enable() - Start recording afresh what any of this CPU's events asks for.
 * @pmu: This CPU's PMU.
 */
void brbe_enable(const struct arm_pmu *pmu)
{
	const struct pmu_hw_events *counters = this_cpu_ptr(pmu->hw_events);
	u64 brbcr = 0, brbfcr = 0;

	for (unsigned long used = counters->used_mask[0]; used; used &= used - 1) {
		struct perf_event *event = counters->events[__ffs(used)];

		if (event && has_branch_stack(event)) {
			brbcr |= event->hw.extra_reg.config;
			brbfcr |= event->hw.branch_reg.config;
		}
	}

	write_sysreg_s(brbfcr | BRBFCR_PAUSED, SYS_BRBFCR_EL1);
	brbe_write_brbcr(brbcr);
	brbe_invalidate();
	write_sysreg_s(brbfcr, SYS_BRBFCR_EL1);
	isb();
}
