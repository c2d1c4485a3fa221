// SPDX-License-Identifier: GPL-2.0
/*
 * The files in /sys/bus/event_source/devices/hv_gpci. The groups hold the files for
 * every known request, and hide those that this hypervisor does not support.
 */
#include <linux/device.h>

#include "hv_gpci.h"

#define MAX_FILES	96

#define MIN_POLL_MS	20
#define MAX_POLL_MS	(3600 * MSEC_PER_SEC)

/**
 * struct event_file - A file in events/
 * @attr: With the file's text
 * @request: The request that the event makes
 */
struct event_file {
	struct perf_pmu_events_attr attr;
	const struct gpci_request *request;
};

/* A bit for each request in the catalogue */
static unsigned long offered;
static bool has_topology;

static struct attribute *events[MAX_FILES + 1];

static const char * const index_terms[] = {
	[GPCI_SYSTEM] = "starting_index=0xffffffff",
	[GPCI_PROCESSOR] = "phys_processor_idx=?",
	[GPCI_CHIP] = "hw_chip_id=?",
	[GPCI_PARTITION] = "partition_id=?",
	[GPCI_SIBLING] = "sibling_part_id=?",
	[GPCI_DOMAIN] = "starting_index=?",
};

static int __init gpci_add_event_file(const struct gpci_request *request,
				      const struct gpci_field *field, const char *suffix,
				      const char *text)
{
	static unsigned int count __initdata;
	struct event_file *file __free(kfree) = kzalloc_obj(*file);
	char *name __free(kfree) = kasprintf(GFP_KERNEL, "%s_%s%s", request->name, field->name,
					     suffix);
	char *content __free(kfree) = kstrdup(text, GFP_KERNEL);

	if (!file || !name || !content || WARN_ON(count == MAX_FILES))
		return -ENOMEM;
	file->request = request;
	file->attr.event_str = no_free_ptr(content);
	file->attr.attr.show = perf_event_sysfs_show;
	file->attr.attr.attr.name = no_free_ptr(name);
	file->attr.attr.attr.mode = 0444;
	sysfs_attr_init(&file->attr.attr.attr);
	events[count++] = &no_free_ptr(file)->attr.attr.attr;
	return 0;
}

static int __init gpci_add_event(const struct gpci_request *request, const struct gpci_field *field)
{
	char text[128];
	int err;

	snprintf(text, sizeof(text),
		 "request=0x%X,%s,counter_info_version=%#x,length=%u,offset=%s%X%s",
		 request->id, index_terms[request->kind], GPCI_VERSION, field->length,
		 field->offset ? "0x" : "", field->offset, field->is_level ? ",level=1" : "");
	err = gpci_add_event_file(request, field, "", text);
	if (!err && field->is_level)
		err = gpci_add_event_file(request, field, ".snapshot", "1");
	if (!err && field->unit)
		err = gpci_add_event_file(request, field, ".unit", field->unit);
	return err;
}

/**
 * gpci_sysfs_init() - Make the files in events/ from the catalogue
 *
 * Return: 0 or -ENOMEM.
 */
int __init gpci_sysfs_init(void)
{
	const struct gpci_request *request;
	const struct gpci_field *field;

	for (request = gpci_catalogue; request->id; request++) {
		for (field = request->fields; field && field->name; field++) {
			int err = gpci_add_event(request, field);

			if (err)
				return err;
		}
	}
	return 0;
}

/**
 * gpci_sysfs_probe() - Ask the hypervisor which files should be visible
 *
 * Return: 0, or a negative errno if it does not answer. Nothing changes then.
 */
int gpci_sysfs_probe(void)
{
	struct gpci_capabilities capabilities;
	unsigned long found = 0;
	int err;

	err = gpci_get_capabilities(&capabilities);
	if (err)
		return err;
	for (int i = 0; gpci_catalogue[i].id; i++) {
		if (gpci_catalogue[i].fields &&
		    gpci_request_is_available(&gpci_catalogue[i], &capabilities))
			found |= BIT(i);
	}
	WRITE_ONCE(offered, found);
	WRITE_ONCE(has_topology, gpci_topology_is_available());
	return 0;
}

static umode_t gpci_event_is_visible(struct kobject *kobj, struct attribute *attr, int index)
{
	struct event_file *file = container_of(attr, struct event_file, attr.attr.attr);

	return READ_ONCE(offered) & BIT(file->request - gpci_catalogue) ? attr->mode : 0;
}

static const struct attribute_group events_group = {
	.name = "events",
	.attrs = events,
	.is_visible = gpci_event_is_visible,
};

#define FILE_WITH_TEXT(name, text)					\
	(&((struct perf_pmu_events_attr) {				\
		.attr = __ATTR(name, 0444, perf_event_sysfs_show, NULL),\
		.event_str = text,					\
	}).attr.attr)

