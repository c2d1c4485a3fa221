/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps a copy of each process's link map, and tells objects.h of the differences
 */
#ifndef GPUPERF_LINKMAP_H
#define GPUPERF_LINKMAP_H

#include <stdint.h>
#include <sys/types.h>

#include "protocol.h"

/* Read the link map at @head of a process that is not waiting. Date what is new @since. */
void linkmap_read(pid_t pid, uint64_t head, uint64_t since);
/* Read the change that a waiting process has reported. */
void linkmap_changed(const struct message *message);
/* A process did not wait, so what it had loaded until then may be gone. */
void linkmap_missed(const struct message *message);
/* Read the link maps of such processes anew. Call this when no message is left. */
void linkmap_catch_up(void);

#endif
