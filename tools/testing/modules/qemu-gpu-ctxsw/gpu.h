/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The driver of QEMU's gpu-ctxsw device. BAR 0, with NVIDIA's registers, is
 * left to the FECS trace driver. BAR 2 is the device's own scheduler.
 */
#ifndef QEMU_GPU_CTXSW_H
#define QEMU_GPU_CTXSW_H

#include <linux/kref.h>
#include <linux/miscdevice.h>
#include <linux/mutex.h>
#include <linux/perf/gpu_fecs.h>
#include <linux/sizes.h>
#include <linux/wait.h>

#include "qemu_gpu_scheduler.h"

/* A context's instance block, which is its image too */
#define QGPU_INSTANCE_SIZE	SZ_4K

/**
 * struct qgpu - one GPU; it lasts as long as the device or a file does
 * @ref: counts those
 * @mutex: covers @gone, @slots and the engine's state
 * @gone: the device is unbound, and nothing below @changes may be used
 * @slots: a bit for each slot that has a context
 * @changed: woken when a context is done or the device goes
 * @changes: counts those wake-ups
 * @misc: the device file
 * @name: its name
 * @nvidia: BAR 0
 * @scheduler: BAR 2
 * @features: what the device said of itself
 * @ring: the trace ring
 * @ring_address: its address for the GPU
 * @instances: an instance block for each slot
 * @instances_address: their address for the GPU
 * @fecs: the PMU
 */
struct qgpu {
	struct kref ref;
	struct mutex mutex;	/* see above */
	bool gone;
	DECLARE_BITMAP(slots, QEMU_GPU_CTXSW_MAX_CONTEXTS);
	wait_queue_head_t changed;
	atomic_t changes;

	struct miscdevice misc;
	char name[32];
	void __iomem *nvidia;
	void __iomem *scheduler;
	u64 features;
	void *ring;
	dma_addr_t ring_address;
	void *instances;
	dma_addr_t instances_address;
	struct gpu_fecs *fecs;
};

extern const struct file_operations qgpu_fops;

void qgpu_put(void *gpu);
void qgpu_power(struct qgpu *gpu, bool on);

#endif
