// SPDX-License-Identifier: GPL-2.0
/*
 * Reads fork and mmap records from perf events of its own. Perf writes the same
 * records to its file, but too late for placing a uprobe.
 */
#include <bpf/libbpf.h>
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#include "alloc.h"
#include "family.h"
#include "gpuperf.h"
#include "hotplug.h"
#include "lib/ring.h"
#include "lib/system.h"
#include "lib/warn.h"
#include "rights.h"
#include "tasks.h"

/* Other users may lock little memory, and perf record needs most of that. */
#define RING_SIZE (geteuid() ? 32 << 10 : 512 << 10)

static struct ring *rings;
static int cpu_count, wake_fd, hotplug;
static bool cpus_changed;
static struct mapped_file *queue;
static size_t queued, taken;

pid_t *tasks_list(void)
{
	DIR *proc = opendir("/proc");
	pid_t *pids = NULL;
	size_t count = 0;

	if (!proc)
		err(EXIT_OWN_FAULT, "/proc");
	for (struct dirent *entry; (entry = readdir(proc));) {
		if (atoi(entry->d_name))
			*APPEND(pids, count) = atoi(entry->d_name);
	}
	closedir(proc);
	*APPEND(pids, count) = 0;
	return pids;
}

/* Return the line of /proc/PID/stat up to the name's end, and point @rest to what follows. */
static char *read_stat(pid_t pid, char **rest)
{
	char *path = format("/proc/%d/stat", pid);
	FILE *file = fopen(path, "re");
	static char line[256];

	free(path);
	if (!file)
		return NULL;
	line[fread(line, 1, sizeof(line) - 1, file)] = '\0';
	fclose(file);
	*rest = strrchr(line, ')');
	if (!*rest)
		return NULL;
	*(*rest)++ = '\0';
	return line;
}

char *tasks_name(pid_t pid)
{
	char *rest, *line = read_stat(pid, &rest);

	return line ? format("%s", strchr(line, '(') + 1) : NULL;
}

/* For processes whose fork was not seen, take the parent that /proc shows. */
static void add_existing(bool at_start)
{
	pid_t *pids = tasks_list(), parent;
	char *rest;

	for (pid_t *pid = pids; *pid; pid++) {
		if (family_knows(*pid) || !read_stat(*pid, &rest) ||
		    sscanf(rest, " %*c %d", &parent) != 1)
			continue;
		/* An unrelated process may have adopted one of the command's orphans. */
		if (at_start || (family_knows(parent) &&
				 family_kinship(parent, now()) == KIN_MEMBER))
			family_add_birth(*pid, parent, at_start ? 0 : family_birth(parent));
	}
	free(pids);
}

static bool open_ring(int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
		.sample_id_all = 1,
		.mmap = 1,
		.mmap2 = 1,
		.task = 1,
		.watermark = 1,
		.wakeup_watermark = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	int fd = event_open(attr, cpu);

	/* The CPU is offline. */
	if (fd < 0 && errno == ENODEV)
		return false;
	if (fd < 0)
		err(EXIT_OWN_FAULT, "following all processes, which " NEEDS_PERFMON);
	if (!wake_on(wake_fd, fd))
		err(EXIT_OWN_FAULT, "following all processes");
	rings[cpu] = ring_map(fd, RING_SIZE);
	return true;
}

void tasks_open(int epoll)
{
	wake_fd = epoll;
	hotplug = hotplug_open();
	if (hotplug < 0 || !wake_on(wake_fd, hotplug))
		err(EXIT_OWN_FAULT, "listening for CPUs that come online");
	cpu_count = libbpf_num_possible_cpus();
	if (cpu_count < 0)
		err(EXIT_OWN_FAULT, "counting the CPUs");
	rings = allocate(cpu_count * sizeof(*rings));
	for (int cpu = 0; cpu < cpu_count; cpu++)
		open_ring(cpu);
	add_existing(true);
}

static void on_record(uint32_t type, struct span body, void *unused)
{
	struct span trailer = span_part(body, body.size - sizeof(uint64_t), sizeof(uint64_t));
	uint64_t time = span_u64(&trailer);
	pid_t pid = span_u32(&body);

	if (type == PERF_RECORD_FORK) {
		pid_t parent = span_u32(&body);

		/* Not for a new thread */
		if ((pid_t)span_u32(&body) == pid)
			family_add_birth(pid, parent, time);
	} else if (type == PERF_RECORD_MMAP2) {
		struct mapped_file *file = APPEND(queue, queued);
		uint32_t device[2];

		/* The thread; the address, size and offset */
		span_take(&body, 4 + 3 * 8);
		span_copy(&body, device, sizeof(device));
		*file = (struct mapped_file){ .pid = pid, .time = time, .inode = span_u64(&body) };
		file->device = makedev(device[0], device[1]);
		/* The inode's generation; the protection and flags */
		span_take(&body, 8 + 2 * 4);
		file->path = format("%s", span_string(&body));
	} else if (type == PERF_RECORD_LOST) {
		warn_once("processes started too fast to be followed; some may lack names");
	}
}

static void read_rings(void)
{
	for (int cpu = 0; cpu < cpu_count; cpu++) {
		if (rings[cpu].page)
			ring_read(&rings[cpu], on_record, NULL);
	}
}

void tasks_catch_up(void)
{
	for (int cpu = 0; cpu < cpu_count; cpu++) {
		struct ring *ring = &rings[cpu];

		if (ring->page && !hotplug_survived(ring->fd)) {
			ring_read(ring, on_record, NULL);
			ring_close(ring);
		}
		if (!ring->page)
			cpus_changed |= open_ring(cpu);
	}
	read_rings();
	add_existing(false);
}

bool tasks_cpus_changed(void)
{
	return cpus_changed;
}

void tasks_read(void)
{
	if (hotplug_happened(hotplug))
		tasks_catch_up();
	read_rings();
}

bool tasks_next_file(struct mapped_file *file)
{
	if (taken == queued) {
		taken = 0;
		queued = 0;
		return false;
	}
	*file = queue[taken++];
	return true;
}
