/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A perf event of our own, and its ring buffer
 */
#ifndef GPUPERF_RING_H
#define GPUPERF_RING_H

#include <linux/perf_event.h>

#include "span.h"

struct ring {
	int fd;
	/* NULL while there is no event */
	struct perf_event_mmap_page *page;
};

/* Open an event for all processes. Return its descriptor, or -1 and set errno. */
int event_open(struct perf_event_attr attr, int cpu);
/* Give an open event a buffer of about @size bytes, a power of two; or exit. */
struct ring ring_map(int fd, size_t size);
/* Pass each new record's type and body to a function. */
void ring_read(struct ring *ring, void (*take)(uint32_t type, struct span body, void *context),
	       void *context);
/* Close the event too. */
void ring_close(struct ring *ring);

#endif
