/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * FEAT_BRBE: which branches leave a record, and what it says
 *
 * The rules are those of the Arm ARM (DDI 0487), "The Branch Record Buffer
 * Extension". EL3 is always a prohibited region, as FEAT_BRBEv1p1 is absent.
 */

#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "cpu.h"
#include "cpregs.h"
#include "internals.h"
#include "exec/helper-proto.h"
#include "brbe-internal.h"

static bool el_allowed(CPUARMState *env, int el)
{
    BRBEState *s = &env->brbe;

    if (arm_feature(env, ARM_FEATURE_EL3)) {
        unsigned sbrbe = brbe_sbrbe(env);

        if (sbrbe == 0 || (sbrbe == 1 && arm_is_secure_below_el3(env))) {
            return false;
        }
    }

    switch (el) {
    case 0:
        return (arm_hcr_el2_eff(env) & HCR_TGE ? s->cr_el2 : s->cr_el1) &
               R_BRBCR_E0BRE_MASK;
    case 1:
        return s->cr_el1 & R_BRBCR_EXBRE_MASK;
    case 2:
        return s->cr_el2 & R_BRBCR_EXBRE_MASK;
    default:
        return false;
    }
}

bool arm_brbe_allowed(CPUARMState *env)
{
    return is_a64(env) && el_allowed(env, arm_current_el(env));
}

static bool paused(CPUARMState *env)
{
    return qatomic_read_u64(&env->brbe.fcr_in_force) & R_BRBFCR_PAUSED_MASK;
}

/* CC and MPRED must be set in both control registers, at every EL. */
static bool both_controls(CPUARMState *env, uint64_t bit)
{
    return (env->brbe.cr_el1 & bit) &&
           (!arm_feature(env, ARM_FEATURE_EL2) || (env->brbe.cr_el2 & bit));
}

/* EXCEPTION and ERTN belong to the EL at the upper end. */
static bool el_control(CPUARMState *env, int el, uint64_t bit)
{
    return el != 3 && ((el == 2 ? env->brbe.cr_el2 : env->brbe.cr_el1) & bit);
}

static uint64_t timestamp(CPUARMState *env)
{
    uint64_t count = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) /
                     gt_cntfrq_period_ns(env_archcpu(env));
    unsigned ts;

    if (!arm_feature(env, ARM_FEATURE_EL2)) {
        return count;
    }

    ts = FIELD_EX64(env->brbe.cr_el2, BRBCR, TS) ?:
         FIELD_EX64(env->brbe.cr_el1, BRBCR, TS);
    if (ts == 1) {
        return count - env->cp15.cntvoff_el2;
    }
    if (ts == 2 && FIELD_EX64(env->cp15.cnthctl_el2, CNTHCTL, ECV) &&
        (!arm_feature(env, ARM_FEATURE_EL3) ||
         (env->cp15.scr_el3 & SCR_ECVEN))) {
        return count - env->cp15.cntpoff_el2;
    }
    return count;
}

static bool freeze_due(CPUARMState *env)
{
    /* Only the event counters: the cycle counter never freezes the buffer. */
    uint64_t counters = (1ULL << pmu_num_counters(env)) - 1;
    uint64_t first_range = counters;
    uint64_t watched = 0;

    if (arm_feature(env, ARM_FEATURE_EL2)) {
        first_range &= (1ULL << (env->cp15.mdcr_el2 & MDCR_HPMN)) - 1;
    }
    if (env->brbe.cr_el1 & R_BRBCR_FZP_MASK) {
        watched |= first_range;
    }
    if (env->brbe.cr_el2 & R_BRBCR_FZP_MASK) {
        watched |= counters & ~first_range;
    }
    return (env->cp15.c9_pmovsr & watched) && !paused(env) &&
           arm_brbe_allowed(env);
}

/*
 * The architecture makes this test before each instruction. Making it
 * whenever one of its inputs changes comes to the same.
 */
