/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The round robin over the compute units, and over the wave slots of each
 */
#ifndef GPU_PC_CURSOR_H
#define GPU_PC_CURSOR_H

#include "layout.h"

/* The next unit to probe, and the number of the round, modulo the slots of a unit */
struct gpu_pc_cursor {
	unsigned int unit;
	unsigned int round;
};

/*
 * Each unit is one slot ahead of the unit before it. Work that leaves most slots empty
 * tends to use the same ones in every unit, and would otherwise be seen in few rounds.
 */
static inline u8 gpu_pc_cursor_slot(const struct gpu_pc_cursor *cursor, unsigned int slots)
{
	return (cursor->round + cursor->unit) % slots;
}

static inline u8 gpu_pc_cursor_simd(const struct gpu_pc_cursor *cursor, unsigned int slots)
{
	return (cursor->round + cursor->unit) / slots % GPU_PC_SIMDS;
}

static inline void gpu_pc_cursor_advance(struct gpu_pc_cursor *cursor, unsigned int units,
					 unsigned int slots)
{
	if (++cursor->unit < units)
		return;

	cursor->unit = 0;
	cursor->round = (cursor->round + 1) % (GPU_PC_SIMDS * slots);
}

#endif
