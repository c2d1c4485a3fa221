/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The processes that the user asked for: all, or one and its descendants
 */
#ifndef GPUPERF_FAMILY_H
#define GPUPERF_FAMILY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Until this is called, every process is a member. */
void family_set_head(pid_t pid);
/* Births may be told in any order. */
void family_add_birth(pid_t pid, pid_t parent, uint64_t time);
/* Whether the process that had a pid at some time is a member */
bool family_has(pid_t pid, uint64_t time);
/* When the latest process with a pid was born, or 0 */
uint64_t family_birth(pid_t pid);

#endif
