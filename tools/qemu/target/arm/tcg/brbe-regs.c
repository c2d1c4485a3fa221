/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * FEAT_BRBE: system registers, CPU properties, reset and migration
 */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "hw/qdev-properties.h"
#include "migration/vmstate.h"
#include "cpu.h"
#include "cpregs.h"
#include "cpu-features.h"
#include "internals.h"
#include "brbe-internal.h"
#include "junk.h"

#define BANK_RECORDS 32

#define BRBCR_ENABLES (R_BRBCR_E0BRE_MASK | R_BRBCR_EXBRE_MASK)
#define BRBCR_BITS \
    (BRBCR_ENABLES | R_BRBCR_CC_MASK | R_BRBCR_MPRED_MASK | R_BRBCR_TS_MASK | \
     R_BRBCR_FZP_MASK | R_BRBCR_ERTN_MASK | R_BRBCR_EXCEPTION_MASK)
#define BRBFCR_BITS \
    (R_BRBFCR_PAUSED_MASK | MAKE_64BIT_MASK(R_BRBFCR_ENI_SHIFT, 7) | \
     R_BRBFCR_BANK_MASK)
#define BRBINF_BITS \
    (BRBINF_VALID | R_BRBINF_MPRED_MASK | R_BRBINF_EL_MASK | \
     R_BRBINF_TYPE_MASK | R_BRBINF_CC_MASK | R_BRBINF_CCU_MASK)

/* BRBIDR0_EL1 but for NUMREC: a 20-bit cycle counter, and record format 0 */
#define BRBIDR0_FIXED 0x5000

static CPAccessResult brbe_access(CPUARMState *env, const ARMCPRegInfo *ri,
                                  bool isread)
{
    uint64_t *accesses = &env_archcpu(env)->brbe.accesses;

    qatomic_set_u64(accesses, *accesses + 1);

    if (arm_current_el(env) < 3 && arm_feature(env, ARM_FEATURE_EL3)) {
        unsigned sbrbe = brbe_sbrbe(env);

        if (sbrbe != 3 && (sbrbe != 1 || arm_is_secure_below_el3(env))) {
            return CP_ACCESS_TRAP_EL3;
        }
    }
    return CP_ACCESS_OK;
}

static void brbcr_write(CPUARMState *env, const ARMCPRegInfo *ri,
                        uint64_t value)
{
    if ((CPREG_FIELD64(env, ri) ^ value) & (BRBCR_ENABLES | R_BRBCR_CC_MASK)) {
        env->brbe.last_cycle_known = false;
    }
    raw_write(env, ri, value & BRBCR_BITS);
    arm_brbe_check_freeze(env);
}

static void brbfcr_write(CPUARMState *env, const ARMCPRegInfo *ri,
                         uint64_t value)
{
    env->brbe.fcr = value & BRBFCR_BITS;
    if (!env_archcpu(env)->brbe.delay) {
        brbe_synchronize(env);
        arm_brbe_check_freeze(env);
    }
}

static void brbinfinj_write(CPUARMState *env, const ARMCPRegInfo *ri,
                            uint64_t value)
{
    env->brbe.inject.info = value & BRBINF_BITS;
}

static uint64_t brbidr0_read(CPUARMState *env, const ARMCPRegInfo *ri)
{
    return BRBIDR0_FIXED | env_archcpu(env)->brbe.records;
}

static uint64_t record_read(CPUARMState *env, const ARMCPRegInfo *ri)
{
    BRBEState *s = &env->brbe;
    unsigned n = FIELD_EX64(s->fcr_in_force, BRBFCR, BANK) * BANK_RECORDS +
                 (ri->opc2 >> 2) * 16 + ri->crm;
    BRBERecord *r = &s->ring[(s->newest + n) % BRBE_MAX_RECORDS];

    if (n >= env_archcpu(env)->brbe.records) {
        return 0;
    }
    switch (ri->opc2 & 3) {
    case 0:
        return r->info;
    case 1:
        return r->source;
    default:
        return r->target;
    }
}

static BRBERecord junk_record(ARMCPU *cpu)
{
    BRBERecord r;

    r.info = arm_junk(cpu) & BRBINF_BITS;
    r.source = arm_junk(cpu);
    r.target = arm_junk(cpu);
    return r;
}

static void brb_iall(CPUARMState *env, const ARMCPRegInfo *ri, uint64_t value)
{
    memset(env->brbe.ring, 0, sizeof(env->brbe.ring));
    env->brbe.last_cycle_known = false;
}

static void brb_inj(CPUARMState *env, const ARMCPRegInfo *ri, uint64_t value)
{
    BRBERecord r = env->brbe.inject;

    /* Where the result is CONSTRAINED UNPREDICTABLE, nothing is injected. */
    if ((r.info & BRBINF_VALID) && !arm_brbe_allowed(env)) {
        if (!(r.info & R_BRBINF_SOURCE_VALID_MASK)) {
            r.source = 0;
        }
        if (!(r.info & R_BRBINF_TARGET_VALID_MASK)) {
            r.target = 0;
        }
        brbe_push(env, r);
    }
    env->brbe.inject = junk_record(env_archcpu(env));
}

