// SPDX-License-Identifier: GPL-2.0
/*
 * The wave registers of MI300
 */
#include "gc/gc_9_4_3_offset.h"
#include "gc/gc_9_4_3_sh_mask.h"
#include "oss/osssys_4_4_2_offset.h"
#include "oss/osssys_4_4_2_sh_mask.h"

#include "check.h"

static_assert(regGRBM_GFX_INDEX == GPU_PC_SELECT && regGRBM_GFX_INDEX_BASE_IDX == 1);
static_assert(regSQ_IND_INDEX_BASE_IDX == 0 && regSQ_IND_DATA_BASE_IDX == 0);
static_assert(regIH_VMID_0_LUT == GPU_PC_IH_MAPPING && regIH_VMID_0_LUT_BASE_IDX == 0);

const struct gpu_pc_layout gpu_pc_gfx9_4_3 = {
	.index = regSQ_IND_INDEX,
	.data = regSQ_IND_DATA,
	.mapping_bank = regIH_VMID_LUT_INDEX,
	GPU_PC_GFX9_FIELDS,
};
