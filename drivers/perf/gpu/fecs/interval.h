/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How soon to look at the ring again
 */
#ifndef FECS_INTERVAL_H
#define FECS_INTERVAL_H

#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/time64.h>

#define FECS_POLL_MIN_NS	(100 * NSEC_PER_USEC)
#define FECS_POLL_MAX_NS	(4 * NSEC_PER_MSEC)
/* An idle GPU is polled often enough for the ring to hold a sudden burst at this spacing. */
#define FECS_ONSET_NS		(4 * NSEC_PER_USEC)
/* Aim to find the ring filled to 1/FECS_POLL_FILL, which leaves room for a late poll. */
#define FECS_POLL_FILL		8

/* Return the next interval for a ring of @size, which took in @records over @elapsed. */
static inline u64 fecs_poll_interval(u32 size, u64 records, u64 elapsed)
{
	u64 interval = min_t(u64, FECS_POLL_MAX_NS, (u64)size * FECS_ONSET_NS);

	if (records)
		interval = min(interval, div64_u64(elapsed * (size / FECS_POLL_FILL), records));
	return max_t(u64, interval, FECS_POLL_MIN_NS);
}

#endif
