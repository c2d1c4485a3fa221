/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Read an ARMv7 performance counter without a system call
 *
 * A counter belongs to the thread that opens it: no other thread, and no child,
 * may use it. Reads are quick if the thread has CAP_PERFMON, the sysctl
 * kernel.perf_user_access is 1 and nobody else has an event on the CPU. They
 * fall back to read() otherwise. Either way a read gives the whole count, on
 * whichever CPUs the thread has run, or fails.
 */
#ifndef ARMV7_COUNTER_H
#define ARMV7_COUNTER_H

#include <errno.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef __cplusplus
/* With -std=c99, unistd.h leaves this out. */
long syscall(long number, ...);
#endif

/* For perf_event_attr.config1 */
#define ARMV7_COUNTER_RDPMC	(1 << 1)

/* Each cluster is a PMU, and counts only while the thread is on one of its CPUs. */
#define ARMV7_COUNTER_MAX_PMUS	4

#define ARMV7_COUNTER_PMUS	"/sys/bus/event_source/devices/armv7_*/"

/* An ARMv6 assembler does not know ISB, but its programs run on ARMv7 too. */
#if __ARM_ARCH >= 7
#define ARMV7_COUNTER_ISB	"isb\n"
#else
#define ARMV7_COUNTER_ISB	".inst 0xf57ff06f\n"
#endif

struct armv7_counter_event {
	int fd;
	struct perf_event_mmap_page *page;
	/* Nanoseconds for which it was enabled before the other PMUs' events ran */
	int64_t head_start;
};

struct armv7_counter {
	/* The first event, which can lead a group */
	int fd;
	/* Its page if it cannot miss anything unnoticed, or else one with no index */
	const struct perf_event_mmap_page *page;
	int pmus;
	struct armv7_counter_event events[ARMV7_COUNTER_MAX_PMUS];
};

/* What read() gives. The times stay 0 for an event that has no need of them. */
struct armv7_counter_reading {
	uint64_t count, enabled, running;
};

static inline void armv7_counter_close(struct armv7_counter *counter)
{
	while (counter->pmus) {
		struct armv7_counter_event *event = &counter->events[--counter->pmus];

		if (event->page != MAP_FAILED)
			munmap(event->page, sysconf(_SC_PAGESIZE));
		close(event->fd);
	}
}

static inline int armv7_counter_read_event(const struct armv7_counter_event *event,
					   struct armv7_counter_reading *reading)
{
	ssize_t size;

	memset(reading, 0, sizeof(*reading));
	size = read(event->fd, reading, sizeof(*reading));
	/* A pinned event that has lost its counter reads as an empty file. */
	if (!size)
		errno = EBUSY;
	return size > 0 ? 0 : -1;
}

/* Store the first line of each file that matches, and return how many do. */
static inline size_t armv7_counter_sysfs(const char *pattern, char lines[][64])
{
	size_t count = 0;
	glob_t found;

	if (glob(pattern, 0, NULL, &found))
		return 0;
	for (size_t i = 0; i < found.gl_pathc && count < ARMV7_COUNTER_MAX_PMUS; i++) {
		FILE *file = fopen(found.gl_pathv[i], "re");

		if (file) {
			count += !!fgets(lines[count], sizeof(lines[0]), file);
			fclose(file);
		}
	}
	globfree(&found);
	return count;
}

static inline int armv7_counter_one_pmu_has_all_cpus(void)
{
	char own[ARMV7_COUNTER_MAX_PMUS][64], all[ARMV7_COUNTER_MAX_PMUS][64];

	return armv7_counter_sysfs(ARMV7_COUNTER_PMUS "cpus", own) == 1 &&
	       armv7_counter_sysfs("/sys/devices/system/cpu/possible", all) &&
	       !strcmp(own[0], all[0]);
}

static inline int armv7_counter_add(struct armv7_counter *counter, struct perf_event_attr attr,
				    int group_fd)
{
	struct armv7_counter_event *event = &counter->events[counter->pmus];

	attr.config1 |= ARMV7_COUNTER_RDPMC;
	event->fd = syscall(SYS_perf_event_open, &attr, 0, -1, group_fd, PERF_FLAG_FD_CLOEXEC);
	if (event->fd < 0 && errno == EACCES) {
		attr.config1 &= ~(uint64_t)ARMV7_COUNTER_RDPMC;
		event->fd = syscall(SYS_perf_event_open, &attr, 0, -1, group_fd,
				    PERF_FLAG_FD_CLOEXEC);
	}
	if (event->fd < 0)
		return -1;

	counter->pmus++;
	event->head_start = 0;
	event->page = (struct perf_event_mmap_page *)mmap(NULL, sysconf(_SC_PAGESIZE), PROT_READ,
							  MAP_SHARED, event->fd, 0);
	return event->page == MAP_FAILED ? -1 : 0;
}

/* Open an event on each PMU, or only one if @attr names its PMU or joins a group. */
static inline int armv7_counter_add_all(struct armv7_counter *counter,
					const struct perf_event_attr *attr, int group_fd)
{
	int generic = (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE) &&
		      !(attr->config >> 32);
	char types[ARMV7_COUNTER_MAX_PMUS][64];
	size_t pmus = armv7_counter_sysfs(ARMV7_COUNTER_PMUS "type", types);
	struct armv7_counter_reading reading;
	int64_t running = 0;

	if (pmus < 2 || group_fd >= 0 || (!generic && attr->type != PERF_TYPE_RAW))
		return armv7_counter_add(counter, *attr, group_fd);

	for (size_t i = 0; i < pmus; i++) {
		struct perf_event_attr own = *attr;

		if (generic)
			own.config |= (uint64_t)atoi(types[i]) << 32;
		else
			own.type = atoi(types[i]);
		if (armv7_counter_add(counter, own, -1))
			return -1;
	}
	for (size_t i = 0; i < pmus; i++) {
		if (armv7_counter_read_event(&counter->events[i], &reading))
			return -1;
		running += reading.running;
	}
	for (size_t i = 0; i < pmus; i++) {
		if (armv7_counter_read_event(&counter->events[i], &reading))
			return -1;
		counter->events[i].head_start = reading.enabled - running;
	}
	return 0;
}

