/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Holding samples to a rate, by the times that they carry
 */
#ifndef GPU_PMU_PACE_H
#define GPU_PMU_PACE_H

#include <linux/minmax.h>
#include <linux/types.h>

/**
 * gpu_pace() - decide whether a sample fits within a rate
 * @paid_until: the time that earlier samples have used up; advanced if it fits
 * @time: the sample's time
 * @cost: the time that one sample uses up
 * @slack: how much time that went unused can be made up for later
 *
 * Return: true if the sample may be taken.
 */
static inline bool gpu_pace(u64 *paid_until, u64 time, u64 cost, u64 slack)
{
	if (time < *paid_until)
		return false;
	*paid_until = max(*paid_until, time - min(time, slack)) + cost;
	return true;
}

#endif
