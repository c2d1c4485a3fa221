// SPDX-License-Identifier: GPL-2.0
/*
 * PTIMER claims to count nanoseconds, but does so only with a 31.25 MHz input,
 * and drifts even then. Each poll that finds records takes a reading of both
 * clocks. The rate is measured over about the span that the poll covers, so
 * its records are interpolated, and nothing has to be known of the input.
 */
#include <linux/time64.h>

#include "clock.h"

/* Over less than this, the error of a reading would swamp the rate. */
#define SHORTEST_SPAN_NS	(10 * NSEC_PER_USEC)
#define USUAL_SPAN_NS		NSEC_PER_MSEC
/* The slowest input clock in use gives a rate of 2.6. Beyond this limit, PTIMER has been set. */
#define MAX_RATE		4

/* Discard the earlier readings, since PTIMER may have been set, but keep the measured rate. */
void fecs_clock_start(struct fecs_clock *clock, struct fecs_instant now)
{
	*clock = (struct fecs_clock){ now, now, now, clock->rate ?: FECS_RATE_ONE };
}

void fecs_clock_update(struct fecs_clock *clock, struct fecs_instant now)
{
	u64 cpu_span, gpu_span;

	clock->now = now;
	if (now.cpu - clock->next_base.cpu >= USUAL_SPAN_NS) {
		clock->base = clock->next_base;
		clock->next_base = now;
	}

	cpu_span = now.cpu - clock->base.cpu;
	gpu_span = (now.gpu - clock->base.gpu) & FECS_PTIMER_MASK;
	if (cpu_span < SHORTEST_SPAN_NS)
		return;
	if (gpu_span < cpu_span / MAX_RATE || cpu_span < gpu_span / MAX_RATE)
		fecs_clock_start(clock, now);
	else
		clock->rate = mul_u64_u64_div_u64(cpu_span, FECS_RATE_ONE, gpu_span);
}
