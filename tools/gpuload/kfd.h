/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Work for the emulated MI210, through amdkfd. Each function exits with a message if it fails.
 */
#ifndef GPULOAD_KFD_H
#define GPULOAD_KFD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ROCm 5 has no folder for it. */
#if __has_include("hsakmt.h")
#include <hsakmt.h>
#else
#include <hsakmt/hsakmt.h>
#endif

#define KFD_FOREVER 0

struct kfd_gpu {
	/* Its number for libhsakmt */
	HSAuint32 node;
	unsigned int wave_slots;
};

struct kfd_queue {
	const struct kfd_gpu *gpu;
	HsaQueueResource resource;
	struct aql_dispatch *ring;
	struct kernel_descriptor *descriptors;
};

/* Open the GPU of a number, counting from 0. A real one is refused. */
struct kfd_gpu kfd_open(unsigned int number);

/* Return zeroed memory that the GPU has at the same address, which is any if @address is 0. */
void *kfd_allocate(uint64_t address, size_t size);
void kfd_free(void *memory, size_t size);

void kfd_queue_create(struct kfd_queue *queue, const struct kfd_gpu *gpu);
/* Its waves are gone when this returns. */
void kfd_queue_destroy(struct kfd_queue *queue);
/* Fill the GPU with waves of the code at @entry for a time. Return false if the queue is full. */
bool kfd_dispatch(struct kfd_queue *queue, uint64_t entry, uint32_t nanoseconds);

#endif
