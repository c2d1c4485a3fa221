/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * FEAT_BRBE: what the registers and the recorder share
 */

#ifndef TARGET_ARM_TCG_BRBE_INTERNAL_H
#define TARGET_ARM_TCG_BRBE_INTERNAL_H

#include "hw/registerfields.h"

/* In BRBCR_EL2, E0BRE is called E0HBRE */
FIELD(BRBCR, E0BRE, 0, 1)
FIELD(BRBCR, EXBRE, 1, 1)
FIELD(BRBCR, CC, 3, 1)
FIELD(BRBCR, MPRED, 4, 1)
FIELD(BRBCR, TS, 5, 2)
FIELD(BRBCR, FZP, 8, 1)
FIELD(BRBCR, ERTN, 22, 1)
FIELD(BRBCR, EXCEPTION, 23, 1)

FIELD(BRBFCR, PAUSED, 7, 1)
FIELD(BRBFCR, ENI, 16, 1)
FIELD(BRBFCR, DIRECT, 17, 1)
FIELD(BRBFCR, INDIRECT, 18, 1)
FIELD(BRBFCR, RTN, 19, 1)
FIELD(BRBFCR, INDCALL, 20, 1)
FIELD(BRBFCR, DIRCALL, 21, 1)
FIELD(BRBFCR, CONDDIR, 22, 1)
FIELD(BRBFCR, BANK, 28, 2)

FIELD(BRBINF, TARGET_VALID, 0, 1)
FIELD(BRBINF, SOURCE_VALID, 1, 1)
FIELD(BRBINF, MPRED, 5, 1)
FIELD(BRBINF, EL, 6, 2)
FIELD(BRBINF, TYPE, 8, 6)
FIELD(BRBINF, CC, 32, 14)
FIELD(BRBINF, CCU, 46, 1)

#define BRBINF_VALID (R_BRBINF_TARGET_VALID_MASK | R_BRBINF_SOURCE_VALID_MASK)

/* MDCR_EL3.SBRBE */
static inline unsigned brbe_sbrbe(CPUARMState *env)
{
    return extract64(env->cp15.mdcr_el3, 32, 2);
}

/* Make a record the newest. */
void brbe_push(CPUARMState *env, BRBERecord record);

/* Bring the PMU's counters up to date, which lets them overflow. */
void brbe_update_counters(CPUARMState *env);

/* Bring the last write of BANK and PAUSED into force. */
void brbe_synchronize(CPUARMState *env);

#endif
