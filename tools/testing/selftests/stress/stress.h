/* SPDX-License-Identifier: GPL-2.0 */
/*
 * pmu_stress runs several actors, each a process that takes random steps. Any
 * call may fail: what is under test is that the kernel survives.
 */
#ifndef STRESS_H
#define STRESS_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/types.h>

#include "kselftest.h"

#define PMUS	"/sys/bus/event_source/devices/"
#define DEBUGFS	"/sys/kernel/debug/"
#define GP10B	"/dev/qemu-gp10b"

/* pmu_stress.c */
/* Fail the run, from any actor. */
void fault(const char *format, ...) __attribute__((format(printf, 1, 2), noreturn));
pid_t some_actor(void);

/* What the run got to see, so that one in which nothing worked does not pass */
enum tally {
	OPENED, OURS, REFUSED, RECORDS, KILLS, HOTPLUGS, BINDS, RESETS, MISDEEDS, SNAPSHOTS,
	CHANNELS, TALLIES
};

void tally(enum tally what);

/* dice.c */
void dice_seed(__u64 seed);
__u64 dice(void);
unsigned int below(unsigned int limit);
bool one_in(unsigned int tries);
/* A number that is likelier than others to be an edge */
__u64 odd_number(void);
#define ONE_OF(...) ((__VA_ARGS__)[below(ARRAY_SIZE(__VA_ARGS__))])
/* Return the name of a random file that matches, or NULL. It lasts until the next call. */
const char *some_file(const char *pattern);
/* How many times shorter than stated all pauses are */
extern unsigned int tempo;
void nap(unsigned int most_ms);

/* attr.c */
struct request {
	struct perf_event_attr attr;
	int pmu;
	pid_t pid;
	int cpu;
};

void attr_find_pmus(void);
int some_cpu(void);
/* Make up an event. It is likely to suit the group of @leader, if there is one. */
struct request attr_invent(const struct request *leader);

/* ring.c */
void ring_drain(struct perf_event_mmap_page *ring, const struct perf_event_attr *attr);

/* snapshots.c */
void snapshots_prepare(void);
/* A program that can handle overflows, or -1 */
int snapshots_handler(void);

/* machine.c */
bool exists(const char *pattern);
bool try_to_write(const char *path, const char *text);
/* Return a file's first 64 KiB, until the next call; "" if it cannot be read. */
const char *try_to_read(const char *path);
/* Take a lock that all actors share, as flock() does. Closing the result unlocks it. */
int lock_gpu(int how);
/* Return whether some probes failed, and the first that lacked nothing did not. */
bool starve_probes(const char *driver);

/* failures.c */
/* Set up the kernel, and then each process. */
void fail_allow(void);
void fail_prepare(void);
/*
 * Make one of the calling thread's next few allocations or user copies fail; or,
 * none. A signal that is handled in between may turn into SIGSEGV.
 */
void fail_at(unsigned int nth);
void fail_soon(unsigned int within);
void fail_no_more(void);
bool fail_happened(void);

/* The actors' steps */
void client_step(void);
void context_step(void);
void wave_step(void);
void rocm_step(void);
void profiler_step(void);
void amdgpu_step(void);
void channel_step(void);
void nouveau_step(void);
void snapshot_step(void);
void hotplug_step(void);
void device_step(void);
void file_step(void);
void model_step(void);

#endif
