/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the Arm CPU PMU driver calls to get branch records from FEAT_BRBE.
 * The functions are documented in drivers/perf/brbe/.
 */
#ifndef __LINUX_PERF_ARM_BRBE_H
#define __LINUX_PERF_ARM_BRBE_H

#include <linux/linkage.h>
#include <linux/perf_event.h>

struct arm_pmu;

#ifdef CONFIG_ARM64_BRBE

void arm_brbe_probe(struct arm_pmu *pmu);
void arm_brbe_reset(struct arm_pmu *pmu);
void arm_brbe_start(struct arm_pmu *pmu);
bool arm_brbe_event_valid(struct perf_event *event);
void arm_brbe_event_add(struct perf_event *event);
void arm_brbe_event_del(struct perf_event *event);
void arm_brbe_sched_task(void);

int arm_brbe_sample_init(void);
void arm_brbe_set_filter(struct perf_event *event);
void arm_brbe_capture(struct arm_pmu *pmu, u64 overflowed);
void arm_brbe_save(struct perf_event *event, struct perf_sample_data *data);

#else

static inline void arm_brbe_probe(struct arm_pmu *pmu) { }
static inline void arm_brbe_reset(struct arm_pmu *pmu) { }
static inline void arm_brbe_start(struct arm_pmu *pmu) { }
static inline bool arm_brbe_event_valid(struct perf_event *event) { return false; }
static inline void arm_brbe_event_add(struct perf_event *event) { }
static inline void arm_brbe_event_del(struct perf_event *event) { }
static inline void arm_brbe_sched_task(void) { }

static inline int arm_brbe_sample_init(void) { return 0; }
static inline void arm_brbe_set_filter(struct perf_event *event) { }
static inline void arm_brbe_capture(struct arm_pmu *pmu, u64 overflowed) { }
static inline void arm_brbe_save(struct perf_event *event, struct perf_sample_data *data) { }

#endif

asmlinkage int brbe_snapshot(struct perf_branch_entry *entries, unsigned int count);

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
