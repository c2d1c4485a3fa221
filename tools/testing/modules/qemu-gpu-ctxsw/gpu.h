/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The driver of QEMU's gpu-ctxsw device. BAR 0, with NVIDIA's registers, is
 * left to the FECS trace driver. BAR 2 is the device's own scheduler.
 */
#ifndef QEMU_GPU_CTXSW_H
#define QEMU_GPU_CTXSW_H

#include <linux/io.h>
#include <linux/kref.h>
#include <linux/miscdevice.h>
#include <linux/mutex.h>
#include <linux/perf/gpu_fecs.h>
#include <linux/sizes.h>
#include <linux/wait.h>
#include <linux/qemu_gpu_ctxsw.h>

#define QGPU_FEATURES		0x00
#define   QGPU_ENABLE_BIT	BIT(0)
#define   QGPU_COHERENT		BIT(1)
#define   QGPU_AUTOSLEEP	BIT(2)
#define QGPU_RECORDS		0x08
#define QGPU_COMMAND		0x10
#define   QGPU_OFF		1
#define   QGPU_ON		2
#define   QGPU_RESET		3
#define   QGPU_RUN		4
#define QGPU_EVENTS		0x18
#define   QGPU_HUNG		BIT(1)
#define QGPU_CLOCK		0x20

#define QGPU_CONTEXT(slot)	(0x1000 + 0x80 * (slot))
#define QGPU_INSTANCE		0x00
#define QGPU_SLICE_NS		0x08
#define QGPU_SLICES		0x10
#define QGPU_PREEMPT		0x18
#define QGPU_STATE		0x20
#define   QGPU_BOUND		BIT(0)
#define   QGPU_DONE		BIT(1)
#define   QGPU_FAILED		BIT(2)
#define QGPU_LOADS		0x28
#define QGPU_RESIDENT_NS	0x30
#define QGPU_FIRST_START	0x38
#define QGPU_LAST_START		0x40

/* What any register reads as once the device is gone */
#define QGPU_DEAD		U64_MAX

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
