/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __BRBE_RECORD_H
#define __BRBE_RECORD_H

#include <linux/linkage.h>
#include <linux/perf_event.h>

#include "filter.h"

/**
 * union brbe_record - A branch, as the hardware gives it or as perf wants it.
 * @source: BRBSRC<n>_EL1.
 * @target: BRBTGT<n>_EL1.
 * @info: BRBINF<n>_EL1; once decoded, all the bit fields of @entry.
 * @entry: The decoded record.
 *
 * The two forms line up, so records can be decoded where they lie.
 */
union brbe_record {
	struct {
		u64 source;
		u64 target;
		u64 info;
	};
	struct perf_branch_entry entry;
};

static_assert(sizeof(union brbe_record) == sizeof(struct perf_branch_entry));

unsigned int brbe_records_read(union brbe_record *records, unsigned int size, u64 brbfcr);
void brbe_record_init(void);
bool brbe_record_decode(union brbe_record *record, struct brbe_filter filter);
unsigned int brbe_records_decode(union brbe_record *records, unsigned int count,
				 struct brbe_filter filter);
asmlinkage unsigned int brbe_records_decode_all(union brbe_record *records, unsigned int count,
						u64 brbcr);

#endif /* __BRBE_RECORD_H */
