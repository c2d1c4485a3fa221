// SPDX-License-Identifier: GPL-2.0
/*
 * Actors for the emulated GP10B: clients of nouveau, and the driver's going and coming
 *
 * Stock nouveau does not survive an unbind while it has a client. So clients share the
 * GPU's lock, and an unbind has it alone.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "context.h"
#include "module.h"
#include "stress.h"

#define DRIVER "/sys/bus/platform/drivers/nouveau/"

void channel_step(void)
{
	int lock = lock_gpu(LOCK_SH);

	for (int left = lock < 0 ? 0 : 1 + below(3); left; left--) {
		struct qemu_gpu_ctxsw_context work = { 100000 << below(10), below(2000), below(4) };
		int fd = context_open(0);

		if (context_create(fd, &work))
			fault("nouveau made no channel: %m");
		ioctl(fd, QEMU_GPU_CTXSW_RUN);
		tally(CHANNELS);
		nap(1500);
	}
	context_close_channels();
	close(lock);
	nap(3000);
}

void nouveau_step(void)
{
	char *name = strdupa(try_to_read(PMUS "gpu_ctxsw_0/gpu"));
	int lock;

	nap(10000);
	lock = lock_gpu(LOCK_EX | LOCK_NB);
	if (lock < 0)
		return;
	if (one_in(3)) {
		if (!syscall(SYS_delete_module, "nouveau", O_NONBLOCK))
			module_load("/kernel/modules/nouveau.ko");
	} else if (try_to_write(DRIVER "unbind", name)) {
		try_to_write(DRIVER "bind", name);
	}
	if (!exists(DRIVER "*.gpu"))
		fault("nouveau did not come back");
	close(lock);
	tally(BINDS);
}
