/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * /dev/qemu-gpu-ctxswN, the emulated GPU that switches contexts
 *
 * An open file can hold one context, which lasts until the file is closed. The
 * GPU gives each of its contexts a time slice in turn.
 *
 * With the emulated GP10B, contexts are made and awaited through nouveau. Its board
 * has /dev/qemu-gp10b, which takes only WATCH, RUN and RESULT.
 */
#ifndef _UAPI_LINUX_QEMU_GPU_CTXSW_H
#define _UAPI_LINUX_QEMU_GPU_CTXSW_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define QEMU_GPU_CTXSW_MAX_CONTEXTS	64
#define QEMU_GPU_CTXSW_MIN_SLICE_NS	100
#define QEMU_GPU_CTXSW_MAX_SLICE_NS	10000000000ULL

/* How a context stops when its slice is over */
enum qemu_gpu_ctxsw_preempt {
	QEMU_GPU_CTXSW_WFI,
	QEMU_GPU_CTXSW_GFXP,
	QEMU_GPU_CTXSW_CTAP,
	QEMU_GPU_CTXSW_CILP,
};

/**
 * struct qemu_gpu_ctxsw_context - a context, and the work that it has
 * @slice_ns: from the start of the switch to it until the start of the next
 * @slices: how many slices of work it has
 * @preempt: an &enum qemu_gpu_ctxsw_preempt
 * @slot: returns its place in the GPU, which decides its address and its turn
 *
 * A context that has used its last slice stays loaded until another has work.
 * One that is alone is saved and loaded again for each slice.
 */
struct qemu_gpu_ctxsw_context {
	__u64 slice_ns;
	__u64 slices;
	__u32 preempt;
	__u32 slot;
};

/**
 * struct qemu_gpu_ctxsw_result - what the GPU's scheduler did with a context
 * @loads: how often it was loaded
 * @resident_ns: for how long it has been loaded and not asked to leave
 * @first_start_ns: when it first ran, by the emulator's clock
 * @last_start_ns: when it last began to run
 * @now_ns: the time on that clock now
 *
 * These come from the emulator and not from the trace, which they can check.
 */
struct qemu_gpu_ctxsw_result {
	__u64 loads;
	__u64 resident_ns;
	__u64 first_start_ns;
	__u64 last_start_ns;
	__u64 now_ns;
};

/* Make the file's context, for the calling process. It does not run yet. */
#define QEMU_GPU_CTXSW_CREATE	_IOWR('Q', 0xe0, struct qemu_gpu_ctxsw_context)
/* Let all the contexts that have been made run, from the same instant. */
#define QEMU_GPU_CTXSW_RUN	_IO('Q', 0xe1)
/* Wait until the file's context has used its slices. EIO: a reset took them. */
#define QEMU_GPU_CTXSW_WAIT	_IO('Q', 0xe2)
#define QEMU_GPU_CTXSW_RESULT	_IOR('Q', 0xe3, struct qemu_gpu_ctxsw_result)
/*
 * Make a channel of nouveau the file's context; the argument is its number. When the calling
 * process closes the file, the channel's work ends. nouveau would spin until it was done.
 */
#define QEMU_GPU_CTXSW_WATCH	_IO('Q', 0xe4)

#endif
