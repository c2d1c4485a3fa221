// SPDX-License-Identifier: GPL-2.0
/*
 * The BPF programs on the ROCm runtime's load notification
 *
 * The runtime calls r_brk before it changes its link map, and again afterwards.
 * These programs run inside those calls, so they see every object, however briefly
 * it is loaded, and can copy one that exists only in memory. The process never
 * waits for gpuperf, and is not harmed if gpuperf dies.
 */
#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

#include "protocol.h"

/* Enough for "memory://PID#offset=N&size=N" */
#define MEMORY_URI_SIZE	96

char LICENSE[] SEC("license") = "GPL";

/* gpuperf's pid namespace; 0 for the initial one */
__u64 namespace_device;
__u64 namespace_inode;

__u64 lost;

/* A change that a thread is making */
struct change {
	__u64 before[MAX_OBJECTS];
	__u64 count;
	__u64 matched;
	char uri[MAX_URI];
};

/* A new map element is too large to come from the stack. */
static struct change no_change;

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 1024);
	__type(key, __u64);
	__type(value, struct change);
} changes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 2 * MAX_MEMORY_OBJECT);
} messages SEC(".maps");

struct walk {
	struct change *change;
	__u64 time;
	__u64 entry;
	__u64 pid;
	/* The object in memory that is being copied */
	__u64 address;
	__u64 size;
};

static __u32 own_pid(void)
{
	struct bpf_pidns_info ids;

	if (!namespace_inode)
		return bpf_get_current_pid_tgid() >> 32;
	/* It gives 0 for a process of another namespace. */
	bpf_get_ns_current_pid_tgid(namespace_device, namespace_inode, &ids, sizeof(ids));
	return ids.tgid;
}

static __always_inline struct message *start_message(struct walk *walk, enum message_kind kind,
						     __u64 room)
{
	struct message *message = bpf_ringbuf_reserve(&messages, sizeof(*message) + room, 0);

	if (!message) {
		__sync_fetch_and_add(&lost, 1);
		return NULL;
	}
	*message = (struct message){ kind, walk->pid, walk->time, walk->entry };
	return message;
}

static void send(struct walk *walk, enum message_kind kind, __u64 entry)
{
	struct message *message = start_message(walk, kind, 0);

	if (message) {
		message->entry = entry;
		bpf_ringbuf_submit(message, 0);
	}
}

static long send_chunk(__u32 index, struct walk *walk)
{
	struct message *message = start_message(walk, MESSAGE_BYTES, CHUNK_SIZE);
	__u64 offset = (__u64)index * CHUNK_SIZE, size = walk->size - offset;

	if (!message)
		return 1;
	barrier_var(size);
	if (size > CHUNK_SIZE)
		size = CHUNK_SIZE;
	message->value = offset;
	message->size = size;
	if (bpf_copy_from_user(message->data, size, (void *)walk->address + offset)) {
		bpf_ringbuf_discard(message, 0);
		return 1;
	}
	bpf_ringbuf_submit(message, 0);
	return 0;
}

/* The numbers follow the first two '=' signs. gpuperf checks the whole URI later. */
static long parse_range(__u32 index, struct walk *walk)
{
	unsigned long number = 0;
	char *at;

	if (index >= MEMORY_URI_SIZE)
		return 1;
	at = walk->change->uri + index;
	if (*at != '=')
		return !*at;
	bpf_strtoul(at + 1, 32, 0, &number);
	if (walk->address) {
		walk->size = number;
		return 1;
	}
	walk->address = number;
	return 0;
}

static void send_load(struct walk *walk, const struct debug_entry *entry)
{
	char *uri = walk->change->uri;
	struct message *message;

	/* Only the first of these can fault a page in, and only the second stops at the NUL. */
	bpf_copy_from_user(uri, MAX_URI, (void *)entry->uri);
	if (bpf_probe_read_user_str(uri, MAX_URI, (void *)entry->uri) < 0)
		uri[0] = '\0';

	walk->address = 0;
	walk->size = 0;
	if (uri[0] == 'm')
		bpf_loop(MEMORY_URI_SIZE, parse_range, walk, 0);
	if (walk->size <= MAX_MEMORY_OBJECT)
		bpf_loop((walk->size + CHUNK_SIZE - 1) / CHUNK_SIZE, send_chunk, walk, 0);

	message = start_message(walk, MESSAGE_LOAD, MAX_URI);
	if (!message)
		return;
	message->value = entry->delta;
	bpf_probe_read_kernel_str(message->data, MAX_URI, uri);
	bpf_ringbuf_submit(message, 0);
}

