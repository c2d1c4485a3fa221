// SPDX-License-Identifier: GPL-2.0
#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

#include "brsnap.h"

/* The most generations between brsnap and a process that still counts as the command's */
#define MAX_GENERATIONS	64

char LICENSE[] SEC("license") = "GPL";

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct task_struct {
	int tgid;
	struct task_struct *real_parent;
};

#pragma clang attribute pop

/* The loader sets these. */
enum returns returns;
bool errors_only;
bool command_only;
bool command_started;

int own_tgid;
/* How many returns were wanted, and how many of those found no room in the ring */
__u64 matched, lost;

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct trace);
} scratch SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 20);
} traces SEC(".maps");

/* In a pid namespace, getpid() is not the number that the kernel goes by. */
SEC("raw_tp")
int identify(void *context)
{
	own_tgid = bpf_get_current_pid_tgid() >> 32;
	return 0;
}

static bool is_wanted(struct task_struct *task)
{
	/* Leave out brsnap itself, or printing one trace could cause the next. */
	if (task->tgid == own_tgid || (command_only && !command_started))
		return false;

	for (int i = 0; command_only && i < MAX_GENERATIONS; i++) {
		task = task->real_parent;
		if (task->tgid == own_tgid)
			return true;
	}
	return !command_only;
}

/* The upper bits of a narrow return value are not defined. */
static __s64 widen(__u64 value)
{
	switch (returns) {
	case RETURNS_BYTE:
		return (__s8)value;
	case RETURNS_SHORT:
		return (__s16)value;
	case RETURNS_INT:
		return (__s32)value;
	default:
		return value;
	}
}

static bool is_error(__s64 value)
{
	return (value < 0 && value >= -MAX_ERRNO) || (returns == RETURNS_POINTER && !value);
}

SEC("fexit")
int on_return(void *context)
{
	struct trace *trace = bpf_map_lookup_elem(&scratch, &(__u32) { 0 });
	__u64 value = 0;

	if (!trace)
		return 0;

	/*
	 * Take the snapshot first, since each branch taken here pushes out one of the
	 * function's.
	 */
	trace->size = bpf_get_branch_snapshot(trace->entries, sizeof(trace->entries), 0);

	bpf_get_func_ret(context, &value);
	trace->value = widen(value);
	if ((errors_only && !is_error(trace->value)) || !is_wanted(bpf_get_current_task_btf()))
		return 0;

	__sync_fetch_and_add(&matched, 1);
	trace->function = bpf_get_func_ip(context);
	trace->pid = bpf_get_current_pid_tgid() >> 32;
	bpf_get_current_comm(trace->comm, sizeof(trace->comm));
	if (bpf_ringbuf_output(&traces, trace, sizeof(*trace), 0))
		__sync_fetch_and_add(&lost, 1);
	return 0;
}
