/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The interface between arm_brbe.c and brbe/, as Linux has it from 6.17 on
 */
#ifndef __ARM_BRBE_H
#define __ARM_BRBE_H

#include <linux/bitfield.h>
#include <linux/perf/arm_pmu.h>

#include "brbe/filter.h"

u64 brbe_read_id(void);
bool brbe_branch_attr_valid(struct perf_event *event);
void brbe_enable(const struct arm_pmu *pmu);
void brbe_disable(void);
void brbe_invalidate(void);

static inline unsigned int brbe_num_branch_records(const struct arm_pmu *pmu)
{
	return FIELD_GET(BRBIDR0_NUMREC, pmu->reg_brbidr);
}

/* For the KUnit tests */
bool brbe_filter_supported(const struct perf_event_attr *attr);
u64 brbe_filter_brbcr(struct brbe_filter filter);
u64 brbe_filter_brbfcr(struct brbe_filter filter);

#endif /* __ARM_BRBE_H */
