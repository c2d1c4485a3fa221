/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __BRBE_SNAPSHOT_H
#define __BRBE_SNAPSHOT_H

#include <linux/linkage.h>
#include <linux/percpu.h>

#include "record.h"

/*
 * The size of this CPU's buffer while it records for some event, otherwise 0.
 * A snapshot touches no register unless this lets it.
 */
DECLARE_PER_CPU(unsigned long, brbe_live_records);

asmlinkage int brbe_snapshot(struct perf_branch_entry *entries, unsigned int count);
asmlinkage int brbe_snapshot_decode(union brbe_record *records, unsigned int count, u64 brbcr);
void brbe_snapshot_register(void);

#endif /* __BRBE_SNAPSHOT_H */
