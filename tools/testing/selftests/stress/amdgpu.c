// SPDX-License-Identifier: GPL-2.0
/*
 * Actors for the emulated MI210: ROCm processes that are killed at any point, and resets
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stress.h"

void rocm_step(void)
{
	static const char *const roles[] = { "queue", "session", "toggle", "toggle", "job" };
	const char *role = ONE_OF(roles);
	pid_t pid = fork();

	if (!pid) {
		int null = open("/dev/null", O_WRONLY);

		/* It fails with a message whenever the GPU is reset. */
		dup2(null, 2);
		dup2(null, 3);
		closefrom(4);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		execlp("pc_helper", "pc_helper", role, "0x1200400000", NULL);
		_exit(127);
	}
	if (pid < 0)
		return;
	nap(8000);
	kill(pid, one_in(2) ? SIGKILL : SIGTERM);
	waitpid(pid, NULL, 0);
	nap(2000);
}

/* This does not unload amdgpu, which leaks its DMA rings and would hide other leaks. */
void amdgpu_step(void)
{
	nap(20000);
	try_to_read(some_file(DEBUGFS "dri/*/amdgpu_gpu_recover"));
	tally(MISDEEDS);
}