void arm_brbe_check_freeze(CPUARMState *env)
{
    BRBEState *s = &env->brbe;

    if (freeze_due(env)) {
        BQL_LOCK_GUARD();

        s->fcr |= R_BRBFCR_PAUSED_MASK;
        qatomic_set_u64(&s->fcr_in_force,
                        s->fcr_in_force | R_BRBFCR_PAUSED_MASK);
        s->ts = timestamp(env);
    }
}

void brbe_synchronize(CPUARMState *env)
{
    const uint64_t mask = R_BRBFCR_BANK_MASK | R_BRBFCR_PAUSED_MASK;
    BRBEState *s = &env->brbe;

    if ((s->fcr & mask) != qatomic_read_u64(&s->fcr_in_force)) {
        BQL_LOCK_GUARD();

        if (paused(env)) {
            s->last_cycle_known = false;
        }
        qatomic_set_u64(&s->fcr_in_force, s->fcr & mask);
    }
}

void brbe_push(CPUARMState *env, BRBERecord record)
{
    BRBEState *s = &env->brbe;

    s->newest = (s->newest + BRBE_MAX_RECORDS - 1) % BRBE_MAX_RECORDS;
    s->ring[s->newest] = record;
}

/* Turn a 20-bit count into a 6-bit exponent and an 8-bit mantissa. */
static inline uint64_t QEMU_ALWAYS_INLINE encode_cycles(uint64_t cycles)
{
    int exponent;

    if (cycles < 256) {
        return cycles;
    }
    if (cycles >= 1 << 20) {
        return MAKE_64BIT_MASK(0, R_BRBINF_CC_LENGTH);
    }
    exponent = 64 - clz64(cycles) - 8;
    return exponent << 8 | extract64(cycles, exponent - 1, 8);
}

/*
 * Return the CC and CCU fields of a new record, and restart the count. A cycle
 * is an instruction. To read a clock would cost more than all else in a record.
 */
static inline uint64_t QEMU_ALWAYS_INLINE
take_cycles(CPUARMState *env, uint64_t source, uint64_t target)
{
    BRBEState *s = &env->brbe;
    uint64_t fields = R_BRBINF_CCU_MASK;

    if (both_controls(env, R_BRBCR_CC_MASK)) {
        if (s->last_cycle_known) {
            fields = encode_cycles((source - s->cycle_origin) / 4 + 1) <<
                     R_BRBINF_CC_SHIFT;
        }
        s->cycle_origin = target;
        s->last_cycle_known = true;
    }
    return fields;
}

/* Keep the count of cycles going across a change of flow that has no record. */
static void pass_over(CPUARMState *env, uint64_t source, uint64_t target)
{
    env->brbe.cycle_origin += target - (source + 4);
}

/* Record a change of flow that has brought the CPU to its current EL. */
static inline void QEMU_ALWAYS_INLINE
record(CPUARMState *env, BRBEType type, unsigned valid, uint64_t source,
       uint64_t target, bool mispredicted)
{
    BRBERecord r = {
        .info = valid | type << R_BRBINF_TYPE_SHIFT |
                take_cycles(env, source, target),
    };

    if (valid & R_BRBINF_SOURCE_VALID_MASK) {
        r.source = source;
        if (mispredicted && both_controls(env, R_BRBCR_MPRED_MASK)) {
            r.info |= R_BRBINF_MPRED_MASK;
        }
    }
    if (valid & R_BRBINF_TARGET_VALID_MASK) {
        r.target = target;
        r.info |= arm_current_el(env) << R_BRBINF_EL_SHIFT;
    }
    brbe_push(env, r);
    env->brbe.count[BRBE_EVENT_RECORD]++;
}

/*
 * Predict a taken branch, learn from it, and return whether the prediction
 * was wrong. This is meant to be easy to reason about, not to be like any CPU.
 */
