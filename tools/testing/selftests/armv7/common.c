// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <glob.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

struct perf_event_attr raw_event(int code, enum modes modes, __u64 period)
{
	return (struct perf_event_attr) {
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_RAW,
		.config = code,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD,
		.exclude_kernel = modes == USER,
		.exclude_user = modes == KERNEL,
		.disabled = 1,
	};
}

struct event open_sibling(struct event *leader, int code, enum modes modes)
{
	struct perf_event_attr attr = raw_event(code, modes, 0);

	attr.disabled = 0;
	return event_open_in(attr, 0, -1, leader->fd);
}

__u64 count_spin(struct event *event, unsigned long rounds)
{
	event_ioctl(event, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP);
	event_ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
	spin(rounds);
	event_ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
	return event_count(event);
}

pid_t fork_partner(void)
{
	pid_t pid;

	keep_the_cpu();
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (!pid)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pid;
}

pid_t start_partner(void)
{
	pid_t pid = fork_partner();

	while (!pid)
		sched_yield();
	sched_yield();
	return pid;
}

void stop_task(pid_t pid)
{
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

void increment_by_file(const char *times)
{
	glob_t found;

	if (glob(PMUS "armv7_*/increment", 0, NULL, &found))
		errx(1, "no PMU has the file 'increment'");
	write_text(found.gl_pathv[0], times);
	globfree(&found);
}

void spin_70_to_30(void)
{
	for (int i = 0; i < 400; i++) {
		int length = 50 + rand() % 400;

		spin(7 * length);
		spin_elsewhere(3 * length);
	}
}

struct profile take_profile(struct event *event)
{
	/* Whatever the split, user space ends at the first multiple of 16 MiB above the stack. */
	unsigned long kernel_start = (getauxval(AT_EXECFN) | 0xffffff) + 1;
	const struct perf_event_header *header;
	struct profile profile = {};

	while ((header = event_record(event))) {
		const __u64 *body = (const __u64 *)(header + 1);
		unsigned long ip = body[0];

		if (header->type == PERF_RECORD_LOST_SAMPLES)
			profile.lost += body[0];
		profile.throttles += header->type == PERF_RECORD_THROTTLE;
		if (header->type != PERF_RECORD_SAMPLE)
			continue;

		profile.samples++;
		profile.events += body[1];
		if (ip >= (unsigned long)spin && ip < (unsigned long)spin_end)
			profile.in_spin += body[1];
		if (ip >= (unsigned long)spin_elsewhere && ip < (unsigned long)spin_elsewhere_end)
			profile.elsewhere += body[1];
		if (ip >= kernel_start)
			profile.in_kernel += body[1];
	}
	return profile;
}
