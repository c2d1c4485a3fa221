// SPDX-License-Identifier: GPL-2.0
/*
 * A hook belongs to a library's file, so it serves every process, from the
 * library's first instruction on. That needs the file to be known beforehand.
 * Any other is hooked when a process is seen to map it, and what the process has
 * loaded by then is read from its memory.
 */
#include <err.h>
#include <errno.h>
#include <glob.h>
#include <search.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "family.h"
#include "gpuperf.h"
#include "hook.h"
#include "hook.skel.h"
#include "objects.h"
#include "process.h"
#include "runtime.h"
#include "tasks.h"
#include "watch.h"

#define INSTALLED_FOLDERS	"{/opt/rocm*/lib,/usr/lib{,64,/*-linux-*},/usr/local/lib{,/*}}"
#define INSTALLED_NAMES		"libhsa-runtime*.so*"
/* The inode number of /proc/PID/ns/pid in the initial namespace */
#define INITIAL_PID_NAMESPACE	0xeffffffc
/* A link map that is being changed is read again, a millisecond later. */
#define MAX_ATTEMPTS		200

struct library {
	struct runtime runtime;
	struct stat status;
	char *path;
	int fd;
	struct bpf_link *notification, *started;
	struct library *next;
};

/* The answer to whether a mapped file is a runtime */
struct verdict {
	uint64_t inode;
	char *path;
	struct library *library;
};

/* What the hook has told of a process */
struct news {
	uint64_t last_change;
	/* The object in memory that it is sending */
	uint64_t entry;
	char *bytes;
	size_t size;
	FILE *stream;
};

static struct hook_bpf *hook;
static struct ring_buffer *messages;
static struct library *libraries;
static void *verdicts, *news_by_pid;
/* Since when processes may have had objects that nobody has told of, or 0 */
static uint64_t unseen_since;

static struct bpf_link *attach(struct library *library, struct bpf_program *program,
			       uint64_t address)
{
	LIBBPF_OPTS(bpf_uprobe_opts, options, .bpf_cookie = library->runtime.head - address,
		    .retprobe = program == hook->progs.started);
	uint64_t offset = runtime_file_offset(&library->runtime, address);
	char *path = format("/proc/self/fd/%d", library->fd);
	struct bpf_link *link = NULL;

	if (offset)
		link = bpf_program__attach_uprobe_opts(program, -1, path, offset, &options);
	if (!link)
		complain("%s: cannot hook its load notification: %s", library->path,
			 offset ? strerror(errno) : "r_brk does not point to its code");
	free(path);
	return link;
}

/* Return the library that an open file is, hooked, or NULL if it is no runtime. Takes @fd. */
static struct library *adopt(int fd, const char *path)
{
	struct library found = { .fd = fd, .next = libraries }, *library;

	fstat(fd, &found.status);
	for (library = libraries; library; library = library->next) {
		if (library->status.st_dev == found.status.st_dev &&
		    library->status.st_ino == found.status.st_ino)
			break;
	}
	if (library || !runtime_inspect(&found.runtime, fd)) {
		close(fd);
		return library;
	}

	library = allocate(sizeof(*library));
	*library = found;
	library->path = format("%s", path);
	if (found.runtime.breakpoint)
		library->notification = attach(library, hook->progs.notification,
					       found.runtime.breakpoint);
	else if (found.runtime.init)
		library->started = attach(library, hook->progs.started, found.runtime.init);
	libraries = library;
	return library;
}

static struct library *library_named(const char *path)
{
	int fd = process_open(getpid(), path);

	return fd < 0 ? NULL : adopt(fd, path);
}

static int compare_verdicts(const void *one, const void *other)
{
	const struct verdict *a = one, *b = other;

	if (a->inode != b->inode)
		return a->inode < b->inode ? -1 : 1;
	return strcmp(a->path, b->path);
}

static struct library *library_of(pid_t pid, uint64_t inode, const char *path)
{
	struct verdict wanted = { .inode = inode, .path = (char *)path }, *verdict;
	struct verdict **known = tfind(&wanted, &verdicts, compare_verdicts);
	int fd;

	if (known)
		return (*known)->library;
	fd = inode ? process_open(pid, path) : -1;
	if (fd < 0)
		return NULL;
	verdict = allocate(sizeof(*verdict));
	*verdict = (struct verdict){ inode, format("%s", path), adopt(fd, path) };
	tsearch(verdict, &verdicts, compare_verdicts);
	return verdict->library;
}

