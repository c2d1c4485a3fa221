/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The samples of gpu_pc_N. See Documentation/admin-guide/perf/gpu-pc.rst.
 */
#ifndef _UAPI_LINUX_PERF_GPU_PC_H
#define _UAPI_LINUX_PERF_GPU_PC_H

#include <linux/types.h>

/* The values of the format term "method" */
enum gpu_pc_method_id {
	GPU_PC_WAVE_READ,
	GPU_PC_HOST_TRAP,
};

/* What the wave was doing. Only GPU_PC_WAVE_READ can tell. */
#define GPU_PC_WAVE_IN_TRAP	0x01	/* its PC is in a trap handler */
#define GPU_PC_WAVE_HALTED	0x02
#define GPU_PC_WAVE_IN_BARRIER	0x04

/**
 * struct gpu_pc_wave - the PERF_SAMPLE_RAW of a sample: where its wave was
 * @hw_id: the wave's HW_ID register
 * @engine: the shader engine
 * @array: the shader array in that
 * @cu: the compute unit in that
 * @simd: the SIMD in that
 * @slot: the wave slot in that
 * @vmid: the hardware address space that its process had just then
 * @method: an &enum gpu_pc_method_id
 * @flags: GPU_PC_WAVE_IN_TRAP and the like
 *
 * PERF_SAMPLE_ADDR has @engine to @slot too, a byte each, with @slot lowest.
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
};

#endif
