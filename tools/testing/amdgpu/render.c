// SPDX-License-Identifier: GPL-2.0
/*
 * A job for the render node, such as Mesa would submit, which runs in a graphics VMID
 */
#include <drm/amdgpu_drm.h>
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>

#include "client.h"

#define PACKET(opcode, dwords)	(3U << 30 | ((dwords) - 1) << 16 | (opcode) << 8)
#define SET_SH_REG		0x76
#define DISPATCH_DIRECT		0x15
#define COMPUTE_NUM_THREAD_X	0x207
#define COMPUTE_PGM_LO		0x20c

static void call(int fd, unsigned long request, void *argument)
{
	if (ioctl(fd, request, argument))
		err(1, "the render node's ioctl %#lx", _IOC_NR(request));
}

static __u32 *allocate(int fd, __u64 address, size_t size)
{
	union drm_amdgpu_gem_create create = {
		.in = {
			.bo_size = size,
			.domains = AMDGPU_GEM_DOMAIN_GTT,
			.domain_flags = AMDGPU_GEM_CREATE_VM_ALWAYS_VALID,
		},
	};
	struct drm_amdgpu_gem_va map = {
		.operation = AMDGPU_VA_OP_MAP,
		.flags = AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_EXECUTABLE,
		.va_address = address,
		.map_size = size,
	};
	union drm_amdgpu_gem_mmap offset = {};
	void *memory;

	call(fd, DRM_IOCTL_AMDGPU_GEM_CREATE, &create);
	map.handle = create.out.handle;
	call(fd, DRM_IOCTL_AMDGPU_GEM_VA, &map);
	offset.in.handle = create.out.handle;
	call(fd, DRM_IOCTL_AMDGPU_GEM_MMAP, &offset);
	memory = mmap(NULL, size, PROT_WRITE, MAP_SHARED, fd, offset.out.addr_ptr);
	if (memory == MAP_FAILED)
		err(1, "mapping a buffer");
	return memory;
}

int render_run(__u64 start)
{
	const __u32 packets[] = {
		PACKET(SET_SH_REG, 4), COMPUTE_NUM_THREAD_X, 64, 1, 1,
		PACKET(SET_SH_REG, 3), COMPUTE_PGM_LO, start >> 8, start >> 40,
		PACKET(DISPATCH_DIRECT, 4), ~0U, ~0U, 1, 1,
	};
	union drm_amdgpu_ctx context = { .in.op = AMDGPU_CTX_OP_ALLOC_CTX };
	struct drm_amdgpu_cs_chunk_ib buffer = {
		.va_start = start + CODE_SIZE,
		.ib_bytes = sizeof(packets),
		.ip_type = AMDGPU_HW_IP_COMPUTE,
	};
	struct drm_amdgpu_cs_chunk chunk = {
		AMDGPU_CHUNK_ID_IB, sizeof(buffer) / 4, (unsigned long)&buffer
	};
	__u64 chunks[] = { (unsigned long)&chunk };
	union drm_amdgpu_cs job = { .in = { .num_chunks = 1, .chunks = (unsigned long)chunks } };
	glob_t nodes;
	__u32 *code;
	int fd;

	/* The later nodes are for the partitions of larger GPUs. */
	if (glob("/dev/dri/renderD*", 0, NULL, &nodes))
		errx(1, "there is no render node");
	fd = open(nodes.gl_pathv[0], O_RDWR);
	call(fd, DRM_IOCTL_AMDGPU_CTX, &context);

	code = allocate(fd, start, 2 * CODE_SIZE);
	write_kernel(code);
	memcpy(code + CODE_SIZE / 4, packets, sizeof(packets));
	job.in.ctx_id = context.out.alloc.ctx_id;
	call(fd, DRM_IOCTL_AMDGPU_CS, &job);
	return fd;
}
