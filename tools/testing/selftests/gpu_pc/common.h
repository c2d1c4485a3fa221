/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The GPU that runs waves, and its PMU; see also ../lib/gpu.h
 */
#ifndef COMMON_H
#define COMMON_H

#include <linux/perf_gpu_pc.h>
#include <linux/qemu_gpu_pc.h>

#include "gpu.h"

#define PMU		"/sys/bus/event_source/devices/gpu_pc_0/"

/* The encodings and the selector's resting value, as the manuals give them */
enum { SAMPLES, EMPTY, JUNK, TORN, OWNERLESS, LOST, OUTCOMES };
#define METHOD(method)	((method) << 4)
#define BROADCAST	0xe0000000LL

/* The most probes in a step, by which a count may differ from what is due */
#define STEP		8

/* An interval that the sampler can keep, in microseconds and in nanoseconds */
#define BRISK_US	(32 * cu_count() * probe_slowdown())
#define BRISK_NS	(BRISK_US * US)
/* The time that so many probes take at that interval */
#define PROBES_NS(probes) ((probes) * BRISK_NS / cu_count())

/* An address whose two halves are both telling */
#define CODE		0x1200400000ULL
#define CODE_SIZE	0x1000

/* What sampling() asks for */
struct sample {
	struct perf_event_header header;
	__u64 ip;
	__u32 pid, tid;
	__u64 time;
	__u64 addr;
	__u32 size;
	struct gpu_pc_wave wave;
};

/* Call this first in main(). */
void pc_prepare(void);
bool is_amdgpu(void);
/* End all processes with waves, and undo set_key(). */
void pc_restore(void);

struct perf_event_attr every(__u64 config, __u64 interval);
struct perf_event_attr sampling(__u64 interval);
long cu_count(void);
int probe_slowdown(void);
long long session_number(const char *file);

/* Keep waves in CODE_SIZE bytes from an address, until the result is closed; not on amdgpu. */
int device_waves_at(__u64 start);
/* The same on any GPU, in a new process that waits to be killed */
pid_t process_at(__u64 start);
/* On amdgpu, start pc_helper. It writes a byte to file 3 when it is ready, and ends on SIGTERM. */
pid_t start_helper(const char *role, __u64 start);
/* Its waves are gone when this returns. */
void kill_process(pid_t pid);

static inline bool lies_at(const struct sample *sample, __u64 start)
{
	return sample->ip - start < CODE_SIZE;
}

/* What became of the probes of some time */
struct outcomes {
	long long of[OUTCOMES];
	long long all;
	/* The number of probes that the interval called for */
	long long due;
};

/* Count at the interval BRISK_US, for as long as some probes should take. */
struct outcomes watch(int probes);
/* Move the sampler's thread, and return whether there is one. */
bool move_sampler(int cpu);

/* Freeing the last test's rings takes the CPU for longer than an interval. */
#define SETTLE_NS (200 * MS)

#endif
