/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the ARMv7 tests share. Most need --icount, where an instruction is a
 * cycle and a nanosecond.
 */
#ifndef COMMON_H
#define COMMON_H

#include "perf.h"
#include "system.h"

#define PMUS		"/sys/bus/event_source/devices/"
#define USER_ACCESS	"/proc/sys/kernel/perf_user_access"

/* Raw codes */
#define SW_INCR		0x00
#define INSTRUCTIONS	0x08
#define CPU_CYCLES	0x11
#define CYCLES		0xff

enum modes { ALL, USER, KERNEL };

/* Run 1000 instructions for each round, and one to return. */
void spin(unsigned long rounds);
void spin_elsewhere(unsigned long rounds);
extern const char spin_end[], spin_elsewhere_end[];

/* If @really, write PMSELR and return what it then holds; otherwise return 99. */
int select_in_arm(int counter, bool really);
int select_in_thumb(int counter, bool really);

/* A disabled event that counts, or that samples if @period is not 0 */
struct perf_event_attr raw_event(int code, enum modes modes, __u64 period);

/* Open an enabled member of @leader's group. */
struct event open_sibling(struct event *leader, int code, enum modes modes);

/* Spend 70% of about a second in spin() and 30% in spin_elsewhere(), in turns of random length. */
void spin_70_to_30(void);

/* Return the count of an event that is enabled just for spin(@rounds). */
__u64 count_spin(struct event *event, unsigned long rounds);

/* As fork(), for a child that takes turns with the caller at each sched_yield() */
pid_t fork_partner(void);
/* Start a task that gives the CPU straight back, so that sched_yield() switches twice. */
pid_t start_partner(void);
void stop_task(pid_t pid);

/* Write to the PMU's file "increment". */
void increment_by_file(const char *times);

struct profile {
	/* Samples, and their periods summed */
	__u64 samples, events;
	/* Those sums for the samples in each place */
	__u64 in_spin, elsewhere, in_kernel;
	__u64 lost, throttles;
};

/* Empty the ring of an event from raw_event(). */
struct profile take_profile(struct event *event);

#endif
