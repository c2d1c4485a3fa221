/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The PMU's events for branches, which a CPU with FEAT_BRBE is sampled on
 *
 * The PMU derives each counter from a count that only grows, and sets a timer
 * for the overflow. No timer can tell when a branch will come, so here each
 * branch compares the counts with those at which an overflow is due.
 */

#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "system/cpu-timers.h"
#include "cpu.h"
#include "internals.h"
#include "brbe-internal.h"

/* The PMU finds an overflow by a counter's top bit, so it has to look often. */
#define LONGEST_WAIT (1 << 30)

/* Return the BRBEEvent for an architectural event number, or BRBE_EVENTS. */
static BRBEEvent event_of(uint16_t number)
{
    switch (number) {
    case 0x0008: /* INST_RETIRED */
        return icount_enabled() == ICOUNT_PRECISE ? BRBE_EVENTS :
                                                    BRBE_EVENT_INSN;
    case 0x000c: /* PC_WRITE_RETIRED */
        return BRBE_EVENT_TAKEN;
    case 0x0010: /* BR_MIS_PRED, which is the same where nothing speculates */
    case 0x0022: /* BR_MIS_PRED_RETIRED */
        return BRBE_EVENT_MISPREDICT;
    case 0x0021: /* BR_RETIRED */
        return BRBE_EVENT_BRANCH;
    case 0x811f: /* BRB_FILTRATE */
        return BRBE_EVENT_RECORD;
    default:
        return BRBE_EVENTS;
    }
}

/* This ignores brbe-cpus, since all CPUs share the PMU's table of events. */
bool arm_brbe_counts_events(CPUARMState *env)
{
    return env_archcpu(env)->brbe.records;
}

#define DEFINE_COUNT(name, event)                           \
    uint64_t arm_brbe_count_##name(CPUARMState *env)        \
    {                                                       \
        return qatomic_read_u64(&env->brbe.count[event]);   \
    }

DEFINE_COUNT(insns, BRBE_EVENT_INSN)
DEFINE_COUNT(branches, BRBE_EVENT_BRANCH)
DEFINE_COUNT(taken, BRBE_EVENT_TAKEN)
DEFINE_COUNT(mispredicts, BRBE_EVENT_MISPREDICT)
DEFINE_COUNT(records, BRBE_EVENT_RECORD)

unsigned arm_brbe_enabled_events(CPUARMState *env)
{
    unsigned events = 0;

    for (int i = 0; i < pmu_num_counters(env); i++) {
        BRBEEvent event = event_of(env->cp15.c14_pmevtyper[i] &
                                   PMXEVTYPER_EVTCOUNT);

        if (event != BRBE_EVENTS && pmu_evcntr_enabled(env, i)) {
            events |= 1 << event;
        }
    }
    return events;
}

void arm_brbe_expect(CPUARMState *env, uint16_t number, uint64_t count,
                     uint64_t left)
{
    BRBEEvent event = event_of(number);
    uint64_t due = count + MIN(left ?: LONGEST_WAIT, LONGEST_WAIT);

    if (event != BRBE_EVENTS && due < env->brbe.due[event]) {
        qatomic_set_u64(&env->brbe.due[event], due);
    }
}

void brbe_update_counters(CPUARMState *env)
{
    BQL_LOCK_GUARD();

    memset(env->brbe.due, 0xff, sizeof(env->brbe.due));
    pmu_op_start(env);
    pmu_op_finish(env);
}
