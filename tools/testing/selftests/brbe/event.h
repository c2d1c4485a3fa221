/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Perf events with branch stacks, as the tests use them. What is not itself
 * under test ends the program if it fails.
 */
#ifndef EVENT_H
#define EVENT_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/types.h>

#define B(name)		PERF_SAMPLE_BRANCH_##name
#define B_ALL		(B(ANY) | B(USER) | B(KERNEL))
#define MAX_RECORDS	64

struct event {
	int fd;
	struct perf_event_mmap_page *ring;
	size_t ring_size;
	bool has_stack;
};

struct sample {
	__u16 misc;
	__u64 ip;
	__u32 pid, tid;
	__u64 hw_idx;
	__u64 nr;
	struct perf_branch_entry entries[MAX_RECORDS];
};

static inline bool in_kernel(__u64 address)
{
	return address >> 63;
}

/*
 * A disabled event on instructions. It counts if @period is 0, and has no
 * branch stack if @branches is 0.
 */
struct perf_event_attr event_attr(__u64 branches, __u64 period);

/* Return 0 if the event can be opened, else the errno. */
int event_errno(struct perf_event_attr attr, pid_t pid, int cpu);

struct event event_open_in(struct perf_event_attr attr, pid_t pid, int cpu, int group_fd);
struct event event_open(struct perf_event_attr attr);
struct event event_start(struct perf_event_attr attr);
void event_close(struct event *event);
void event_ioctl(struct event *event, unsigned long request, unsigned long argument);
void event_set_period(struct event *event, __u64 period);

/* Take the oldest sample from the ring, if there is one. */
bool event_next(struct event *event, struct sample *sample);

/* Whether two entries are the same branch, whatever their flags and cycles */
bool same_branch(const struct perf_branch_entry *a, const struct perf_branch_entry *b);

/* Whether either end of some entry lies from @start up to @end */
bool sample_touches(const struct sample *sample, const void *start, const void *end);

void print_entries(const struct perf_branch_entry *entries, int count);

#endif