static struct attribute *formats[] = {
	FILE_WITH_TEXT(request,			"config:0-31"),
	FILE_WITH_TEXT(starting_index,		"config:32-63"),
	FILE_WITH_TEXT(phys_processor_idx,	"config:32-63"),
	FILE_WITH_TEXT(sibling_part_id,		"config:32-63"),
	FILE_WITH_TEXT(hw_chip_id,		"config:32-63"),
	FILE_WITH_TEXT(partition_id,		"config:32-63"),
	FILE_WITH_TEXT(secondary_index,		"config1:0-15"),
	FILE_WITH_TEXT(counter_info_version,	"config1:16-23"),
	FILE_WITH_TEXT(length,			"config1:24-31"),
	FILE_WITH_TEXT(offset,			"config1:32-63"),
	FILE_WITH_TEXT(level,			"config2:63"),
	NULL
};

static const struct attribute_group format_group = {
	.name = "format",
	.attrs = formats,
};

static u32 gpci_attr_id(struct device_attribute *attr)
{
	return container_of(attr, struct perf_pmu_events_attr, attr)->id;
}

enum { VERSION, PRIVILEGED, GA, EXPANDED, LAB };

static ssize_t gpci_capability_show(struct device *dev, struct device_attribute *attr, char *page)
{
	struct gpci_capabilities now;
	int err = gpci_get_capabilities(&now);

	if (err)
		return err;
	switch (gpci_attr_id(attr)) {
	case VERSION:
		return sysfs_emit(page, "0x%x\n", now.version);
	case PRIVILEGED:
		return sysfs_emit(page, "%d\n", now.privileged);
	case GA:
		return sysfs_emit(page, "%d\n", now.ga);
	case EXPANDED:
		return sysfs_emit(page, "%d\n", now.expanded);
	default:
		return sysfs_emit(page, "%d\n", now.lab);
	}
}

static ssize_t failed_reads_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%llu\n", gpci_count_failures());
}
static DEVICE_ATTR_RO(failed_reads);

static ssize_t poll_ms_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", gpci_count_poll_ms());
}

static ssize_t poll_ms_store(struct device *dev, struct device_attribute *attr, const char *text,
			     size_t size)
{
	unsigned int ms;
	int err = kstrtouint(text, 10, &ms);

	if (err)
		return err;
	if ((ms && ms < MIN_POLL_MS) || ms > MAX_POLL_MS)
		return -ERANGE;
	gpci_count_set_poll_ms(ms);
	return size;
}
static DEVICE_ATTR_RW(poll_ms);

static struct attribute *interface[] = {
	FILE_WITH_TEXT(kernel_version, "0x" __stringify(GPCI_VERSION)),
	PMU_EVENT_ATTR_ID(version, gpci_capability_show, VERSION),
	PMU_EVENT_ATTR_ID(collect_privileged, gpci_capability_show, PRIVILEGED),
	PMU_EVENT_ATTR_ID(ga, gpci_capability_show, GA),
	PMU_EVENT_ATTR_ID(expanded, gpci_capability_show, EXPANDED),
	PMU_EVENT_ATTR_ID(lab, gpci_capability_show, LAB),
	&dev_attr_failed_reads.attr,
	&dev_attr_poll_ms.attr,
	NULL
};

/* The type of a binary attribute, which is const if sysfs takes it so */
#define gpci_file_t typeof(**((struct attribute_group *)NULL)->bin_attrs)

static ssize_t gpci_topology_file_read(struct file *file, struct kobject *kobj,
				       gpci_file_t *attr, char *to, loff_t offset, size_t size)
{
	return gpci_topology_read((unsigned long)attr->private, file, to, offset, size);
}

/* These are text, but only a binary attribute can be longer than a page. */
#define TOPOLOGY_FILE(file, request)				\
	(&(gpci_file_t) {					\
		.attr = { .name = #file, .mode = 0444 },	\
		.read = gpci_topology_file_read,		\
		.private = (void *)(request),			\
	})

static gpci_file_t *topology[] = {
	TOPOLOGY_FILE(processor_bus_topology, GPCI_BUS_TOPOLOGY),
	TOPOLOGY_FILE(processor_config, GPCI_PROCESSOR_CONFIG),
	TOPOLOGY_FILE(affinity_domain_via_virtual_processor, GPCI_VCPU_AFFINITY),
	TOPOLOGY_FILE(affinity_domain_via_domain, GPCI_DOMAIN_AFFINITY),
	TOPOLOGY_FILE(affinity_domain_via_partition, GPCI_PARTITION_AFFINITY),
	NULL
};

static umode_t gpci_topology_is_visible(struct kobject *kobj, gpci_file_t *attr, int index)
{
	return READ_ONCE(has_topology) ? attr->attr.mode : 0;
}

static const struct attribute_group interface_group = {
	.name = "interface",
	.attrs = interface,
	.bin_attrs = topology,
	.is_bin_visible = gpci_topology_is_visible,
};

const struct attribute_group *gpci_attribute_groups[] = {
	&format_group,
	&events_group,
	&interface_group,
	NULL
};

/**
 * gpci_sysfs_refresh() - Show the files that the last probe found
 * @dev: The PMU's device
 *
 * Return: 0 or a negative errno.
 */
int gpci_sysfs_refresh(struct device *dev)
{
	return sysfs_update_group(&dev->kobj, &events_group) ?:
	       sysfs_update_group(&dev->kobj, &interface_group);
}
