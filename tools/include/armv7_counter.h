/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Read an ARMv7 performance counter without a system call
 *
 * A counter belongs to the thread that opens it: no other thread, and no child,
 * may use it. Opening needs CAP_PERFMON. Reads are quick while the sysctl
 * kernel.perf_user_access is 1 and nobody else has an event on the CPU. They
 * fall back to read() otherwise, and are right either way.
 */
#ifndef ARMV7_COUNTER_H
#define ARMV7_COUNTER_H

#include <errno.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* For perf_event_attr.config1 */
#define ARMV7_COUNTER_RDPMC	(1 << 1)

struct armv7_counter {
	int fd;
	struct perf_event_mmap_page *page;
};

/*
 * Open the event that @attr describes, on this thread. Its read_format has to
 * be 0. @group_fd is as for perf_event_open(). Return 0, or -1 and set errno.
 */
static inline int armv7_counter_open(struct armv7_counter *counter,
				     const struct perf_event_attr *attr, int group_fd)
{
	struct perf_event_attr asking = *attr;
	void *page;

	if (attr->read_format) {
		errno = EINVAL;
		return -1;
	}
	asking.size = sizeof(asking);
	asking.config1 |= ARMV7_COUNTER_RDPMC;
	counter->fd = syscall(SYS_perf_event_open, &asking, 0, -1, group_fd, PERF_FLAG_FD_CLOEXEC);
	if (counter->fd < 0)
		return -1;

	page = mmap(NULL, sysconf(_SC_PAGESIZE), PROT_READ, MAP_SHARED, counter->fd, 0);
	if (page == MAP_FAILED) {
		int cause = errno;

		close(counter->fd);
		errno = cause;
		return -1;
	}
	counter->page = (struct perf_event_mmap_page *)page;
	return 0;
}

static inline void armv7_counter_close(struct armv7_counter *counter)
{
	munmap(counter->page, sysconf(_SC_PAGESIZE));
	close(counter->fd);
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
			 "isb\n"
			 "mrc p15, 0, %0, c9, c13, 2\n"
			 "mcr p15, 0, %1, c9, c12, 5"
			 : "=r" (value), "=&r" (selected) : "r" (number) : "memory");
	return value;
}

/* Store the count so far. Return 0, or -1 and set errno. */
static inline int armv7_counter_read(const struct armv7_counter *counter, uint64_t *count)
{
	const struct perf_event_mmap_page *page = counter->page;
	ssize_t size;

	/* Only this CPU changes the page as we run, so ordering the compiler is enough. */
	for (;;) {
		uint32_t version = __atomic_load_n(&page->lock, __ATOMIC_RELAXED), index;

		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		index = page->index;
		if (!index)
			break;
		*count = armv7_counter_register(index - 1);
		*count += page->offset;
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		if (__atomic_load_n(&page->lock, __ATOMIC_RELAXED) == version)
			return 0;
	}

	size = read(counter->fd, count, sizeof(*count));
	/* A pinned event that has lost its counter reads as an empty file. */
	if (!size)
		errno = EBUSY;
	return size > 0 ? 0 : -1;
}

/*
 * Add one to each of this thread's sw_incr events. Unless the thread has a
 * counter open, this raises SIGILL.
 */
static inline void armv7_counter_increment(void)
{
	__asm__ volatile("mcr p15, 0, %0, c9, c12, 4\n"
			 "isb" : : "r" (0x7fffffff) : "memory");
}

#endif
