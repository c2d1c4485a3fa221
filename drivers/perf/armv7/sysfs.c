// SPDX-License-Identifier: GPL-2.0
/*
 * The files in /sys/bus/event_source/devices/armv7_cortex_*
 */
#include "armv7.h"

/* The most increments that one write may ask for. Interrupts are enabled between them. */
#define MAX_INCREMENTS	1000

static ssize_t v7_event_code_show(struct device *dev, struct device_attribute *attr, char *page)
{
	u32 code = container_of(attr, struct perf_pmu_events_attr, attr)->id;

	return sysfs_emit(page, "event=0x%02X\n", code);
}

#define COMMON(code, name)	PMU_EVENT_ATTR_ID(name, v7_event_code_show, code)

static struct attribute *v7_event_attrs[] = {
	COMMON(0x00, sw_incr),			COMMON(0x01, l1i_cache_refill),
	COMMON(0x02, l1i_tlb_refill),		COMMON(0x03, l1d_cache_refill),
	COMMON(0x04, l1d_cache),		COMMON(0x05, l1d_tlb_refill),
	COMMON(0x06, ld_retired),		COMMON(0x07, st_retired),
	COMMON(0x08, inst_retired),		COMMON(0x09, exc_taken),
	COMMON(0x0a, exc_return),		COMMON(0x0b, cid_write_retired),
	COMMON(0x0c, pc_write_retired),		COMMON(0x0d, br_immed_retired),
	COMMON(0x0e, br_return_retired),	COMMON(0x0f, unaligned_ldst_retired),
	COMMON(0x10, br_mis_pred),		COMMON(0x11, cpu_cycles),
	COMMON(0x12, br_pred),			COMMON(0x13, mem_access),
	COMMON(0x14, l1i_cache),		COMMON(0x15, l1d_cache_wb),
	COMMON(0x16, l2d_cache),		COMMON(0x17, l2d_cache_refill),
	COMMON(0x18, l2d_cache_wb),		COMMON(0x19, bus_access),
	COMMON(0x1a, memory_error),		COMMON(0x1b, inst_spec),
	COMMON(0x1c, ttbr_write_retired),	COMMON(0x1d, bus_cycles),
	NULL
};

static umode_t v7_event_is_visible(struct kobject *kobj, struct attribute *attr, int code)
{
	struct v7_pmu *pmu = to_v7_pmu(dev_get_drvdata(kobj_to_dev(kobj)));

	return pmu->named_events & BIT(code) ? attr->mode : 0;
}

static const struct attribute_group v7_events_group = {
	.name = "events",
	.attrs = v7_event_attrs,
	.is_visible = v7_event_is_visible,
};

PMU_FORMAT_ATTR(event, "config:0-7");
#ifdef CONFIG_ARM_V7_CORTEX_PMU_USER_ACCESS
PMU_FORMAT_ATTR(rdpmc, "config1:1");
#endif

static struct attribute *v7_format_attrs[] = {
	&format_attr_event.attr,
#ifdef CONFIG_ARM_V7_CORTEX_PMU_USER_ACCESS
	&format_attr_rdpmc.attr,
#endif
	NULL
};

static const struct attribute_group v7_format_group = {
	.name = "format",
	.attrs = v7_format_attrs,
};

static ssize_t cpus_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%*pbl\n", cpumask_pr_args(&to_v7_pmu(dev_get_drvdata(dev))->cpus));
}
static DEVICE_ATTR_RO(cpus);

static ssize_t increment_store(struct device *dev, struct device_attribute *attr,
			       const char *text, size_t size)
{
	unsigned int times;
	int err = kstrtouint(text, 10, &times);

	if (err)
		return err;
	if (times > MAX_INCREMENTS)
		return -ERANGE;
	while (times--) {
		guard(irq)();
		v7_increment_for_user(this_cpu_ptr(&v7_cpus), ~0);
	}
	return size;
}
static DEVICE_ATTR_WO(increment);

static struct attribute *v7_pmu_attrs[] = {
	&dev_attr_cpus.attr,
	&dev_attr_increment.attr,
	NULL
};

static const struct attribute_group v7_pmu_group = {
	.attrs = v7_pmu_attrs,
};

const struct attribute_group *v7_attribute_groups[] = {
	&v7_pmu_group,
	&v7_events_group,
	&v7_format_group,
	NULL
};
