/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the BPF programs of uprobe.bpf.c tell gpuperf
 */
#ifndef GPUPERF_PROTOCOL_H
#define GPUPERF_PROTOCOL_H

#include <linux/types.h>

#define MAX_OBJECTS		4096
#define MAX_URI			4096
#define MAX_MEMORY_OBJECT	(32 << 20)
#define CHUNK_SIZE		(16 << 10)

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
};

#define DEBUG_CONSISTENT	0

enum message_kind {
	/* The data is the URI. The bytes of a memory:// object came just before. */
	MESSAGE_LOAD,
	MESSAGE_BYTES,
	MESSAGE_UNLOAD,
	/* The process has called hsa_init(). */
	MESSAGE_STARTED,
	MESSAGE_UNREADABLE_MAP,
	MESSAGE_ENDLESS_MAP,
};

struct message {
	__u32 kind;
	__u32 pid;
	__u64 time;
	/* The address of the object's entry in the link map */
	__u64 entry;
	/* For a load, the delta; for bytes, their offset in the object */
	__u64 value;
	__u64 size;
	char data[];
};

#endif
