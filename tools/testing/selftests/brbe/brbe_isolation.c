// SPDX-License-Identifier: GPL-2.0
/*
 * Two tasks take turns on one CPU, each in a loop of its own, too short to fill
 * the buffer. No sample of one may show the other's loop.
 */
#include <sched.h>
#include <sys/wait.h>

#include "event.h"
#include "kselftest_harness.h"
#include "system.h"
#include "workloads.h"

#define TURNS	200

FIXTURE(switching) {};
FIXTURE_SETUP(switching) {}
FIXTURE_TEARDOWN(switching) {}

FIXTURE_VARIANT(switching) {
	bool unprivileged, root_watches, inherit, whole_cpu, unrelated;
};

FIXTURE_VARIANT_ADD(switching, own_event) { .unprivileged = true };
FIXTURE_VARIANT_ADD(switching, while_root_records_all) {
	.unprivileged = true, .root_watches = true
};

/* Between relatives, perf swaps the contexts and never tells the PMU of add or del. */
FIXTURE_VARIANT_ADD(switching, inherited) { .unprivileged = true, .inherit = true };
FIXTURE_VARIANT_ADD(switching, whole_cpu) { .whole_cpu = true };
FIXTURE_VARIANT_ADD(switching, whole_cpu_and_unrelated_event) {
	.whole_cpu = true, .unrelated = true
};

static void take_turns(void (*loop)(long))
{
	for (int i = 0; i < TURNS; i++) {
		loop(3);
		sched_yield();
	}
}

TEST_F(switching, hides_the_other_task)
{
	struct perf_event_attr attr = event_attr(B(ANY) | B(USER), 37);
	struct perf_event_attr other = event_attr(0, 0);
	struct event event, watcher;
	struct sample sample;
	int useful = 0;
	pid_t child;

	/* Under this policy a yield always switches. */
	keep_the_cpu();
	if (variant->root_watches) {
		watcher = event_open_in(event_attr(B_ALL, 0), -1, 0, -1);
		event_ioctl(&watcher, PERF_EVENT_IOC_ENABLE, 0);
	}
	if (variant->unprivileged)
		become_nobody();

	attr.exclude_kernel = 1;
	attr.inherit = variant->inherit;
	event = event_open_in(attr, variant->whole_cpu ? -1 : 0, 0, -1);
	event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0);

	child = fork();
	ASSERT_GE(child, 0);
	if (variant->unrelated) {
		other.type = PERF_TYPE_SOFTWARE;
		event_start(other);
	}
	take_turns(child ? spin : other_spin);
	if (!child)
		_exit(0);
	event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);
	waitpid(child, NULL, 0);

	while (event_next(&event, &sample)) {
		bool in_parent = sample_touches(&sample, spin, spin_end);
		bool in_child = sample_touches(&sample, other_spin, other_spin_end);

		ASSERT_FALSE(sample.pid == child ? in_parent : in_child)
			print_entries(sample.entries, sample.nr);
		ASSERT_FALSE(sample_touches(&sample, (void *)(1UL << 55), (void *)-1))
			print_entries(sample.entries, sample.nr);
		useful += in_parent || in_child;
	}
	EXPECT_GE(useful, TURNS / 4);
}

int main(int argc, char **argv)
{
	system_prepare();
	return test_harness_run(argc, argv);
}