static struct news *news_of(pid_t pid)
{
	void **slot = slot_for(&news_by_pid, (uint32_t)pid);

	if (!*slot)
		*slot = allocate(sizeof(struct news));
	return *slot;
}

static void drop_bytes(struct news *news)
{
	if (news->stream)
		fclose(news->stream);
	free(news->bytes);
	*news = (struct news){ .last_change = news->last_change };
}

static void add_bytes(struct news *news, const struct message *message)
{
	if (!message->value) {
		drop_bytes(news);
		news->entry = message->entry;
		news->stream = open_memstream(&news->bytes, &news->size);
	}
	/* After a lost chunk the copy stays short, and is refused for that. */
	if (news->stream && news->entry == message->entry && news->size == message->value) {
		fwrite(message->data, 1, message->size, news->stream);
		fflush(news->stream);
	}
}

static void complain_of_map(pid_t pid, enum message_kind kind)
{
	if (kind == MESSAGE_ENDLESS_MAP)
		complain("process %d: its link map runs in a circle, or has over %d code objects",
			 pid, MAX_OBJECTS);
	else
		complain("process %d: its link map points to memory that cannot be read", pid);
}

static void note_unseen(uint64_t time)
{
	if (!unseen_since || time < unseen_since)
		unseen_since = time;
}

static int on_message(void *context, void *data, size_t size)
{
	const struct message *message = data;
	struct news *news;

	/* The process may be younger than the last look at the births. */
	tasks_read();
	/* A suspend takes CPUs offline without any news of it. */
	if (message->kind == MESSAGE_LOAD &&
	    family_kinship(message->pid, message->time) == KIN_UNKNOWN)
		tasks_catch_up();
	if (!family_has(message->pid, message->time))
		return 0;

	news = news_of(message->pid);
	switch (message->kind) {
	case MESSAGE_BYTES:
		add_bytes(news, message);
		return 0;
	case MESSAGE_STARTED:
		note_unseen(message->time);
		return 0;
	case MESSAGE_LOAD:
		objects_load(&(struct load){
			.pid = message->pid,
			.time = message->time,
			.entry = message->entry,
			.delta = message->value,
			.uri = message->data,
			.bytes = news->bytes,
			.size = news->entry == message->entry ? news->size : 0,
		});
		drop_bytes(news);
		break;
	case MESSAGE_UNLOAD:
		objects_unload(message->pid, message->entry, message->time);
		break;
	default:
		complain_of_map(message->pid, message->kind);
	}
	news->last_change = message->time;
	return 0;
}

/* Read a link map into @loads. Returns MESSAGE_LOAD, or the kind of message for its fault. */
static enum message_kind read_map(pid_t pid, uint64_t address, struct load **loads, size_t *count)
{
	struct debug_entry entry;
	struct debug_head head;
	char uri[MAX_URI];

	while (*count)
		free((char *)(*loads)[--*count].uri);
	if (!process_read(pid, address, &head, sizeof(head)))
		return MESSAGE_LOAD;
	if (head.state != DEBUG_CONSISTENT)
		return MESSAGE_UNREADABLE_MAP;

	for (uint64_t at = head.first; at; at = entry.next) {
		if (*count == MAX_OBJECTS)
			return MESSAGE_ENDLESS_MAP;
		if (!process_read(pid, at, &entry, sizeof(entry)))
			return MESSAGE_UNREADABLE_MAP;
		if (!process_read_string(pid, entry.uri, uri, MAX_URI))
			*uri = '\0';
		*APPEND(*loads, *count) = (struct load){
			.pid = pid,
			.entry = at,
			.delta = entry.delta,
			.uri = format("%s", uri),
			.live = true,
		};
	}
	return MESSAGE_LOAD;
}

static void take_snapshot(pid_t pid, uint64_t address, uint64_t since)
{
	enum message_kind outcome;
	struct load *loads = NULL;
	size_t count = 0;
	uint64_t start;

	for (int attempt = 1; ; attempt++) {
		start = now();
		outcome = read_map(pid, address, &loads, &count);
		ring_buffer__consume(messages);
		if ((outcome != MESSAGE_UNREADABLE_MAP && news_of(pid)->last_change < start) ||
		    attempt == MAX_ATTEMPTS)
			break;
		usleep(1000);
	}
	if (outcome != MESSAGE_LOAD)
		complain_of_map(pid, outcome);

	for (size_t i = 0; i < count; i++) {
		/* The map is known to have been like this only since its last change. */
		loads[i].time = MAX(since, news_of(pid)->last_change);
		if (outcome != MESSAGE_ENDLESS_MAP && !objects_has(pid, loads[i].entry))
			objects_load(&loads[i]);
		free((char *)loads[i].uri);
	}
	free(loads);
}

