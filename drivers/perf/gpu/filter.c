// SPDX-License-Identifier: GPL-2.0
/*
 * The terms pid= and cgroup=, which narrow an event to some processes
 *
 * Perf's own events for a task or a cgroup run only while that has the CPU, which says
 * nothing of who has the GPU.
 */
#include "internal.h"

/* Return the thread group of a thread that the caller can see, with a reference. */
static struct pid *gpu_find_process(pid_t number)
{
	struct task_struct *task;

	guard(rcu)();
	task = find_task_by_vpid(number);
	return task ? get_task_pid(task, PIDTYPE_TGID) : NULL;
}

#ifdef CONFIG_CGROUP_PERF
static int gpu_filter_get_cgroup(struct gpu_event *event, u64 id)
{
	struct cgroup *cgroup = cgroup_get_from_id(id);

	if (IS_ERR(cgroup))
		return gpu_refuse(-ESRCH, "cgroup= names no cgroup of version 2");
	event->cgroup = cgroup;
	return 0;
}

static void gpu_filter_put_cgroup(struct gpu_event *event)
{
	if (event->cgroup)
		cgroup_put(event->cgroup);
}

/**
 * gpu_cgroup_has() - tell whether a process is in or below a cgroup now
 * @cgroup: the cgroup
 * @owner: the process, or NULL
 *
 * Return: true if it is. A process that has been reaped is in none.
 */
bool gpu_cgroup_has(struct cgroup *cgroup, struct pid *owner)
{
	struct task_struct *task;

	guard(rcu)();
	task = pid_task(owner, PIDTYPE_TGID);
	return task && task_under_cgroup_hierarchy(task, cgroup);
}
#else
static int gpu_filter_get_cgroup(struct gpu_event *event, u64 id)
{
	return gpu_refuse(-EOPNOTSUPP, "cgroup= needs CONFIG_CGROUP_PERF");
}

static void gpu_filter_put_cgroup(struct gpu_event *event)
{
}

bool gpu_cgroup_has(struct cgroup *cgroup, struct pid *owner)
{
	return false;
}
#endif

/* Look up what an event's terms name. Call gpu_filter_put() even if this fails. */
int gpu_filter_get(struct gpu_event *event)
{
	const struct perf_event_attr *attr = &event->event->attr;
	u64 cgroup = FIELD_GET(GPU_PMU_CGROUP, attr->config);
	u32 pid = FIELD_GET(GPU_PMU_PID, attr->config1);

	if (pid) {
		event->pid = gpu_find_process(pid);
		if (!event->pid)
			return gpu_refuse(-ESRCH, "pid= names no process");
	}
	return cgroup ? gpu_filter_get_cgroup(event, cgroup) : 0;
}

void gpu_filter_put(struct gpu_event *event)
{
	put_pid(event->pid);
	gpu_filter_put_cgroup(event);
}
