// SPDX-License-Identifier: GPL-2.0
/*
 * Actors for the emulated MI210: ROCm processes that are killed, a profiler, and resets
 *
 * A reset in stock amdgpu locks the GPU before it stops the job schedulers, and a job that
 * runs in between trips a lockdep assertion. Starting and ending a process both make jobs,
 * so those share the GPU's lock, and a reset has it alone.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stress.h"
#include "system.h"

/* amdgpu frees the memory of a process within this time after its exit. */
#define CLEAN_UP_S	4

/* The helper writes to @ready once it has waves. */
static pid_t start_helper(int ready)
{
	static const char *const roles[] = { "queue", "session", "toggle", "toggle", "job" };
	const char *role = ONE_OF(roles);
	pid_t pid = fork();

	if (pid < 0)
		fault("cannot fork");
	if (pid)
		return pid;

	/* It fails with a message whenever the GPU is reset. */
	dup2(open("/dev/null", O_WRONLY), 2);
	dup2(ready, 3);
	closefrom(4);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* With an equal share of the CPUs, it would take minutes to make its queue. */
	setpriority(PRIO_PROCESS, 0, -15);
	execlp("pc_helper", "pc_helper", role, "0x1200400000", NULL);
	_exit(127);
}

void rocm_step(void)
{
	int lock = lock_gpu(LOCK_SH), ready[2];
	pid_t pid;

	if (pipe(ready))
		fault("cannot make a pipe");
	pid = start_helper(ready[1]);
	close(ready[1]);

	/* Some are killed while they start. */
	if (poll(&(struct pollfd){ ready[0], POLLIN }, 1, one_in(4) ? (int)below(8000) : -1) > 0) {
		close(lock);
		nap(20000);
		lock = lock_gpu(LOCK_SH);
	}
	kill(pid, one_in(2) ? SIGKILL : SIGTERM);
	waitpid(pid, NULL, 0);
	close(ready[0]);
	close(lock);
	nap(2000);
}

/* The other actors' events seldom sample, and seldom last until a ROCm process has waves. */
void profiler_step(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = read_number(PMUS "gpu_pc_0/type"),
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_RAW,
	};
	size_t size = (1 + 8) * getpagesize();
	int fd = syscall(SYS_perf_event_open, &attr, -1, some_cpu(), -1, 0);
	void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (ring != MAP_FAILED) {
		nap(8000);
		ring_drain(ring, &attr);
		munmap(ring, size);
	}
	close(fd);
	nap(2000);
}

/* This does not unload amdgpu, which leaks its DMA rings and would hide other leaks. */
void amdgpu_step(void)
{
	int lock;

	nap(16000);
	lock = lock_gpu(LOCK_EX | LOCK_NB);
	if (lock < 0)
		return;
	sleep(CLEAN_UP_S);
	try_to_read(some_file(DEBUGFS "dri/*/amdgpu_gpu_recover"));
	close(lock);
	tally(RESETS);
}
