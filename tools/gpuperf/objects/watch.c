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

static void note_unseen(uint64_t time)
{
	if (time && (!unseen_since || time < unseen_since))
		unseen_since = time;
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
	if (!runtime->breakpoint)
		library_set_breakpoint(library, head.breakpoint - bias);
	linkmap_read(pid, bias + runtime->head, since);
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

int watch_open(char **runtimes)
{
	int epoll = epoll_create1(EPOLL_CLOEXEC);

	tasks_open(epoll);
	uprobe_open(epoll);
	library_open_all(runtimes);
	return epoll;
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
			watch_existing(since);
		uprobe_read();
		note_unseen(uprobe_take_first_start());
		tasks_read();
		while (tasks_next_file(&file)) {
			const struct library *newest = library_newest();

			if (family_has(file.pid, file.time))
				library_of(file.pid, file.inode, file.path);
			if (library_newest() != newest)
				note_unseen(file.time);
			free(file.path);
		}
	} while (unseen_since);
}

void watch_close(void)
{
	watch_work();
	library_close_all();
	if (uprobe_lost_messages())
		warn_once("code objects were loaded faster than they could be copied");
}
