/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the GPU PMU core offers to the PMU drivers in fecs/ and pc/. device.c has
 * the overview. "Locked" means that the PMU's raw spinlock is held.
 */
#ifndef GPU_PMU_CORE_H
#define GPU_PMU_CORE_H

#include <linux/bitfield.h>
#include <linux/cgroup.h>
#include <linux/mutex.h>
#include <linux/perf_event.h>
#include <linux/pid.h>
#include <linux/suspend.h>
#include <linux/timekeeping.h>

/* The fields that every GPU PMU has. The other bits are the driver's. */
#define GPU_PMU_EVENT	GENMASK_ULL(7, 0)	/* in config */
#define GPU_PMU_CGROUP	GENMASK_ULL(63, 16)	/* in config */
#define GPU_PMU_PID	GENMASK_ULL(31, 0)	/* in config1 */

struct gpu_pmu;

/* Evaluate to an errno for perf_event_open(), and give the reason to dynamic debug. */
#define gpu_refuse(err, reason)	({ pr_debug("gpu_pmu: " reason "\n"); err; })

/**
 * struct gpu_event - an open perf event
 * @node: its place among the PMU's events; changed with both locks held
 * @event: perf's side of it
 * @id: the GPU_PMU_EVENT field
 * @pid: the only process that it counts for, or NULL
 * @cgroup: it counts only for processes in or below this cgroup, unless it is NULL
 * @since: when it was last enabled
 * @until: when it was disabled after that, or U64_MAX
 * @running: it is on the PMU, between the kind's @start and @stop
 * @revoked: its device is gone, and the driver will not hear of it again
 * @disables: perf_event_nr_disables() when it was last started
 * @cpu: the CPU on which it was last started
 * @interval: the least time between samples, if a frequency was asked for
 * @unsampled: what it has counted since its last sample
 * @due: with @interval, the earliest time for its next
 * @next_allowed: the earliest time for a sample under the system's rate limit
 * @clock_offset: what its clock is ahead of gpu_pmu_now()
 * @clock_batch: the PMU's batch for which that was measured
 * @dropped: samples withheld, and not yet reported as lost
 * @opener: the process that opened it
 * @asked_cpu: the CPU that the process named
 * @given_cpu: the CPU on which the event was put instead
 *
 * A driver may read the members down to @revoked. It keeps state of its own
 * in a structure that starts with this one.
 */
struct gpu_event {
	struct list_head node;
	struct perf_event *event;
	u8 id;
	struct pid *pid;
	struct cgroup *cgroup;
	u64 since;
	u64 until;
	bool running;
	bool revoked;

	unsigned int disables;
	int cpu;
	u64 interval;
	u64 unsampled;
	u64 due;
	u64 next_allowed;
	u64 clock_offset;
	u64 clock_batch;
	u64 dropped;
	pid_t opener;
	int asked_cpu;
	int given_cpu;
};

/**
 * struct gpu_pmu_kind - a driver
 * @name: the PMUs are called this, an underscore and a number
 * @pmu_size: the size of its structure that starts with a &struct gpu_pmu
 * @event_size: the size of its structure that starts with a &struct gpu_event
 * @groups: its sysfs groups: "events", "format" and any others
 * @init: prepare a new, zeroed PMU, which will outlive every device
 * @open: check an event's encoding, and get the hardware ready for it.
 *	Under the mutex.
 * @close: undo @open. The event is off the list and stopped. Under the mutex.
 * @start: optional: an event has gone on the PMU. Locked. This may be inside
 *	the scheduler, so waking a thread takes an irq_work. Perf stops and
 *	starts events whenever it reschedules them, and when they move to
 *	another CPU; @reenabled is true only if the event was disabled between.
 * @stop: optional: it has come off. Locked, in the same places, and also from
 *	inside gpu_event_sample().
 * @update: optional: report what can be had without sleeping. It is called
 *	before events are read, started or stopped. Locked.
 * @flush: optional: report all that the GPU has finished. Under the mutex,
 *	just before the GPU goes away.
 */
struct gpu_pmu_kind {
	const char *name;
	size_t pmu_size;
	size_t event_size;
	const struct attribute_group **groups;

	void (*init)(struct gpu_pmu *pmu);
	int (*open)(struct gpu_pmu *pmu, struct gpu_event *event);
	void (*close)(struct gpu_pmu *pmu, struct gpu_event *event);
	void (*start)(struct gpu_pmu *pmu, struct gpu_event *event, bool reenabled);
	void (*stop)(struct gpu_pmu *pmu, struct gpu_event *event);
	void (*update)(struct gpu_pmu *pmu);
	void (*flush)(struct gpu_pmu *pmu);
};

