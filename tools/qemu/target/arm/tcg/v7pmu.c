/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The ARMv7 PMU as real chips present it
 *
 * The counters themselves are in helper.c. This adds the ways in which chips
 * fall short of them, and a tally of what the guest does to the registers.
 */

#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "cpu.h"
#include "cpregs.h"
#include "internals.h"
#include "hw/qdev-properties.h"
#include "qapi/error.h"
#include "system/runstate.h"

#define CYCLE_COUNTER 31
#define SDER_SUNIDEN (1 << 1)

#define REG(crm, op2) ((crm) << 3 | (op2))
#define PMXEVTYPER REG(13, 1)
#define PMXEVCNTR REG(13, 2)
#define PMOVSSET REG(14, 3)

/* Where the result is UNPREDICTABLE, choose one that shows up a bug. */
static bool is_undefined(ARMCPU *cpu, const ARMCPRegInfo *ri)
{
    unsigned selected = cpu->env.cp15.c9_pmselr;
    bool exists = selected < pmu_num_counters(&cpu->env);

    switch (REG(ri->crm, ri->opc2)) {
    case PMXEVTYPER:
        return !exists && (selected != CYCLE_COUNTER || cpu->v7pmu.v1);
    case PMXEVCNTR:
        return !exists;
    case PMOVSSET:
        return cpu->v7pmu.v1;
    default:
        return false;
    }
}

static CPAccessResult counted_access(CPUARMState *env, const ARMCPRegInfo *ri,
                                     bool isread)
{
    ARMCPU *cpu = env_archcpu(env);
    CPAccessFn *original = ri->opaque;
    CPAccessResult result = original(env, ri, isread);

    if (result != CP_ACCESS_OK) {
        return result;
    }
    if (is_undefined(cpu, ri)) {
        return CP_ACCESS_UNDEFINED;
    }
    cpu->v7pmu.accesses++;
    return CP_ACCESS_OK;
}

static void wrap_access(gpointer key, gpointer value, gpointer unused)
{
    ARMCPRegInfo *ri = value;

    if (ri->cp == 15 && ri->opc1 == 0 && ri->crn == 9 &&
        ri->crm >= 12 && ri->crm <= 14 && ri->accessfn) {
        ri->opaque = ri->accessfn;
        ri->accessfn = counted_access;
    }
}

static CPAccessResult sder_access(CPUARMState *env, const ARMCPRegInfo *ri,
                                  bool isread)
{
    return env_archcpu(env)->v7pmu.secure ? CP_ACCESS_OK : CP_ACCESS_UNDEFINED;
}

void arm_v7pmu_define_regs(ARMCPU *cpu)
{
    /* The bit only matters at PL0, so the change of PL updates the counters. */
    static const ARMCPRegInfo sder = {
        .name = "SDER", .cp = 15, .opc1 = 0, .crn = 1, .crm = 1, .opc2 = 1,
        .access = PL1_RW, .accessfn = sder_access,
        .fieldoffset = offsetoflow32(CPUARMState, cp15.sder),
    };

    if (!arm_feature(&cpu->env, ARM_FEATURE_EL3)) {
        define_one_arm_cp_reg(cpu, &sder);
    }
    g_hash_table_foreach(cpu->cp_regs, wrap_access, NULL);
}

bool arm_v7pmu_prohibited(CPUARMState *env)
{
    return env_archcpu(env)->v7pmu.secure &&
           (arm_current_el(env) != 0 || !(env->cp15.sder & SDER_SUNIDEN));
}

void arm_v7pmu_set_waiting(CPUARMState *env, bool waiting)
{
    V7PMUProperties *pmu = &env_archcpu(env)->v7pmu;

    if (pmu->wfi_stops && pmu->clock_gated != waiting) {
        BQL_LOCK_GUARD();

        pmu_op_start(env);
        pmu->clock_gated = waiting;
        pmu_op_finish(env);
    }
}

/* A boot loader runs once, on the first CPU. Later resets lose its setting. */
void arm_v7pmu_boot_loader(ARMCPU *cpu)
{
    if (cpu->v7pmu.suniden && CPU(cpu) == first_cpu && !runstate_is_running()) {
        cpu->env.cp15.sder |= SDER_SUNIDEN;
    }
}

static void set_v1(Object *obj, bool value, Error **errp)
{
    ARMCPU *cpu = ARM_CPU(obj);

    if (DEVICE(obj)->realized) {
        error_setg(errp, "pmu-v1 cannot change once the CPU exists");
        return;
    }
    cpu->v7pmu.v1 = value;
    if (value) {
        cpu->isar.id_dfr0 = FIELD_DP32(cpu->isar.id_dfr0, ID_DFR0, PERFMON, 1);
    }
}

static bool get_secure(Object *obj, Error **errp)
{
    return ARM_CPU(obj)->v7pmu.secure;
}

static void change_secure(CPUState *cs, run_on_cpu_data value)
{
    ARMCPU *cpu = ARM_CPU(cs);

    pmu_op_start(&cpu->env);
    cpu->v7pmu.secure = value.host_int;
    pmu_op_finish(&cpu->env);
}

static void set_secure(Object *obj, bool value, Error **errp)
{
    if (DEVICE(obj)->realized) {
        async_run_on_cpu(CPU(obj), change_secure, RUN_ON_CPU_HOST_INT(value));
    } else {
        ARM_CPU(obj)->v7pmu.secure = value;
    }
}

static bool get_muted(Object *obj, Error **errp)
{
    return ARM_CPU(obj)->v7pmu.muted;
}

static void set_muted(Object *obj, bool value, Error **errp)
{
    ARM_CPU(obj)->v7pmu.muted = value;
}

static bool get_lossy(Object *obj, Error **errp)
{
    return ARM_CPU(obj)->v7pmu.lossy;
}

static void set_lossy(Object *obj, bool value, Error **errp)
{
    ARM_CPU(obj)->v7pmu.lossy = value;
}

void arm_v7pmu_add_properties(Object *obj)
{
    static const Property fixed[] = {
        DEFINE_PROP_BOOL("pmu-suniden", ARMCPU, v7pmu.suniden, false),
        DEFINE_PROP_BOOL("pmu-wfi-stops", ARMCPU, v7pmu.wfi_stops, false),
    };
    V7PMUProperties *pmu = &ARM_CPU(obj)->v7pmu;

    for (int i = 0; i < ARRAY_SIZE(fixed); i++) {
        qdev_property_add_static(DEVICE(obj), &fixed[i]);
    }
    object_property_add_bool(obj, "pmu-v1", NULL, set_v1);
    object_property_add_bool(obj, "pmu-secure", get_secure, set_secure);
    object_property_add_bool(obj, "pmu-muted", get_muted, set_muted);
    object_property_add_bool(obj, "pmu-lossy", get_lossy, set_lossy);
    object_property_add_uint64_ptr(obj, "pmu-accesses", &pmu->accesses,
                                   OBJ_PROP_FLAG_READ);
    object_property_add_uint64_ptr(obj, "pmu-barriers", &pmu->barriers,
                                   OBJ_PROP_FLAG_READ);
    object_property_add_uint64_ptr(obj, "pmu-type0",
                                   &ARM_CPU(obj)->env.cp15.c14_pmevtyper[0],
                                   OBJ_PROP_FLAG_READ);
}
