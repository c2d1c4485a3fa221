/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The registers of gfx9 up to GC 9.4.2, and the memory of ROCr's trap handler. SE
 * is a shader engine, SH a shader array within it, and an instance is a compute
 * unit.
 */
#ifndef GPU_PC_GFX9_H
#define GPU_PC_GFX9_H

#include <linux/atomic.h>
#include <linux/bitfield.h>
#include <linux/perf/gpu_pc.h>

#define GFX9_SIMDS			4

/* Dword offsets in GPU_PC_GC0 */
#define SQ_HOSTTRAP_STATUS		0x376
#define   SQ_HOSTTRAP_OVERRIDE		BIT(8)
#define SQ_IND_INDEX			0x378
#define   SQ_IND_WAVE_ID		GENMASK(3, 0)
#define   SQ_IND_SIMD_ID		GENMASK(5, 4)
#define   SQ_IND_FORCE_READ		BIT(13)
#define   SQ_IND_INDEX_INDEX		GENMASK(31, 16)
#define SQ_IND_DATA			0x379
#define SQ_CMD				0x37b
#define   SQ_CMD_CMD			GENMASK(2, 0)
#define     SQ_CMD_TRAP			5
#define   SQ_CMD_DATA			GENMASK(11, 8)
#define     SQ_CMD_SAMPLING_TRAP_ID	4
#define   SQ_CMD_WAVE_ID		GENMASK(19, 16)
#define   SQ_CMD_SIMD_ID		GENMASK(21, 20)

/* In GPU_PC_GC1 */
#define GRBM_GFX_INDEX			0x2200
#define   GRBM_INSTANCE_INDEX		GENMASK(7, 0)
#define   GRBM_SH_INDEX			GENMASK(15, 8)
#define   GRBM_SE_INDEX			GENMASK(23, 16)
#define   GRBM_INSTANCE_BROADCAST	BIT(30)
#define   GRBM_BROADCAST		GENMASK(31, 29)

/* One for each VMID, in GPU_PC_ATHUB and in GPU_PC_OSSSYS */
#define ATC_VMID_PASID_MAPPING		0x0c
#define IH_VMID_LUT			0x00
#define   MAPPING_PASID			GENMASK(15, 0)
#define   MAPPING_ATC_VALID		BIT(31)

/* Behind SQ_IND_INDEX */
#define SQ_WAVE_STATUS			0x12
#define   STATUS_PRIV			BIT(5)
#define   STATUS_IN_BARRIER		BIT(12)
#define   STATUS_HALT			BIT(13)
#define   STATUS_VALID			BIT(16)
#define SQ_WAVE_HW_ID			0x14
#define   HW_ID_WAVE_ID			GENMASK(3, 0)
#define   HW_ID_SIMD_ID			GENMASK(5, 4)
#define   HW_ID_CU_ID			GENMASK(11, 8)
#define   HW_ID_SH_ID			BIT(12)
#define   HW_ID_SE_ID			GENMASK(15, 13)
#define   HW_ID_VM_ID			GENMASK(23, 20)
#define SQ_WAVE_PC_LO			0x18
#define SQ_WAVE_PC_HI			0x19

#define GFX9_PC_BITS			GENMASK_ULL(47, 2)

/* What a register reads as if the SQ does not answer, and if the whole device does not */
#define GFX9_JUNK			0xbebebeef
#define GFX9_DEAD			0xffffffff

struct gpu_pc_entry {
	__le64 pc;
	__le64 exec;
	__le32 workgroup[3];
	__le32 wave_in_group;
	__le32 hw_id;
	__le32 reserved[3];
	__le64 clock;
	__le32 packet;
	__le32 doorbell;
};

/*
 * A wave adds 1 to @next, which is little-endian, and so claims an entry. If
 * that exists, it fills it and then adds 1 to @done.
 */
struct gpu_pc_buffer {
	atomic64_t next;
#define BUFFER_NEXT_HALF		BIT_ULL(63)
#define BUFFER_NEXT_INDEX		GENMASK_ULL(62, 0)
	__le32 capacity;
	__le32 reserved0;
	struct {
		__le32 done;
		__le32 watermark;
		__le64 signal;
	} halves[2];
	__le64 reserved1[2];
	struct gpu_pc_entry entries[2][GPU_PC_BUFFER_ENTRIES];
};

static_assert(sizeof(struct gpu_pc_buffer) == GPU_PC_BUFFER_SIZE);

#endif
