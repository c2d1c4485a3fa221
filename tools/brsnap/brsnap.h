/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the BPF programs and their loader share
 */
#ifndef BRSNAP_H
#define BRSNAP_H

#include <linux/perf_event.h>

#define MAX_ENTRIES	64
#define MAX_ERRNO	4095
/* How many instructions the program read_code copies at a time */
#define CODE_CHUNK	256

/* How to read a function's return value. Those from RETURNS_INT on can be error codes. */
enum returns {
	RETURNS_NOTHING,
	RETURNS_BYTE,
	RETURNS_SHORT,
	RETURNS_INT,
	RETURNS_LONG,
	RETURNS_POINTER,
	/* The function has no BTF. */
	RETURNS_UNKNOWN,
};

/* The cookie of a traced function is its number, and below that its enum returns. */
#define RETURNS_BITS	8

/* The cookie of a probe on an instruction */
enum probe_role {
	PROBE_INNER,
	PROBE_SYSCALL_ENTRY,
	PROBE_SYSCALL_EXIT,
};

/* One return from a traced function */
struct trace {
	struct perf_branch_entry entries[MAX_ENTRIES];
	__s64 size;		/* of the filled entries, in bytes; or -errno */
	__u64 cookie;
	__s64 value;
	/* As in brsnap's pid namespace, and 0 outside it */
	__u32 pid, tid;
	char comm[16];
};

static inline int entry_count(const struct trace *trace)
{
	return trace->size > 0 ? trace->size / sizeof(*trace->entries) : 0;
}

/* The start of arm64's struct pt_regs */
struct registers {
	__u64 x[31], sp, pc, pstate;
};

/* One hit of a probe during a system call, before the instruction ran */
struct hit {
	struct trace trace;
	struct registers registers;
	/* The thread's id in the first pid namespace */
	__u32 thread;
	/* How many hits this call has had before, including any that were lost */
	__u32 sequence;
	/* How many probes there were when the call began */
	__u32 probes;
};

#endif
