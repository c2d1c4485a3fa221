// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "event.h"

/* Root's ring takes 2,500 full samples. An ordinary user may not lock so much. */
#define RING_SIZE	(geteuid() ? 256 << 10 : 4 << 20)

struct perf_event_attr event_attr(__u64 branches, __u64 period)
{
	return (struct perf_event_attr) {
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       (branches ? PERF_SAMPLE_BRANCH_STACK : 0),
		.branch_sample_type = branches ? branches | B(HW_INDEX) : 0,
		.disabled = 1,
	};
}

int event_errno(struct perf_event_attr attr, pid_t pid, int cpu)
{
	int fd = syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0);

	return fd < 0 ? errno : close(fd);
}

struct event event_open_in(struct perf_event_attr attr, pid_t pid, int cpu, int group_fd)
{
	struct event event = { .has_stack = attr.sample_type & PERF_SAMPLE_BRANCH_STACK };

	event.fd = syscall(SYS_perf_event_open, &attr, pid, cpu, group_fd, 0);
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

/* Copy from the ring, around its end if need be, and advance. */
static void take(struct perf_event_mmap_page *ring, __u64 *position, void *to, size_t size)
{
	char *data = (char *)ring + ring->data_offset;
	size_t offset = *position % ring->data_size;
	size_t first = size < ring->data_size - offset ? size : ring->data_size - offset;

	memcpy(to, data + offset, first);
	memcpy((char *)to + first, data, size - first);
	*position += size;
}

bool event_next(struct event *event, struct sample *sample)
{
	struct perf_event_mmap_page *ring = event->ring;
	struct perf_event_header header = {};

	while (header.type != PERF_RECORD_SAMPLE) {
		__u64 start = ring->data_tail, at = start;

		if (start == __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE))
			return false;

		take(ring, &at, &header, sizeof(header));
		if (header.type == PERF_RECORD_SAMPLE) {
			sample->misc = header.misc;
			sample->nr = 0;
			take(ring, &at, &sample->ip, sizeof(sample->ip));
			take(ring, &at, &sample->pid, sizeof(sample->pid));
			take(ring, &at, &sample->tid, sizeof(sample->tid));
		}
		if (header.type == PERF_RECORD_SAMPLE && event->has_stack) {
			take(ring, &at, &sample->nr, sizeof(sample->nr));
			take(ring, &at, &sample->hw_idx, sizeof(sample->hw_idx));
			if (sample->nr > MAX_RECORDS)
				errx(1, "a sample claims %llu branches", sample->nr);
			take(ring, &at, sample->entries, sample->nr * sizeof(*sample->entries));
		}
		__atomic_store_n(&ring->data_tail, start + header.size, __ATOMIC_RELEASE);
	}
	return true;
}

bool same_branch(const struct perf_branch_entry *a, const struct perf_branch_entry *b)
{
	return a->from == b->from && a->to == b->to && a->type == b->type &&
	       a->new_type == b->new_type;
}

bool sample_touches(const struct sample *sample, const void *start, const void *end)
{
	__u64 size = (__u64)end - (__u64)start;

	for (__u64 i = 0; i < sample->nr; i++) {
		if (sample->entries[i].from - (__u64)start < size ||
		    sample->entries[i].to - (__u64)start < size)
			return true;
	}
	return false;
}

void print_entries(const struct perf_branch_entry *entries, int count)
{
	for (int i = 0; i < count; i++) {
		const struct perf_branch_entry *e = &entries[i];

		printf("#   %2d: %llx -> %llx type %d/%d priv %d cycles %d\n", i, e->from, e->to,
		       e->type, e->new_type, e->priv, e->cycles);
	}
	fflush(stdout);
}
