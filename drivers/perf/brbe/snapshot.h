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

asmlinkage int brbe_snapshot(struct perf_branch_entry *entries, unsigned int count);

#endif /* __BRBE_SNAPSHOT_H */
