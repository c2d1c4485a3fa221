// SPDX-License-Identifier: GPL-2.0
/*
 * Loads and attaches the BPF programs of uprobe.bpf.c, and passes on their messages
 */
#include <bpf/bpf.h>
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "alloc.h"
#include "gpuperf.h"
#include "lib/pmus.h"
#include "lib/system.h"
#include "uprobe.h"
#include "uprobe.skel.h"

#define RENEWAL_US		500000

/*
 * A uprobe made by perf_event_open() takes CAP_SYS_ADMIN, and a link of this kind only
 * CAP_BPF and CAP_PERFMON. Debian 12's libbpf and headers are older than it.
 */
#define ATTACH_UPROBE_MULTI	48
#define UPROBE_MULTI_RETURN	1

struct uprobe_multi_request {
	uint32_t program, target, attach_type, link_flags;
	uint64_t path, offsets, reference_counters, cookies;
	uint32_t count, flags;
};

static struct uprobe_bpf *bpf;
static struct ring_buffer *messages;
static int *links;
static size_t link_count;
static pthread_t renewer;

static int on_message(void *take, void *message, size_t size)
{
	((void (*)(const struct message *))take)(message);
	return 0;
}

static void load_programs(void)
{
	struct bpf_program *program;

	if (access(PMUS "uprobe", F_OK))
		errx(EXIT_OWN_FAULT, "the kernel has no uprobes; it needs CONFIG_UPROBE_EVENTS");
	if (access("/sys/kernel/btf/vmlinux", F_OK))
		errx(EXIT_OWN_FAULT, "the kernel has no BTF; it needs CONFIG_DEBUG_INFO_BTF");
	bpf = uprobe_bpf__open();
	if (!bpf)
		err(EXIT_OWN_FAULT, "opening the BPF programs");
	bpf_object__for_each_program(program, bpf->obj)
		bpf_program__set_expected_attach_type(program, ATTACH_UPROBE_MULTI);
	if (uprobe_bpf__load(bpf))
		err(EXIT_OWN_FAULT, "loading the BPF programs, which needs root or CAP_BPF");
}

/* Without CONFIG_PID_NS, the folder is there but has no such file. */
static ino_t own_pid_namespace(void)
{
	struct stat namespace;

	if (!stat("/proc/self/ns/pid", &namespace))
		return namespace.st_ino;
	if (errno != ENOENT || access("/proc/self/ns", F_OK))
		err(EXIT_OWN_FAULT, "/proc/self/ns/pid");
	return 0;
}

void uprobe_open(int epoll, void (*take)(const struct message *message))
{
	load_programs();
	bpf->bss->namespace_inode = own_pid_namespace();
	messages = ring_buffer__new(bpf_map__fd(bpf->maps.messages), on_message, take, NULL);
	if (!messages || !wake_on(epoll, bpf_map__fd(bpf->maps.messages)))
		err(EXIT_OWN_FAULT, "listening to the BPF programs");
}

bool uprobe_attach(enum uprobe_kind kind, int fd, uint64_t offset, uint64_t to_head)
{
	char *path = format("/proc/self/fd/%d", fd);
	struct uprobe_multi_request request = {
		.program = bpf_program__fd(kind == UPROBE_NOTIFICATION ? bpf->progs.changed :
									 bpf->progs.started),
		.attach_type = ATTACH_UPROBE_MULTI,
		.path = (uintptr_t)path,
		.offsets = (uintptr_t)&offset,
		.cookies = (uintptr_t)&to_head,
		.count = 1,
		.flags = kind == UPROBE_STARTED_AT_RETURN ? UPROBE_MULTI_RETURN : 0,
	};
	int link = syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));

	free(path);
	if (link >= 0)
		*APPEND(links, link_count) = link;
	return link >= 0;
}

static void set_deadline(uint64_t time)
{
	__atomic_store_n(&bpf->bss->deadline, time, __ATOMIC_RELAXED);
}

/* This has a thread of its own, since copying one large object can outlast the patience. */
static void *renew_deadline(void *unused)
{
	for (;;) {
		usleep(RENEWAL_US);
		set_deadline(now() + PATIENCE_NS);
	}
	return NULL;
}

void uprobe_start(void)
{
	set_deadline(now() + PATIENCE_NS);
	errno = pthread_create(&renewer, NULL, renew_deadline, NULL);
	if (errno)
		err(EXIT_OWN_FAULT, "starting a thread");
}

void uprobe_read(void)
{
	ring_buffer__consume(messages);
}

bool uprobe_is_waiting(const struct message *message)
{
	return !bpf_map_lookup_elem(bpf_map__fd(bpf->maps.waiting), &message->ticket, &(bool){ 0 });
}

bool uprobe_release(const struct message *message)
{
	return !bpf_map_delete_elem(bpf_map__fd(bpf->maps.waiting), &message->ticket);
}

bool uprobe_close(void)
{
	/* Closing a link waits for its running programs. */
	pthread_cancel(renewer);
	pthread_join(renewer, NULL);
	set_deadline(0);
	while (link_count)
		close(links[--link_count]);
	return !bpf->bss->lost;
}
