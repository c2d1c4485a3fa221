// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: The GPU PMU core
 *
 * A GPU works on its own, for a process that may be asleep, and the CPU learns of
 * that work later. So these PMUs have no counters to program. A PMU driver reports
 * what happened, when, and for which process, and the core does perf's side::
 *
 *      perf core
 *         |  open, start, stop, read              ^  counts and samples
 *      event.c                                 sample.c
 *         |  &struct gpu_pmu_kind                 ^  gpu_pmu_report()
 *      PMU driver: fecs/ or pc/  -----------------+
 *         |  registers, memory, owners
 *      GPU driver: nouveau or amdgpu
 *
 * An event is the span of time for which it was enabled, and counts whatever turns
 * out to have happened in that span. All times are those of gpu_pmu_now().
 *
 * Each PMU has a mutex, for opening and closing events and for adding and removing
 * the device, and inside that a raw spinlock for the events' state. All events of
 * a PMU are on one CPU, and gpu_pmu_call() runs a function there with the spinlock
 * held, which is where samples can be written.
 *
 * This file adds and removes devices, and follows CPU hotplug. In Linux 6.12,
 * perf_pmu_unregister() frees what open events still use, and a GPU can go at any
 * time. So a PMU is never freed. It is kept under its device's name for when that
 * comes back, which bounds the number of PMUs by the number of slots.
 *
 * See Documentation/admin-guide/perf/gpu-pmu.rst for what users see.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/device.h>
#include <linux/slab.h>

#include "internal.h"

static DEFINE_MUTEX(gpu_pmus_mutex);
static LIST_HEAD(gpu_pmus);
static int gpu_pmu_cpuhp = -ENODEV;

ssize_t gpu_pmu_show_text(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n",
			  container_of(attr, struct perf_pmu_events_attr, attr)->event_str);
}

static ssize_t cpumask_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", READ_ONCE(gpu_pmu_from_dev(dev)->cpu));
}
static DEVICE_ATTR_RO(cpumask);

static ssize_t gpu_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n", gpu_pmu_from_dev(dev)->gpu);
}
static DEVICE_ATTR_RO(gpu);

static ssize_t present_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", READ_ONCE(gpu_pmu_from_dev(dev)->present));
}
static DEVICE_ATTR_RO(present);

static struct attribute *gpu_pmu_attrs[] = {
	&dev_attr_cpumask.attr,
	&dev_attr_gpu.attr,
	&dev_attr_present.attr,
	NULL
};
ATTRIBUTE_GROUPS(gpu_pmu);

static int gpu_pmu_cpu_offline(unsigned int cpu, struct hlist_node *node)
{
	struct gpu_pmu *pmu = hlist_entry(node, struct gpu_pmu, hotplug);
	unsigned int target = cpumask_any_but(cpu_online_mask, cpu);

	if (cpu != pmu->cpu || target >= nr_cpu_ids)
		return 0;

	WRITE_ONCE(pmu->cpu, target);
	if (READ_ONCE(pmu->registered)) {
		WRITE_ONCE(pmu->migrating_task, current);
		perf_pmu_migrate_context(&pmu->pmu, cpu, target);
		WRITE_ONCE(pmu->migrating_task, NULL);
	}
	return 0;
}

static void gpu_pmu_reset_template(struct gpu_pmu *pmu, const char *name)
{
	pmu->pmu = gpu_pmu_template;
	pmu->pmu.name = name;
	pmu->pmu.attr_groups = pmu->kind->groups;
	pmu->pmu.attr_update = gpu_pmu_groups;
}