static inline bool QEMU_ALWAYS_INLINE
mispredicts(BRBEState *s, BRBEType type, uint64_t source, uint64_t target)
{
    uint64_t *slot = &s->targets[(source >> 2) % BRBE_TARGET_SLOTS];
    bool wrong = false;

    switch (type) {
    case BRBE_CONDDIR:
        wrong = target > source;
        break;
    case BRBE_INDIRECT:
    case BRBE_INDCALL:
        wrong = *slot != target;
        *slot = target;
        break;
    case BRBE_RETURN:
        wrong = s->returns[s->return_top-- % BRBE_RETURN_SLOTS] != target;
        break;
    case BRBE_ERET:
        wrong = true;
        break;
    default:
        break;
    }

    if (type == BRBE_DIRCALL || type == BRBE_INDCALL) {
        s->returns[++s->return_top % BRBE_RETURN_SLOTS] = source + 4;
    }
    return wrong;
}

static bool type_wanted(BRBEState *s, BRBEType type)
{
    static const uint32_t filter_bit[] = {
        [BRBE_DIRECT] = R_BRBFCR_DIRECT_MASK,
        [BRBE_INDIRECT] = R_BRBFCR_INDIRECT_MASK,
        [BRBE_DIRCALL] = R_BRBFCR_DIRCALL_MASK,
        [BRBE_INDCALL] = R_BRBFCR_INDCALL_MASK,
        [BRBE_RETURN] = R_BRBFCR_RTN_MASK,
        [BRBE_CONDDIR] = R_BRBFCR_CONDDIR_MASK,
    };

    return !!(s->fcr & filter_bit[type]) != FIELD_EX64(s->fcr, BRBFCR, ENI);
}

static inline bool is_due(BRBEState *s, BRBEEvent event)
{
    return s->count[event] >= qatomic_read_u64(&s->due[event]);
}

/*
 * Let the PMU overflow if one of the counts has come that far. This runs for
 * every branch, and GCC does not unroll a loop over the events at -O2.
 */
static inline void QEMU_ALWAYS_INLINE check_overflow(CPUARMState *env)
{
    BRBEState *s = &env->brbe;

    QEMU_BUILD_BUG_ON(BRBE_EVENTS != 5);
    if (unlikely(is_due(s, BRBE_EVENT_INSN) || is_due(s, BRBE_EVENT_BRANCH) ||
                 is_due(s, BRBE_EVENT_TAKEN) ||
                 is_due(s, BRBE_EVENT_MISPREDICT) ||
                 is_due(s, BRBE_EVENT_RECORD))) {
        brbe_update_counters(env);
    }
}

/* Count a branch instruction. */
static inline void retire(CPUARMState *env, bool taken, bool mispredicted)
{
    BRBEState *s = &env->brbe;

    s->count[BRBE_EVENT_BRANCH]++;
    s->count[BRBE_EVENT_TAKEN] += taken;
    s->count[BRBE_EVENT_MISPREDICT] += mispredicted;
    check_overflow(env);
}

/* Called for each taken branch outside a prohibited region. */
void HELPER(brbe_branch)(CPUARMState *env, uint64_t source, uint64_t target,
                         uint32_t type)
{
    bool wrong = mispredicts(&env->brbe, type, source, target);

    if (!paused(env) && type_wanted(&env->brbe, type)) {
        record(env, type, BRBINF_VALID, source, target, wrong);
    } else {
        pass_over(env, source, target);
    }
    retire(env, true, wrong);
}

/* Called for a taken branch that is only counted. */
void HELPER(brbe_count)(CPUARMState *env, uint64_t source, uint64_t target,
                        uint32_t type)
{
    retire(env, true, mispredicts(&env->brbe, type, source, target));
}

void HELPER(brbe_not_taken)(CPUARMState *env, uint32_t backward)
{
    retire(env, false, backward);
}

