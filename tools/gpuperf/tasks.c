// SPDX-License-Identifier: GPL-2.0
/*
 * Perf writes the same records to its file, but too late to place a hook by.
 */
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "family.h"
#include "gpuperf.h"
#include "span.h"
#include "tasks.h"

#define RING_SIZE (512 << 10)

static struct perf_event_mmap_page **rings;
static size_t ring_count;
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

static void add_existing(pid_t pid)
{
	char *path = format("/proc/%d/stat", pid), line[256] = "", *after_name;
	FILE *file = fopen(path, "re");
	pid_t parent;

	if (file) {
		fread(line, 1, sizeof(line) - 1, file);
		fclose(file);
	}
	after_name = strrchr(line, ')');
	if (after_name && sscanf(after_name, ") %*c %d", &parent) == 1)
		family_add_birth(pid, parent, 0);
	free(path);
}

static void open_ring(int cpu, int epoll)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.mmap = 1,
		.mmap2 = 1,
		.task = 1,
		.watermark = 1,
		.wakeup_watermark = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	int fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	void *ring;

	/* The CPU is offline. */
	if (fd < 0 && errno == ENODEV)
		return;
	if (fd < 0)
		err(EXIT_OWN_FAULT, "following all processes, which needs root");
	ring = mmap(NULL, getpagesize() + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED || !wake_on(epoll, fd))
		err(EXIT_OWN_FAULT, "following all processes");
	*APPEND(rings, ring_count) = ring;
}

void tasks_open(int epoll)
{
	pid_t *pids;

	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++)
		open_ring(cpu, epoll);
	pids = tasks_list();
	for (pid_t *pid = pids; *pid; pid++)
		add_existing(*pid);
	free(pids);
}

static void on_record(uint32_t type, struct span body)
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

		/* The thread; the address, size and offset; the device */
		span_take(&body, 4 + 3 * 8 + 2 * 4);
		*file = (struct mapped_file){ .pid = pid, .time = time, .inode = span_u64(&body) };
		/* The inode's generation; the protection and flags */
		span_take(&body, 8 + 2 * 4);
		file->path = format("%s", span_string(&body));
	} else if (type == PERF_RECORD_LOST) {
		complain("processes started too fast to be followed; some may be missing");
	}
}

static void read_ring(struct perf_event_mmap_page *ring)
{
	uint64_t end = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE), at;
	const char *data = (char *)ring + ring->data_offset;
	struct perf_event_header head;
	static char body[UINT16_MAX];

	for (at = ring->data_tail; at < end; at += head.size) {
		size_t start = (at + sizeof(head)) % RING_SIZE, size, unwrapped;

		memcpy(&head, data + at % RING_SIZE, sizeof(head));
		size = head.size - sizeof(head);
		unwrapped = MIN(size, RING_SIZE - start);
		memcpy(body, data + start, unwrapped);
		memcpy(body + unwrapped, data, size - unwrapped);
		on_record(head.type, (struct span){ .bytes = body, .size = size });
	}
	__atomic_store_n(&ring->data_tail, at, __ATOMIC_RELEASE);
}

void tasks_read(void)
{
	for (size_t i = 0; i < ring_count; i++)
		read_ring(rings[i]);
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
