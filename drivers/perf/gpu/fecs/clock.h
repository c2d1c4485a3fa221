/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From PTIMER, the GPU's clock, to the CPU's
 */
#ifndef FECS_CLOCK_H
#define FECS_CLOCK_H

#include <linux/bits.h>
#include <linux/math64.h>

#define FECS_PTIMER_MASK	GENMASK_ULL(60, 0)
#define FECS_RATE_SHIFT		32
#define FECS_RATE_ONE		BIT_ULL(FECS_RATE_SHIFT)

/* Readings of the two clocks at one instant */
struct fecs_instant {
	u64 gpu;
	u64 cpu;
};

/**
 * struct fecs_clock - how the two clocks relate
 * @now: the latest instant, from which times are reckoned backwards
 * @base: an earlier one, against which @rate is measured
 * @next_base: the one that will take its place
 * @rate: CPU nanoseconds for each of PTIMER's, in units of FECS_RATE_ONE
 */
struct fecs_clock {
	struct fecs_instant now;
	struct fecs_instant base;
	struct fecs_instant next_base;
	u64 rate;
};

void fecs_clock_start(struct fecs_clock *clock, struct fecs_instant now);
void fecs_clock_update(struct fecs_clock *clock, struct fecs_instant now);

/*
 * Return how long before the latest reading a GPU time was, on the CPU's clock. A
 * time in the future wraps to an age of decades, which fecs_decode() rejects.
 */
static inline u64 fecs_clock_age(const struct fecs_clock *clock, u64 gpu)
{
	return mul_u64_u64_shr((clock->now.gpu - gpu) & FECS_PTIMER_MASK, clock->rate,
			       FECS_RATE_SHIFT);
}

#endif
