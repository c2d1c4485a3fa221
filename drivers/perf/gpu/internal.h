/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of the GPU PMU core share with each other
 */
#ifndef GPU_PMU_INTERNAL_H
#define GPU_PMU_INTERNAL_H

#include "core.h"

static inline struct gpu_pmu *to_gpu_pmu(struct pmu *pmu)
{
	return container_of(pmu, struct gpu_pmu, pmu);
}

/* event.c */
extern const struct pmu gpu_pmu_template;
void gpu_event_revoke(struct gpu_pmu *pmu, struct gpu_event *event);

/* sample.c */
void gpu_event_report_drops(struct gpu_event *event);
int gpu_filter_get(struct gpu_event *event);
void gpu_filter_put(struct gpu_event *event);

#endif
