// SPDX-License-Identifier: GPL-2.0
/*
 * Memory and AQL queues on the emulated MI210, by way of libhsakmt
 */
#include <err.h>
#include <stdio.h>
#include <unistd.h>

#include "kfd.h"

#define PACKETS		1024
#define PACKET_INVALID	1
#define PACKET_DISPATCH	2
#define WAVE_THREADS	64
/* In the model, a wave keeps its slot for this long. */
#define WAVE_NS		50000
#define QEMU_VENDOR	0x1af4

/* The HSA specification and LLVM's AMDGPU manual have these. Both are 64 bytes long. */
struct aql_dispatch {
	uint16_t type, dimensions;
	uint16_t workgroup[4];
	uint32_t grid[3];
	uint32_t segment_sizes[2];
	uint64_t descriptor, arguments, reserved, signal;
};

struct kernel_descriptor {
	uint64_t sizes[2];
	int64_t entry;
	uint64_t settings[5];
};

static void check(HSAKMT_STATUS status, const char *action)
{
	if (status != HSAKMT_STATUS_SUCCESS)
		errx(1, "%s: libhsakmt gives status %d", action, status);
}

/* A real GPU would execute the kernels, which get no arguments. */
static void refuse_silicon(int render_minor)
{
	unsigned int vendor = 0;
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), "/sys/class/drm/renderD%d/device/subsystem_vendor",
		 render_minor);
	file = fopen(path, "r");
	if (!file || fscanf(file, "%x", &vendor) != 1)
		err(1, "%s", path);
	fclose(file);
	if (vendor != QEMU_VENDOR)
		errx(1, "renderD%d is a real GPU, and this work is only for the emulated one",
		     render_minor);
}

struct kfd_gpu kfd_open(unsigned int number)
{
	HsaSystemProperties system;
	HsaNodeProperties node;
	unsigned int found = 0;

	check(hsaKmtOpenKFD(), "opening /dev/kfd");
	check(hsaKmtAcquireSystemProperties(&system), "listing the GPUs");
	for (HSAuint32 i = 0; i < system.NumNodes; i++) {
		check(hsaKmtGetNodeProperties(i, &node), "describing a GPU");
		if (node.NumFComputeCores && found++ == number) {
			refuse_silicon(node.DrmRenderMinor);
			return (struct kfd_gpu){ i, node.NumFComputeCores * node.MaxWavesPerSIMD };
		}
	}
	errx(1, "amdkfd has no GPU %u", number);
}

static size_t whole_pages(size_t size)
{
	return (size + getpagesize() - 1) / getpagesize() * getpagesize();
}

void *kfd_allocate(uint64_t address, size_t size)
{
	HsaMemFlags flags = {
		.ui32 = { .NonPaged = 1, .HostAccess = 1, .ExecuteAccess = 1 },
	};
	void *memory = (void *)(uintptr_t)address;

	flags.ui32.FixedAddress = address != 0;
	check(hsaKmtAllocMemory(0, whole_pages(size), flags, &memory), "allocating GPU memory");
	check(hsaKmtMapMemoryToGPU(memory, whole_pages(size), NULL), "mapping GPU memory");
	return memory;
}

void kfd_free(void *memory, size_t size)
{
	check(hsaKmtUnmapMemoryToGPU(memory), "unmapping GPU memory");
	check(hsaKmtFreeMemory(memory, whole_pages(size)), "freeing GPU memory");
}

void kfd_queue_create(struct kfd_queue *queue, const struct kfd_gpu *gpu)
{
	*queue = (struct kfd_queue){
		.gpu = gpu,
		.ring = kfd_allocate(0, PACKETS * sizeof(*queue->ring)),
		.descriptors = kfd_allocate(0, PACKETS * sizeof(*queue->descriptors)),
		.resource.Queue_read_ptr_aql = kfd_allocate(0, sizeof(HSAuint64)),
		.resource.Queue_write_ptr_aql = kfd_allocate(0, sizeof(HSAuint64)),
	};
	for (int i = 0; i < PACKETS; i++)
		queue->ring[i].type = PACKET_INVALID;
	check(hsaKmtCreateQueue(gpu->node, HSA_QUEUE_COMPUTE_AQL, 100, HSA_QUEUE_PRIORITY_NORMAL,
				queue->ring, PACKETS * sizeof(*queue->ring), NULL,
				&queue->resource),
	      "creating a queue");
}

void kfd_queue_destroy(struct kfd_queue *queue)
{
	check(hsaKmtDestroyQueue(queue->resource.QueueId), "destroying a queue");
	kfd_free(queue->ring, PACKETS * sizeof(*queue->ring));
	kfd_free(queue->descriptors, PACKETS * sizeof(*queue->descriptors));
	kfd_free((void *)queue->resource.Queue_read_ptr_aql, sizeof(HSAuint64));
	kfd_free((void *)queue->resource.Queue_write_ptr_aql, sizeof(HSAuint64));
}

bool kfd_dispatch(struct kfd_queue *queue, uint64_t entry, uint32_t nanoseconds)
{
	HsaQueueResource *resource = &queue->resource;
	uint64_t index = *resource->Queue_write_ptr_aql;
	uint64_t waves = (uint64_t)nanoseconds * queue->gpu->wave_slots / WAVE_NS + 1;
	struct kernel_descriptor *descriptor = &queue->descriptors[index % PACKETS];
	struct aql_dispatch *packet = &queue->ring[index % PACKETS];

	if (index - __atomic_load_n(resource->Queue_read_ptr_aql, __ATOMIC_ACQUIRE) == PACKETS)
		return false;

	descriptor->entry = entry - (uintptr_t)descriptor;
	*packet = (struct aql_dispatch){
		.type = PACKET_INVALID,
		.dimensions = 3,
		.workgroup = { WAVE_THREADS, 1, 1 },
		.grid = { WAVE_THREADS, waves, 1 },
		.descriptor = (uintptr_t)descriptor,
	};
	if (nanoseconds == KFD_FOREVER) {
		packet->grid[1] = UINT32_MAX;
		packet->grid[2] = UINT32_MAX;
	}

	__atomic_store_n(&packet->type, PACKET_DISPATCH, __ATOMIC_RELEASE);
	__atomic_store_n(resource->Queue_write_ptr_aql, index + 1, __ATOMIC_RELEASE);
	__atomic_store_n(resource->Queue_DoorBell_aql, index, __ATOMIC_RELEASE);
	return true;
}
