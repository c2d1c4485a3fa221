/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A channel of nouveau on the emulated GP10B. The functions return -1 and set errno if they
 * fail.
 */
#ifndef NOUVEAU_H
#define NOUVEAU_H

#include <linux/qemu_gpu_ctxsw.h>
#include <stdint.h>

struct channel {
	int fd;
	int number;
	/* One buffer holds the commands and the semaphore. */
	uint32_t handle;
	uint64_t gpu_address;
	uint32_t *words;
};

/* Make a channel with a graphics context. Even after a failure, it has to be closed. */
int channel_open(struct channel *channel);
int channel_submit(struct channel *channel, const struct qemu_gpu_ctxsw_context *work);
/* Wait until the work is done. EIO means that nouveau has killed the channel. */
int channel_wait(const struct channel *channel);
void channel_close(struct channel *channel);

#endif
