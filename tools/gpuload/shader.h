/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GPULOAD_SHADER_H
#define GPULOAD_SHADER_H

#include <linux/qemu_gpu_pc.h>
#include <time.h>

#include "kfd.h"
#include "shader_object.h"

/* Far from where Linux puts a process's own code, and among the addresses that libhsakmt has */
#define LOAD_ADDRESS	0x3e00000000ULL

/* A code object's time on the GPU */
struct turn {
	struct shader_object object;
	struct qemu_gpu_pc_range ranges[QEMU_GPU_PC_MAX_RANGES];
	unsigned int count;
	struct turn *next;
};

/* Load a turn's object on the MI210, and dispatch its kernels for a time. */
void shader_run_on_kfd(const struct kfd_gpu *gpu, const struct turn *turn,
		       struct timespec duration);

#endif
