/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The samples of gpu_pc_N. See Documentation/admin-guide/perf/gpu-pc.rst.
 */
#ifndef _UAPI_LINUX_PERF_GPU_PC_H
#define _UAPI_LINUX_PERF_GPU_PC_H

#include <linux/types.h>

/* The values of the format term "method". Perf's events can use only the first. */
enum gpu_pc_method_id {
	GPU_PC_WAVE_READ,
	GPU_PC_HOST_TRAP,
};

enum gpu_pc_generation {
	GPU_PC_GFX9,		/* Vega to MI200 */
	GPU_PC_GFX9_4_3,	/* MI300 */
	GPU_PC_GFX10_3,		/* RDNA 2 */
	GPU_PC_GFX11,		/* RDNA 3 */
	GPU_PC_GFX12,		/* RDNA 4 */
};

#define GPU_PC_WAVE_IN_TRAP	0x01	/* its PC is in a trap handler */
#define GPU_PC_WAVE_HALTED	0x02
#define GPU_PC_WAVE_IN_BARRIER	0x04	/* RDNA 4 does not tell this */
#define GPU_PC_WAVE_MISDIRECTED	0x08	/* the probe had selected another unit */

/**
 * struct gpu_pc_wave - the PERF_SAMPLE_RAW of a sample: where its wave was
 * @hw_id: the wave's register HW_ID, or on RDNA HW_ID1
 * @engine: the shader engine
 * @array: the shader array in that
 * @cu: the compute unit in that, or on RDNA the workgroup processor
 * @simd: the SIMD in that
 * @slot: the wave slot in that
 * @vmid: the hardware address space that its process had just then
 * @method: an &enum gpu_pc_method_id
 * @flags: GPU_PC_WAVE_IN_TRAP and the like
 * @hw_id2: on RDNA the wave's register HW_ID2, and otherwise 0
 * @die: the die (XCC) that has @engine
 * @generation: an &enum gpu_pc_generation, which gives the layout of the registers
 * @reserved: 0
 *
 * The structure may grow at its end, and once ended after @flags, so check the size of
 * the raw data. PERF_SAMPLE_ADDR has @die and @engine to @slot too, a byte each, with
 * @slot lowest.
 */
struct gpu_pc_wave {
	__u32 hw_id;
	__u8 engine;
	__u8 array;
	__u8 cu;
	__u8 simd;
	__u8 slot;
	__u8 vmid;
	__u8 method;
	__u8 flags;
	__u32 hw_id2;
	__u8 die;
	__u8 generation;
	__u8 reserved[2];
};

#endif
