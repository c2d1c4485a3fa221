// SPDX-License-Identifier: GPL-2.0
/*
 * The wave registers of RDNA 4
 */
#include "gc/gc_12_0_0_offset.h"
#include "gc/gc_12_0_0_sh_mask.h"
#include "oss/osssys_7_0_0_offset.h"
#include "oss/osssys_7_0_0_sh_mask.h"

#include "check.h"

static_assert(regGRBM_GFX_INDEX == GPU_PC_SELECT && regGRBM_GFX_INDEX_BASE_IDX == 1);
static_assert(regSQ_IND_INDEX_BASE_IDX == 0 && regSQ_IND_DATA_BASE_IDX == 0);
static_assert(regIH_VMID_0_LUT == GPU_PC_IH_MAPPING && regIH_VMID_0_LUT_BASE_IDX == 0);

const struct gpu_pc_layout gpu_pc_gfx12 = {
	.index = regSQ_IND_INDEX,
	.data = regSQ_IND_DATA,
	.state = ixSQ_WAVE_STATE_PRIV,
	.halt = SQ_WAVE_STATE_PRIV__HALT_MASK,
	GPU_PC_RDNA_FIELDS,
};
