// SPDX-License-Identifier: GPL-2.0
/*
 * Actors that give the emulated GPUs work, some of it impossible
 */
#include <fcntl.h>
#include <linux/qemu_gpu_ctxsw.h>
#include <linux/qemu_gpu_pc.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "stress.h"

static int files[4] = { -1, -1, -1, -1 };

/* Return an open device file, or -1 if this step went into closing one. */
static int some_device(const char *pattern)
{
	int *fd = &ONE_OF(files);

	nap(400);
	if (one_in(10))
		fail_soon(8);
	if (*fd < 0) {
		*fd = open(some_file(pattern) ?: "", O_RDWR);
	} else if (one_in(4)) {
		close(*fd);
		*fd = -1;
	}
	return *fd;
}

void context_step(void)
{
	/* Much shorter slices would keep the emulator from running the CPUs. */
	struct qemu_gpu_ctxsw_context context = {
		.slice_ns = one_in(10) ? below(100) : 100000 << below(10),
		.slices = one_in(10) ? odd_number() : below(2000),
		.preempt = below(5),
	};
	struct qemu_gpu_ctxsw_result result;
	int fd = some_device("/dev/qemu-gpu-ctxsw*");

	ioctl(fd, QEMU_GPU_CTXSW_CREATE, &context);
	ioctl(fd, QEMU_GPU_CTXSW_RUN);
	ioctl(fd, QEMU_GPU_CTXSW_RESULT, one_in(10) ? NULL : &result);
	fail_no_more();
	if (one_in(10)) {
		ualarm(50000, 50000);
		ioctl(fd, QEMU_GPU_CTXSW_WAIT);
		ualarm(0, 0);
	}
}

void wave_step(void)
{
	struct qemu_gpu_pc_range ranges[4];
	struct qemu_gpu_pc_work work = {
		.ranges = (uintptr_t)ranges,
		.count = one_in(20) ? odd_number() : 1 + below(ARRAY_SIZE(ranges)),
	};
	int fd = some_device("/dev/qemu-gpu-pc*");

	for (int i = 0; i < ARRAY_SIZE(ranges); i++) {
		ranges[i].start = one_in(10) ? odd_number() : dice() >> 20 << 2;
		ranges[i].size = one_in(10) ? odd_number() : 4 + 4 * below(1000);
		ranges[i].weight = one_in(10) ? odd_number() : 1 + below(100);
	}
	ioctl(fd, one_in(6) ? QEMU_GPU_PC_STOP : QEMU_GPU_PC_RUN, &work);
	fail_no_more();
}