/*
 * Open the event that @attr describes, on this thread. Its read_format has to
 * be 0. @group_fd is as for perf_event_open(). Return 0, or -1 and set errno.
 *
 * An event that joins no group is pinned, so it does not take turns with others.
 */
static inline int armv7_counter_open(struct armv7_counter *counter,
				     const struct perf_event_attr *attr, int group_fd)
{
	int always_runs = group_fd < 0 && armv7_counter_one_pmu_has_all_cpus();
	static struct perf_event_mmap_page no_index;
	struct perf_event_attr asking = *attr;

	if (attr->read_format) {
		errno = EINVAL;
		return -1;
	}
	asking.size = sizeof(asking);
	asking.pinned |= group_fd < 0;
	if (!always_runs)
		asking.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
				     PERF_FORMAT_TOTAL_TIME_RUNNING;

	counter->pmus = 0;
	if (armv7_counter_add_all(counter, &asking, group_fd)) {
		int cause = errno;

		armv7_counter_close(counter);
		errno = cause;
		return -1;
	}
	counter->fd = counter->events[0].fd;
	counter->page = always_runs ? counter->events[0].page : &no_index;
	return 0;
}

static inline int32_t armv7_counter_register(uint32_t number)
{
	uint32_t selected;
	int32_t value;

	if (number == 31) {
		__asm__ volatile("mrc p15, 0, %0, c9, c13, 0" : "=r" (value) : : "memory");
		return value;
	}
	/* PMSELR is put back, in case this is a signal handler that broke into a read. */
	__asm__ volatile("mrc p15, 0, %1, c9, c12, 5\n"
			 "mcr p15, 0, %2, c9, c12, 5\n"
			 ARMV7_COUNTER_ISB
			 "mrc p15, 0, %0, c9, c13, 2\n"
			 "mcr p15, 0, %1, c9, c12, 5"
			 : "=r" (value), "=&r" (selected) : "r" (number) : "memory");
	return value;
}

/* Only this CPU changes a page as we run, so ordering the compiler is enough. */
static inline uint32_t armv7_counter_version(const struct perf_event_mmap_page *page)
{
	uint32_t version;

	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	version = __atomic_load_n(&page->lock, __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return version;
}

/*
 * Sum the events without a system call, if @active has the hardware. The others
 * then stand still, and a move to their cluster would change @active's page.
 * Return whether the sum is complete.
 */
static inline int armv7_counter_sum_pages(const struct armv7_counter *counter,
					  const struct armv7_counter_event *active, uint64_t *count)
{
	uint32_t version, index;
	int64_t missed;

	do {
		version = armv7_counter_version(active->page);
		index = active->page->index;
		if (!index)
			return 0;
		*count = armv7_counter_register(index - 1);
		missed = active->page->time_enabled - active->head_start;
		for (int i = 0; i < counter->pmus; i++) {
			*count += counter->events[i].page->offset;
			missed -= counter->events[i].page->time_running;
		}
	} while (armv7_counter_version(active->page) != version);
	return missed <= 0;
}

/* The slower part of armv7_counter_read(), which also checks that no time was missed */
static __attribute__((__noinline__, __unused__))
int armv7_counter_sum(const struct armv7_counter *counter, uint64_t *count)
{
	int64_t missed = 0;

	for (int i = 0; i < counter->pmus; i++) {
		if (armv7_counter_sum_pages(counter, &counter->events[i], count))
			return 0;
	}

	*count = 0;
	for (int i = 0; i < counter->pmus; i++) {
		struct armv7_counter_reading reading;

		if (armv7_counter_read_event(&counter->events[i], &reading))
			return -1;
		if (!i)
			missed = reading.enabled - counter->events[i].head_start;
		*count += reading.count;
		missed -= reading.running;
	}
	if (missed <= 0)
		return 0;
	errno = EBUSY;
	return -1;
}

/*
 * Store the count so far. Return 0, or -1 and set errno. EBUSY means that the
 * event has been without a counter for some of the time, and has to be reopened.
 */
static inline int armv7_counter_read(const struct armv7_counter *counter, uint64_t *count)
{
	const struct perf_event_mmap_page *page = counter->page;
	uint32_t version, index;

	do {
		version = armv7_counter_version(page);
		index = page->index;
		if (!index)
			return armv7_counter_sum(counter, count);
		*count = armv7_counter_register(index - 1);
		*count += page->offset;
	} while (armv7_counter_version(page) != version);
	return 0;
}

/*
 * Add one to each of this thread's sw_incr events. Unless the thread has opened
 * a counter with CAP_PERFMON, this raises SIGILL.
 */
static inline void armv7_counter_increment(void)
{
	__asm__ volatile("mcr p15, 0, %0, c9, c12, 4\n"
			 ARMV7_COUNTER_ISB : : "r" (0x7fffffff) : "memory");
}

#endif
