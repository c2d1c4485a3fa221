/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The registers of AMD's GPUs. What differs between generations is in a table for each,
 * in layouts/, which also checks the rest against amdgpu's headers.
 */
#ifndef GPU_PC_LAYOUT_H
#define GPU_PC_LAYOUT_H

#include <linux/bitfield.h>
#include <linux/bitops.h>
#include <linux/kernel.h>

/* In a compute unit of gfx9, and in a workgroup processor of RDNA */
#define GPU_PC_SIMDS			4
#define GPU_PC_VMIDS			16

/* GRBM_GFX_INDEX, in the second segment of GC, selects whose registers are reached. */
#define GPU_PC_SELECT			0x2200
#define   GPU_PC_SELECT_INSTANCE	GENMASK(6, 0)
#define   GPU_PC_SELECT_ARRAY		GENMASK(9, 8)
#define   GPU_PC_SELECT_ENGINE		GENMASK(19, 16)
#define   GPU_PC_SELECT_ALL_ARRAYS	BIT(29)
#define   GPU_PC_SELECT_ALL_INSTANCES	BIT(30)
#define   GPU_PC_SELECT_ALL_ENGINES	BIT(31)
#define   GPU_PC_SELECT_ALL		GENMASK(31, 29)

/* In SQ_IND_INDEX */
#define GPU_PC_INDEX_SLOT		GENMASK(3, 0)
#define GPU_PC_INDEX_REGISTER		GENMASK(31, 16)

/* In SQ_WAVE_STATUS */
#define GPU_PC_STATUS_PRIV		BIT(5)
#define GPU_PC_STATUS_VALID		BIT(16)

#define GPU_PC_ADDRESS_BITS		GENMASK_ULL(47, 2)

/* Two tables of each VMID's PASID: IH_VMID_0_LUT, and gfx9's ATC_VMID0_PASID_MAPPING */
#define GPU_PC_IH_MAPPING		0x00
#define GPU_PC_ATC_MAPPING		0x0c
#define   GPU_PC_MAPPING_PASID		GENMASK(15, 0)
#define   GPU_PC_MAPPING_VALID		BIT(31)

/* MI200's SQ_HOSTTRAP_STATUS and SQ_CMD, in the first segment of GC */
#define GPU_PC_TRAP_STATUS		0x376
#define   GPU_PC_TRAP_OVERRIDE		BIT(8)
#define GPU_PC_COMMAND			0x37b
#define   GPU_PC_COMMAND_KIND		GENMASK(2, 0)
#define     GPU_PC_COMMAND_TRAP		5
#define   GPU_PC_COMMAND_CHECK_VMID	BIT(7)
#define   GPU_PC_COMMAND_DATA		GENMASK(11, 8)
#define     GPU_PC_SAMPLING_TRAP_ID	4
#define   GPU_PC_COMMAND_SLOT		GENMASK(19, 16)
#define   GPU_PC_COMMAND_SIMD		GENMASK(21, 20)
#define   GPU_PC_COMMAND_VMID		GENMASK(31, 28)

/* What a register reads as if the SQ does not answer, and if the whole device does not */
#define GPU_PC_NO_ANSWER		0xbebebeef
#define GPU_PC_NO_DEVICE		0xffffffff

/**
 * struct gpu_pc_layout - the registers of one generation; 0 stands for what it lacks
 * @index: the offset of SQ_IND_INDEX in the first segment of GC
 * @data: that of SQ_IND_DATA
 * @index_simd: the field of @index that selects a SIMD. Without it, each SIMD is an
 *	instance of GRBM_GFX_INDEX.
 * @index_force: the bit of @index that lets a running wave be read
 * @status: the number of SQ_WAVE_STATUS, for @index
 * @state: that of SQ_WAVE_STATE_PRIV
 * @hw_id: that of SQ_WAVE_HW_ID or SQ_WAVE_HW_ID1
 * @hw_id2: that of SQ_WAVE_HW_ID2
 * @pc_lo: that of SQ_WAVE_PC_LO
 * @pc_hi: that of SQ_WAVE_PC_HI
 * @halt: a bit of @state, or else of @status
 * @in_barrier: a bit of @status
 * @slot: a field of @hw_id
 * @simd: likewise
 * @cu: likewise
 * @array: likewise
 * @engine: likewise
 * @vmid: a field of @hw_id2, or else of @hw_id
 * @has_atc: the PASIDs of compute VMIDs are in the ATC's table, and not in the IH's
 * @mapping_bank: the offset of IH_VMID_LUT_INDEX, where each die has an IH table
 */
struct gpu_pc_layout {
	u16 index, data;
	u32 index_simd, index_force;
	u16 status, state, hw_id, hw_id2, pc_lo, pc_hi;
	u32 halt, in_barrier;
	u32 slot, simd, cu, array, engine, vmid;
	bool has_atc;
	u16 mapping_bank;
};

extern const struct gpu_pc_layout gpu_pc_gfx9;
extern const struct gpu_pc_layout gpu_pc_gfx9_4_3;
extern const struct gpu_pc_layout gpu_pc_gfx10_3;
extern const struct gpu_pc_layout gpu_pc_gfx11;
extern const struct gpu_pc_layout gpu_pc_gfx12;

/* FIELD_GET() takes only constant masks. */
static inline u32 gpu_pc_field(u32 mask, u32 word)
{
	return (word & mask) >> __ffs(mask);
}

#endif
