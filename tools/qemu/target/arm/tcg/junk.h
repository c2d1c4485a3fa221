/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Values for registers that the architecture leaves UNKNOWN
 */

#ifndef TARGET_ARM_TCG_JUNK_H
#define TARGET_ARM_TCG_JUNK_H

#include "qemu/xxhash.h"

/* It differs between CPUs but not between runs, so that failures repeat. */
static inline uint64_t arm_junk(ARMCPU *cpu)
{
    return qemu_xxhash64_4(++cpu->junk_count, CPU(cpu)->cpu_index, 0, 0);
}

#endif
