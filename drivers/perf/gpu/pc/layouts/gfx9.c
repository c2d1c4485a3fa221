// SPDX-License-Identifier: GPL-2.0
/*
 * The wave registers of Vega to MI200. MI200's are the same as Vega's, but for a wider
 * number of the engine, and the status of host traps.
 */
#include "athub/athub_1_0_offset.h"
#include "athub/athub_1_0_sh_mask.h"
#include "gc/gc_9_4_2_offset.h"
#include "gc/gc_9_4_2_sh_mask.h"
#include "oss/osssys_4_2_0_offset.h"
#include "oss/osssys_4_2_0_sh_mask.h"

#include "check.h"

static_assert(regGRBM_GFX_INDEX == GPU_PC_SELECT && regGRBM_GFX_INDEX_BASE_IDX == 1);
static_assert(regSQ_IND_INDEX_BASE_IDX == 0 && regSQ_IND_DATA_BASE_IDX == 0);
static_assert(mmIH_VMID_0_LUT == GPU_PC_IH_MAPPING && mmIH_VMID_0_LUT_BASE_IDX == 0);
static_assert(mmATC_VMID0_PASID_MAPPING == GPU_PC_ATC_MAPPING);
static_assert(GPU_PC_MAPPING_PASID == ATC_VMID0_PASID_MAPPING__PASID_MASK);
static_assert(GPU_PC_MAPPING_VALID == ATC_VMID0_PASID_MAPPING__VALID_MASK);

static_assert(regSQ_HOSTTRAP_STATUS == GPU_PC_TRAP_STATUS);
static_assert(GPU_PC_TRAP_OVERRIDE == SQ_HOSTTRAP_STATUS__HTPENDING_OVERRIDE_MASK);
static_assert(regSQ_CMD == GPU_PC_COMMAND);
static_assert(GPU_PC_COMMAND_KIND == SQ_CMD__CMD_MASK);
static_assert(GPU_PC_COMMAND_CHECK_VMID == SQ_CMD__CHECK_VMID_MASK);
static_assert(GPU_PC_COMMAND_DATA == SQ_CMD__DATA_MASK);
static_assert(GPU_PC_COMMAND_SLOT == SQ_CMD__WAVE_ID_MASK);
static_assert(GPU_PC_COMMAND_SIMD == SQ_CMD__SIMD_ID_MASK);
static_assert(GPU_PC_COMMAND_VMID == SQ_CMD__VM_ID_MASK);

const struct gpu_pc_layout gpu_pc_gfx9 = {
	.index = regSQ_IND_INDEX,
	.data = regSQ_IND_DATA,
	.has_atc = true,
	GPU_PC_GFX9_FIELDS,
};
