/* SPDX-License-Identifier: GPL-2.0 */
#ifndef COPIES_H
#define COPIES_H

#include "probes.h"

/* Return whether a function has another copy of the conditional branch at an address. */
bool copies_exist(const struct code *code, __u64 address);
/* Return whether the conditional branch at an address has the place of the check before it. */
bool copies_share_a_place(const struct code *code, __u64 address);

#endif
