// SPDX-License-Identifier: GPL-2.0
/*
 * Events for cgroups. Two tasks in different cgroups take turns on CPU 0: the parent
 * in spin(), and the child in spin_elsewhere().
 */
#include <sched.h>

#include "common.h"
#include "kselftest_harness.h"

#define TURNS		200
/* A timer is late by about the time that it takes, so a debug kernel needs longer turns. */
#define PARENT_ROUNDS	(300 * slowdown())
#define CHILD_ROUNDS	(700 * slowdown())
#define PARENT_WORK	(TURNS * PARENT_ROUNDS * 1000LL)
#define CHILD_WORK	(TURNS * CHILD_ROUNDS * 1000LL)
/* A turn has a few instructions of its own, for the loop and the system call. */
#define SLACK		(TURNS * 50)
/* The periods end at all points of a turn, since this is no near divisor of one. */
#define PERIOD		(77713 * slowdown())

FIXTURE(cgroups) {
	pid_t child;
	int outer, parents, of_child;
};

FIXTURE_SETUP(cgroups)
{
	self->outer = open_cgroup("outer");
	self->parents = open_cgroup("outer/parent");
	self->of_child = open_cgroup("outer/child");
	move_to_cgroup("outer/parent", 0);

	/* Under this policy a yield always switches. */
	keep_the_cpu();
	self->child = fork();
	ASSERT_GE(self->child, 0);
	while (!self->child) {
		spin_elsewhere(CHILD_ROUNDS);
		sched_yield();
	}
	move_to_cgroup("outer/child", self->child);
	sched_yield();
}

FIXTURE_TEARDOWN(cgroups)
{
	stop_task(self->child);
}

/* Count in @events, which end with NULL, while each task has its turns. */
static void take_turns(struct event *events[])
{
	for (int i = 0; events[i]; i++)
		event_ioctl(events[i], PERF_EVENT_IOC_ENABLE, 0);
	for (int i = 0; i < TURNS; i++) {
		spin(PARENT_ROUNDS);
		sched_yield();
	}
	for (int i = 0; events[i]; i++)
		event_ioctl(events[i], PERF_EVENT_IOC_DISABLE, 0);
}

TEST_F(cgroups, each_counts_its_own_tasks_and_those_below)
{
	struct perf_event_attr attr = raw_event(INSTRUCTIONS, USER, 0);
	struct event parents = event_open_in_cgroup(attr, self->parents);
	struct event of_child = event_open_in_cgroup(attr, self->of_child);
	struct event outer = event_open_in_cgroup(attr, self->outer);
	struct event empty = event_open_in_cgroup(attr, open_cgroup("empty"));

	take_turns((struct event *[]) { &parents, &of_child, &outer, &empty, NULL });
	EXPECT_NEAR(event_count(&parents), PARENT_WORK, SLACK);
	EXPECT_NEAR(event_count(&of_child), CHILD_WORK, SLACK);
	EXPECT_NEAR(event_count(&outer), PARENT_WORK + CHILD_WORK, 2 * SLACK);
	EXPECT_EQ(event_count(&empty), 0);
}

/* There is one cycle counter, but the two cgroups never need it at the same time. */
TEST_F(cgroups, samples_stay_in_their_cgroup)
{
	struct perf_event_attr attr = raw_event(CYCLES, USER, PERIOD);
	struct event parents = event_open_in_cgroup(attr, self->parents);
	struct event of_child = event_open_in_cgroup(attr, self->of_child);
	struct profile parent, child;

	take_turns((struct event *[]) { &parents, &of_child, NULL });
	parent = take_profile(&parents);
	child = take_profile(&of_child);
	EXPECT_NEAR(parent.samples, PARENT_WORK / PERIOD, 2);
	EXPECT_NEAR(child.samples, CHILD_WORK / PERIOD, 2);
	EXPECT_EQ(parent.elsewhere + parent.in_kernel + parent.lost, 0);
	EXPECT_EQ(child.in_spin + child.in_kernel + child.lost, 0);
	/* A timer that comes too late leaves its sample at the system call. */
	EXPECT_GE(parent.in_spin, PARENT_WORK / 10 * 9);
	EXPECT_GE(child.elsewhere, CHILD_WORK / 10 * 9);
}

TEST_F(cgroups, a_task_that_leaves_stops_counting)
{
	struct event event = event_open_in_cgroup(raw_event(INSTRUCTIONS, USER, 0), self->parents);

	event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0);
	spin(1000);
	move_to_cgroup("", 0);
	spin(5000);
	/* The move itself runs some of the C library. */
	EXPECT_NEAR(event_count(&event), 1000000, 50000);
}

int main(int argc, char **argv)
{
	system_prepare();
	return test_harness_run(argc, argv);
}
