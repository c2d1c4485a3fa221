// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps each process's parent. Descent is by fork, so it outlasts the parent's
 * exit, and is kept with its time, because pids are reused.
 */
#include "alloc.h"
#include "family.h"
#include "lib/system.h"

/* Parents that were read from /proc at different moments could form a circle. */
#define MAX_GENERATIONS 65536

struct birth {
	pid_t parent;
	uint64_t time;
	/* The fork of the process that had this pid before */
	struct birth *earlier;
};

static void *births_by_pid;
static pid_t head;
static uint64_t head_known_at;

static struct birth **birth_before(pid_t pid, uint64_t time)
{
	struct birth **birth = (struct birth **)slot_for(&births_by_pid, (uint32_t)pid);

	while (*birth && (*birth)->time > time)
		birth = &(*birth)->earlier;
	return birth;
}

void family_set_head(pid_t pid)
{
	head = pid;
	head_known_at = now();
}

void family_add_birth(pid_t pid, pid_t parent, uint64_t time)
{
	struct birth **place = birth_before(pid, time), *birth = allocate(sizeof(*birth));

	*birth = (struct birth){ parent, time, *place };
	*place = birth;
}

enum kinship family_kinship(pid_t pid, uint64_t time)
{
	if (!head)
		return KIN_MEMBER;
	/* 0 is the parent of the first processes, and any process outside our namespace. */
	for (int i = 0; pid > 0 && i < MAX_GENERATIONS; i++) {
		const struct birth *birth = *birth_before(pid, time);

		if (pid == head && birth == *birth_before(head, head_known_at))
			return KIN_MEMBER;
		if (!birth)
			return KIN_UNKNOWN;
		pid = birth->parent;
		time = birth->time;
	}
	return KIN_STRANGER;
}

bool family_knows(pid_t pid)
{
	return *birth_before(pid, UINT64_MAX);
}

uint64_t family_birth(pid_t pid)
{
	const struct birth *birth = *birth_before(pid, UINT64_MAX);

	return birth ? birth->time : 0;
}
