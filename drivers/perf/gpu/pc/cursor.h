/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The round robin over the wave slots of a compute unit
 */
#ifndef GPU_PC_CURSOR_H
#define GPU_PC_CURSOR_H

#include "gfx9.h"

/* The slot that a round looks at, in every compute unit */
struct gpu_pc_cursor {
	u8 simd;
	u8 slot;
};

static inline void gpu_pc_cursor_advance(struct gpu_pc_cursor *cursor, unsigned int slots)
{
	if (++cursor->slot < slots)
		return;

	cursor->slot = 0;
	cursor->simd = (cursor->simd + 1) % GFX9_SIMDS;
}

#endif
