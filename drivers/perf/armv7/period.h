/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The arithmetic of sampling periods. Periods end by the count, not by the
 * overflow flag, so a flag that is late, cleared or missing loses no sample.
 */
#ifndef ARMV7_PERIOD_H
#define ARMV7_PERIOD_H

#include <linux/limits.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/perf_event.h>
#include <linux/time64.h>

/* The shortest and the longest wait for a sample that is taken by timer */
#define V7_WAIT_MIN_NS	(10 * NSEC_PER_USEC)
#define V7_WAIT_MAX_NS	NSEC_PER_MSEC

/**
 * struct v7_pending - Periods that have ended and have no sample yet
 * @periods: How many
 * @events: Their lengths, summed
 */
struct v7_pending {
	u64 periods;
	u64 events;
};

/* Take @events off the running period, and add each period that they end to @pending. */
static inline void v7_period_account(struct hw_perf_event *hw, struct v7_pending *pending,
				     u32 events)
{
	s64 left = local64_read(&hw->period_left) - events;
	u64 period = hw->sample_period;

	if (left <= 0) {
		u32 beyond = -left, whole = 0;

		if (unlikely(beyond >= period))
			whole = beyond / (u32)period;
		pending->periods += 1ULL + whole;
		pending->events += hw->last_period + whole * period;
		left += (1ULL + whole) * period;
		hw->last_period = period;
	}
	local64_set(&hw->period_left, left);
}

/*
 * Return the value from which a counter wraps after @left events, or as late
 * as it may. Staying negative makes the sign tell whether it has wrapped.
 */
static inline u32 v7_period_start(u64 left)
{
	return -(u32)min_t(u64, left, S32_MAX);
}

/*
 * Return the rate, in events a millisecond, after @events were counted in @ns.
 * It rises at once and falls slowly, because a timer that is early only costs
 * a second try, whereas one that is late misplaces a sample.
 */
static inline u32 v7_period_rate(u32 rate, u32 events, u32 ns)
{
	u32 seen = min_t(u64, div_u64((u64)events * NSEC_PER_MSEC, ns), U32_MAX);

	return seen >= rate ? seen : rate - (rate - seen - 1) / 4 - 1;
}

/* Return how long @left more events should take, within the limits of a wait. */
static inline u32 v7_period_wait(u64 left, u32 rate)
{
	if (left >= rate)
		return V7_WAIT_MAX_NS;
	return max_t(u32, div_u64(left * NSEC_PER_MSEC, rate), V7_WAIT_MIN_NS);
}

#endif
