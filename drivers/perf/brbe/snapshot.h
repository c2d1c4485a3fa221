/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __BRBE_SNAPSHOT_H
#define __BRBE_SNAPSHOT_H

#include <linux/linkage.h>
#include <linux/percpu.h>

struct perf_branch_entry;

/*
 * The size of this CPU's buffer while it records for some event, otherwise 0.
 * A snapshot touches no register unless this lets it.
 */
DECLARE_PER_CPU(unsigned long, brbe_live_records);

/*
 * BRBFCR_PAUSED while this CPU handles an overflow that runs a BPF program,
 * otherwise 0. Only that program is given the records of a frozen buffer.
 */
DECLARE_PER_CPU(unsigned long, brbe_expected_pause);

asmlinkage int brbe_snapshot(struct perf_branch_entry *entries, unsigned int count);

#endif /* __BRBE_SNAPSHOT_H */
