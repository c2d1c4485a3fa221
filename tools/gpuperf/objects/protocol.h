/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ROCm runtime's link map, and what the BPF programs of uprobe.bpf.c tell gpuperf
 */
#ifndef GPUPERF_PROTOCOL_H
#define GPUPERF_PROTOCOL_H

#include <linux/types.h>

/* struct r_debug and struct link_map of <link.h>, in a 64-bit process */
struct debug_head {
	__u32 version;
	__u32 padding;
	__u64 first;
	__u64 breakpoint;
	__u32 state;
};

struct debug_entry {
	/* A GPU address less its address in the ELF file */
	__u64 delta;
	__u64 uri;
	__u64 unused;
	__u64 next;
	__u64 previous;
};

#define DEBUG_CONSISTENT	0

enum message_kind {
	/* The process has changed its link map. */
	MESSAGE_CHANGED,
	/* It has filled in r_brk. */
	MESSAGE_STARTED,
};

/* The sender of a message waits until gpuperf deletes this key from the map "waiting". */
struct ticket {
	__u64 thread;
	__u64 time;
};

struct message {
	struct ticket ticket;
	/* In gpuperf's pid namespace */
	__u32 pid;
	__u32 kind;
	/* It differs after an exec, and for a later process with that pid. */
	__u64 image;
	/* The address of _amdgpu_r_debug */
	__u64 head;
};

/* No process waits for a gpuperf that has not shown for this long that it runs. */
#define PATIENCE_NS	3000000000ULL

#endif
