/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The uprobes in a ROCm runtime, which hold a process while gpuperf looks at it
 */
#ifndef GPUPERF_UPROBE_H
#define GPUPERF_UPROBE_H

#include <stdbool.h>
#include <stdint.h>

#include "protocol.h"

enum uprobe_kind {
	/* On the function in r_brk, which the runtime calls around each change of its link map */
	UPROBE_NOTIFICATION,
	/* On the call, or on the return, of a function by which r_brk has been filled in */
	UPROBE_STARTED_AT_CALL,
	UPROBE_STARTED_AT_RETURN,
};

/* Load the BPF programs, or exit. @epoll becomes readable when there are messages for @take. */
void uprobe_open(int epoll, void (*take)(const struct message *message));
/*
 * Probe the code at @offset in a file, or return false and set errno. @to_head is the distance
 * from it to _amdgpu_r_debug.
 */
bool uprobe_attach(enum uprobe_kind kind, int fd, uint64_t offset, uint64_t to_head);
/* Make processes wait from now on, so uprobe_read() must be called whenever it is due. */
void uprobe_start(void);
void uprobe_read(void);
bool uprobe_is_waiting(const struct message *message);
/* Let a message's sender go on. Return false if it had given up waiting. */
bool uprobe_release(const struct message *message);
/* Remove the uprobes. Return false if messages were lost. */
bool uprobe_close(void);

#endif