static struct gpu_pmu *gpu_pmu_new(const struct gpu_pmu_kind *kind, const char *gpu,
				   unsigned int number)
{
	struct gpu_pmu *pmu __free(kfree) = kzalloc(kind->pmu_size, GFP_KERNEL);
	char *name __free(kfree) = kasprintf(GFP_KERNEL, "%s_%u", kind->name, number);
	char *copy __free(kfree) = kstrdup(gpu, GFP_KERNEL);

	if (!pmu || !name || !copy)
		return ERR_PTR(-ENOMEM);

	pmu->kind = kind;
	gpu_pmu_reset_template(pmu, no_free_ptr(name));
	pmu->number = number;
	pmu->gpu = no_free_ptr(copy);
	mutex_init(&pmu->mutex);
	raw_spin_lock_init(&pmu->lock);
	INIT_LIST_HEAD(&pmu->events);
	kind->init(pmu);

	cpus_read_lock();
	pmu->cpu = cpumask_first(cpu_online_mask);
	cpuhp_state_add_instance_nocalls_cpuslocked(gpu_pmu_cpuhp, &pmu->hotplug);
	cpus_read_unlock();

	list_add_tail(&pmu->node, &gpu_pmus);
	return_ptr(pmu);
}

static struct gpu_pmu *gpu_pmu_find(const struct gpu_pmu_kind *kind, const char *gpu)
{
	unsigned int number = 0;
	struct gpu_pmu *pmu;

	list_for_each_entry(pmu, &gpu_pmus, node) {
		if (pmu->kind != kind)
			continue;
		if (!strcmp(pmu->gpu, gpu))
			return pmu;
		number++;
	}
	return gpu_pmu_new(kind, gpu, number);
}

/**
 * gpu_pmu_claim() - get the PMU for a device
 * @kind: the driver
 * @dev: the GPU
 *
 * A device that has had a PMU of this kind gets the same again, with the
 * driver's part as it was left. Events cannot be opened yet.
 *
 * Return: the PMU, or an ERR_PTR(): -EBUSY if it is claimed already.
 */
struct gpu_pmu *gpu_pmu_claim(const struct gpu_pmu_kind *kind, struct device *dev)
{
	struct gpu_pmu *pmu;

	if (gpu_pmu_cpuhp < 0)
		return ERR_PTR(gpu_pmu_cpuhp);

	guard(mutex)(&gpu_pmus_mutex);
	pmu = gpu_pmu_find(kind, dev_name(dev));
	if (IS_ERR(pmu))
		return pmu;
	if (pmu->claimed)
		return ERR_PTR(-EBUSY);
	pmu->claimed = true;
	return pmu;
}

/**
 * gpu_pmu_publish() - let events be opened
 * @pmu: a claimed PMU, whose driver is ready for them
 *
 * Return: 0, or a negative errno, after which the PMU is still claimed.
 */
int gpu_pmu_publish(struct gpu_pmu *pmu)
{
	if (!pmu->registered) {
		int error = perf_pmu_register(&pmu->pmu, pmu->pmu.name, -1);

		if (error) {
			/*
			 * A failed registration leaves pointers to freed memory in the structure.
			 */
			gpu_pmu_reset_template(pmu, pmu->pmu.name);
			return error;
		}
		WRITE_ONCE(pmu->registered, true);
	}

	guard(mutex)(&pmu->mutex);
	WRITE_ONCE(pmu->present, true);
	return 0;
}

/**
 * gpu_pmu_revoke() - detach the events from a device that is going away
 * @pmu: its PMU
 *
 * The driver gets a last @flush, and then @stop and @close for each event. The
 * events keep their counts for good, even if the device comes back, and new
 * ones fail with -ENODEV.
 */
void gpu_pmu_revoke(struct gpu_pmu *pmu)
{
	struct gpu_event *event, *next;

	guard(mutex)(&pmu->mutex);
	WRITE_ONCE(pmu->present, false);
	if (pmu->kind->flush && !list_empty(&pmu->events))
		pmu->kind->flush(pmu);
	list_for_each_entry_safe(event, next, &pmu->events, node)
		gpu_event_revoke(pmu, event);
}

/**
 * gpu_pmu_release() - undo gpu_pmu_claim()
 * @pmu: a PMU that is revoked or was not published
 */
void gpu_pmu_release(struct gpu_pmu *pmu)
{
	guard(mutex)(&gpu_pmus_mutex);
	pmu->claimed = false;
}

static int __init gpu_pmu_init(void)
{
	gpu_pmu_cpuhp = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "perf/gpu:online", NULL,
						gpu_pmu_cpu_offline);
	return min(gpu_pmu_cpuhp, 0);
}

/* This has to run before any GPU's driver, even a built-in one. */
subsys_initcall(gpu_pmu_init);
