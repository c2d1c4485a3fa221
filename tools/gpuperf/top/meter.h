/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events of one GPU PMU, for the time of one table
 */
#ifndef GPUPERF_METER_H
#define GPUPERF_METER_H

#include <sys/types.h>

#include "lib/pmus.h"
#include "lib/ring.h"
#include "table.h"

struct meter {
	/* It samples program counters, and not residency. */
	bool of_pc;
	int gpu;
	/* Without a page if the GPU is gone */
	struct ring ring;
	/* Counting events, by the value of event=; -1 for those that are not used */
	int counters[PC_OUTCOMES + 1];
	struct table table;
};

/* Open and start the events of all GPU PMUs, in an array that is to be freed; or exit. */
struct meter *meters_start(size_t *count, bool cgroups);
/* Move the samples so far to the tables. With @kernels, ask objects.h where they are. */
void meters_read(struct meter *meters, size_t count, bool kernels);
void meters_stop(struct meter *meters, size_t count);
/* Print a stopped meter's table, with so many kernels for each row, and close its events. */
void meter_finish(struct meter *meter, FILE *out, size_t kernels);

#endif
