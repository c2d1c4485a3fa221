// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "context.h"
#include "nouveau.h"

#define BOARD "/dev/qemu-gp10b"

/* The channel of each context on the GP10B */
static struct entry {
	struct entry *next;
	int fd;
	struct channel channel;
} *entries;

static struct entry **find(int fd)
{
	struct entry **link = &entries;

	while (*link && (*link)->fd != fd)
		link = &(*link)->next;
	return link;
}

bool gpu_is_gp10b(void)
{
	return !access(BOARD, F_OK);
}

const char *context_path(unsigned int gpu)
{
	static char path[32];

	if (!gpu && gpu_is_gp10b())
		return BOARD;
	snprintf(path, sizeof(path), "/dev/qemu-gpu-ctxsw%u", gpu);
	return path;
}

int context_open(unsigned int gpu)
{
	return open(context_path(gpu), O_RDWR | O_CLOEXEC);
}

int context_create(int fd, const struct qemu_gpu_ctxsw_context *work)
{
	struct entry *entry;

	if (!gpu_is_gp10b())
		return ioctl(fd, QEMU_GPU_CTXSW_CREATE, work);

	entry = malloc(sizeof(*entry));
	if (!entry)
		return -1;
	*entry = (struct entry){ .next = entries, .fd = fd };
	entries = entry;
	if (channel_open(&entry->channel) || ioctl(fd, QEMU_GPU_CTXSW_WATCH, entry->channel.number))
		return -1;
	return work->slices ? channel_submit(&entry->channel, work) : 0;
}

int context_finish(int fd)
{
	struct entry *entry = *find(fd);

	return entry ? channel_wait(&entry->channel) : ioctl(fd, QEMU_GPU_CTXSW_WAIT);
}

void context_close(int fd)
{
	struct entry **link = find(fd), *entry = *link;

	/* This ends the work, which closing the channel would wait for. */
	close(fd);
	if (entry) {
		channel_close(&entry->channel);
		*link = entry->next;
		free(entry);
	}
}

void context_close_channels(void)
{
	while (entries)
		context_close(entries->fd);
}
