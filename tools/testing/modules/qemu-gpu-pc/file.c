// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/qemu-gpu-pcN: each open file is an address space, with waves to run
 */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/pid.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "qemu-gpu-pc.h"

/* gpu->work has the ranges already. */
static int qpc_set_work(struct qpc_process *process, u32 count)
{
	struct qpc_work *work = process->gpu->work;

	work->pasid = cpu_to_le32(process->pasid);
	work->count = cpu_to_le32(count);
	return qpc_submit(process->gpu);
}

static void qpc_end_process(struct qpc_process *process)
{
	struct qpc_gpu *gpu = process->gpu;

	/* This fails only if the GPU has lost all its work anyway. */
	qpc_set_work(process, 0);

	guard(mutex)(&gpu->register_lock);
	xa_erase(&gpu->processes, process->pasid);
	gpu->process_count--;
}

void qpc_end_all_processes(struct qpc_gpu *gpu)
{
	struct qpc_process *process;
	unsigned long pasid;

	guard(mutex)(&gpu->mutex);
	xa_for_each(&gpu->processes, pasid, process)
		qpc_end_process(process);
	gpu->gone = true;
}

static int qpc_begin_process(struct qpc_process *process)
{
	struct qpc_gpu *gpu = process->gpu;
	int err;

	guard(mutex)(&gpu->mutex);
	if (gpu->process_count == QEMU_GPU_PC_MAX_PROCESSES)
		return -ENOSPC;

	mutex_lock(&gpu->register_lock);
	err = xa_alloc_cyclic(&gpu->processes, &process->pasid, process, XA_LIMIT(1, U16_MAX),
			      &gpu->next_pasid, GFP_KERNEL);
	mutex_unlock(&gpu->register_lock);
	if (err < 0)
		return err;
	gpu->process_count++;
	return 0;
}

/* misc_deregister() waits for this, so the device is still there. */
static int qpc_open(struct inode *inode, struct file *file)
{
	struct qpc_gpu *gpu = container_of(file->private_data, struct qpc_gpu, misc);
	struct qpc_process *process = kzalloc(sizeof(*process), GFP_KERNEL);
	int err;

	if (!process)
		return -ENOMEM;

	process->gpu = gpu;
	process->owner = get_task_pid(current, PIDTYPE_TGID);
	err = qpc_begin_process(process);
	if (err) {
		put_pid(process->owner);
		kfree(process);
		return err;
	}

	kref_get(&gpu->kref);
	file->private_data = process;
	return 0;
}

static int qpc_release(struct inode *inode, struct file *file)
{
	struct qpc_process *process = file->private_data;
	struct qpc_gpu *gpu = process->gpu;

	mutex_lock(&gpu->mutex);
	if (!gpu->gone)
		qpc_end_process(process);
	mutex_unlock(&gpu->mutex);

	put_pid(process->owner);
	kfree(process);
	qpc_put(gpu);
	return 0;
}

static int qpc_run(struct qpc_process *process, const struct qemu_gpu_pc_range *ranges, u32 count)
{
	struct qpc_gpu *gpu = process->gpu;

	guard(mutex)(&gpu->mutex);
	if (gpu->gone)
		return -ENODEV;

	for (u32 i = 0; i < count; i++) {
		const struct qemu_gpu_pc_range *range = &ranges[i];

		if (!range->size || !range->weight || !IS_ALIGNED(range->start | range->size, 4) ||
		    range->start > QEMU_GPU_PC_ADDRESS_LIMIT - range->size)
			return -EINVAL;

		gpu->work->ranges[i].start = cpu_to_le64(range->start);
		gpu->work->ranges[i].size = cpu_to_le32(range->size);
		gpu->work->ranges[i].weight = cpu_to_le32(range->weight);
	}
	return qpc_set_work(process, count);
}

static int qpc_run_user(struct qpc_process *process, void __user *argument)
{
	struct qemu_gpu_pc_range *ranges;
	struct qemu_gpu_pc_work work;
	int err;

	if (copy_from_user(&work, argument, sizeof(work)))
		return -EFAULT;
	if (work.flags || !work.count || work.count > QEMU_GPU_PC_MAX_RANGES)
		return -EINVAL;

	ranges = memdup_array_user(u64_to_user_ptr(work.ranges), work.count, sizeof(*ranges));
	if (IS_ERR(ranges))
		return PTR_ERR(ranges);

	err = qpc_run(process, ranges, work.count);
	kfree(ranges);
	return err;
}

static long qpc_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	switch (command) {
	case QEMU_GPU_PC_RUN:
		return qpc_run_user(file->private_data, (void __user *)argument);
	case QEMU_GPU_PC_STOP:
		return qpc_run(file->private_data, NULL, 0);
	default:
		return -ENOTTY;
	}
}

const struct file_operations qpc_file_operations = {
	.owner = THIS_MODULE,
	.open = qpc_open,
	.release = qpc_release,
	.unlocked_ioctl = qpc_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};
