// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

#include "common.h"

#define DEVICE "/dev/qemu-gpu-pc0"

const struct gpu gpu = { PMU, "qemu-gpu-pc", "pc" };

struct perf_event_attr every(__u64 config, __u64 interval)
{
	struct perf_event_attr attr = counting(config);

	attr.config2 = interval;
	return attr;
}

struct perf_event_attr sampling(__u64 method, __u64 interval)
{
	struct perf_event_attr attr = every(method | SAMPLES, interval);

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

long long session_number(__u64 method, const char *file)
{
	char path[128];

	snprintf(path, sizeof(path), PMU "%s/%s", method == HOST_TRAP ? "host_trap" : "wave_read",
		 file);
	return read_number(path);
}

int waves_at(__u64 start)
{
	struct qemu_gpu_pc_range range = { start, CODE_SIZE, 1 };
	struct qemu_gpu_pc_work work = { (unsigned long)&range, 1 };
	int fd = open(DEVICE, O_RDWR);

	if (fd < 0 || ioctl(fd, QEMU_GPU_PC_RUN, &work))
		err(1, DEVICE);
	return fd;
}

pid_t process_at(__u64 start)
{
	int ready[2];
	pid_t pid;
	char byte;

	if (pipe(ready))
		err(1, "pipe");
	pid = fork();
	if (!pid) {
		/* It must not keep its parent's events and waves alive. */
		dup2(ready[1], 3);
		closefrom(4);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		waves_at(start);
		if (write(3, "", 1) == 1)
			pause();
		_exit(1);
	}
	close(ready[1]);
	if (pid < 0 || read(ready[0], &byte, 1) != 1)
		errx(1, "a process did not start");
	close(ready[0]);
	return pid;
}

void kill_process(pid_t pid)
{
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

struct outcomes watch(__u64 method, __u64 interval, int rounds)
{
	struct perf_event_attr leader = every(method, interval);
	struct outcomes seen = {};
	struct event events[OUTCOMES];
	long long time;

	leader.disabled = 1;
	events[0] = open_on_gpu(leader);
	for (int i = 1; i < OUTCOMES; i++)
		events[i] = event_open_in(every(method | i, 0), -1, 0, events[0].fd);

	time = raw_ns();
	event_ioctl(&events[0], PERF_EVENT_IOC_ENABLE, 0);
	sleep_ns((rounds * interval + interval / 2) * US);
	event_ioctl(&events[0], PERF_EVENT_IOC_DISABLE, 0);
	seen.due = (raw_ns() - time) / (interval * US) * cu_count();

	for (int i = OUTCOMES - 1; i >= 0; i--) {
		seen.of[i] = event_count(&events[i]);
		seen.all += seen.of[i];
		event_close(&events[i]);
	}
	return seen;
}
