/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The GPU PMUs, as sysfs and their manual pages describe them
 */
#ifndef GPUPERF_PMUS_H
#define GPUPERF_PMUS_H

#include <stdbool.h>
#include <stdint.h>

#define PMUS			"/sys/bus/event_source/devices/"
#define PC_PMU_PREFIX		"gpu_pc_"
#define CTXSW_PMU_PREFIX	"gpu_ctxsw_"

/* The values of the term event= */
enum pc_outcome { PC_SAMPLES, PC_EMPTY, PC_JUNK, PC_TORN, PC_OWNERLESS, PC_LOST, PC_OUTCOMES };
enum ctxsw_event { CTXSW_SWITCHES, CTXSW_RESIDENCY, CTXSW_LOST = 5, CTXSW_INVALID };

/* Return the number in one of a PMU's files, or -1. */
long pmu_number(const char *prefix, int gpu, const char *file);
/* Count the PMUs of a kind, which are numbered from 0 and stay when their GPUs go. */
int pmu_count(const char *prefix);

/* A healthy GPU has a few failures too, so under 1% of them is not worth a word. */
static inline bool is_notable(uint64_t part, uint64_t whole)
{
	return part && part * 100 >= whole;
}

#endif
