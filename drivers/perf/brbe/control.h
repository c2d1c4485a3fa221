/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __BRBE_CONTROL_H
#define __BRBE_CONTROL_H

#include <linux/percpu.h>

/**
 * struct brbe_cpu - The state of one CPU's buffer.
 * @size: How many records it holds; 0 if this CPU has none.
 * @users: A bit for each counter whose event has a branch stack.
 * @samplers: Those of @users that take samples.
 * @brbfcr: The type filter in force, while brbe_live_records is not 0.
 */
struct brbe_cpu {
	unsigned int size;
	unsigned long users;
	unsigned long samplers;
	u64 brbfcr;
};

DECLARE_PER_CPU(struct brbe_cpu, brbe_cpu);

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

#endif /* __BRBE_CONTROL_H */
