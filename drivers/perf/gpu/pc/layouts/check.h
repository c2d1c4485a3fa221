/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Checks what layout.h takes to be the same in every generation against the register
 * headers of one. Include it after those.
 */
#ifndef GPU_PC_LAYOUTS_CHECK_H
#define GPU_PC_LAYOUTS_CHECK_H

#include <linux/build_bug.h>

#include "../layout.h"

static_assert(GPU_PC_INDEX_REGISTER == SQ_IND_INDEX__INDEX_MASK);
static_assert(__bf_shf(GPU_PC_INDEX_SLOT) == SQ_IND_INDEX__WAVE_ID__SHIFT);

static_assert(__bf_shf(GPU_PC_SELECT_INSTANCE) == GRBM_GFX_INDEX__INSTANCE_INDEX__SHIFT);
static_assert(__bf_shf(GPU_PC_SELECT_ENGINE) == GRBM_GFX_INDEX__SE_INDEX__SHIFT);
static_assert(GPU_PC_SELECT_ALL_INSTANCES == GRBM_GFX_INDEX__INSTANCE_BROADCAST_WRITES_MASK);
static_assert(GPU_PC_SELECT_ALL_ENGINES == GRBM_GFX_INDEX__SE_BROADCAST_WRITES_MASK);
/* RDNA has renamed the shader array from SH to SA. */
#ifdef GRBM_GFX_INDEX__SA_INDEX__SHIFT
static_assert(__bf_shf(GPU_PC_SELECT_ARRAY) == GRBM_GFX_INDEX__SA_INDEX__SHIFT);
static_assert(GPU_PC_SELECT_ALL_ARRAYS == GRBM_GFX_INDEX__SA_BROADCAST_WRITES_MASK);
#else
static_assert(__bf_shf(GPU_PC_SELECT_ARRAY) == GRBM_GFX_INDEX__SH_INDEX__SHIFT);
static_assert(GPU_PC_SELECT_ALL_ARRAYS == GRBM_GFX_INDEX__SH_BROADCAST_WRITES_MASK);
#endif

static_assert(GPU_PC_STATUS_PRIV == SQ_WAVE_STATUS__PRIV_MASK);
static_assert(GPU_PC_STATUS_VALID == SQ_WAVE_STATUS__VALID_MASK);
static_assert(upper_32_bits(GPU_PC_ADDRESS_BITS) == SQ_WAVE_PC_HI__PC_HI_MASK);
static_assert(GPU_PC_MAPPING_PASID == IH_VMID_0_LUT__PASID_MASK);

/* The members of &struct gpu_pc_layout that gfx9's headers all name alike */
#define GPU_PC_GFX9_FIELDS					\
	.index_simd = SQ_IND_INDEX__SIMD_ID_MASK,		\
	.index_force = SQ_IND_INDEX__FORCE_READ_MASK,		\
	.status = ixSQ_WAVE_STATUS,				\
	.hw_id = ixSQ_WAVE_HW_ID,				\
	.pc_lo = ixSQ_WAVE_PC_LO,				\
	.pc_hi = ixSQ_WAVE_PC_HI,				\
	.halt = SQ_WAVE_STATUS__HALT_MASK,			\
	.in_barrier = SQ_WAVE_STATUS__IN_BARRIER_MASK,		\
	.slot = SQ_WAVE_HW_ID__WAVE_ID_MASK,			\
	.simd = SQ_WAVE_HW_ID__SIMD_ID_MASK,			\
	.cu = SQ_WAVE_HW_ID__CU_ID_MASK,			\
	.array = SQ_WAVE_HW_ID__SH_ID_MASK,			\
	.engine = SQ_WAVE_HW_ID__SE_ID_MASK,			\
	.vmid = SQ_WAVE_HW_ID__VM_ID_MASK

/* And those that RDNA's do */
#define GPU_PC_RDNA_FIELDS					\
	.status = ixSQ_WAVE_STATUS,				\
	.hw_id = ixSQ_WAVE_HW_ID1,				\
	.hw_id2 = ixSQ_WAVE_HW_ID2,				\
	.pc_lo = ixSQ_WAVE_PC_LO,				\
	.pc_hi = ixSQ_WAVE_PC_HI,				\
	.slot = SQ_WAVE_HW_ID1__WAVE_ID_MASK,			\
	.simd = SQ_WAVE_HW_ID1__SIMD_ID_MASK,			\
	.cu = SQ_WAVE_HW_ID1__WGP_ID_MASK,			\
	.array = SQ_WAVE_HW_ID1__SA_ID_MASK,			\
	.engine = SQ_WAVE_HW_ID1__SE_ID_MASK,			\
	.vmid = SQ_WAVE_HW_ID2__VM_ID_MASK

#endif
