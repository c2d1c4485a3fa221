// SPDX-License-Identifier: GPL-2.0
/*
 * QEMU's gpu-ctxsw: the device file, and the context that it can hold
 */
#include <linux/fs.h>
#include <linux/iopoll.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "gpu.h"

#define IMAGE_MAGIC_OFFSET	0xfc
#define IMAGE_MAGIC		0x600dc0de
#define NO_SLOT			(-1)

struct qgpu_file {
	struct qgpu *gpu;
	int slot;
};

static void __iomem *qgpu_registers(struct qgpu_file *file)
{
	return file->gpu->scheduler + QGPU_CONTEXT(file->slot);
}

static u64 qgpu_instance(struct qgpu *gpu, int slot)
{
	return gpu->instances_address + slot * QGPU_INSTANCE_SIZE;
}

static void qgpu_power_with_contexts(struct qgpu *gpu, bool on)
{
	if (gpu->features & QGPU_AUTOSLEEP &&
	    bitmap_empty(gpu->slots, QEMU_GPU_CTXSW_MAX_CONTEXTS))
		qgpu_power(gpu, on);
}

static void qgpu_write_image(struct qgpu *gpu, int slot)
{
	__le32 *image = gpu->instances + slot * QGPU_INSTANCE_SIZE;
	u32 words[GPU_FECS_HEADER_WORDS];

	gpu_fecs_header(gpu->fecs, gpu->ring_address, GPU_FECS_VIDEO_MEMORY, words);
	memset(image, 0, QGPU_INSTANCE_SIZE);
	for (int i = 0; i < GPU_FECS_HEADER_WORDS; i++)
		image[GPU_FECS_HEADER_OFFSET / sizeof(*image) + i] = cpu_to_le32(words[i]);
	image[IMAGE_MAGIC_OFFSET / sizeof(*image)] = cpu_to_le32(IMAGE_MAGIC);
}

static int qgpu_create(struct qgpu_file *file, struct qemu_gpu_ctxsw_context *context)
{
	struct qgpu *gpu = file->gpu;
	int error, slot;

	if (context->slice_ns < QEMU_GPU_CTXSW_MIN_SLICE_NS ||
	    context->slice_ns > QEMU_GPU_CTXSW_MAX_SLICE_NS || !context->slices ||
	    context->preempt > QEMU_GPU_CTXSW_CILP)
		return -EINVAL;

	guard(mutex)(&gpu->mutex);
	if (gpu->gone)
		return -ENODEV;
	if (file->slot != NO_SLOT)
		return -EEXIST;
	slot = find_first_zero_bit(gpu->slots, QEMU_GPU_CTXSW_MAX_CONTEXTS);
	if (slot == QEMU_GPU_CTXSW_MAX_CONTEXTS)
		return -ENOSPC;
	error = gpu_fecs_add_context(gpu->fecs, qgpu_instance(gpu, slot));
	if (error)
		return error;

	qgpu_power_with_contexts(gpu, true);
	__set_bit(slot, gpu->slots);
	file->slot = slot;
	context->slot = slot;

	qgpu_write_image(gpu, slot);
	writeq(qgpu_instance(gpu, slot), qgpu_registers(file) + QGPU_INSTANCE);
	writeq(context->slice_ns, qgpu_registers(file) + QGPU_SLICE_NS);
	writeq(context->slices, qgpu_registers(file) + QGPU_SLICES);
	writeq(context->preempt, qgpu_registers(file) + QGPU_PREEMPT);
	writeq(QGPU_BOUND, qgpu_registers(file) + QGPU_STATE);
	return 0;
}

static void qgpu_destroy(struct qgpu_file *file)
{
	struct qgpu *gpu = file->gpu;
	u64 state;

	guard(mutex)(&gpu->mutex);
	if (gpu->gone || file->slot == NO_SLOT)
		return;

	/* A hung engine will not switch it out, but then the reset does. */
	writeq(0, qgpu_registers(file) + QGPU_STATE);
	readq_poll_timeout(qgpu_registers(file) + QGPU_STATE, state,
			   !(state & QGPU_BOUND) || state == QGPU_DEAD, 10, 100 * USEC_PER_MSEC);

	gpu_fecs_remove_context(gpu->fecs, qgpu_instance(gpu, file->slot));
	__clear_bit(file->slot, gpu->slots);
	qgpu_power_with_contexts(gpu, false);
}

static int qgpu_run(struct qgpu *gpu)
{
	guard(mutex)(&gpu->mutex);
	if (gpu->gone)
		return -ENODEV;
	writeq(QGPU_RUN, gpu->scheduler + QGPU_COMMAND);
	return 0;
}

/* Return the context's state, or a negative errno. */
static int qgpu_query(struct qgpu_file *file, struct qemu_gpu_ctxsw_result *result)
{
	u64 state;

	guard(mutex)(&file->gpu->mutex);
	if (file->gpu->gone)
		return -ENODEV;
	if (file->slot == NO_SLOT)
		return -ENOENT;

	qgpu_read_result(file->gpu->scheduler, file->slot, result);
	state = readq(qgpu_registers(file) + QGPU_STATE);
	return state == QGPU_DEAD ? -ENODEV : state;
}

static int qgpu_wait(struct qgpu_file *file)
{
	struct qemu_gpu_ctxsw_result result;
	struct qgpu *gpu = file->gpu;

	for (;;) {
		int changes = atomic_read(&gpu->changes);
		int state = qgpu_query(file, &result);

		if (state < 0)
			return state;
		if (state & QGPU_DONE)
			return state & QGPU_FAILED ? -EIO : 0;
		/* A device that vanishes does not say so. */
		if (wait_event_interruptible_timeout(gpu->changed,
						     atomic_read(&gpu->changes) != changes, HZ) < 0)
			return -ERESTARTSYS;
	}
}

static long qgpu_ioctl(struct file *filp, unsigned int command, unsigned long argument)
{
	struct qgpu_file *file = filp->private_data;
	void __user *user = (void __user *)argument;
	struct qemu_gpu_ctxsw_context context;
	struct qemu_gpu_ctxsw_result result;
	int error;

	switch (command) {
	case QEMU_GPU_CTXSW_CREATE:
		if (copy_from_user(&context, user, sizeof(context)))
			return -EFAULT;
		error = qgpu_create(file, &context);
		return error ?: copy_to_user(user, &context, sizeof(context)) ? -EFAULT : 0;
	case QEMU_GPU_CTXSW_RUN:
		return qgpu_run(file->gpu);
	case QEMU_GPU_CTXSW_WAIT:
		return qgpu_wait(file);
	case QEMU_GPU_CTXSW_RESULT:
		error = min(qgpu_query(file, &result), 0);
		return error ?: copy_to_user(user, &result, sizeof(result)) ? -EFAULT : 0;
	}
	return -ENOTTY;
}

static int qgpu_open(struct inode *inode, struct file *filp)
{
	struct qgpu_file *file = kmalloc(sizeof(*file), GFP_KERNEL);

	if (!file)
		return -ENOMEM;
	file->gpu = container_of(filp->private_data, struct qgpu, misc);
	file->slot = NO_SLOT;
	kref_get(&file->gpu->ref);
	filp->private_data = file;
	return 0;
}

static int qgpu_release(struct inode *inode, struct file *filp)
{
	struct qgpu_file *file = filp->private_data;

	qgpu_destroy(file);
	qgpu_put(file->gpu);
	kfree(file);
	return 0;
}

const struct file_operations qgpu_fops = {
	.owner		= THIS_MODULE,
	.open		= qgpu_open,
	.release	= qgpu_release,
	.unlocked_ioctl	= qgpu_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
};
