/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How the virt board wires and describes the PMUs of ARMv7 CPUs
 */

#ifndef HW_ARM_VIRT_V7PMU_H
#define HW_ARM_VIRT_V7PMU_H

#include "hw/boards.h"

typedef enum VirtPMUWiring {
    VIRT_PMU_IRQ_OK,
    VIRT_PMU_IRQ_NONE,
    VIRT_PMU_IRQ_DEAD,
    VIRT_PMU_IRQ_SHARED,
    VIRT_PMU_IRQ_FIRST,
    VIRT_PMU_IRQ__MAX,
} VirtPMUWiring;

/* The board's properties */
typedef struct VirtV7PMU {
    VirtPMUWiring wiring;
    char *compatible;
    bool sder;
    char *second_cluster;
} VirtV7PMU;

void virt_v7pmu_class_init(ObjectClass *oc);

/* Create CPU n, which is of the given type unless it is in a second cluster. */
Object *virt_new_cpu(MachineState *ms, int n, const char *type);

/* Wire the PMUs and add their nodes; ppi_flags is for the device tree. */
void virt_v7pmu_create(MachineState *ms, uint32_t ppi_flags);

#endif
