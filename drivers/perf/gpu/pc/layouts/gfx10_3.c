// SPDX-License-Identifier: GPL-2.0
/*
 * The wave registers of RDNA 2
 */
#include "gc/gc_10_3_0_offset.h"
#include "gc/gc_10_3_0_sh_mask.h"
#include "oss/osssys_5_0_0_offset.h"
#include "oss/osssys_5_0_0_sh_mask.h"

#include "check.h"

static_assert(mmGRBM_GFX_INDEX == GPU_PC_SELECT && mmGRBM_GFX_INDEX_BASE_IDX == 1);
static_assert(mmSQ_IND_INDEX_BASE_IDX == 0 && mmSQ_IND_DATA_BASE_IDX == 0);
static_assert(mmIH_VMID_0_LUT == GPU_PC_IH_MAPPING && mmIH_VMID_0_LUT_BASE_IDX == 0);

const struct gpu_pc_layout gpu_pc_gfx10_3 = {
	.index = mmSQ_IND_INDEX,
	.data = mmSQ_IND_DATA,
	.halt = SQ_WAVE_STATUS__HALT_MASK,
	.in_barrier = SQ_WAVE_STATUS__IN_BARRIER_MASK,
	GPU_PC_RDNA_FIELDS,
};