static void examine_region(pid_t pid, const struct region *region, uint64_t since)
{
	struct library *library = library_of(pid, region->inode, region->path);
	struct runtime *runtime = library ? &library->runtime : NULL;
	struct debug_head head;
	uint64_t bias;

	/* Until r_brk points to the library's code, the process has not set it up. */
	if (!runtime || !runtime_bias(runtime, region->start, region->end, region->offset, &bias) ||
	    !process_read(pid, bias + runtime->head, &head, sizeof(head)) ||
	    !runtime_file_offset(runtime, head.breakpoint - bias))
		return;
	if (!runtime->breakpoint) {
		runtime->breakpoint = head.breakpoint - bias;
		library->notification = attach(library, hook->progs.notification,
					       runtime->breakpoint);
	}
	take_snapshot(pid, bias + runtime->head, since);
}

void watch_existing(uint64_t since)
{
	pid_t *pids = tasks_list();

	tasks_read();
	for (pid_t *pid = pids; *pid; pid++) {
		struct region region = {};

		if (!family_has(*pid, now()))
			continue;
		while (process_next_region(*pid, &region)) {
			if (region.executable)
				examine_region(*pid, &region, MAX(since, family_birth(*pid)));
		}
	}
	free(pids);
}

static void hook_installed(const char *folders, int flags)
{
	char *pattern = format("%s/%s", folders, INSTALLED_NAMES);
	glob_t found = {};

	glob(pattern, flags, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		library_named(found.gl_pathv[i]);
	globfree(&found);
	free(pattern);
}

static void load_hook(void)
{
	struct stat namespace;

	if (access("/sys/bus/event_source/devices/uprobe", F_OK))
		errx(EXIT_OWN_FAULT, "the kernel has no uprobes; it needs CONFIG_UPROBE_EVENTS");
	hook = hook_bpf__open_and_load();
	if (hook)
		messages = ring_buffer__new(bpf_map__fd(hook->maps.messages), on_message,
					    NULL, NULL);
	if (!messages)
		err(EXIT_OWN_FAULT, "loading the BPF hook, which needs root");
	if (!stat("/proc/self/ns/pid", &namespace) && namespace.st_ino != INITIAL_PID_NAMESPACE) {
		hook->bss->namespace_device = namespace.st_dev;
		hook->bss->namespace_inode = namespace.st_ino;
	}
}

int watch_open(char **runtimes)
{
	char *search_path = format("%s", getenv("LD_LIBRARY_PATH") ?: ""), *rest;
	int epoll;

	elf_version(EV_CURRENT);
	epoll = epoll_create1(EPOLL_CLOEXEC);
	tasks_open(epoll);
	load_hook();
	if (!wake_on(epoll, bpf_map__fd(hook->maps.messages)))
		err(EXIT_OWN_FAULT, "epoll_ctl");

	for (; *runtimes; runtimes++) {
		if (!library_named(*runtimes))
			errx(EXIT_OWN_FAULT, "%s: %s", *runtimes, access(*runtimes, R_OK) ?
			     strerror(errno) : "not a ROCm runtime: it has no _amdgpu_r_debug");
	}
	hook_installed(INSTALLED_FOLDERS, GLOB_BRACE);
	for (char *folder = strtok_r(search_path, ":", &rest); folder;
	     folder = strtok_r(NULL, ":", &rest))
		hook_installed(folder, 0);
	free(search_path);
	return epoll;
}

void watch_work(void)
{
	struct mapped_file file;
	uint64_t since;

	/* Each step can make work for the others, of which no descriptor would tell. */
	do {
		since = unseen_since;
		unseen_since = 0;
		if (since)
			watch_existing(since);
		ring_buffer__consume(messages);
		tasks_read();
		while (tasks_next_file(&file)) {
			struct library *known = libraries;

			if (family_has(file.pid, file.time))
				library_of(file.pid, file.inode, file.path);
			if (libraries != known)
				note_unseen(file.time);
			free(file.path);
		}
	} while (unseen_since);
}

void watch_close(void)
{
	watch_work();
	for (struct library *library = libraries; library; library = library->next) {
		bpf_link__destroy(library->notification);
		bpf_link__destroy(library->started);
	}
	if (hook->bss->lost)
		complain("code objects were loaded faster than they could be copied");
}
