// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: GPU context switches (gpu_ctxsw_N)
 *
 * On NVIDIA GPUs a microcontroller, FECS (front-end context switch), moves the
 * graphics engine from one process's context to the next. Its firmware can log each
 * switch as a record of 128 bytes in a ring. A record names the two contexts, and has
 * a time stamp from the GPU's clock, PTIMER, for each step of the switch::
 *
 *           read index (MAILBOX1)       write index (MAILBOX0)
 *                   v                           v
 *      +------+------+------+------+------+------+------+------+
 *      | free | free | full | full | full | late | free | free |
 *      +------+------+------+------+------+------+------+------+
 *
 * The write index can pass a record before the record has reached memory. No
 * interrupt announces records, so poll.c reads the ring on a timer. ring.c fetches
 * a batch, record.c and clock.c decode it, and account.c finds each context's owner
 * and reports counts, samples and tracepoints. host.c is what the GPU driver calls.
 *
 * If the GPU driver's operations can sleep, a batch is fetched under the PMU's
 * mutex. If not, it is fetched under the PMU's spinlock, so that reading an event can
 * fetch too. Accounting is always under the spinlock.
 *
 * This file has the events and their sysfs files. See
 * Documentation/admin-guide/perf/gpu-ctxsw.rst for what users see.
 */
#include <linux/device.h>

#include "fecs.h"

static int fecs_check_event(struct fecs_event *event)
{
	struct perf_event *perf = event->base.event;
	u8 id = event->base.id;

	if (id >= FECS_EVENT_IDS ||
	    perf->attr.config & ~(GPU_PMU_EVENT | FECS_CONFIG_TAG | GPU_PMU_CGROUP) ||
	    perf->attr.config1 & ~GPU_PMU_PID || perf->attr.config2 || perf->attr.config3)
		return gpu_refuse(-EINVAL, "unknown event or config bits");

	/* A filter that could not be applied is refused, not ignored. */
	if ((id == FECS_LOST || id == FECS_INVALID) &&
	    (event->tag || gpu_event_has_owner_filter(&event->base)))
		return gpu_refuse(-EINVAL, "lost and invalid take no filter");
	if (id == FECS_RESIDENCY && event->tag)
		return gpu_refuse(-EINVAL, "residency takes no tag=");
	if (event->tag && event->step < 0 &&
	    (id != FECS_SWITCHES || event->tag != FECS_TAG_ENGINE_RESET))
		return gpu_refuse(-EINVAL, "this event has no such tag");

	if (is_sampling_event(perf) && id != FECS_SWITCHES && id != FECS_RESIDENCY)
		return gpu_refuse(-EOPNOTSUPP, "only events 0 and 1 can sample");
	return 0;
}

static int fecs_open(struct gpu_pmu *pmu, struct gpu_event *base)
{
	struct fecs_event *event = to_fecs_event(base);
	int error;

	event->tag = FIELD_GET(FECS_CONFIG_TAG, base->event->attr.config);
	event->step = fecs_step_of(event->tag);
	error = fecs_check_event(event);
	if (error)
		return error;

	to_fecs(pmu)->events++;
	fecs_poll_as_needed(to_fecs(pmu));
	return 0;
}

static void fecs_close(struct gpu_pmu *pmu, struct gpu_event *event)
{
	to_fecs(pmu)->events--;
	fecs_poll_as_needed(to_fecs(pmu));
}

static void fecs_start(struct gpu_pmu *pmu, struct gpu_event *event, bool reenabled)
{
	if (reenabled) {
		to_fecs_event(event)->ended = 0;
		to_fecs_event(event)->shown = 0;
	}
}

/* The caller holds the mutex. */
const char *fecs_state(struct gpu_fecs *fecs)
{
	if (!fecs->pmu.present)
		return "gone";
	if (!fecs->up)
		return "asleep";
	if (!fecs->tracing)
		return "off";
	if (READ_ONCE(fecs->ring.broken))
		return "broken";
	return READ_ONCE(fecs->loaded.silent) ? "silent" : "tracing";
}

static ssize_t state_show(struct device *dev, struct device_attribute *attr, char *page)
{
	struct gpu_pmu *pmu = gpu_pmu_from_dev(dev);

	guard(mutex)(&pmu->mutex);
	return sysfs_emit(page, "%s\n", fecs_state(to_fecs(pmu)));
}
static DEVICE_ATTR_RO(state);

static struct attribute *fecs_attrs[] = {
	&dev_attr_state.attr,
	NULL
};

/* Without a period, the perf tool would ask for a frequency. Its -c overrides this one. */
static struct attribute *fecs_event_attrs[] = {
	GPU_PMU_TEXT("switches",		"event=0x00,period=1"),
	GPU_PMU_TEXT("preempt_wfi",		"event=0x00,tag=0x0a,period=1"),
	GPU_PMU_TEXT("preempt_gfxp",		"event=0x00,tag=0x0b,period=1"),
	GPU_PMU_TEXT("preempt_ctap",		"event=0x00,tag=0x0c,period=1"),
	GPU_PMU_TEXT("preempt_cilp",		"event=0x00,tag=0x0d,period=1"),
	GPU_PMU_TEXT("preempt_other",		"event=0x00,tag=0x02,period=1"),
	GPU_PMU_TEXT("resets",			"event=0x00,tag=0xfe,period=1"),
	GPU_PMU_TEXT("residency",		"event=0x01"),
	GPU_PMU_TEXT("residency.unit",		"ns"),
	GPU_PMU_TEXT("preempt_time",		"event=0x02"),
	GPU_PMU_TEXT("preempt_time.unit",	"ns"),
	GPU_PMU_TEXT("save_time",		"event=0x03"),
	GPU_PMU_TEXT("save_time.unit",		"ns"),
	GPU_PMU_TEXT("restore_time",		"event=0x04"),
	GPU_PMU_TEXT("restore_time.unit",	"ns"),
	GPU_PMU_TEXT("lost",			"event=0x05"),
	GPU_PMU_TEXT("invalid",			"event=0x06"),
	NULL
};

static struct attribute *fecs_format_attrs[] = {
	GPU_PMU_TEXT("event", "config:0-7"),
	GPU_PMU_TEXT("tag", "config:8-15"),
	GPU_PMU_TEXT("cgroup", "config:16-63"),
	GPU_PMU_TEXT("pid", "config1:0-31"),
	NULL
};

static const struct attribute_group *fecs_groups[] = {
	&(const struct attribute_group){ .attrs = fecs_attrs },
	&(const struct attribute_group){ .name = "events", .attrs = fecs_event_attrs },
	&(const struct attribute_group){ .name = "format", .attrs = fecs_format_attrs },
	NULL
};

const struct gpu_pmu_kind fecs_kind = {
	.name		= "gpu_ctxsw",
	.pmu_size	= sizeof(struct gpu_fecs),
	.event_size	= sizeof(struct fecs_event),
	.groups		= fecs_groups,
	.init		= fecs_poll_init,
	.open		= fecs_open,
	.close		= fecs_close,
	.start		= fecs_start,
	.update		= fecs_poll_update,
	.flush		= fecs_poll_now,
};
