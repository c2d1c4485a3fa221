/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The registers of the scheduler in QEMU's gpu-ctxsw and gp10b. They are not NVIDIA's.
 */
#ifndef QEMU_GPU_SCHEDULER_H
#define QEMU_GPU_SCHEDULER_H

#include <linux/io.h>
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
#define QGPU_CANCEL		0x48

/* What any register reads as once the device is gone */
#define QGPU_DEAD		U64_MAX

static inline void qgpu_read_result(void __iomem *scheduler, unsigned int slot,
				    struct qemu_gpu_ctxsw_result *result)
{
	void __iomem *context = scheduler + QGPU_CONTEXT(slot);

	result->loads = readq(context + QGPU_LOADS);
	result->resident_ns = readq(context + QGPU_RESIDENT_NS);
	result->first_start_ns = readq(context + QGPU_FIRST_START);
	result->last_start_ns = readq(context + QGPU_LAST_START);
	result->now_ns = readq(scheduler + QGPU_CLOCK);
}

#endif
