/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A context with known work, on the test device or on the emulated GP10B
 *
 * A context is named by a descriptor from context_open(), which takes the RUN and RESULT
 * ioctls of <linux/qemu_gpu_ctxsw.h>. The functions return -1 and set errno if they fail.
 */
#ifndef CONTEXT_H
#define CONTEXT_H

#include <linux/qemu_gpu_ctxsw.h>
#include <stdbool.h>

bool gpu_is_gp10b(void);

/* The result lasts until the next call. */
const char *context_path(unsigned int gpu);
int context_open(unsigned int gpu);

/* On the GP10B, a context may have no slices. It then only keeps the engine on. */
int context_create(int fd, const struct qemu_gpu_ctxsw_context *work);

/* Wait until it has used its slices. EIO means that a reset took them. */
int context_finish(int fd);

void context_close(int fd);

/* nouveau cannot be unbound while it has a client. */
void context_close_channels(void);

#endif
