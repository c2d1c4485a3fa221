// SPDX-License-Identifier: GPL-2.0
/*
 * The board around QEMU's gp10b: the power domain and the reset line that nouveau
 * needs, and a device file for the scheduler's own figures
 */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/mod_devicetable.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/pm_domain.h>
#include <linux/reset-controller.h>
#include <linux/uaccess.h>

#include "qemu_gpu_scheduler.h"

#define CHANNELS	128

/* nouveau can drive only one such GPU, and the board is never unbound. */
static void __iomem *scheduler;

struct board_file {
	unsigned int channel;
	/* The process that has chosen the channel, or 0 */
	pid_t owner;
};

static long board_ioctl(struct file *filp, unsigned int command, unsigned long argument)
{
	struct board_file *file = filp->private_data;
	struct qemu_gpu_ctxsw_result result;

	switch (command) {
	case QEMU_GPU_CTXSW_WATCH:
		if (argument >= CHANNELS)
			return -EINVAL;
		*file = (struct board_file){ argument, task_tgid_nr(current) };
		return 0;
	case QEMU_GPU_CTXSW_RUN:
		writeq(QGPU_RUN, scheduler + QGPU_COMMAND);
		return 0;
	case QEMU_GPU_CTXSW_RESULT:
		if (!file->owner)
			return -ENOENT;
		qgpu_read_result(scheduler, file->channel, &result);
		return copy_to_user((void __user *)argument, &result, sizeof(result)) ? -EFAULT : 0;
	}
	return -ENOTTY;
}

static int board_open(struct inode *inode, struct file *filp)
{
	struct board_file *file = kzalloc(sizeof(*file), GFP_KERNEL);

	filp->private_data = file;
	return file ? 0 : -ENOMEM;
}

/* At an exit, all files are flushed before nouveau's is released and waits for the channel. */
static int board_flush(struct file *filp, fl_owner_t id)
{
	struct board_file *file = filp->private_data;

	if (file->owner == task_tgid_nr(current)) {
		writeq(1, scheduler + QGPU_CONTEXT(file->channel) + QGPU_CANCEL);
		file->owner = 0;
	}
	return 0;
}

static int board_release(struct inode *inode, struct file *filp)
{
	kfree(filp->private_data);
	return 0;
}

static const struct file_operations board_fops = {
	.owner		= THIS_MODULE,
	.open		= board_open,
	.flush		= board_flush,
	.release	= board_release,
	.unlocked_ioctl	= board_ioctl,
};

static struct miscdevice board_misc = {
	.minor	= MISC_DYNAMIC_MINOR,
	.name	= "qemu-gp10b",
	.fops	= &board_fops,
	.mode	= 0666,
};

static int board_power_on(struct generic_pm_domain *domain)
{
	writeq(QGPU_ON, scheduler + QGPU_COMMAND);
	return 0;
}

static int board_power_off(struct generic_pm_domain *domain)
{
	writeq(QGPU_OFF, scheduler + QGPU_COMMAND);
	return 0;
}

static struct generic_pm_domain board_domain = {
	.name		= "gpu",
	.power_on	= board_power_on,
	.power_off	= board_power_off,
};

/* nouveau asks for the reset line, but leaves it alone if it has a power domain. */
static const struct reset_control_ops board_reset_ops;

static struct reset_controller_dev board_reset = {
	.ops		= &board_reset_ops,
	.owner		= THIS_MODULE,
	.nr_resets	= 1,
};

static int board_probe(struct platform_device *pdev)
{
	int error;

	scheduler = devm_platform_ioremap_resource(pdev, 0);
	if (IS_ERR(scheduler))
		return PTR_ERR(scheduler);

	board_reset.of_node = pdev->dev.of_node;
	error = devm_reset_controller_register(&pdev->dev, &board_reset) ?:
		pm_genpd_init(&board_domain, NULL, true);
	if (error)
		return error;
	error = misc_register(&board_misc);
	if (error)
		goto remove_domain;
	error = of_genpd_add_provider_simple(pdev->dev.of_node, &board_domain);
	if (!error)
		return 0;

	misc_deregister(&board_misc);
remove_domain:
	pm_genpd_remove(&board_domain);
	return error;
}

static const struct of_device_id board_ids[] = {
	{ .compatible = "qemu,gp10b-board" },
	{}
};
MODULE_DEVICE_TABLE(of, board_ids);

static struct platform_driver board_driver = {
	.probe = board_probe,
	.driver = {
		.name = "qemu-gp10b",
		.of_match_table = board_ids,
		.suppress_bind_attrs = true,
	},
};

/* There is no exit function, since the GPU stays in the power domain. */
builtin_platform_driver(board_driver);

MODULE_DESCRIPTION("Power domain and reset line of QEMU's GP10B");
MODULE_LICENSE("GPL");
