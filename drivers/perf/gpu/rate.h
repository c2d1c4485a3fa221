/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A rate limit that goes by the times that samples carry
 */
#ifndef GPU_PMU_RATE_H
#define GPU_PMU_RATE_H

#include <linux/minmax.h>
#include <linux/types.h>

/**
 * gpu_rate_allows() - decide whether a sample fits within a rate
 * @next_allowed: the earliest time for a sample; advanced if this one is allowed
 * @time: the sample's time
 * @cost: the least average time between samples
 * @slack: how much unused time may be saved up for a burst
 *
 * Return: true if the sample may be taken.
 */
static inline bool gpu_rate_allows(u64 *next_allowed, u64 time, u64 cost, u64 slack)
{
	if (time < *next_allowed)
		return false;
	*next_allowed = max(*next_allowed, time - min(time, slack)) + cost;
	return true;
}

#endif
