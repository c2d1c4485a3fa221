// SPDX-License-Identifier: GPL-2.0
/*
 * The files of gpu_pc_N: its events, its limits and its sessions
 */
#include <linux/device.h>
#include <linux/sysfs.h>

#include "pc.h"

/* The perf tool would OR an alias's interval into the user's, so no alias has one. */
static struct attribute *gpu_pc_events[] = {
	GPU_PMU_TEXT("samples", "event=0,period=1"),
	GPU_PMU_TEXT("empty", "event=1"),
	GPU_PMU_TEXT("junk", "event=2"),
	GPU_PMU_TEXT("torn", "event=3"),
	GPU_PMU_TEXT("ownerless", "event=4"),
	GPU_PMU_TEXT("lost", "event=5"),
	NULL
};

static struct attribute *gpu_pc_formats[] = {
	GPU_PMU_TEXT("event", "config:0-3"),
	GPU_PMU_TEXT("method", "config:4-7"),
	GPU_PMU_TEXT("cgroup", "config:16-63"),
	GPU_PMU_TEXT("pid", "config1:0-31"),
	GPU_PMU_TEXT("interval", "config2:0-63"),
	NULL
};

/* A file that shows a member of struct gpu_pc, which has 32 or 64 bits */
struct gpu_pc_number {
	struct device_attribute attr;
	size_t offset;
	size_t size;
};

static ssize_t gpu_pc_show_number(struct device *dev, struct device_attribute *attr, char *page)
{
	struct gpu_pc_number *number = container_of(attr, struct gpu_pc_number, attr);
	struct gpu_pc *pc = to_gpu_pc(gpu_pmu_from_dev(dev));
	void *member = (void *)pc + number->offset;

	guard(mutex)(&pc->pmu.mutex);
	if (number->size == sizeof(u64))
		return sysfs_emit(page, "%llu\n", READ_ONCE(*(u64 *)member));
	return sysfs_emit(page, "%u\n", READ_ONCE(*(unsigned int *)member));
}

#define GPU_PC_NUMBER(file, ...) (&((struct gpu_pc_number) {			\
	.attr = __ATTR(file, 0444, gpu_pc_show_number, NULL),			\
	.offset = offsetof(struct gpu_pc, __VA_ARGS__),				\
	.size = sizeof_field(struct gpu_pc, __VA_ARGS__),			\
}).attr.attr)

static ssize_t generation_show(struct device *dev, struct device_attribute *attr, char *page)
{
	static const char *const names[] = {
		[GPU_PC_GFX9] = "gfx9",
		[GPU_PC_GFX9_4_3] = "gfx9.4.3",
		[GPU_PC_GFX10_3] = "gfx10.3",
		[GPU_PC_GFX11] = "gfx11",
		[GPU_PC_GFX12] = "gfx12",
	};
	struct gpu_pc *pc = to_gpu_pc(gpu_pmu_from_dev(dev));

	guard(mutex)(&pc->pmu.mutex);
	return sysfs_emit(page, "%s\n", names[pc->generation]);
}
static DEVICE_ATTR_RO(generation);

static ssize_t max_cpu_percent_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", 100 / GPU_PC_SHARE);
}
static DEVICE_ATTR_RO(max_cpu_percent);

static struct attribute *gpu_pc_caps[] = {
	GPU_PMU_TEXT("methods", "wave_read"),
	&dev_attr_generation.attr,
	&dev_attr_max_cpu_percent.attr,
	GPU_PC_NUMBER(min_interval, wave_read.intervals.min_us),
	GPU_PC_NUMBER(default_interval, wave_read.intervals.default_us),
	GPU_PC_NUMBER(max_interval, wave_read.intervals.max_us),
	GPU_PC_NUMBER(compute_units, cu_count),
	GPU_PC_NUMBER(wave_slots, slots),
	NULL
};

static struct attribute *gpu_pc_wave_read_sessions[] = {
	GPU_PC_NUMBER(users, wave_read.sessions.users),
	GPU_PC_NUMBER(active, wave_read.sessions.active),
	GPU_PC_NUMBER(interval, wave_read.sessions.interval),
	GPU_PC_NUMBER(misdirected, misdirected),
	NULL
};

static struct attribute *gpu_pc_host_trap_sessions[] = {
	GPU_PC_NUMBER(users, host_trap.sessions.users),
	GPU_PC_NUMBER(active, host_trap.sessions.active),
	GPU_PC_NUMBER(interval, host_trap.sessions.interval),
	GPU_PC_NUMBER(skipped, traps_skipped),
	NULL
};

const struct attribute_group *gpu_pc_groups[] = {
	&(const struct attribute_group) { .name = "events", .attrs = gpu_pc_events },
	&(const struct attribute_group) { .name = "format", .attrs = gpu_pc_formats },
	&(const struct attribute_group) { .name = "caps", .attrs = gpu_pc_caps },
	&(const struct attribute_group) { .name = "wave_read", .attrs = gpu_pc_wave_read_sessions },
	&(const struct attribute_group) { .name = "host_trap", .attrs = gpu_pc_host_trap_sessions },
	NULL
};
