/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the BPF program and its loader share
 */
#ifndef BRSNAP_H
#define BRSNAP_H

#include <linux/perf_event.h>

#define MAX_ENTRIES	64
#define MAX_ERRNO	4095

/* How to read the function's return value */
enum returns {
	RETURNS_NOTHING,
	RETURNS_BYTE,
	RETURNS_SHORT,
	RETURNS_INT,
	RETURNS_LONG,
	RETURNS_POINTER,
};

/* One return from the function */
struct trace {
	struct perf_branch_entry entries[MAX_ENTRIES];
	__s64 size;		/* of the filled entries, in bytes; or -errno */
	__u64 function;
	__s64 value;
	__u32 pid;
	char comm[16];
};

#endif