#define BRBE_REG(NAME, OP1, CRM, OP2) \
    .name = NAME, .state = ARM_CP_STATE_AA64, .accessfn = brbe_access, \
    .opc0 = 2, .opc1 = OP1, .crn = 9, .crm = CRM, .opc2 = OP2

#define BRBE_INSN(NAME, OP2) \
    .name = NAME, .state = ARM_CP_STATE_AA64, .accessfn = brbe_access, \
    .opc0 = 1, .opc1 = 1, .crn = 7, .crm = 2, .opc2 = OP2, \
    .access = PL1_W, .type = ARM_CP_NO_RAW

static const ARMCPRegInfo brbe_reginfo[] = {
    { BRBE_REG("BRBCR_EL1", 1, 0, 0),
      .access = PL1_RW, .fgt = FGT_NBRBCTL, .type = ARM_CP_IO,
      .nv2_redirect_offset = 0x8e0 | NV2_REDIR_NV1,
      .writefn = brbcr_write, .raw_writefn = raw_write,
      .fieldoffset = offsetof(CPUARMState, brbe.cr_el1) },
    { BRBE_REG("BRBCR_EL2", 4, 0, 0),
      .access = PL2_RW, .type = ARM_CP_IO,
      .writefn = brbcr_write, .raw_writefn = raw_write,
      .fieldoffset = offsetof(CPUARMState, brbe.cr_el2) },
    { BRBE_REG("BRBFCR_EL1", 1, 0, 1),
      .access = PL1_RW, .fgt = FGT_NBRBCTL, .type = ARM_CP_IO,
      .writefn = brbfcr_write, .raw_writefn = raw_write,
      .fieldoffset = offsetof(CPUARMState, brbe.fcr) },
    { BRBE_REG("BRBTS_EL1", 1, 0, 2),
      .access = PL1_RW, .fgt = FGT_NBRBDATA, .type = ARM_CP_IO,
      .writefn = raw_write,
      .fieldoffset = offsetof(CPUARMState, brbe.ts) },
    { BRBE_REG("BRBINFINJ_EL1", 1, 1, 0),
      .access = PL1_RW, .fgt = FGT_NBRBDATA, .writefn = brbinfinj_write,
      .fieldoffset = offsetof(CPUARMState, brbe.inject.info) },
    { BRBE_REG("BRBSRCINJ_EL1", 1, 1, 1),
      .access = PL1_RW, .fgt = FGT_NBRBDATA,
      .fieldoffset = offsetof(CPUARMState, brbe.inject.source) },
    { BRBE_REG("BRBTGTINJ_EL1", 1, 1, 2),
      .access = PL1_RW, .fgt = FGT_NBRBDATA,
      .fieldoffset = offsetof(CPUARMState, brbe.inject.target) },
    { BRBE_REG("BRBIDR0_EL1", 1, 2, 0),
      .access = PL1_R, .fgt = FGT_NBRBIDR, .type = ARM_CP_NO_RAW,
      .readfn = brbidr0_read },
    { BRBE_INSN("BRB_IALL", 4), .fgt = FGT_NBRBIALL, .writefn = brb_iall },
    { BRBE_INSN("BRB_INJ", 5), .fgt = FGT_NBRBINJ, .writefn = brb_inj },
};

void arm_brbe_define_regs(ARMCPU *cpu)
{
    static const char *const parts[] = { "INF", "SRC", "TGT" };

    define_arm_cp_regs(cpu, brbe_reginfo);

    for (int n = 0; n < BANK_RECORDS; n++) {
        for (int part = 0; part < ARRAY_SIZE(parts); part++) {
            g_autofree char *name =
                g_strdup_printf("BRB%s%d_EL1", parts[part], n);
            ARMCPRegInfo reg = {
                .name = name, .state = ARM_CP_STATE_AA64,
                .opc0 = 2, .opc1 = 1, .crn = 8, .crm = n % 16,
                .opc2 = n / 16 * 4 + part,
                .access = PL1_R, .accessfn = brbe_access, .fgt = FGT_NBRBDATA,
                .type = ARM_CP_NO_RAW, .readfn = record_read,
            };

            define_one_arm_cp_reg(cpu, &reg);
        }
    }
}

void arm_brbe_reset(CPUARMState *env)
{
    ARMCPU *cpu = env_archcpu(env);
    BRBEState *s = &env->brbe;

    s->cr_el1 = arm_junk(cpu) & BRBCR_BITS & ~BRBCR_ENABLES;
    if (arm_feature(env, ARM_FEATURE_EL2)) {
        s->cr_el2 = arm_junk(cpu) & BRBCR_BITS & ~BRBCR_ENABLES;
    }
    s->fcr = arm_junk(cpu) & BRBFCR_BITS;
    brbe_synchronize(env);
    s->inject = junk_record(cpu);

    /* Fill in plausible branches, to expose a driver that trusts them. */
    for (int n = 0; n < BRBE_MAX_RECORDS; n++) {
        s->ring[n] = junk_record(cpu);
        s->ring[n].info &= ~(R_BRBINF_TYPE_MASK | R_BRBINF_EL_MASK);
        s->ring[n].info |= BRBINF_VALID;
    }
}

