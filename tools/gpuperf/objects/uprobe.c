// SPDX-License-Identifier: GPL-2.0
/*
 * Loads the BPF programs of uprobe.bpf.c, and passes on what they report
 */
#include <err.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpuperf.h"
#include "lib/memory.h"
#include "lib/system.h"
#include "lib/warn.h"
#include "objects.h"
#include "tasks/family.h"
#include "tasks/tasks.h"
#include "uprobe.h"
#include "uprobe.skel.h"

/* The inode number of /proc/PID/ns/pid in the initial namespace */
#define INITIAL_PID_NAMESPACE	0xeffffffc

/* What the BPF programs have reported of one process */
struct process_state {
	uint64_t last_change;
	/* The object in memory that it is sending */
	uint64_t entry;
	char *bytes;
	size_t size;
	FILE *stream;
};

static struct uprobe_bpf *bpf;
static struct ring_buffer *messages;
static void *states_by_pid;
static uint64_t first_start;

static struct process_state *state_of(pid_t pid)
{
	void **slot = slot_for(&states_by_pid, (uint32_t)pid);

	if (!*slot)
		*slot = allocate(sizeof(struct process_state));
	return *slot;
}

static void drop_bytes(struct process_state *state)
{
	if (state->stream)
		fclose(state->stream);
	free(state->bytes);
	*state = (struct process_state){ .last_change = state->last_change };
}

static void add_bytes(struct process_state *state, const struct message *message)
{
	if (!message->value) {
		drop_bytes(state);
		state->entry = message->entry;
		state->stream = open_memstream(&state->bytes, &state->size);
	}
	/* After a lost chunk the copy stays short, and is refused for that. */
	if (state->stream && state->entry == message->entry && state->size == message->value) {
		fwrite(message->data, 1, message->size, state->stream);
		fflush(state->stream);
	}
}

void uprobe_warn_of_map(pid_t pid, enum message_kind kind)
{
	if (kind == MESSAGE_ENDLESS_MAP)
		warn_once("process %d: its link map runs in a circle, or has over %d code objects",
			  pid, MAX_OBJECTS);
	else
		warn_once("process %d: its link map points to memory that cannot be read", pid);
}

static int on_message(void *context, void *data, size_t size)
{
	const struct message *message = data;
	struct process_state *state;

	/* The process may have been forked since the fork records were last read. */
	tasks_read();
	/* A suspend takes CPUs offline without a uevent, so fork records may be missing. */
	if (message->kind == MESSAGE_LOAD &&
	    family_kinship(message->pid, message->time) == KIN_UNKNOWN)
		tasks_catch_up();
	if (!family_has(message->pid, message->time))
		return 0;

	state = state_of(message->pid);
	switch (message->kind) {
	case MESSAGE_BYTES:
		add_bytes(state, message);
		return 0;
	case MESSAGE_STARTED:
		first_start = first_start ?: message->time;
		return 0;
	case MESSAGE_LOAD:
		objects_load(&(struct load){
			.pid = message->pid,
			.time = message->time,
			.entry = message->entry,
			.delta = message->value,
			.uri = message->data,
			.bytes = state->bytes,
			.size = state->entry == message->entry ? state->size : 0,
		});
		drop_bytes(state);
		break;
	case MESSAGE_UNLOAD:
		objects_unload(message->pid, message->entry, message->time);
		break;
	default:
		uprobe_warn_of_map(message->pid, message->kind);
	}
	state->last_change = message->time;
	return 0;
}

void uprobe_open(int epoll)
{
	struct stat namespace;

	if (access("/sys/bus/event_source/devices/uprobe", F_OK))
		errx(EXIT_OWN_FAULT, "the kernel has no uprobes; it needs CONFIG_UPROBE_EVENTS");
	bpf = uprobe_bpf__open_and_load();
	if (bpf)
		messages = ring_buffer__new(bpf_map__fd(bpf->maps.messages), on_message,
					    NULL, NULL);
	if (!messages)
		err(EXIT_OWN_FAULT, "loading the BPF programs, which needs root");
	if (!stat("/proc/self/ns/pid", &namespace) && namespace.st_ino != INITIAL_PID_NAMESPACE) {
		bpf->bss->namespace_device = namespace.st_dev;
		bpf->bss->namespace_inode = namespace.st_ino;
	}
	if (!wake_on(epoll, bpf_map__fd(bpf->maps.messages)))
		err(EXIT_OWN_FAULT, "epoll_ctl");
}

struct bpf_link *uprobe_attach(enum uprobe_kind kind, int fd, uint64_t offset, uint64_t to_head)
{
	bool at_init = kind == UPROBE_INIT;
	struct bpf_uprobe_opts options = {
		.sz = sizeof(options),
		.bpf_cookie = to_head,
		.retprobe = at_init,
	};
	struct bpf_program *program = at_init ? bpf->progs.started : bpf->progs.notification;
	char *path = format("/proc/self/fd/%d", fd);
	struct bpf_link *link = bpf_program__attach_uprobe_opts(program, -1, path, offset,
								&options);

	free(path);
	return link;
}

void uprobe_read(void)
{
	ring_buffer__consume(messages);
}

uint64_t uprobe_last_change(pid_t pid)
{
	return state_of(pid)->last_change;
}

uint64_t uprobe_take_first_start(void)
{
	uint64_t time = first_start;

	first_start = 0;
	return time;
}

bool uprobe_lost_messages(void)
{
	return bpf->bss->lost;
}