static bool read_entry(struct walk *walk, struct debug_entry *entry)
{
	if (!walk->entry)
		return false;
	if (!bpf_copy_from_user(entry, sizeof(*entry), (void *)walk->entry))
		return true;
	send(walk, MESSAGE_UNREADABLE_MAP, 0);
	walk->entry = 0;
	return false;
}

static long remember_entry(__u32 index, struct walk *walk)
{
	struct debug_entry entry;

	if (!read_entry(walk, &entry) || index >= MAX_OBJECTS)
		return 1;
	walk->change->before[index] = walk->entry;
	walk->change->count = index + 1;
	walk->entry = entry.next;
	return 0;
}

/* Entries keep their order, so any old ones before the current entry were unloaded. */
static long find_entry(__u32 index, struct walk *walk)
{
	struct change *change = walk->change;
	__u64 next = change->matched;

	if (next >= change->count || next >= MAX_OBJECTS || change->before[next] == walk->entry)
		return 1;
	send(walk, MESSAGE_UNLOAD, change->before[next]);
	change->matched++;
	return 0;
}

static long compare_entry(__u32 index, struct walk *walk)
{
	struct change *change = walk->change;
	struct debug_entry entry;

	if (!read_entry(walk, &entry))
		return 1;
	bpf_loop(MAX_OBJECTS, find_entry, walk, 0);
	if (change->matched < change->count)
		change->matched++;
	else
		send_load(walk, &entry);
	walk->entry = entry.next;
	return 0;
}

static long skip_entry(__u32 index, struct walk *walk)
{
	struct debug_entry entry;

	if (!read_entry(walk, &entry))
		return 1;
	walk->entry = entry.next;
	return 0;
}

static void report_change(struct walk *walk)
{
	__u64 first = walk->entry;

	/* A list that runs in a circle would flood the ring with loads. */
	bpf_loop(MAX_OBJECTS, skip_entry, walk, 0);
	if (walk->entry) {
		send(walk, MESSAGE_ENDLESS_MAP, 0);
		return;
	}
	walk->entry = first;
	bpf_loop(MAX_OBJECTS, compare_entry, walk, 0);
	walk->entry = 0;
	bpf_loop(MAX_OBJECTS, find_entry, walk, 0);
}

/* The cookie is the distance from the probed function to _amdgpu_r_debug. */
SEC("uprobe.s")
int notification(void *context)
{
	__u64 address = bpf_get_func_ip(context) + bpf_get_attach_cookie(context);
	struct walk walk = { .time = bpf_ktime_get_ns(), .pid = own_pid() };
	__u64 thread = bpf_get_current_pid_tgid();
	struct debug_head head;
	bool finished;

	if (!walk.pid)
		return 0;
	if (bpf_copy_from_user(&head, sizeof(head), (void *)address)) {
		send(&walk, MESSAGE_UNREADABLE_MAP, 0);
		return 0;
	}

	/* If the start of this change was missed, every object counts as new. */
	finished = head.state == DEBUG_CONSISTENT;
	bpf_map_update_elem(&changes, &thread, &no_change, finished ? BPF_NOEXIST : BPF_ANY);
	walk.change = bpf_map_lookup_elem(&changes, &thread);
	if (!walk.change) {
		__sync_fetch_and_add(&lost, 1);
		return 0;
	}

	walk.entry = head.first;
	if (finished) {
		report_change(&walk);
		bpf_map_delete_elem(&changes, &thread);
	} else {
		bpf_loop(MAX_OBJECTS, remember_entry, &walk, 0);
	}
	return 0;
}

SEC("uretprobe")
int started(void *context)
{
	struct walk walk = { .time = bpf_ktime_get_ns(), .pid = own_pid() };

	if (walk.pid)
		send(&walk, MESSAGE_STARTED, 0);
	return 0;
}
