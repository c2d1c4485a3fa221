// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "perf.h"

/* Root's ring takes 2,500 full branch stacks. An ordinary user may not lock so much. */
#define RING_SIZE	(geteuid() ? 256 << 10 : 4 << 20)

int event_errno_in(struct perf_event_attr attr, pid_t pid, int cpu, int group_fd)
{
	int fd = syscall(SYS_perf_event_open, &attr, pid, cpu, group_fd, 0);

	return fd < 0 ? errno : close(fd);
}

int event_errno(struct perf_event_attr attr, pid_t pid, int cpu)
{
	return event_errno_in(attr, pid, cpu, -1);
}

static struct event open_with_flags(struct perf_event_attr attr, pid_t pid, int cpu, int group_fd,
				    unsigned long flags)
{
	struct event event = { .sample_type = attr.sample_type };

	event.fd = syscall(SYS_perf_event_open, &attr, pid, cpu, group_fd, flags);
	if (event.fd < 0)
		err(1, "perf_event_open");
	if (!attr.sample_period)
		return event;

	event.ring_size = RING_SIZE + getpagesize();
	event.ring = mmap(NULL, event.ring_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
			  event.fd, 0);
	if (event.ring == MAP_FAILED)
		err(1, "mapping the ring");
	return event;
}

struct event event_open_in(struct perf_event_attr attr, pid_t pid, int cpu, int group_fd)
{
	return open_with_flags(attr, pid, cpu, group_fd, 0);
}

struct event event_open_in_cgroup(struct perf_event_attr attr, int cgroup_fd)
{
	return open_with_flags(attr, cgroup_fd, 0, -1, PERF_FLAG_PID_CGROUP);
}

struct event event_open(struct perf_event_attr attr)
{
	return event_open_in(attr, 0, -1, -1);
}

struct event event_start(struct perf_event_attr attr)
{
	struct event event = event_open(attr);

	event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0);
	return event;
}

void event_close(struct event *event)
{
	if (event->ring)
		munmap(event->ring, event->ring_size);
	close(event->fd);
}

void event_ioctl(struct event *event, unsigned long request, unsigned long argument)
{
	if (ioctl(event->fd, request, argument))
		err(1, "perf ioctl %#lx", request);
}

void event_set_period(struct event *event, __u64 period)
{
	event_ioctl(event, PERF_EVENT_IOC_PERIOD, (unsigned long)&period);
}

__u64 event_count(struct event *event)
{
	__u64 count;

	if (read(event->fd, &count, sizeof(count)) != sizeof(count))
		err(1, "reading an event");
	return count;
}

const struct perf_event_header *event_record(struct event *event)
{
	static __u64 record[(1 << 16) / sizeof(__u64)];
	struct perf_event_mmap_page *ring = event->ring;
	char *data = (char *)ring + ring->data_offset;
	size_t offset = ring->data_tail % ring->data_size, size, first;

	if (ring->data_tail == __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE))
		return NULL;

	/* A header is aligned, so only the rest can wrap around the end. */
	size = ((struct perf_event_header *)(data + offset))->size;
	first = size < ring->data_size - offset ? size : ring->data_size - offset;
	memcpy(record, data + offset, first);
	memcpy((char *)record + first, data, size - first);
	__atomic_store_n(&ring->data_tail, ring->data_tail + size, __ATOMIC_RELEASE);
	return (struct perf_event_header *)record;
}
