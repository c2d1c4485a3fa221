// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

/* This header needs <stdint.h>, and does not include it. */
#include <libdrm/nouveau_drm.h>

#include "nouveau.h"

#define RENDER_NODES	"/sys/bus/platform/drivers/nouveau/*/drm/renderD*"
#define PASCAL_3D	0xc097
#define BUFFER_SIZE	4096
#define SEMAPHORE_WORD	256

/* A header for some words of data, which go to a method and those after it */
#define METHODS(first, count)	(1U << 29 | (count) << 16 | (first) >> 2)
#define SET_OBJECT		0x0000
#define SEMAPHORE_ADDRESS	0x0010
#define   RELEASE_ONE_WORD	(1 << 24 | 2)
#define SET_MACRO_SCRATCH	0x3400
#define CALL_MACRO		0x3800

#define LOW(number)	((uint32_t)(number))
#define HIGH(number)	((uint32_t)((number) >> 32))

/* Some versions of the header lack this request, and none has all the ioctls' numbers. */
struct engine_object {
	int channel;
	uint32_t handle;
	int class;
};

static int ask(const struct channel *channel, unsigned int command, void *argument, size_t size)
{
	return ioctl(channel->fd, _IOC(_IOC_READ | _IOC_WRITE, DRM_IOCTL_BASE,
				       DRM_COMMAND_BASE + command, size), argument);
}

static int open_render_node(void)
{
	char path[64];
	glob_t found;

	if (glob(RENDER_NODES, 0, NULL, &found)) {
		errno = ENODEV;
		return -1;
	}
	snprintf(path, sizeof(path), "/dev/dri/%s", basename(found.gl_pathv[0]));
	globfree(&found);
	return open(path, O_RDWR | O_CLOEXEC);
}

int channel_open(struct channel *channel)
{
	struct drm_nouveau_channel_alloc made = {};
	struct engine_object object = { .handle = 1, .class = PASCAL_3D };
	struct drm_nouveau_gem_new buffer = {
		.info.size = BUFFER_SIZE,
		.info.domain = NOUVEAU_GEM_DOMAIN_GART | NOUVEAU_GEM_DOMAIN_COHERENT,
	};

	*channel = (struct channel){ .fd = open_render_node(), .words = MAP_FAILED };
	if (channel->fd < 0 || ask(channel, DRM_NOUVEAU_CHANNEL_ALLOC, &made, sizeof(made)))
		return -1;
	channel->number = made.channel;
	object.channel = made.channel;
	if (ask(channel, DRM_NOUVEAU_GROBJ_ALLOC, &object, sizeof(object)) ||
	    ask(channel, DRM_NOUVEAU_GEM_NEW, &buffer, sizeof(buffer)))
		return -1;

	channel->handle = buffer.info.handle;
	channel->gpu_address = buffer.info.offset;
	channel->words = mmap(NULL, BUFFER_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, channel->fd,
			      buffer.info.map_handle);
	return channel->words == MAP_FAILED ? -1 : 0;
}

int channel_submit(struct channel *channel, const struct qemu_gpu_ctxsw_context *work)
{
	uint64_t semaphore = channel->gpu_address + SEMAPHORE_WORD * sizeof(uint32_t);
	/* The model takes its first macro to be a program with these slices. */
	const uint32_t commands[] = {
		METHODS(SET_OBJECT, 1), PASCAL_3D,
		METHODS(SET_MACRO_SCRATCH, 5), LOW(work->slice_ns), HIGH(work->slice_ns),
		LOW(work->slices), HIGH(work->slices), work->preempt,
		METHODS(CALL_MACRO, 1), 0,
		METHODS(SEMAPHORE_ADDRESS, 4), HIGH(semaphore), LOW(semaphore), 1, RELEASE_ONE_WORD,
	};
	struct drm_nouveau_gem_pushbuf_bo buffer = {
		.handle = channel->handle,
		.write_domains = NOUVEAU_GEM_DOMAIN_GART,
		.valid_domains = NOUVEAU_GEM_DOMAIN_GART,
	};
	struct drm_nouveau_gem_pushbuf_push push = { .length = sizeof(commands) };
	struct drm_nouveau_gem_pushbuf request = {
		.channel = channel->number,
		.nr_buffers = 1,
		.buffers = (uintptr_t)&buffer,
		.nr_push = 1,
		.push = (uintptr_t)&push,
	};

	memcpy(channel->words, commands, sizeof(commands));
	channel->words[SEMAPHORE_WORD] = 0;
	return ask(channel, DRM_NOUVEAU_GEM_PUSHBUF, &request, sizeof(request));
}

int channel_wait(const struct channel *channel)
{
	struct drm_nouveau_gem_cpu_prep request = { .handle = channel->handle };

	/* nouveau gives up after 30 seconds. */
	while (ask(channel, DRM_NOUVEAU_GEM_CPU_PREP, &request, sizeof(request))) {
		if (errno != EBUSY)
			return -1;
	}
	if (channel->words[SEMAPHORE_WORD])
		return 0;
	errno = EIO;
	return -1;
}

void channel_close(struct channel *channel)
{
	if (channel->words != MAP_FAILED)
		munmap(channel->words, BUFFER_SIZE);
	close(channel->fd);
}
