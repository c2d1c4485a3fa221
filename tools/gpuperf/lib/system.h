/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Short forms of system calls
 */
#ifndef GPUPERF_SYSTEM_H
#define GPUPERF_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <time.h>

/* Return the time in nanoseconds, by the clock that BPF and our perf events also use. */
static inline uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

/* Make an epoll descriptor readable whenever another is. */
static inline bool wake_on(int epoll, int fd)
{
	return !epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN });
}

#endif
