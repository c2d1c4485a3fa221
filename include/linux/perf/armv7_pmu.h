/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the Cortex-A PMU driver offers to the rest of the kernel
 */
#ifndef __LINUX_PERF_ARMV7_PMU_H
#define __LINUX_PERF_ARMV7_PMU_H

#ifdef CONFIG_ARM_V7_CORTEX_PMU
void armv7_pmu_sw_increment(void);
#else
static inline void armv7_pmu_sw_increment(void) { }
#endif

#endif
