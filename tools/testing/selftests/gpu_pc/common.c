// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

#include "common.h"

#define DEVICE "/dev/qemu-gpu-pc0"

struct gpu gpu = { PMU, "qemu-gpu-pc", "pc" };

static pid_t processes[64];
static int process_count;

bool is_amdgpu(void)
{
	return !strcmp(gpu.driver, "amdgpu");
}

void pc_prepare(void)
{
	system_prepare();
	if (!strcmp(hwctl("pc.driver"), "amdgpu\n"))
		gpu.driver = "amdgpu";
}

void pc_restore(void)
{
	while (process_count)
		kill_process(processes[0]);
	if (is_amdgpu())
		restore_keys();
	else
		restore_gpu();
}

struct perf_event_attr every(__u64 config, __u64 interval)
{
	struct perf_event_attr attr = counting(config);

	attr.config2 = interval;
	return attr;
}

struct perf_event_attr sampling(__u64 interval)
{
	struct perf_event_attr attr = every(SAMPLES, interval);

	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
			   PERF_SAMPLE_RAW;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC_RAW;
	return attr;
}

long cu_count(void)
{
	static long known;

	if (!known)
		known = read_number(PMU "caps/compute_units");
	return known;
}

/* With lockdep, amdgpu takes a semaphore at each register access. */
int probe_slowdown(void)
{
	return is_amdgpu() && slowdown() > 1 ? 4 * slowdown() : slowdown();
}

long long session_number(const char *file)
{
	char path[128];

	snprintf(path, sizeof(path), PMU "wave_read/%s", file);
	return read_number(path);
}

int device_waves_at(__u64 start)
{
	struct qemu_gpu_pc_range range = { start, CODE_SIZE, 1 };
	struct qemu_gpu_pc_work work = { (unsigned long)&range, 1 };
	int fd = open(DEVICE, O_RDWR);

	if (fd < 0 || ioctl(fd, QEMU_GPU_PC_RUN, &work))
		err(1, DEVICE);
	return fd;
}

/* It must not keep its parent's events and waves alive. */
static void detach(int ready)
{
	dup2(ready, 3);
	closefrom(4);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static pid_t await_ready(pid_t pid, int ready[2])
{
	char byte;

	close(ready[1]);
	if (pid < 0 || read(ready[0], &byte, 1) != 1)
		errx(1, "a process did not start");
	close(ready[0]);
	processes[process_count++] = pid;
	return pid;
}

pid_t start_helper(const char *role, __u64 start)
{
	char address[24];
	int ready[2];
	pid_t pid;

	sprintf(address, "%#llx", start);
	if (pipe(ready))
		err(1, "pipe");
	pid = fork();
	if (!pid) {
		detach(ready[1]);
		execlp("pc_helper", "pc_helper", role, address, NULL);
		_exit(1);
	}
	return await_ready(pid, ready);
}

pid_t process_at(__u64 start)
{
	int ready[2];
	pid_t pid;

	if (is_amdgpu())
		return start_helper("queue", start);

	if (pipe(ready))
		err(1, "pipe");
	pid = fork();
	if (!pid) {
		detach(ready[1]);
		device_waves_at(start);
		if (write(3, "", 1) == 1)
			pause();
		_exit(1);
	}
	return await_ready(pid, ready);
}

void kill_process(pid_t pid)
{
	kill(pid, SIGTERM);
	waitpid(pid, NULL, 0);
	for (int i = 0; i < process_count; i++) {
		if (processes[i] == pid)
			processes[i] = processes[--process_count];
	}
}

struct outcomes watch(int probes)
{
	struct perf_event_attr leader = every(SAMPLES, BRISK_US);
	struct outcomes seen = {};
	struct event events[OUTCOMES];
	long long time;

	leader.disabled = 1;
	events[0] = open_on_gpu(leader);
	for (int i = 1; i < OUTCOMES; i++)
		events[i] = event_open_in(counting(i), -1, 0, events[0].fd);

	time = raw_ns();
	event_ioctl(&events[0], PERF_EVENT_IOC_ENABLE, 0);
	sleep_ns(PROBES_NS(probes));
	event_ioctl(&events[0], PERF_EVENT_IOC_DISABLE, 0);
	seen.due = (raw_ns() - time) / PROBES_NS(1);

	for (int i = OUTCOMES - 1; i >= 0; i--) {
		seen.of[i] = event_count(&events[i]);
		seen.all += seen.of[i];
		event_close(&events[i]);
	}
	return seen;
}

bool move_sampler(int cpu)
{
	bool moved = false;
	cpu_set_t set;
	glob_t tasks;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (glob("/proc/[0-9]*/comm", 0, NULL, &tasks))
		return false;
	for (size_t i = 0; i < tasks.gl_pathc; i++) {
		/* A task may have ended since it was listed. */
		FILE *file = fopen(tasks.gl_pathv[i], "r");
		pid_t pid = atoi(tasks.gl_pathv[i] + strlen("/proc/"));
		int method;

		if (!file)
			continue;
		if (fscanf(file, "gpu_pc_0/%d", &method) == 1)
			moved |= !sched_setaffinity(pid, sizeof(set), &set);
		fclose(file);
	}
	globfree(&tasks);
	return moved;
}
