// SPDX-License-Identifier: GPL-2.0
/*
 * The BPF programs on the ROCm runtime's load notification
 *
 * The runtime calls r_brk before it changes its link map, and again afterwards. The second
 * call is made to wait until gpuperf has read the change. So gpuperf sees every object,
 * however briefly it is loaded, while its memory or its file is still there. Unlike a stop
 * by signal or by ptrace, the wait ends by itself if gpuperf is stopped or killed.
 */
#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "protocol.h"

#define MAX_THREADS		16384
#define MAX_PID_LEVEL		32
/* The most that bpf_loop() takes. Two such loops in one another last for some minutes. */
#define CHECKS_PER_ROUND	(1 << 23)
#define ROUNDS			256

/* The members of the kernel's structures that are used here. libbpf finds their offsets. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[];
};

struct task_struct {
	struct task_struct *group_leader;
	struct pid *thread_pid;
	__u64 start_time;
	__u64 self_exec_id;
};

#pragma clang attribute pop

char LICENSE[] SEC("license") = "GPL";

/* Of gpuperf's pid namespace, or 0 if the kernel has only the first */
__u32 namespace_inode;
/* Processes wait until this time at most. gpuperf keeps putting it off. */
__u64 deadline;
__u64 lost;

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 20);
} messages SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_THREADS);
	__type(key, struct ticket);
	__type(value, bool);
} waiting SEC(".maps");

/*
 * The threads that have reported their last change. Containers that share a library show it
 * as different files, so it can have several of our uprobes.
 */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_THREADS);
	__type(key, __u64);
	__type(value, bool);
} reported SEC(".maps");

struct wait {
	struct message message;
	bool over;
};

/* bpf_get_ns_current_pid_tgid() knows only the process's innermost namespace. */
static __u32 pid_for_gpuperf(struct task_struct *leader)
{
	struct pid *pid = BPF_CORE_READ(leader, thread_pid);
	unsigned int level = BPF_CORE_READ(pid, level);

	for (unsigned int i = 0; i <= level && i <= MAX_PID_LEVEL; i++) {
		struct upid *number = (void *)pid->numbers + i * bpf_core_type_size(struct upid);

		if (!namespace_inode || BPF_CORE_READ(number, ns, ns.inum) == namespace_inode)
			return BPF_CORE_READ(number, nr);
	}
	return 0;
}

/* BPF cannot sleep at will, but this copy lets other tasks run, and fails on a fatal signal. */
static long check(__u32 index, struct wait *wait)
{
	char byte;

	wait->over = !bpf_map_lookup_elem(&waiting, &wait->message.ticket) ||
		     bpf_ktime_get_ns() > deadline ||
		     bpf_copy_from_user_task(&byte, 1, (void *)wait->message.head,
					     bpf_get_current_task_btf(), 0);
	return wait->over;
}

static long check_for_a_round(__u32 index, struct wait *wait)
{
	bpf_loop(CHECKS_PER_ROUND, check, wait, 0);
	return wait->over;
}

static void tell_and_wait(enum message_kind kind, __u64 head)
{
	struct task_struct *current = (void *)bpf_get_current_task();
	struct task_struct *leader = BPF_CORE_READ(current, group_leader);
	struct wait wait = { .message = {
		.ticket = { bpf_get_current_pid_tgid(), bpf_ktime_get_ns() },
		.pid = pid_for_gpuperf(leader),
		.kind = kind,
		.image = BPF_CORE_READ(leader, start_time) + BPF_CORE_READ(leader, self_exec_id),
		.head = head,
	} };

	if (!wait.message.pid)
		return;
	bpf_map_update_elem(&waiting, &wait.message.ticket, &(bool){ 0 }, BPF_ANY);
	if (bpf_ringbuf_output(&messages, &wait.message, sizeof(wait.message), 0))
		__sync_fetch_and_add(&lost, 1);
	else
		bpf_loop(ROUNDS, check_for_a_round, &wait, 0);
	bpf_map_delete_elem(&waiting, &wait.message.ticket);
}

/* The cookie is the distance from the probed function to _amdgpu_r_debug. */
static __u64 head_address(void *context)
{
	return bpf_get_func_ip(context) + bpf_get_attach_cookie(context);
}

SEC("uprobe.s")
int changed(void *context)
{
	__u64 address = head_address(context), thread = bpf_get_current_pid_tgid();
	struct debug_head head;

	bpf_copy_from_user(&head, sizeof(head), (void *)address);
	if (head.state != DEBUG_CONSISTENT)
		bpf_map_delete_elem(&reported, &thread);
	else if (!bpf_map_update_elem(&reported, &thread, &(bool){ 0 }, BPF_NOEXIST))
		tell_and_wait(MESSAGE_CHANGED, address);
	return 0;
}

SEC("uprobe.s")
int started(void *context)
{
	tell_and_wait(MESSAGE_STARTED, head_address(context));
	return 0;
}
