/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The GPU that switches contexts, and its PMU; see also ../lib/gpu.h
 */
#ifndef COMMON_H
#define COMMON_H

#include "context.h"
#include "gpu.h"

#define PMU	"/sys/bus/event_source/devices/gpu_ctxsw_0/"
#define DEBUGFS	"/sys/kernel/debug/gpu_ctxsw_0/"
#define DRIVER	"/sys/bus/pci/drivers/qemu-gpu-ctxsw/"

/* The encodings, and the model's timings, as their manuals give them */
enum { SWITCHES, RESIDENCY, PREEMPT_TIME, SAVE_TIME, RESTORE_TIME, LOST, INVALID };
#define TAG(tag)	((tag) << 8)
#define RESETS		TAG(0xfe)
#define LAG_NS		(4 * MS)
#define SAVE_NS		1280
#define BETWEEN_NS	128
#define RESTORE_NS	960
#define PREEMPT_NS(kind) (2048 - 512 * (kind))

/* 100,000 switches a second, or what a debug kernel can keep up with */
#define FAST_NS		(10 * US * slowdown())

/* Call this first in main(). It finds out which GPU and driver the machine has. */
void ctxsw_prepare(void);

/* nouveau turns the engine off while there is no context, unlike the test device's driver. */
void keep_awake(void);
/* As restore_gpu(), after closing this process's channels */
void restore_ctxsw(void);

/* Bind the test device with a ring of this size. Return the size that the GPU then has. */
long resize_ring(long records);
/* Bind it with firmware that has the enable bit. The GP10B's has none. */
void use_enable_bit(void);

struct perf_event_attr sampling(__u64 config);

/* Return a count, once the documented lag has passed if this GPU has one. */
long long settled(struct event *event);
bool lags(void);

/* What sampling() asks for */
struct sample {
	struct perf_event_header header;
	__u32 pid, tid;
	__u64 time;
	__u64 addr;
	__u64 period;
};

/* Contexts of this process */
int context_new(long long slice_ns, long long slices, int preempt);
void contexts_run(void);
void context_wait(int fd);
struct qemu_gpu_ctxsw_result context_result(int fd);

/* A process with one context, which exits when that is done */
struct client {
	pid_t pid;
	/* Its context pointer, as the GPU's driver has announced it */
	__u64 pointer;
	struct qemu_gpu_ctxsw_result result;
	/* CLOCK_MONOTONIC_RAW less the emulator's clock */
	long long offset;
};

struct client *client_new(long long slice_ns, long long slices, int preempt);
/* Reap the clients that have exited, and return whether any is left. */
bool clients_run_on(void);
void clients_wait(void);
/* Have two clients cause an even number of switches, and wait for them. */
void make_switches(long long switches, long long slice_ns);
/* Put clients that have exited into the order of their turns, which a runlist decides. */
void sort_by_turn(struct client **clients, int number);

long long statistic(const char *name);

/* Return how often the model has seen its registers misused so far. */
long long misuse_count(void);

#endif