/**
 * struct gpu_pmu - the PMU of one kind for one GPU; it is never freed
 * @pmu: perf's side of it
 * @kind: its driver
 * @number: the number in its name
 * @mutex: covers opening, closing, and adding or removing the device. Perf takes
 *	it under the mutex of an event context, so it must not be held across a
 *	call that opens, closes or moves an event.
 * @present: it has a device; changed under the mutex
 * @events: the open events of that device
 * @lock: covers the events' state
 * @batch: how often @lock has been taken
 * @cpu: the CPU that its events are on
 * @migrating_task: the task that is taking them to another, or NULL
 * @disabled: perf is between pmu_disable() and pmu_enable()
 * @updated: when the kind's @update ran during that, or 0
 * @sample_time: the time of the sample that is being written, or 0
 * @claimed: a GPU driver has it, or is about to
 * @registered: perf knows it
 * @gpu: the name of the device
 * @node: its place among all GPU PMUs
 * @hotplug: its place among those that watch the CPUs
 *
 * A driver may use the members down to @events.
 */
struct gpu_pmu {
	struct pmu pmu;
	const struct gpu_pmu_kind *kind;
	unsigned int number;
	struct mutex mutex;	/* see above */
	bool present;
	struct list_head events;

	raw_spinlock_t lock;
	u64 batch;
	int cpu;
	struct task_struct *migrating_task;
	bool disabled;
	u64 updated;
	u64 sample_time;
	bool claimed;
	bool registered;
	const char *gpu;
	struct list_head node;
	struct hlist_node hotplug;
};

/**
 * struct gpu_sample - something that happened on the GPU
 * @time: when
 * @owner: the thread group that it belongs to, or NULL if that is not known
 * @ip: for PERF_SAMPLE_IP; an address in the owner's space
 * @addr: for PERF_SAMPLE_ADDR
 * @raw: for PERF_SAMPLE_RAW, or NULL
 * @raw_size: the size of that
 */
struct gpu_sample {
	u64 time;
	struct pid *owner;
	u64 ip;
	u64 addr;
	void *raw;
	u32 raw_size;
};

/*
 * For a new device, claim the PMU, fill it in and publish it. To remove the device,
 * revoke the PMU, free what belongs to the device, and release it.
 */
struct gpu_pmu *gpu_pmu_claim(const struct gpu_pmu_kind *kind, struct device *dev);
int gpu_pmu_publish(struct gpu_pmu *pmu);
void gpu_pmu_revoke(struct gpu_pmu *pmu);
void gpu_pmu_release(struct gpu_pmu *pmu);

void gpu_pmu_call(struct gpu_pmu *pmu, void (*function)(struct gpu_pmu *, void *), void *argument);

/* The caller of these is locked. */
void gpu_pmu_report(struct gpu_pmu *pmu, u8 id, const struct gpu_sample *sample);
void gpu_pmu_count(struct gpu_pmu *pmu, u8 id, u64 amount);
void gpu_event_sample(struct gpu_event *event, const struct gpu_sample *sample);
void gpu_event_sample_time(struct gpu_event *event, const struct gpu_sample *sample, u64 ns);
void gpu_event_drop(struct gpu_event *event, u64 samples);

/* NTP does not steer this clock, so a GPU's timer keeps a steady rate against it. */
static inline u64 gpu_pmu_now(void)
{
	return ktime_get_raw_fast_ns();
}

/* Tell whether a PM notifier is called before a system sleep, and not after one. */
static inline bool gpu_pmu_sleep_begins(unsigned long action)
{
	return action == PM_SUSPEND_PREPARE || action == PM_HIBERNATION_PREPARE ||
	       action == PM_RESTORE_PREPARE;
}

bool gpu_cgroup_has(struct cgroup *cgroup, struct pid *owner);

static inline bool gpu_event_has_owner_filter(const struct gpu_event *event)
{
	return event->pid || event->cgroup;
}

static inline bool gpu_event_follows(const struct gpu_event *event, struct pid *owner)
{
	return (!event->pid || event->pid == owner) &&
	       (!event->cgroup || gpu_cgroup_has(event->cgroup, owner));
}

/* Tell whether an event counts something that happened at @time for @owner. */
static inline bool gpu_event_wants(const struct gpu_event *event, u64 time, struct pid *owner)
{
	return time >= event->since && time < event->until && gpu_event_follows(event, owner);
}

/* Add to the count without taking a sample. The caller is locked. */
static inline void gpu_event_add(struct gpu_event *event, u64 amount)
{
	local64_add(amount, &event->event->count);
}

/* For the drivers' sysfs files */
static inline struct gpu_pmu *gpu_pmu_from_dev(struct device *dev)
{
	return container_of((struct pmu *)dev_get_drvdata(dev), struct gpu_pmu, pmu);
}

/* A member of an attribute array, for a file that always holds the same line */
#define GPU_PMU_TEXT(file, text) (&((struct perf_pmu_events_attr) {			\
	.attr = { .attr = { .name = file, .mode = 0444 }, .show = gpu_pmu_show_text },	\
	.event_str = text,								\
}).attr.attr)

ssize_t gpu_pmu_show_text(struct device *dev, struct device_attribute *attr, char *page);

#endif
