// SPDX-License-Identifier: GPL-2.0
/*
 * QEMU's gpu-ctxsw: the PCI device, its power and its interrupt
 */
#include <linux/dma-mapping.h>
#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/pci.h>

#include "gpu.h"

static u32 qgpu_read(void *data, u32 offset)
{
	struct qgpu *gpu = data;

	return readl(gpu->nvidia + offset);
}

static void qgpu_write(void *data, u32 offset, u32 value)
{
	struct qgpu *gpu = data;

	writel(value, gpu->nvidia + offset);
}

static void qgpu_ring_read(void *data, size_t offset, void *buffer, size_t size)
{
	struct qgpu *gpu = data;

	memcpy(buffer, gpu->ring + offset, size);
	/* The caller may go on to check whether this has been overwritten. */
	dma_rmb();
}

static void qgpu_ring_zero(void *data, size_t offset)
{
	struct qgpu *gpu = data;

	WRITE_ONCE(*(u32 *)(gpu->ring + offset), 0);
}

/* The device can stand in for a GPU whose caches have to be flushed, and waited for. */
static void qgpu_ring_sync(void *data)
{
	might_sleep();
}

static const struct gpu_fecs_ops qgpu_coherent_ops = {
	.read		= qgpu_read,
	.write		= qgpu_write,
	.ring_read	= qgpu_ring_read,
	.ring_zero	= qgpu_ring_zero,
};

static const struct gpu_fecs_ops qgpu_cached_ops = {
	.read		= qgpu_read,
	.write		= qgpu_write,
	.ring_get	= qgpu_ring_sync,
	.ring_put	= qgpu_ring_sync,
	.ring_read	= qgpu_ring_read,
	.ring_zero	= qgpu_ring_zero,
};

void qgpu_power(struct qgpu *gpu, bool on)
{
	if (on) {
		writeq(QGPU_ON, gpu->scheduler + QGPU_COMMAND);
		gpu_fecs_engine_up(gpu->fecs);
	} else {
		gpu_fecs_engine_down(gpu->fecs);
		writeq(QGPU_OFF, gpu->scheduler + QGPU_COMMAND);
	}
}

static void qgpu_wake(struct qgpu *gpu)
{
	atomic_inc(&gpu->changes);
	wake_up_all(&gpu->changed);
}

static irqreturn_t qgpu_interrupt(int irq, void *data)
{
	struct qgpu *gpu = data;
	u64 events = readq(gpu->scheduler + QGPU_EVENTS);

	if (!events || events == QGPU_DEAD)
		return IRQ_NONE;
	qgpu_wake(gpu);
	return events & QGPU_HUNG ? IRQ_WAKE_THREAD : IRQ_HANDLED;
}

static irqreturn_t qgpu_recover(int irq, void *data)
{
	struct qgpu *gpu = data;

	guard(mutex)(&gpu->mutex);
	if (gpu->features & QGPU_AUTOSLEEP &&
	    bitmap_empty(gpu->slots, QEMU_GPU_CTXSW_MAX_CONTEXTS))
		return IRQ_HANDLED;

	gpu_fecs_engine_hung(gpu->fecs);
	writeq(QGPU_RESET, gpu->scheduler + QGPU_COMMAND);
	gpu_fecs_engine_up(gpu->fecs);
	return IRQ_HANDLED;
}

static void qgpu_free(struct kref *ref)
{
	kfree(container_of(ref, struct qgpu, ref));
}

void qgpu_put(void *gpu)
{
	kref_put(&((struct qgpu *)gpu)->ref, qgpu_free);
}

static void qgpu_shut_down(void *data)
{
	struct qgpu *gpu = data;

	scoped_guard(mutex, &gpu->mutex)
		gpu->gone = true;
	qgpu_wake(gpu);
	gpu_fecs_unregister(gpu->fecs);
	writeq(QGPU_OFF, gpu->scheduler + QGPU_COMMAND);
	/* The ring is about to be freed, so that write must have arrived. */
	readq(gpu->scheduler + QGPU_FEATURES);
}

