// SPDX-License-Identifier: GPL-2.0
/*
 * An event for a cgroup. Two tasks take turns on one CPU, each in a loop of its own,
 * too short to fill the buffer. A sample may show only its own task's loop, and only
 * the cgroup's tasks have samples.
 */
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "event.h"
#include "kselftest_harness.h"
#include "system.h"
#include "workloads.h"

#define TURNS	200

FIXTURE(cgroup) { pid_t child; };

FIXTURE_VARIANT(cgroup) {
	/* The parent is in "watched", which has the event. */
	const char *childs_cgroup;
	bool child_is_watched;
	/* Another event keeps the buffer recording while the cgroup's is off the CPU. */
	bool whole_cpu_too;
};

FIXTURE_VARIANT_ADD(cgroup, child_outside) { "other" };
FIXTURE_VARIANT_ADD(cgroup, child_outside_and_recorded) { "other", .whole_cpu_too = true };
FIXTURE_VARIANT_ADD(cgroup, child_inside) { "watched", .child_is_watched = true };
FIXTURE_VARIANT_ADD(cgroup, child_below) { "watched/below", .child_is_watched = true };

FIXTURE_SETUP(cgroup)
{
	/* Under this policy a yield always switches. */
	keep_the_cpu();
	self->child = fork();
	ASSERT_GE(self->child, 0);
	while (!self->child) {
		other_spin(3);
		sched_yield();
	}
}

FIXTURE_TEARDOWN(cgroup)
{
	kill(self->child, SIGKILL);
	waitpid(self->child, NULL, 0);
}

TEST_F(cgroup, has_the_branches_of_its_own_tasks)
{
	struct perf_event_attr attr = event_attr(B(ANY) | B(USER), 37);
	int parents = 0, of_child = 0;
	struct event event, watcher;
	struct sample sample;

	move_to_cgroup("watched", 0);
	move_to_cgroup(variant->childs_cgroup, self->child);
	if (variant->whole_cpu_too) {
		watcher = event_open_in(event_attr(B_ALL, 0), -1, 0, -1);
		event_ioctl(&watcher, PERF_EVENT_IOC_ENABLE, 0);
	}
	attr.exclude_kernel = 1;
	event = event_open_in_cgroup(attr, open_cgroup("watched"));
	event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0);
	for (int i = 0; i < TURNS; i++) {
		spin(3);
		sched_yield();
	}
	event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);

	while (event_next(&event, &sample)) {
		bool in_parent = sample_touches(&sample, spin, spin_end);
		bool in_child = sample_touches(&sample, other_spin, other_spin_end);

		ASSERT_TRUE(sample.pid == getpid() || variant->child_is_watched);
		ASSERT_FALSE(sample.pid == self->child ? in_parent : in_child)
			print_entries(sample.entries, sample.nr);
		parents += in_parent;
		of_child += in_child;
	}
	EXPECT_GE(parents, TURNS / 8);
	if (variant->child_is_watched)
		EXPECT_GE(of_child, TURNS / 8);
}

int main(int argc, char **argv)
{
	system_prepare();
	return test_harness_run(argc, argv);
}
