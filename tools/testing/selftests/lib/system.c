// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/klog.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "link.h"
#include "system.h"

#define NOBODY		65534
#define KLOG_READ_ALL	3
#define CGROUPS		"/sys/fs/cgroup/"

void system_prepare(void)
{
	/* Take the page faults now, so that none falls into a measurement. */
	if (mlockall(MCL_CURRENT))
		err(1, "mlockall");
	munlockall();

	/* Otherwise perf, seeing slow interrupts, throttles the samples. */
	write_text("/proc/sys/kernel/perf_cpu_time_max_percent", "0");
	run_on_cpu(0);
	slowdown();
}

long read_number(const char *pattern)
{
	glob_t found;
	long number;
	FILE *file;

	if (glob(pattern, 0, NULL, &found))
		return -1;
	file = fopen(found.gl_pathv[0], "r");
	if (!file || fscanf(file, "%ld", &number) != 1)
		err(1, "%s", pattern);
	fclose(file);
	globfree(&found);
	return number;
}

void write_text(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	if (!file || fputs(text, file) == EOF || fclose(file))
		err(1, "%s", path);
}

void limit_sample_rate(const char *rate)
{
	/* The limit can be set only while perf is also allowed to lower it. */
	write_text("/proc/sys/kernel/perf_cpu_time_max_percent", "25");
	write_text("/proc/sys/kernel/perf_event_max_sample_rate", rate);
	write_text("/proc/sys/kernel/perf_cpu_time_max_percent", "0");
}

int slowdown(void)
{
	static int factor;

	if (!factor)
		factor = access("/proc/lockdep", F_OK) ? 1 : 11;
	return factor;
}

bool kernel_logged(const char *text)
{
	static char log[1 << 17];

	if (klogctl(KLOG_READ_ALL, log, sizeof(log) - 1) <= 0)
		err(1, "reading the kernel log");
	return strstr(log, text);
}

long long now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

long last_tick(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
	return time.tv_nsec;
}

void run_on_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "moving to CPU %d", cpu);
}

static const char *online_file(int cpu)
{
	static char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	return path;
}

bool can_go_offline(int cpu)
{
	return !access(online_file(cpu), F_OK);
}

void set_cpu_online(int cpu, bool online)
{
	write_text(online_file(cpu), online ? "1" : "0");
}

void sleep_and_wake(const char *state, const char *level)
{
	write_text("/sys/power/pm_test", level);
	write_text("/sys/power/state", state);
}

int open_cgroup(const char *name)
{
	char path[128];
	int fd;

	snprintf(path, sizeof(path), CGROUPS "%s", name);
	mkdir(path, 0755);
	fd = open(path, O_RDONLY);
	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

void move_to_cgroup(const char *name, pid_t pid)
{
	char path[128], number[16];

	close(open_cgroup(name));
	snprintf(path, sizeof(path), CGROUPS "%s/cgroup.procs", name);
	snprintf(number, sizeof(number), "%d", pid);
	write_text(path, number);
}

void become_nobody(void)
{
	/* Debian's default forbids perf to ordinary users altogether. */
	write_text("/proc/sys/kernel/perf_event_paranoid", "2");
	if (setgid(NOBODY) || setuid(NOBODY) || prctl(PR_SET_DUMPABLE, 1))
		err(1, "giving up root");
}

void keep_the_cpu(void)
{
	struct sched_param highest = { .sched_priority = 99 };

	if (sched_setscheduler(0, SCHED_FIFO, &highest))
		err(1, "SCHED_FIFO");
}

char *hwctl(const char *argument)
{
	return link_hwctl((char *[]) { (char *)argument, NULL });
}

long long hwctl_number(const char *key)
{
	return atoll(hwctl(key));
}
