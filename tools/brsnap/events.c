// SPDX-License-Identifier: GPL-2.0
/*
 * A snapshot needs a branch event on its CPU. A counting one will do, and
 * causes no interrupts.
 */
#include <bpf/libbpf.h>
#include <err.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "alloc.h"
#include "events.h"
#include "hotplug.h"
#include "rights.h"

/* The event of each CPU, or -1 */
static int *events;
static __u64 branch_types;

static bool open_event(int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.sample_type = PERF_SAMPLE_BRANCH_STACK,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
		.branch_sample_type = branch_types | PERF_SAMPLE_BRANCH_KERNEL,
		/* Pin it, because there would be no branches while it is multiplexed out. */
		.pinned = 1,
	};

	events[cpu] = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	return events[cpu] >= 0;
}

void renew_recording(void)
{
	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
		if (!hotplug_survived(events[cpu])) {
			close(events[cpu]);
			open_event(cpu);
		}
	}
}

void start_recording(__u64 types)
{
	int cpus = libbpf_num_possible_cpus(), recording = 0, unable = 0;

	if (cpus < 0)
		err(1, "counting the CPUs");
	events = allocate(cpus * sizeof(*events));
	branch_types = types;
	for (int cpu = 0; cpu < cpus; cpu++) {
		if (open_event(cpu))
			recording++;
		else if (errno == EOPNOTSUPP || errno == ENOENT)
			unable++;
		else if (errno == EACCES || errno == EPERM)
			errx(1, "this " NEEDS_PERFMON ", and CAP_BPF");
		else if (errno != ENODEV)	/* offline */
			err(1, "perf_event_open on CPU %d", cpu);
	}

	if (!recording)
		errx(1, "this machine does not record branches.\n"
		     "On arm64 that takes a CPU with BRBE and a kernel with CONFIG_ARM64_BRBE;\n"
		     "then /sys/bus/event_source/devices/*/caps/branches exists.\n"
		     "Virtual machines do not get BRBE.");
	if (unable)
		warnx("%d of %d CPUs do not record branches", unable, unable + recording);
}
