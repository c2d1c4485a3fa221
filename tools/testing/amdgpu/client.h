/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ROCm process, made of libhsakmt's calls. What is not itself under test ends the program
 * if it fails.
 */
#ifndef CLIENT_H
#define CLIENT_H

#include <linux/kfd_pc_sample.h>

#include "common.h"
#include "kfd.h"

#define TRAP_INTERVAL_US	(200 * slowdown())
#define TRAP_INTERVAL_NS	(TRAP_INTERVAL_US * US)
#define TRAP_CAPACITY		16384
/* Where the handler is said to be. The model runs no code. */
#define HANDLER			0x10000

/* The memory of ROCr's trap handler. Only the first half of the buffer is used here. */
struct trap_sample {
	__u64 pc, exec;
	__u32 workgroup[4], hw_id, reserved[3];
	__u64 clock, dispatch;
};

struct trap_buffer {
	__u64 claimed, capacity;
	__u32 done, rest[11];
	struct trap_sample samples[TRAP_CAPACITY];
};

struct client {
	struct kfd_gpu gpu;
	struct kfd_queue queue;
	/* The handler's data is the address of its buffer. */
	struct trap_buffer **handler_data;
	struct trap_buffer *buffer;
	HsaPcSamplingTraceId session;
	/* For ioctls whose errno libhsakmt would hide */
	int fd;
	__u32 gpu_id;
};

/* Fill CODE_SIZE bytes with one kernel. */
void write_kernel(__u32 *code);

/* Open the GPU, with a trap handler that has no buffer, as ROCr's has without a session. */
void client_open(struct client *client);
/* Keep waves at an address. */
void client_run(struct client *client, __u64 start);
void client_create_session(struct client *client);
/* The handler has its buffer only from just before the start until just after the stop. */
void client_start(struct client *client);
void client_stop(struct client *client);

/* Each of these returns 0 or an errno. */
int client_ioctl(struct client *client, struct kfd_ioctl_pc_sample_args *args);
int client_debug_self(struct client *client, bool on);

/* Read a file of the PMU's folder host_trap, or wait for it to have a value. */
long trap_number(const char *file);
void await_trap_number(const char *file, long value);

/* Give the render node a job that keeps waves at an address. Return a file to keep open. */
int render_run(__u64 start);

#endif
