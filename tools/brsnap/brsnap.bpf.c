// SPDX-License-Identifier: GPL-2.0
#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "brsnap.h"

/* The most generations between brsnap and a process that still counts as the command's */
#define MAX_GENERATIONS	64

char LICENSE[] SEC("license") = "GPL";

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct upid {
	int nr;
	void *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[];
};

struct task_struct {
	int pid, tgid;
	struct task_struct *real_parent, *group_leader;
	struct pid *thread_pid;
};

#pragma clang attribute pop

/* The loader sets these. */
bool errors_only;
int wanted_errno;
__u32 wanted_pid;
bool command_only;
bool command_started;
/* Where in struct pt_regs a function's result is */
__u32 result_offset;
__u32 probe_count;
__u64 code_address;
__u32 code_size;

int own_tgid;
unsigned int own_level;
__u64 own_namespace;
__u32 code[CODE_CHUNK];
/* How many returns were wanted, and how many records found no room in the ring */
__u64 matched, lost;

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 2);
	__type(key, __u32);
	__type(value, struct hit);
} scratch SEC(".maps");

struct call {
	__u32 hits, probes;
};

/* The threads that are in the system call. One that exits there leaves its entry. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1 << 14);
	__type(key, __u32);
	__type(value, struct call);
} calls SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 22);
} traces SEC(".maps");

static struct upid *upid_at(struct pid *pid, unsigned int level)
{
	return (void *)pid + bpf_core_field_offset(struct pid, numbers) +
	       level * bpf_core_type_size(struct upid);
}

/* In a pid namespace, getpid() is not the number that the kernel goes by. */
SEC("raw_tp")
int identify(void *context)
{
	struct pid *pid = bpf_get_current_task_btf()->thread_pid;
	struct upid *upid;

	own_tgid = bpf_get_current_pid_tgid() >> 32;
	own_level = pid->level;
	upid = upid_at(pid, own_level);
	own_namespace = (__u64)BPF_CORE_READ(upid, ns);
	return 0;
}

/* Unlike /proc/kcore, this needs no further option of the kernel, and no further right. */
SEC("raw_tp")
int read_code(void *context)
{
	__u64 size = code_size;

	return size > sizeof(code) || bpf_probe_read_kernel(code, size, (void *)code_address);
}

static __u32 local_id(struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct upid *upid = upid_at(pid, own_level);

	if (BPF_CORE_READ(pid, level) < own_level ||
	    (__u64)BPF_CORE_READ(upid, ns) != own_namespace)
		return 0;
	return BPF_CORE_READ(upid, nr);
}

static bool is_wanted(struct task_struct *task)
{
	/* Leave out brsnap itself, or printing one trace could cause the next. */
	if (task->tgid == own_tgid || (command_only && !command_started))
		return false;
	if (wanted_pid)
		return local_id(BPF_CORE_READ(task, group_leader)) == wanted_pid;

	/* For a plain load of a pointer, the verifier would search all of BTF in each turn. */
	for (int i = 0; command_only && i < MAX_GENERATIONS; i++) {
		task = BPF_CORE_READ(task, real_parent);
		if (BPF_CORE_READ(task, tgid) == own_tgid)
			return true;
	}
	return !command_only;
}

/* The upper bits of a narrow return value are not defined. */
static __s64 widen(__u64 value, enum returns returns)
{
	switch (returns) {
	case RETURNS_BYTE:
		return (__s8)value;
	case RETURNS_SHORT:
		return (__s16)value;
	case RETURNS_INT:
		return (__s32)value;
	case RETURNS_UNKNOWN:
		return value >> 32 ? (__s64)value : (__s32)value;
	default:
		return value;
	}
}

static bool is_wanted_error(__s64 value, enum returns returns)
{
	if (wanted_errno)
		return value == -wanted_errno;
	return (value < 0 && value >= -MAX_ERRNO) || (returns == RETURNS_POINTER && !value);
}

/*
 * Each program begins with this, since each branch that it takes pushes out one of the
 * function's. A kprobe can interrupt the fexit program, so the two have a slot each.
 */
static __always_inline struct hit *snapshot(void *context, __u32 slot)
{
	struct hit *hit = bpf_map_lookup_elem(&scratch, &slot);

	if (!hit)
		return NULL;
	hit->trace.size = bpf_get_branch_snapshot(hit->trace.entries, sizeof(hit->trace.entries),
						  0);
	hit->trace.cookie = bpf_get_attach_cookie(context);
	return hit;
}

static __always_inline void send(struct trace *trace, __u64 size)
{
	struct task_struct *task = bpf_get_current_task_btf();

	trace->pid = local_id(BPF_CORE_READ(task, group_leader));
	trace->tid = local_id(task);
	bpf_get_current_comm(trace->comm, sizeof(trace->comm));
	if (bpf_ringbuf_output(&traces, trace, size, 0))
		__sync_fetch_and_add(&lost, 1);
}

static void send_return(struct trace *trace, __u64 value)
{
	enum returns returns = trace->cookie % (1 << RETURNS_BITS);

	trace->value = widen(value, returns);
	if ((errors_only && !is_wanted_error(trace->value, returns)) ||
	    !is_wanted(bpf_get_current_task_btf()))
		return;
	__sync_fetch_and_add(&matched, 1);
	send(trace, sizeof(*trace));
}

/* The loader makes a copy of this for each function. Any function will do to load the first. */
SEC("fexit/vfs_read")
int on_fexit(void *context)
{
	struct hit *hit = snapshot(context, 0);
	__u64 value = 0;

	if (hit) {
		bpf_get_func_ret(context, &value);
		send_return(&hit->trace, value);
	}
	return 0;
}

SEC("kretprobe")
int on_kretprobe(void *context)
{
	struct hit *hit = snapshot(context, 1);
	__u64 value;

	if (hit && !bpf_probe_read_kernel(&value, sizeof(value), context + result_offset))
		send_return(&hit->trace, value);
	return 0;
}

SEC("kprobe")
int on_instruction(void *context)
{
	struct hit *hit = snapshot(context, 1);
	struct call *call;

	if (!hit)
		return 0;
	hit->thread = bpf_get_current_pid_tgid();
	if (hit->trace.cookie == PROBE_SYSCALL_ENTRY && is_wanted(bpf_get_current_task_btf()))
		bpf_map_update_elem(&calls, &hit->thread, &(struct call) { 0, probe_count }, 0);
	call = bpf_map_lookup_elem(&calls, &hit->thread);
	if (!call)
		return 0;

	hit->sequence = call->hits++;
	hit->probes = call->probes;
	bpf_probe_read_kernel(&hit->registers, sizeof(hit->registers), context);
	hit->trace.value = hit->registers.x[0];
	send(&hit->trace, sizeof(*hit));
	if (hit->trace.cookie == PROBE_SYSCALL_EXIT)
		bpf_map_delete_elem(&calls, &hit->thread);
	return 0;
}