static bool get_isb(Object *obj, Error **errp)
{
    return ARM_CPU(obj)->brbe.isb;
}

static void set_isb(Object *obj, bool value, Error **errp)
{
    qatomic_set(&ARM_CPU(obj)->brbe.isb, value);
}

static bool get_delay(Object *obj, Error **errp)
{
    return ARM_CPU(obj)->brbe.delay;
}

static void set_delay(Object *obj, bool value, Error **errp)
{
    ARM_CPU(obj)->brbe.delay = value;
}

static void get_accesses(Object *obj, Visitor *v, const char *name,
                         void *opaque, Error **errp)
{
    uint64_t value = qatomic_read_u64(&ARM_CPU(obj)->brbe.accesses);

    visit_type_uint64(v, name, &value, errp);
}

void arm_brbe_add_properties(Object *obj)
{
    static const Property fixed[] = {
        DEFINE_PROP_UINT8("brbe-records", ARMCPU, brbe.records, 0),
        DEFINE_PROP_UINT64("brbe-cpus", ARMCPU, brbe.cpus, UINT64_MAX),
        DEFINE_PROP_UINT8("brbe-sbrbe", ARMCPU, brbe.sbrbe, 1),
    };

    for (int i = 0; i < ARRAY_SIZE(fixed); i++) {
        qdev_property_add_static(DEVICE(obj), &fixed[i]);
    }
    object_property_add_bool(obj, "brbe-isb", get_isb, set_isb);
    object_property_add_bool(obj, "brbe-delay", get_delay, set_delay);
    object_property_add(obj, "brbe-accesses", "uint64", get_accesses,
                        NULL, NULL, NULL);
    object_property_add_uint64_ptr(obj, "guest-hfgitr",
                                   &ARM_CPU(obj)->brbe.guest_hfgitr,
                                   OBJ_PROP_FLAG_READ);
}

void arm_brbe_finalize(ARMCPU *cpu, Error **errp)
{
    unsigned records = cpu->brbe.records;

    if (!records) {
        return;
    }
    if (records < 8 || records > BRBE_MAX_RECORDS || !is_power_of_2(records)) {
        error_setg(errp, "brbe-records must be 0, 8, 16, 32 or 64");
        return;
    }
    if (extract64(cpu->brbe.cpus, (unsigned)CPU(cpu)->cpu_index % 64, 1)) {
        cpu->isar.id_aa64dfr0 =
            FIELD_DP64(cpu->isar.id_aa64dfr0, ID_AA64DFR0, BRBE, 1);
    } else if (CPU(cpu)->cluster_index == UNASSIGNED_CLUSTER_INDEX) {
        /* CPUs of one cluster share translated code, so they must be alike. */
        CPU(cpu)->cluster_index = 0;
    }
}

static bool brbe_needed(void *opaque)
{
    ARMCPU *cpu = opaque;

    return cpu_isar_feature(aa64_brbe, cpu);
}

static const VMStateDescription vmstate_brbe_record = {
    .name = "cpu/brbe/record",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(info, BRBERecord),
        VMSTATE_UINT64(source, BRBERecord),
        VMSTATE_UINT64(target, BRBERecord),
        VMSTATE_END_OF_LIST()
    }
};

/* The registers that have a fieldoffset travel in the CPU's cpreg list. */
const VMStateDescription vmstate_brbe = {
    .name = "cpu/brbe",
    .version_id = 1,
    .minimum_version_id = 1,
    .needed = brbe_needed,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8_EQUAL(brbe.records, ARMCPU, "brbe-records differs"),
        VMSTATE_UINT64(env.brbe.fcr_in_force, ARMCPU),
        VMSTATE_STRUCT_ARRAY(env.brbe.ring, ARMCPU, BRBE_MAX_RECORDS, 1,
                             vmstate_brbe_record, BRBERecord),
        VMSTATE_UINT8(env.brbe.newest, ARMCPU),
        VMSTATE_BOOL(env.brbe.last_cycle_known, ARMCPU),
        VMSTATE_UINT64(env.brbe.cycle_origin, ARMCPU),
        VMSTATE_UINT64_ARRAY(env.brbe.targets, ARMCPU, BRBE_TARGET_SLOTS),
        VMSTATE_UINT64_ARRAY(env.brbe.returns, ARMCPU, BRBE_RETURN_SLOTS),
        VMSTATE_UINT8(env.brbe.return_top, ARMCPU),
        VMSTATE_END_OF_LIST()
    }
};
