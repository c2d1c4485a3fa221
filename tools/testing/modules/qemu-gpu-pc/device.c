// SPDX-License-Identifier: GPL-2.0
/*
 * QEMU's gpu-pc: the PCI device, and its registration with the gpu_pc driver
 */
#include <linux/dma-mapping.h>
#include <linux/idr.h>
#include <linux/interrupt.h>
#include <linux/io-64-nonatomic-lo-hi.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/pid.h>

#include "qemu-gpu-pc.h"

#define QPC_DEVICE_ID		0x10f1
#define QPC_BAR_SIZE		SZ_2M
#define QPC_FIRST_COMPUTE_VMID	3
/* In dwords */
#define QPC_DIE_STRIDE		0x10000

static DEFINE_IDA(qpc_numbers);

static struct qpc_gpu *to_qpc_gpu(struct gpu_pc_host *host)
{
	return container_of(host, struct qpc_gpu, host);
}

static enum gpu_pc_access qpc_lock(struct gpu_pc_host *host)
{
	struct qpc_gpu *gpu = to_qpc_gpu(host);

	if (READ_ONCE(gpu->in_reset))
		return GPU_PC_UNAVAILABLE;

	mutex_lock(&gpu->register_lock);
	return GPU_PC_GRANTED;
}

static void qpc_unlock(struct gpu_pc_host *host)
{
	mutex_unlock(&to_qpc_gpu(host)->register_lock);
}

static u32 qpc_read(struct gpu_pc_host *host, u32 offset)
{
	return readl(to_qpc_gpu(host)->registers + 4 * offset);
}

static void qpc_write(struct gpu_pc_host *host, u32 offset, u32 value)
{
	writel(value, to_qpc_gpu(host)->registers + 4 * offset);
}

static struct pid *qpc_owner(struct gpu_pc_host *host, u16 pasid)
{
	struct qpc_process *process = xa_load(&to_qpc_gpu(host)->processes, pasid);

	return process ? get_pid(process->owner) : NULL;
}

static const struct gpu_pc_host_ops qpc_ops = {
	.lock = qpc_lock,
	.unlock = qpc_unlock,
	.read = qpc_read,
	.write = qpc_write,
	.owner = qpc_owner,
};

/* Hand gpu->work to the GPU, which acts on it at once. */
int qpc_submit(struct qpc_gpu *gpu)
{
	u32 accepted;

	lockdep_assert_held(&gpu->mutex);
	guard(mutex)(&gpu->register_lock);

	lo_hi_writeq(gpu->work_dma, gpu->registers + QPC_WORK);
	writel(1, gpu->registers + QPC_SUBMIT);
	accepted = readl(gpu->registers + QPC_SUBMIT);
	if (accepted == U32_MAX)
		return -ENODEV;
	return accepted ? 0 : -EBUSY;
}

/* A reset has begun or ended. A GPU that has vanished is left for the PMU to find. */
static irqreturn_t qpc_interrupt(int irq, void *data)
{
	struct qpc_gpu *gpu = data;

	WRITE_ONCE(gpu->in_reset, readl(gpu->registers + QPC_STATE) == 1);
	return IRQ_HANDLED;
}

static void qpc_free(struct kref *kref)
{
	kfree(container_of(kref, struct qpc_gpu, kref));
}

void qpc_put(struct qpc_gpu *gpu)
{
	kref_put(&gpu->kref, qpc_free);
}

static void qpc_put_action(void *gpu)
{
	qpc_put(gpu);
}

static int qpc_enable(struct qpc_gpu *gpu, struct pci_dev *pdev)
{
	struct device *dev = &pdev->dev;
	int err;

	err = pcim_enable_device(pdev);
	if (err)
		return err;
	if (pci_resource_len(pdev, 0) < QPC_BAR_SIZE)
		return -ENODEV;
	gpu->registers = pcim_iomap_region(pdev, 0, KBUILD_MODNAME);
	if (IS_ERR(gpu->registers))
		return PTR_ERR(gpu->registers);

	err = dma_set_mask_and_coherent(dev, DMA_BIT_MASK(64));
	if (err)
		return err;
	gpu->work = dmam_alloc_coherent(dev, sizeof(*gpu->work), &gpu->work_dma, GFP_KERNEL);
	if (!gpu->work)
		return -ENOMEM;
	pci_set_master(pdev);

	err = pci_alloc_irq_vectors(pdev, 1, 1, PCI_IRQ_MSI);
	if (err < 0)
		return err;
	gpu->in_reset = readl(gpu->registers + QPC_STATE) == 1;
	return devm_request_irq(dev, pci_irq_vector(pdev, 0), qpc_interrupt, 0, KBUILD_MODNAME,
				gpu);
}

