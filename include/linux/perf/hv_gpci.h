/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the pseries platform calls to tell the hv_gpci driver of a migration
 */
#ifndef __LINUX_PERF_HV_GPCI_H
#define __LINUX_PERF_HV_GPCI_H

#include <linux/types.h>

#ifdef CONFIG_HV_GPCI_PMU
void hv_gpci_suspend(void);
void hv_gpci_resume(bool moved);
#else
static inline void hv_gpci_suspend(void) { }
static inline void hv_gpci_resume(bool moved) { }
#endif

#endif