void HELPER(brbe_isb)(CPUARMState *env, uint64_t pc)
{
    brbe_synchronize(env);
    arm_brbe_check_freeze(env);
    if (!qatomic_read(&env_archcpu(env)->brbe.isb)) {
        return;
    }
    if (arm_brbe_allowed(env)) {
        helper_brbe_branch(env, pc, pc + 4, BRBE_DIRECT);
    } else {
        helper_brbe_count(env, pc, pc + 4, BRBE_DIRECT);
    }
}

static void change_level(CPUARMState *env, BRBEType type, bool wanted,
                         bool source_allowed, uint64_t source)
{
    bool target_allowed = arm_brbe_allowed(env);
    unsigned valid = (source_allowed ? R_BRBINF_SOURCE_VALID_MASK : 0) |
                     (target_allowed ? R_BRBINF_TARGET_VALID_MASK : 0);

    brbe_synchronize(env);
    if (wanted && valid && !paused(env)) {
        /* Nothing predicts an ERET, and that counts as a misprediction. */
        record(env, type, valid, source, env->pc, type == BRBE_ERET);
        check_overflow(env);
    } else {
        pass_over(env, source, env->pc);
    }
    if (!target_allowed) {
        env->brbe.last_cycle_known = false;
    }
    arm_brbe_check_freeze(env);
}

static BRBEType exception_type(CPUARMState *env)
{
    uint32_t syndrome = env->exception.syndrome;

    switch (env_cpu(env)->exception_index) {
    case EXCP_SWI:
    case EXCP_HVC:
    case EXCP_SMC:
        return BRBE_CALL;
    case EXCP_IRQ:
    case EXCP_VIRQ:
    case EXCP_NMI:
    case EXCP_VINMI:
        return BRBE_IRQ;
    case EXCP_FIQ:
    case EXCP_VFIQ:
    case EXCP_VFNMI:
        return BRBE_FIQ;
    case EXCP_VSERR:
        return BRBE_SERROR;
    }

    /* EC_GPC is absent because it is only ever taken to EL3. */
    switch (syn_get_ec(syndrome)) {
    case EC_INSNABORT:
    case EC_INSNABORT_SAME_EL:
    case EC_BTITRAP:
        return BRBE_INSN_FAULT;
    case EC_DATAABORT:
    case EC_DATAABORT_SAME_EL:
    case EC_PACFAIL:
        return BRBE_DATA_FAULT;
    case EC_PCALIGNMENT:
    case EC_SPALIGNMENT:
        return BRBE_ALIGNMENT;
    case EC_BREAKPOINT:
    case EC_BREAKPOINT_SAME_EL:
    case EC_SOFTWARESTEP:
    case EC_SOFTWARESTEP_SAME_EL:
    case EC_AA32_BKPT:
    case EC_VECTORCATCH:
    case EC_AA64_BKPT:
        return BRBE_INSN_DEBUG;
    case EC_WATCHPOINT:
    case EC_WATCHPOINT_SAME_EL:
        return BRBE_DATA_DEBUG;
    default:
        return BRBE_TRAP;
    }
}

void arm_brbe_exception(CPUARMState *env, int old_el, bool was_aarch64)
{
    int el = arm_current_el(env);

    change_level(env, exception_type(env),
                 el_control(env, el, R_BRBCR_EXCEPTION_MASK),
                 was_aarch64 && el_allowed(env, old_el), env->elr_el[el]);
}

void arm_brbe_eret(CPUARMState *env, int old_el, uint64_t source)
{
    /* Linux keeps VMID 0 for the host. */
    if (old_el == 2 && arm_current_el(env) == 1 &&
        extract64(env->cp15.vttbr_el2, 48, 16)) {
        env_archcpu(env)->brbe.guest_hfgitr = env->cp15.fgt_exec[FGTREG_HFGITR];
    }
    change_level(env, BRBE_ERET, el_control(env, old_el, R_BRBCR_ERTN_MASK),
                 el_allowed(env, old_el), source);
}
