// SPDX-License-Identifier: GPL-2.0
/*
 * The files in /sys/bus/event_source/devices/hv_gpci. Every file that any
 * hypervisor could call for is in a group from the start, and is hidden if this
 * one does not.
 */
#include <linux/device.h>

#include "hv_gpci.h"

#define MAX_FILES	96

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

static int __init add_file(const struct gpci_request *request, const struct gpci_field *field,
			   const char *suffix, const char *text)
{
	static unsigned int count __initdata;
	struct event_file *file __free(kfree) = kzalloc(sizeof(*file), GFP_KERNEL);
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

static int __init add_event(const struct gpci_request *request, const struct gpci_field *field)
{
	char text[128];
	int err;

	snprintf(text, sizeof(text),
		 "request=0x%X,%s,counter_info_version=%#x,length=%u,offset=%s%X%s",
		 request->id, index_terms[request->kind], GPCI_VERSION, field->length,
		 field->offset ? "0x" : "", field->offset, field->is_level ? ",level=1" : "");
	err = add_file(request, field, "", text);
	if (!err && field->is_level)
		err = add_file(request, field, ".snapshot", "1");
	if (!err && field->unit)
		err = add_file(request, field, ".unit", field->unit);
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
			int err = add_event(request, field);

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
		if (gpci_catalogue[i].fields && gpci_is_offered(&gpci_catalogue[i], &capabilities))
			found |= BIT(i);
	}
	WRITE_ONCE(offered, found);
	WRITE_ONCE(has_topology, gpci_topology_is_offered());
	return 0;
}

static umode_t event_is_visible(struct kobject *kobj, struct attribute *attr, int index)
{
	struct event_file *file = container_of(attr, struct event_file, attr.attr.attr);

	return READ_ONCE(offered) & BIT(file->request - gpci_catalogue) ? attr->mode : 0;
}

static const struct attribute_group events_group = {
	.name = "events",
	.attrs = events,
	.is_visible = event_is_visible,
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

static u32 id_of(struct device_attribute *attr)
{
	return container_of(attr, struct perf_pmu_events_attr, attr)->id;
}

enum { VERSION, PRIVILEGED, GA, EXPANDED, LAB };

static ssize_t capability_show(struct device *dev, struct device_attribute *attr, char *page)
{
	struct gpci_capabilities now;
	int err = gpci_get_capabilities(&now);

	if (err)
		return err;
	switch (id_of(attr)) {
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

static ssize_t topology_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return gpci_topology_show(id_of(attr), page);
}

static ssize_t failed_reads_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%llu\n", gpci_count_failures());
}
static DEVICE_ATTR_RO(failed_reads);

static struct attribute *interface[] = {
	FILE_WITH_TEXT(kernel_version, "0x" __stringify(GPCI_VERSION)),
	PMU_EVENT_ATTR_ID(version, capability_show, VERSION),
	PMU_EVENT_ATTR_ID(collect_privileged, capability_show, PRIVILEGED),
	PMU_EVENT_ATTR_ID(ga, capability_show, GA),
	PMU_EVENT_ATTR_ID(expanded, capability_show, EXPANDED),
	PMU_EVENT_ATTR_ID(lab, capability_show, LAB),
	PMU_EVENT_ATTR_ID(processor_bus_topology, topology_show, GPCI_BUS_TOPOLOGY),
	PMU_EVENT_ATTR_ID(processor_config, topology_show, GPCI_PROCESSOR_CONFIG),
	PMU_EVENT_ATTR_ID(affinity_domain_via_virtual_processor, topology_show,
			  GPCI_VCPU_AFFINITY),
	PMU_EVENT_ATTR_ID(affinity_domain_via_domain, topology_show, GPCI_DOMAIN_AFFINITY),
	PMU_EVENT_ATTR_ID(affinity_domain_via_partition, topology_show, GPCI_PARTITION_AFFINITY),
	&dev_attr_failed_reads.attr,
	NULL
};

static umode_t interface_is_visible(struct kobject *kobj, struct attribute *attr, int index)
{
	bool is_topology = container_of(attr, struct device_attribute, attr)->show == topology_show;

	return is_topology && !READ_ONCE(has_topology) ? 0 : attr->mode;
}

static const struct attribute_group interface_group = {
	.name = "interface",
	.attrs = interface,
	.is_visible = interface_is_visible,
};

static ssize_t cpumask_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", gpci_cpu());
}
static DEVICE_ATTR_RO(cpumask);

static struct attribute *files[] = {
	&dev_attr_cpumask.attr,
	NULL
};

static const struct attribute_group files_group = {
	.attrs = files,
};

const struct attribute_group *gpci_attribute_groups[] = {
	&files_group,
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
