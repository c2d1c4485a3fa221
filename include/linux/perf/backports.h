/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Functions of later kernels that the perf drivers use, for Linux 6.12
 *
 * The definitions are macros, so that they also work in a tree that has been given the
 * functions.
 */
#ifndef __LINUX_PERF_BACKPORTS_H
#define __LINUX_PERF_BACKPORTS_H

#include <linux/hrtimer.h>
#include <linux/irq.h>
#include <linux/platform_device.h>
#include <linux/slab.h>
#include <linux/sysctl.h>

#ifndef kzalloc_obj
#define kzalloc_obj(object) kzalloc(sizeof(object), GFP_KERNEL)
#endif

/* The table is only read, but 6.12 does not declare it so. */
#undef register_sysctl
#define register_sysctl(path, ...) \
	register_sysctl_sz(path, (void *)(__VA_ARGS__), ARRAY_SIZE(__VA_ARGS__))

/* This drops an unused parameter from that function's definition. */
#ifdef PERF_SCHED_TASK_LACKS_TASK
#define v7_sched_task(...) v7_sched_task(struct perf_event_pmu_context *pmu_ctx, bool sched_in)
#endif

static inline void perf_hrtimer_setup(struct hrtimer *timer,
				      enum hrtimer_restart (*function)(struct hrtimer *),
				      clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}

#define hrtimer_setup perf_hrtimer_setup

static inline int perf_get_irq_affinity(struct platform_device *pdev, unsigned int number,
					const struct cpumask **affinity)
{
	int irq = platform_get_irq(pdev, number);

	if (irq > 0)
		*affinity = irq_to_desc(irq)->percpu_affinity;
	return irq;
}

#define platform_get_irq_affinity perf_get_irq_affinity

#endif
