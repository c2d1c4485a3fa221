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
/* Record a fork. Forks may be reported in any order. */
void family_add_birth(pid_t pid, pid_t parent, uint64_t time);

enum kinship {
	KIN_STRANGER,
	KIN_MEMBER,
	/* The fork of the process, or of an ancestor, was missed. */
	KIN_UNKNOWN,
};

/* Classify the process that had a pid at some time. */
enum kinship family_kinship(pid_t pid, uint64_t time);

/* An unknown process counts as a member, since what is left out cannot be brought back. */
static inline bool family_has(pid_t pid, uint64_t time)
{
	return family_kinship(pid, time) != KIN_STRANGER;
}

bool family_knows(pid_t pid);
/* Return when the latest process with a pid was forked, or 0. */
uint64_t family_birth(pid_t pid);

#endif
