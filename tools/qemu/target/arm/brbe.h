/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Arm Branch Record Buffer Extension (FEAT_BRBE): state and entry points
 */

#ifndef TARGET_ARM_BRBE_H
#define TARGET_ARM_BRBE_H

#define BRBE_MAX_RECORDS 64
#define BRBE_TARGET_SLOTS 256
#define BRBE_RETURN_SLOTS 16

/* Values of BRBINF<n>_EL1.TYPE */
typedef enum BRBEType {
    BRBE_DIRECT = 0x00,
    BRBE_INDIRECT = 0x01,
    BRBE_DIRCALL = 0x02,
    BRBE_INDCALL = 0x03,
    BRBE_RETURN = 0x05,
    BRBE_ERET = 0x07,
    BRBE_CONDDIR = 0x08,
    BRBE_CALL = 0x22,
    BRBE_TRAP = 0x23,
    BRBE_SERROR = 0x24,
    BRBE_INSN_DEBUG = 0x26,
    BRBE_DATA_DEBUG = 0x27,
    BRBE_ALIGNMENT = 0x2a,
    BRBE_INSN_FAULT = 0x2b,
    BRBE_DATA_FAULT = 0x2c,
    BRBE_IRQ = 0x2e,
    BRBE_FIQ = 0x2f,
} BRBEType;

/* The PMU events that the generated code counts */
typedef enum BRBEEvent {
    BRBE_EVENT_INSN,
    BRBE_EVENT_BRANCH,
    BRBE_EVENT_TAKEN,
    BRBE_EVENT_MISPREDICT,
    BRBE_EVENT_RECORD,
    BRBE_EVENTS
} BRBEEvent;

typedef struct BRBERecord {
    uint64_t info;
    uint64_t source;
    uint64_t target;
} BRBERecord;

/*
 * The PMU's timer can freeze the buffer from outside the vCPU's thread, so
 * fcr, fcr_in_force and ts are written only under the BQL.
 */
typedef struct BRBEState {
    uint64_t cr_el1;
    uint64_t cr_el2;
    uint64_t fcr;
    /* BANK and PAUSED as the buffer sees them; behind fcr with brbe-delay */
    uint64_t fcr_in_force;
    uint64_t ts;
    BRBERecord inject;

    /* Record n is ring[(newest + n) % BRBE_MAX_RECORDS] */
    BRBERecord ring[BRBE_MAX_RECORDS];
    uint8_t newest;

    /*
     * Whether the next record may count its cycles from the newest; and then
     * the address from which straight code to the PC would have taken as long
     */
    bool last_cycle_known;
    uint64_t cycle_origin;

    /* The branch predictor */
    uint64_t targets[BRBE_TARGET_SLOTS];
    uint64_t returns[BRBE_RETURN_SLOTS];
    uint8_t return_top;

    /* These miss nothing while a counter is enabled for them. */
    uint64_t count[BRBE_EVENTS];
    /* The count at which the PMU's counters have to be brought up to date */
    uint64_t due[BRBE_EVENTS];
} BRBEState;

/* The CPU's brbe-* properties */
typedef struct BRBEProperties {
    uint8_t records;
    uint64_t cpus;
    bool isb;
    bool delay;
    /* What emulated firmware writes to MDCR_EL3.SBRBE */
    uint8_t sbrbe;
    uint64_t accesses;
    /* HFGITR_EL2 at the last entry to a virtual machine */
    uint64_t guest_hfgitr;
} BRBEProperties;

#if defined(CONFIG_TCG) && defined(TARGET_AARCH64) && !defined(CONFIG_USER_ONLY)
#define ARM_HAS_BRBE 1
extern const VMStateDescription vmstate_brbe;
#else
#define ARM_HAS_BRBE 0
#endif

/* Call these only where ARM_HAS_BRBE is 1, as it is with FEAT_BRBE. */
void arm_brbe_add_properties(Object *obj);
void arm_brbe_finalize(ArchCPU *cpu, Error **errp);
void arm_brbe_define_regs(ArchCPU *cpu);
void arm_brbe_reset(CPUArchState *env);

/* Return whether branches at the current EL are outside a prohibited region. */
bool arm_brbe_allowed(CPUArchState *env);

/* Freeze the buffer if a counter's overflow flag calls for it. */
void arm_brbe_check_freeze(CPUArchState *env);

/*
 * Note an exception or an exception return, once the CPU is at its target.
 * The record may overflow a counter, so call these after the EL change hooks,
 * between which the PMU cannot be updated.
 */
void arm_brbe_exception(CPUArchState *env, int old_el, bool was_aarch64);
void arm_brbe_eret(CPUArchState *env, int old_el, uint64_t source);

/* For the PMU's table of events */
bool arm_brbe_counts_events(CPUArchState *env);
uint64_t arm_brbe_count_insns(CPUArchState *env);
uint64_t arm_brbe_count_branches(CPUArchState *env);
uint64_t arm_brbe_count_taken(CPUArchState *env);
uint64_t arm_brbe_count_mispredicts(CPUArchState *env);
uint64_t arm_brbe_count_records(CPUArchState *env);

/* Return a mask of the BRBEEvents for which a counter is enabled now. */
unsigned arm_brbe_enabled_events(CPUArchState *env);

/* Note that a counter overflows @left events after its event's @count. */
void arm_brbe_expect(CPUArchState *env, uint16_t number, uint64_t count,
                     uint64_t left);

#endif
