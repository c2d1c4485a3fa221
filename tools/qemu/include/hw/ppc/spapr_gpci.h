/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The PowerVM hypervisor's performance counters (H_GET_PERF_COUNTER_INFO)
 */

#ifndef HW_PPC_SPAPR_GPCI_H
#define HW_PPC_SPAPR_GPCI_H

/*
 * Move the partition to the next machine, as far as its counters can tell.
 * Return false if there is no spapr-gpci device.
 */
bool spapr_gpci_migrate(void);

#endif
