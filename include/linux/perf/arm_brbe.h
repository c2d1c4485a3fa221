/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the Arm CPU PMU driver calls to get branch records from FEAT_BRBE.
 * The functions are documented in drivers/perf/brbe/pmu.c.
 */
#ifndef __LINUX_PERF_ARM_BRBE_H
#define __LINUX_PERF_ARM_BRBE_H

#include <linux/errno.h>
#include <linux/perf_event.h>

struct arm_pmu;

#ifdef CONFIG_ARM64_BRBE

void arm_brbe_probe(struct arm_pmu *pmu);
void arm_brbe_reset(struct arm_pmu *pmu);
void arm_brbe_start(struct arm_pmu *pmu);
int arm_brbe_event_init(struct perf_event *event);
void arm_brbe_event_add(struct perf_event *event);
void arm_brbe_event_del(struct perf_event *event);
void arm_brbe_capture(struct arm_pmu *pmu, u64 overflowed);
void arm_brbe_save(struct perf_event *event, struct perf_sample_data *data);

#else

static inline void arm_brbe_probe(struct arm_pmu *pmu) { }
static inline void arm_brbe_reset(struct arm_pmu *pmu) { }
static inline void arm_brbe_start(struct arm_pmu *pmu) { }
static inline int arm_brbe_event_init(struct perf_event *event) { return -EOPNOTSUPP; }
static inline void arm_brbe_event_add(struct perf_event *event) { }
static inline void arm_brbe_event_del(struct perf_event *event) { }
static inline void arm_brbe_capture(struct arm_pmu *pmu, u64 overflowed) { }
static inline void arm_brbe_save(struct perf_event *event, struct perf_sample_data *data) { }

#endif

/**
 * arm_brbe_samples() - Tell whether an event's overflows carry branch records.
 * @event: An event of an Arm CPU PMU.
 *
 * Such an event cannot use the cycle counter, whose overflow does not freeze
 * the buffer: the interrupt's own branches would displace the wanted ones.
 *
 * Return: true for a sampling event with a branch stack.
 */
static inline bool arm_brbe_samples(struct perf_event *event)
{
	return IS_ENABLED(CONFIG_ARM64_BRBE) && has_branch_stack(event) &&
	       is_sampling_event(event);
}

#endif /* __LINUX_PERF_ARM_BRBE_H */
