/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The ARMv7 PMU as real chips present it: state and entry points
 */

#ifndef TARGET_ARM_V7PMU_H
#define TARGET_ARM_V7PMU_H

/* The CPU's pmu-* properties */
typedef struct V7PMUProperties {
    bool v1;
    bool secure;
    bool muted;
    bool lossy;
    bool suniden;
    bool wfi_stops;
    /* Not a property: the CPU is in WFI, and wfi_stops is set */
    bool clock_gated;
    uint64_t accesses;
    uint64_t barriers;
} V7PMUProperties;

#if defined(CONFIG_TCG) && !defined(CONFIG_USER_ONLY)
#define arm_has_v7pmu(env) \
    (arm_feature(env, ARM_FEATURE_PMU) && !arm_feature(env, ARM_FEATURE_V8))
#else
#define arm_has_v7pmu(env) false
#endif

/* Call these only where arm_has_v7pmu() is true. */
void arm_v7pmu_add_properties(Object *obj);
void arm_v7pmu_define_regs(ArchCPU *cpu);

/* Note that the CPU starts or stops waiting for an interrupt. */
void arm_v7pmu_set_waiting(CPUArchState *env, bool waiting);

/* Set SDER as a boot loader would have left it, after a reset. */
void arm_v7pmu_boot_loader(ArchCPU *cpu);

/* Return whether Secure state forbids counting at the current PL. */
bool arm_v7pmu_prohibited(CPUArchState *env);

#endif
