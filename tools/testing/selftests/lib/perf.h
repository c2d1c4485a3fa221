/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Perf events, as the tests use them. What is not itself under test ends the
 * program if it fails.
 */
#ifndef PERF_H
#define PERF_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/types.h>

struct event {
	int fd;
	struct perf_event_mmap_page *ring;
	size_t ring_size;
	__u64 sample_type;
};

/* Return 0 if the event can be opened, else the errno. */
int event_errno_in(struct perf_event_attr attr, pid_t pid, int cpu, int group_fd);
int event_errno(struct perf_event_attr attr, pid_t pid, int cpu);

struct event event_open_in(struct perf_event_attr attr, pid_t pid, int cpu, int group_fd);
struct event event_open(struct perf_event_attr attr);
struct event event_start(struct perf_event_attr attr);
/* The event is for CPU 0. */
struct event event_open_in_cgroup(struct perf_event_attr attr, int cgroup_fd);
void event_close(struct event *event);
void event_ioctl(struct event *event, unsigned long request, unsigned long argument);
void event_set_period(struct event *event, __u64 period);

/* Return the count of an event whose read_format is 0. */
__u64 event_count(struct event *event);

/* Take the oldest record from the ring, or return NULL. It lasts until the next call. */
const struct perf_event_header *event_record(struct event *event);

/* For kselftest_harness.h */
#define EXPECT_NEAR(value, wanted, slack) do {					\
	long long __value = (value), __wanted = (wanted), __slack = (slack);	\
	EXPECT_GE(__value, __wanted - __slack);					\
	EXPECT_LE(__value, __wanted + __slack);					\
} while (0)

#endif
