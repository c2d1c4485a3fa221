/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the GPU PMU core offers to the drivers beside it
 *
 * A driver reports what happened on the GPU, when, and for which process. The
 * core decides which events that concerns, counts, and writes the samples.
 *
 * Times are those of gpu_pmu_now(). Each PMU has two locks. Its mutex covers
 * opening, closing and the coming and going of the device. Its raw spinlock
 * covers the events' state, and is held wherever this file says "locked".
 */
#ifndef GPU_PMU_CORE_H
#define GPU_PMU_CORE_H

#include <linux/bitfield.h>
#include <linux/mutex.h>
#include <linux/perf_event.h>
#include <linux/pid.h>
#include <linux/timekeeping.h>

/* The fields that every GPU PMU has. The other bits are the driver's. */
#define GPU_PMU_EVENT	GENMASK_ULL(7, 0)	/* in config */
#define GPU_PMU_PID	GENMASK_ULL(31, 0)	/* in config1 */

struct gpu_pmu;
struct gpu_reader;

/**
 * struct gpu_event - an open perf event
 * @node: its place among the PMU's events; changed with both locks held
 * @event: perf's side of it
 * @id: the GPU_PMU_EVENT field
 * @pid: the only process that it counts for, or NULL
 * @since: when it was last enabled
 * @until: when it was disabled after that, or U64_MAX
 * @running: it is on the PMU, between the kind's @start and @stop
 * @revoked: its device is gone, and the driver will not hear of it again
 * @off_time: how long perf had kept it disabled when it was last started
 * @interval: the least time between samples, if a frequency was asked for
 * @unsampled: what it has counted since its last sample
 * @due: with @interval, the earliest time for its next
 * @paid_until: the time up to which its samples have used up the rate limit
 * @dropped: samples withheld, and not yet reported as lost
 * @reader: the thread that needs its samples in order, or NULL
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
	u64 since;
	u64 until;
	bool running;
	bool revoked;

	u64 off_time;
	u64 interval;
	u64 unsampled;
	u64 due;
	u64 paid_until;
	u64 dropped;
	struct gpu_reader *reader;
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
 * @open: check an event's encoding, and get the hardware ready for it. It
 *	may change @event->event->attr's period and frequency. Under the mutex.
 * @close: undo @open. The event is off the list and stopped. Under the mutex.
 * @start: optional: an event has gone on the PMU. Locked. This may be inside
 *	the scheduler, so waking a thread takes an irq_work. Perf stops and
 *	starts events whenever it reschedules them, and when they move to
 *	another CPU; @renewed is true only if the event was disabled between.
 * @stop: optional: it has come off. Locked, and in the same places.
 * @update: optional: report what can be had without sleeping. It is called
 *	before events are read, started or stopped. Locked.
 * @flush: optional: report all that the GPU has finished. Under the mutex,
 *	while some event is open.
 */
struct gpu_pmu_kind {
	const char *name;
	size_t pmu_size;
	size_t event_size;
	const struct attribute_group **groups;

	void (*init)(struct gpu_pmu *pmu);
	int (*open)(struct gpu_pmu *pmu, struct gpu_event *event);
	void (*close)(struct gpu_pmu *pmu, struct gpu_event *event);
	void (*start)(struct gpu_pmu *pmu, struct gpu_event *event, bool renewed);
	void (*stop)(struct gpu_pmu *pmu, struct gpu_event *event);
	void (*update)(struct gpu_pmu *pmu);
	void (*flush)(struct gpu_pmu *pmu);
};

/**
 * struct gpu_pmu - the PMU of one kind for one GPU; it is never freed
 * @pmu: perf's side of it
 * @kind: its driver
 * @number: the number in its name
 * @mutex: see above. Perf takes it with the mutex of an event context held,
 *	so it cannot be held while opening, closing or moving an event.
 * @present: it has a device; changed under the mutex
 * @events: the open events of that device
 * @lock: see above
 * @cpu: the CPU that its events are on
 * @mover: the task that is taking them to another, or NULL
 * @disabled: perf is in the middle of changing or reading them
 * @settled: when @update ran for that change, or 0
 * @claimed: some host has it, or is about to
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
	int cpu;
	struct task_struct *mover;
	bool disabled;
	u64 settled;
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

/* A driver's life with a device: claim, fill in, publish; then revoke, empty, release. */
struct gpu_pmu *gpu_pmu_claim(const struct gpu_pmu_kind *kind, struct device *dev);
int gpu_pmu_publish(struct gpu_pmu *pmu);
void gpu_pmu_revoke(struct gpu_pmu *pmu);
void gpu_pmu_release(struct gpu_pmu *pmu);

void gpu_pmu_call(struct gpu_pmu *pmu, void (*function)(struct gpu_pmu *, void *), void *argument);

/* These are for locked code. */
void gpu_pmu_report(struct gpu_pmu *pmu, u8 id, const struct gpu_sample *sample);
void gpu_pmu_tally(struct gpu_pmu *pmu, u8 id, u64 amount);
void gpu_event_sample(struct gpu_event *event, const struct gpu_sample *sample);
void gpu_event_drop(struct gpu_event *event, u64 samples);

/* NTP does not steer this clock, so a GPU's timer keeps a steady rate against it. */
static inline u64 gpu_pmu_now(void)
{
	return ktime_get_raw_fast_ns();
}

static inline bool gpu_event_follows(const struct gpu_event *event, const struct pid *owner)
{
	return !event->pid || event->pid == owner;
}

/* Whether something that happened at a time, for an owner, concerns an event */
static inline bool gpu_event_wants(const struct gpu_event *event, u64 time, const struct pid *owner)
{
	return time >= event->since && time < event->until && gpu_event_follows(event, owner);
}

/* Count, without a sample. Locked. */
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
