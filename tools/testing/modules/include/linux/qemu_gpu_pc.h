/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * /dev/qemu-gpu-pcN, the emulated GPU that runs waves
 *
 * An open file is a GPU address space, which belongs to the process that
 * opened it. Its waves end when the file is closed. The GPU executes nothing,
 * so the addresses need not be mapped: a wave is only a program counter that
 * moves through a range. Address spaces with work share the GPU equally.
 *
 * Opening fails with ENOSPC if there are QEMU_GPU_PC_MAX_PROCESSES already.
 * Every call fails with ENODEV once the GPU is gone. A reset of the GPU ends
 * all waves. Calls fail with EBUSY while it lasts, and after it
 * QEMU_GPU_PC_RUN starts waves again.
 */
#ifndef _UAPI_LINUX_QEMU_GPU_PC_H
#define _UAPI_LINUX_QEMU_GPU_PC_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define QEMU_GPU_PC_MAX_PROCESSES	32
#define QEMU_GPU_PC_MAX_RANGES		256
#define QEMU_GPU_PC_ADDRESS_LIMIT	0x1000000000000ULL

/**
 * struct qemu_gpu_pc_range - some code, such as one GPU kernel
 * @start: its first address; a multiple of 4
 * @size: its length in bytes; a multiple of 4, and not 0
 * @weight: its share of the waves is this over the sum of the weights; not 0
 *
 * It must end at or below QEMU_GPU_PC_ADDRESS_LIMIT. A wave is equally likely
 * to be at each multiple of 4 in its range.
 */
struct qemu_gpu_pc_range {
	__u64 start;
	__u32 size;
	__u32 weight;
};

/**
 * struct qemu_gpu_pc_work - what the waves of an address space do
 * @ranges: the address of an array of &struct qemu_gpu_pc_range
 * @count: its length, from 1 to QEMU_GPU_PC_MAX_RANGES
 * @flags: must be 0
 */
struct qemu_gpu_pc_work {
	__u64 ranges;
	__u32 count;
	__u32 flags;
};

/*
 * Keep waves running in these ranges until further notice, in place of any
 * earlier ones. It returns at once, and by then no wave is in the old ranges.
 * EINVAL: a limit above is broken, and nothing has changed.
 */
#define QEMU_GPU_PC_RUN		_IOW('Q', 0xf0, struct qemu_gpu_pc_work)
/* End the file's waves, if it has any. They are gone when it returns. */
#define QEMU_GPU_PC_STOP	_IO('Q', 0xf1)

#endif