static int qgpu_register(struct pci_dev *pci, struct qgpu *gpu)
{
	u64 records = readq(gpu->scheduler + QGPU_RECORDS);
	struct device *dev = &pci->dev;

	if (records > GPU_FECS_MAX_RECORDS)
		return -ENODEV;
	writeq(QGPU_OFF, gpu->scheduler + QGPU_COMMAND);
	gpu->features = readq(gpu->scheduler + QGPU_FEATURES);

	gpu->ring = dmam_alloc_coherent(dev, records * GPU_FECS_RECORD_SIZE, &gpu->ring_address,
					GFP_KERNEL);
	gpu->instances = dmam_alloc_coherent(dev, QEMU_GPU_CTXSW_MAX_CONTEXTS * QGPU_INSTANCE_SIZE,
					     &gpu->instances_address, GFP_KERNEL);
	if (!gpu->ring || !gpu->instances)
		return -ENOMEM;

	gpu->fecs = gpu_fecs_register(&(struct gpu_fecs_host){
		.dev = dev,
		.ops = gpu->features & QGPU_COHERENT ? &qgpu_coherent_ops : &qgpu_cached_ops,
		.data = gpu,
		.records = records,
		.has_enable_bit = gpu->features & QGPU_ENABLE_BIT,
		.has_flush_method = true,
	});
	if (IS_ERR(gpu->fecs))
		return PTR_ERR(gpu->fecs);
	return devm_add_action_or_reset(dev, qgpu_shut_down, gpu);
}

static int qgpu_probe(struct pci_dev *pci, const struct pci_device_id *id)
{
	struct qgpu *gpu = kzalloc(sizeof(*gpu), GFP_KERNEL);
	struct device *dev = &pci->dev;
	int error;

	if (!gpu)
		return -ENOMEM;
	kref_init(&gpu->ref);
	mutex_init(&gpu->mutex);
	init_waitqueue_head(&gpu->changed);
	pci_set_drvdata(pci, gpu);

	/* A context pointer has 28 bits, for a page number. */
	error = devm_add_action_or_reset(dev, qgpu_put, gpu) ?: pcim_enable_device(pci) ?:
		dma_set_mask_and_coherent(dev, DMA_BIT_MASK(40));
	if (error)
		return error;
	gpu->nvidia = pcim_iomap_region(pci, 0, KBUILD_MODNAME);
	gpu->scheduler = pcim_iomap_region(pci, 2, KBUILD_MODNAME);
	error = PTR_ERR_OR_ZERO(gpu->nvidia) ?: PTR_ERR_OR_ZERO(gpu->scheduler) ?:
		qgpu_register(pci, gpu);
	if (error)
		return error;

	pci_set_master(pci);
	if (!(gpu->features & QGPU_AUTOSLEEP))
		qgpu_power(gpu, true);
	error = devm_request_threaded_irq(dev, pci->irq, qgpu_interrupt, qgpu_recover,
					  IRQF_SHARED, KBUILD_MODNAME, gpu);
	if (error)
		return error;

	snprintf(gpu->name, sizeof(gpu->name), "qemu-gpu-ctxsw%u", gpu_fecs_number(gpu->fecs));
	gpu->misc = (struct miscdevice){
		.minor = MISC_DYNAMIC_MINOR,
		.name = gpu->name,
		.fops = &qgpu_fops,
		.parent = dev,
		.mode = 0666,
	};
	return misc_register(&gpu->misc);
}

static void qgpu_remove(struct pci_dev *pci)
{
	struct qgpu *gpu = pci_get_drvdata(pci);

	misc_deregister(&gpu->misc);
}

static const struct pci_device_id qgpu_ids[] = {
	{ PCI_DEVICE(PCI_VENDOR_ID_REDHAT_QUMRANET, 0x10f0) },
	{}
};
MODULE_DEVICE_TABLE(pci, qgpu_ids);

static struct pci_driver qgpu_driver = {
	.name		= "qemu-gpu-ctxsw",
	.id_table	= qgpu_ids,
	.probe		= qgpu_probe,
	.remove		= qgpu_remove,
};
module_pci_driver(qgpu_driver);

MODULE_DESCRIPTION("Driver for QEMU's context-switching GPU");
MODULE_LICENSE("GPL");
