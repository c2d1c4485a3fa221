// SPDX-License-Identifier: GPL-2.0
/*
 * The branch snapshot: what follows once snapshot-entry.S has read the records.
 */
#include <linux/kprobes.h>
#include <linux/static_call.h>

#include "snapshot.h"

DEFINE_PER_CPU(unsigned long, brbe_live_records);

/**
 * brbe_snapshot_decode() - Finish brbe_snapshot(), with the buffer running again.
 * @records: The caller's entries, which for now hold records.
 * @count: How many.
 * @brbcr: The control register, which says whether MPRED means anything.
 *
 * Callers are privileged, so they get all that any event has had recorded.
 *
 * Return: The number of entries.
 */
asmlinkage int brbe_snapshot_decode(union brbe_record *records, unsigned int count, u64 brbcr)
{
	const struct brbe_filter all = {
		.types = BRBE_BRANCHES | BRBE_EXCEPTIONS | BIT_ULL(BRBE_TYPE_ERET),
		.control = BRBCR_USER | BRBCR_KERNEL | BRBCR_CC | (brbcr & BRBCR_MPRED),
	};

	return brbe_records_decode(records, count, all);
}
NOKPROBE_SYMBOL(brbe_snapshot_decode);

/**
 * brbe_snapshot_register() - Put brbe_snapshot() behind bpf_get_branch_snapshot().
 *
 * The verifier copies the hook's address into programs, so it is set once and
 * for all CPUs, whether or not each has a buffer.
 */
void brbe_snapshot_register(void)
{
	static_call_update(perf_snapshot_branch_stack, brbe_snapshot);
}
