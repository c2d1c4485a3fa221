// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the ring buffer of a perf event
 */
#include <err.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gpuperf.h"
#include "ring.h"

int event_open(struct perf_event_attr attr, int cpu)
{
	attr.size = sizeof(attr);
	return syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

struct ring ring_map(int fd, size_t size)
{
	size_t page = getpagesize();
	void *ring = mmap(NULL, page + MAX(page, size), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (ring == MAP_FAILED)
		err(EXIT_OWN_FAULT, "mapping a perf buffer%s",
		    errno == EPERM ? ", which needs a higher ulimit -l" : "");
	return (struct ring){ fd, ring };
}

void ring_read(struct ring *ring, void (*take)(uint32_t type, struct span body, void *context),
	       void *context)
{
	struct perf_event_mmap_page *page = ring->page;
	uint64_t end = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE), at;
	const char *data = (char *)page + page->data_offset;
	struct perf_event_header head;
	static char body[UINT16_MAX];

	for (at = page->data_tail; at < end; at += head.size) {
		size_t start = (at + sizeof(head)) % page->data_size, size, unwrapped;

		memcpy(&head, data + at % page->data_size, sizeof(head));
		size = head.size - sizeof(head);
		unwrapped = MIN(size, page->data_size - start);
		memcpy(body, data + start, unwrapped);
		memcpy(body + unwrapped, data, size - unwrapped);
		take(head.type, (struct span){ .bytes = body, .size = size }, context);
	}
	__atomic_store_n(&page->data_tail, at, __ATOMIC_RELEASE);
}

void ring_close(struct ring *ring)
{
	munmap(ring->page, ring->page->data_offset + ring->page->data_size);
	close(ring->fd);
	ring->page = NULL;
}
