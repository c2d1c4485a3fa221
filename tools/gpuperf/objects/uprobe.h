/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The uprobes in a ROCm runtime, which report each code object as it is loaded
 */
#ifndef GPUPERF_UPROBE_H
#define GPUPERF_UPROBE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "protocol.h"

enum uprobe_kind {
	/* On the function in r_brk, which the runtime calls around each change of its link map */
	UPROBE_NOTIFICATION,
	/* On the return of hsa_init(), after which r_brk can be read from the process */
	UPROBE_INIT,
};

/* Load the BPF programs, or exit. @epoll becomes readable when they have sent something. */
void uprobe_open(int epoll);
/* Probe the code at @offset in a file. @to_head is the distance from it to _amdgpu_r_debug. */
struct bpf_link *uprobe_attach(enum uprobe_kind kind, int fd, uint64_t offset, uint64_t to_head);
/* Pass the loads and unloads that have been reported to objects.h. */
void uprobe_read(void);
/* Return when a process last changed its link map, or 0. */
uint64_t uprobe_last_change(pid_t pid);
/* Return when UPROBE_INIT first fired since the last call, or 0. */
uint64_t uprobe_take_first_start(void);
bool uprobe_lost_messages(void);
void uprobe_warn_of_map(pid_t pid, enum message_kind kind);

#endif
