// SPDX-License-Identifier: GPL-2.0
/*
 * A uprobe belongs to a library's file, so it serves every process from the
 * library's first instruction on. That needs the file to be known beforehand. Any
 * other runtime is probed when a process is seen to map it, and what the process
 * has loaded by then is read from its memory.
 */
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>

#include "lib/system.h"
#include "lib/warn.h"
#include "library.h"
#include "linkmap.h"
#include "tasks/family.h"
#include "tasks/process.h"
#include "tasks/tasks.h"
#include "uprobe.h"
#include "watch.h"

/* The time since which processes may have loaded objects unreported, or 0 */
static uint64_t unseen_since;
static uint64_t started_at;

static void note_unseen(uint64_t time)
{
	if (!unseen_since || time < unseen_since)
		unseen_since = time;
}

static void examine_region(pid_t pid, const struct region *region, uint64_t since)
{
	struct library *library = library_of(pid, region->device, region->inode, region->path);
	struct runtime *runtime = library ? &library->runtime : NULL;
	struct debug_head head;
	uint64_t bias;

	/* Until r_brk points to the library's code, the process has not set it up. */
	if (!runtime || !runtime_bias(runtime, region->start, region->end, region->offset, &bias) ||
	    !process_read(pid, bias + runtime->head, &head, sizeof(head)) ||
	    !runtime_file_offset(runtime, head.breakpoint - bias))
		return;
	if (!runtime->breakpoint)
		library_set_breakpoint(library, head.breakpoint - bias);
	linkmap_read(pid, bias + runtime->head, since);
}

static void examine_process(pid_t pid, uint64_t since)
{
	struct region region = {};

	while (process_next_region(pid, &region)) {
		if (region.executable)
			examine_region(pid, &region, MAX(since, family_birth(pid)));
	}
}

static void examine_all(uint64_t since)
{
	pid_t *pids = tasks_list();

	tasks_read();
	for (pid_t *pid = pids; *pid; pid++) {
		if (family_has(*pid, now()))
			examine_process(*pid, since);
	}
	free(pids);
}

static void on_change(const struct message *message)
{
	if (uprobe_is_waiting(message))
		linkmap_changed(message);
	else
		warn_once("process %d: its code objects changed while gpuperf did not run; %s",
			  message->pid, "some may lack names");
	if (!uprobe_release(message))
		linkmap_missed(message);
}

static void on_message(const struct message *message)
{
	uint64_t time = message->ticket.time;

	/* The process may have been forked since the fork records were last read. */
	tasks_read();
	/* A suspend takes CPUs offline without a uevent, so fork records may be missing. */
	if (family_kinship(message->pid, time) == KIN_UNKNOWN)
		tasks_catch_up();

	if (time < started_at || !family_has(message->pid, time)) {
		uprobe_release(message);
	} else if (message->kind == MESSAGE_CHANGED) {
		on_change(message);
	} else {
		if (library_lacks_breakpoint())
			examine_process(message->pid, time);
		uprobe_release(message);
	}
}

int watch_open(char **runtimes)
{
	int epoll = epoll_create1(EPOLL_CLOEXEC);

	tasks_open(epoll);
	uprobe_open(epoll, on_message);
	library_open_all(runtimes);
	return epoll;
}

void watch_start(uint64_t since)
{
	uprobe_start();
	started_at = now();
	examine_all(since);
}

void watch_work(void)
{
	struct mapped_file file;
	uint64_t since;

	/* Each step can make work for the others without waking the epoll descriptor. */
	do {
		since = unseen_since;
		unseen_since = 0;
		if (since)
			examine_all(since);
		uprobe_read();
		linkmap_catch_up();
		tasks_read();
		while (tasks_next_file(&file)) {
			const struct library *newest = library_newest();

			if (family_has(file.pid, file.time))
				library_of(file.pid, file.device, file.inode, file.path);
			if (library_newest() != newest)
				note_unseen(file.time);
			free(file.path);
		}
	} while (unseen_since);
}

void watch_close(void)
{
	watch_work();
	if (!uprobe_close())
		warn_once("code objects were loaded faster than they could be followed");
}