/* The bases are those of MI200, MI300 and Navi 21. */
static void qpc_describe_die(struct qpc_gpu *gpu, unsigned int number)
{
	struct gpu_pc_die *die = &gpu->host.dies[number];
	void __iomem *mask = gpu->registers + QPC_CU_MASK;
	bool is_rdna = gpu->host.generation >= GPU_PC_GFX10_3;

	die->gc_bases[0] = number * QPC_DIE_STRIDE + (is_rdna ? 0x1260 : 0x2000);
	die->gc_bases[1] = number * QPC_DIE_STRIDE + 0xa000;
	die->mapping_bank = 4 * (number / 2) + 1 + number % 2;

	for (unsigned int engine = 0; engine < GPU_PC_MAX_ENGINES; engine++) {
		for (unsigned int array = 0; array < GPU_PC_MAX_ARRAYS; array++, mask += 4)
			die->cus[engine][array] = readl(mask);
	}
}

static int qpc_describe(struct qpc_gpu *gpu, struct device *dev)
{
	u32 generation = readl(gpu->registers + QPC_GENERATION);
	u32 dies = readl(gpu->registers + QPC_DIES);
	struct gpu_pc_host *host = &gpu->host;

	if (generation > GPU_PC_GFX12 || dies > GPU_PC_MAX_DIES)
		return -ENODEV;

	host->dev = dev;
	host->ops = &qpc_ops;
	host->generation = generation;
	host->ih_base = 0x10a0;
	host->atc_base = 0xc20;
	host->slots = readl(gpu->registers + QPC_SLOTS);
	host->first_compute_vmid = QPC_FIRST_COMPUTE_VMID;
	while (dies--)
		qpc_describe_die(gpu, dies);
	return 0;
}

static int qpc_add_device_file(struct qpc_gpu *gpu)
{
	int err;

	gpu->number = ida_alloc(&qpc_numbers, GFP_KERNEL);
	if (gpu->number < 0)
		return gpu->number;

	snprintf(gpu->name, sizeof(gpu->name), "qemu-gpu-pc%d", gpu->number);
	gpu->misc = (struct miscdevice) {
		.minor = MISC_DYNAMIC_MINOR,
		.name = gpu->name,
		.fops = &qpc_file_operations,
		.parent = gpu->host.dev,
		/* As for a render node: anyone may give the GPU work. */
		.mode = 0666,
	};
	err = misc_register(&gpu->misc);
	if (err)
		ida_free(&qpc_numbers, gpu->number);
	return err;
}

static int qpc_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct qpc_gpu *gpu = kzalloc(sizeof(*gpu), GFP_KERNEL);
	int err;

	if (!gpu)
		return -ENOMEM;

	kref_init(&gpu->kref);
	mutex_init(&gpu->mutex);
	mutex_init(&gpu->register_lock);
	xa_init_flags(&gpu->processes, XA_FLAGS_ALLOC1);
	pci_set_drvdata(pdev, gpu);
	err = devm_add_action_or_reset(&pdev->dev, qpc_put_action, gpu);
	if (err)
		return err;

	err = qpc_enable(gpu, pdev);
	if (err)
		return err;

	err = qpc_describe(gpu, &pdev->dev) ?: gpu_pc_register(&gpu->host);
	if (err)
		return dev_err_probe(&pdev->dev, err, "cannot register the PMU\n");

	err = qpc_add_device_file(gpu);
	if (err)
		gpu_pc_unregister(&gpu->host);
	return err;
}

static void qpc_remove(struct pci_dev *pdev)
{
	struct qpc_gpu *gpu = pci_get_drvdata(pdev);

	misc_deregister(&gpu->misc);
	ida_free(&qpc_numbers, gpu->number);
	qpc_end_all_processes(gpu);
	gpu_pc_unregister(&gpu->host);
}

static const struct pci_device_id qpc_ids[] = {
	{ PCI_DEVICE(PCI_VENDOR_ID_REDHAT_QUMRANET, QPC_DEVICE_ID) },
	{}
};
MODULE_DEVICE_TABLE(pci, qpc_ids);

static struct pci_driver qpc_driver = {
	.name = "qemu-gpu-pc",
	.id_table = qpc_ids,
	.probe = qpc_probe,
	.remove = qpc_remove,
};
module_pci_driver(qpc_driver);

MODULE_DESCRIPTION("Driver for QEMU's wave-running GPU");
MODULE_LICENSE("GPL");
