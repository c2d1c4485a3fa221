/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The driver of QEMU's gpu-pc, which Documentation/pmukit/gpu-models.rst specifies
 */
#ifndef QEMU_GPU_PC_H
#define QEMU_GPU_PC_H

#include <linux/kref.h>
#include <linux/miscdevice.h>
#include <linux/mutex.h>
#include <linux/perf/gpu_pc.h>
#include <linux/qemu_gpu_pc.h>
#include <linux/xarray.h>

#define QPC_SLOTS		0x00
#define QPC_GENERATION		0x04
#define QPC_STATE		0x08
#define QPC_DIES		0x0c
#define QPC_WORK		0x18
#define QPC_SUBMIT		0x20
#define QPC_CU_MASK		0x40

struct qpc_work {
	__le32 pasid;
	__le32 count;
	struct {
		__le64 start;
		__le32 size;
		__le32 weight;
	} ranges[QEMU_GPU_PC_MAX_RANGES];
};

/**
 * struct qpc_gpu - a GPU; open files keep this after the device has gone
 * @host: its side of the PMU
 * @kref: one for the device, and one for each open file
 * @misc: its device file
 * @name: the name of that
 * @number: the number in the name
 * @mutex: covers the members down to @work; taken before the PMU's locks
 * @gone: the device has been removed
 * @process_count: how many are in @processes
 * @next_pasid: where to look for a free PASID
 * @work_dma: the GPU's address of @work
 * @work: what is being submitted
 * @register_lock: covers @registers
 * @registers: BAR 0
 * @processes: by PASID; changed with both locks held
 * @in_reset: what the last interrupt said
 */
struct qpc_gpu {
	struct gpu_pc_host host;
	struct kref kref;
	struct miscdevice misc;
	char name[24];
	int number;

	struct mutex mutex;	/* see above */
	bool gone;
	unsigned int process_count;
	u32 next_pasid;
	dma_addr_t work_dma;
	struct qpc_work *work;

	struct mutex register_lock;	/* see above */
	void __iomem *registers;
	struct xarray processes;
	bool in_reset;
};

/* An open file */
struct qpc_process {
	struct qpc_gpu *gpu;
	struct pid *owner;
	u32 pasid;
};

extern const struct file_operations qpc_file_operations;

int qpc_submit(struct qpc_gpu *gpu);
void qpc_put(struct qpc_gpu *gpu);
void qpc_end_all_processes(struct qpc_gpu *gpu);

#endif
