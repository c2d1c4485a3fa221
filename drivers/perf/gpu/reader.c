// SPDX-License-Identifier: GPL-2.0
/*
 * Getting backdated samples to a reader in time to be sorted
 *
 * The perf tool reads its rings in rounds. It takes for granted that whatever
 * is older than a record of one round has arrived by the end of the next, and
 * complains of any sample for which that fails. Two rounds can be microseconds
 * apart, so no polling interval is short enough. But there is always a system
 * call between them, in which the reader stores what it has read. So the GPU
 * is flushed whenever that thread returns from one.
 */
#include <linux/rculist.h>
#include <linux/slab.h>
#include <linux/task_work.h>
#include <linux/workqueue.h>
#include <trace/events/syscalls.h>

#include "internal.h"

/**
 * struct gpu_reader - a thread that has opened sampling events of a PMU
 * @node: its place among the readers
 * @thread: the thread
 * @pmu: the PMU
 * @events: how many it has
 * @rcu: for freeing it
 */
struct gpu_reader {
	struct list_head node;
	struct pid *thread;
	struct gpu_pmu *pmu;
	unsigned int events;
	struct rcu_head rcu;
};

static DEFINE_MUTEX(gpu_readers_mutex);
static LIST_HEAD(gpu_readers);

#ifdef CONFIG_HAVE_SYSCALL_TRACEPOINTS

struct gpu_flush {
	struct callback_head work;
	struct gpu_pmu *pmu;
};

static void gpu_reader_flush(struct callback_head *work)
{
	struct gpu_flush *flush = container_of(work, struct gpu_flush, work);
	struct gpu_pmu *pmu = flush->pmu;

	kfree(flush);
	guard(mutex)(&pmu->mutex);
	if (!list_empty(&pmu->events))
		pmu->kind->flush(pmu);
}

static void gpu_reader_returns(void *data, struct pt_regs *regs, long result)
{
	struct gpu_reader *reader;
	struct gpu_flush *flush;

	guard(rcu)();
	list_for_each_entry_rcu(reader, &gpu_readers, node) {
		if (reader->thread != task_pid(current))
			continue;

		/* A probe cannot sleep. Failing here costs order, and no samples. */
		flush = kmalloc(sizeof(*flush), GFP_NOWAIT);
		if (!flush)
			return;
		flush->pmu = reader->pmu;
		init_task_work(&flush->work, gpu_reader_flush);
		if (task_work_add(current, &flush->work, TWA_RESUME))
			kfree(flush);
	}
}

/* This takes the CPU hotplug lock, which an event that joins a group must not. */
static void gpu_readers_watch(struct work_struct *work)
{
	static bool watching;
	bool wanted = !list_empty(&gpu_readers);

	if (wanted && !watching) {
		watching = !register_trace_sys_exit(gpu_reader_returns, NULL);
	} else if (!wanted && watching) {
		unregister_trace_sys_exit(gpu_reader_returns, NULL);
		watching = false;
	}
}

#else

static void gpu_readers_watch(struct work_struct *work)
{
}

#endif

static DECLARE_WORK(gpu_readers_changed, gpu_readers_watch);

/* Flush a PMU for the current thread from now on. Return NULL if out of memory. */
struct gpu_reader *gpu_reader_get(struct gpu_pmu *pmu)
{
	struct gpu_reader *reader;

	guard(mutex)(&gpu_readers_mutex);
	list_for_each_entry(reader, &gpu_readers, node) {
		if (reader->thread == task_pid(current) && reader->pmu == pmu) {
			reader->events++;
			return reader;
		}
	}

	reader = kmalloc(sizeof(*reader), GFP_KERNEL);
	if (!reader)
		return NULL;
	reader->thread = get_pid(task_pid(current));
	reader->pmu = pmu;
	reader->events = 1;
	list_add_rcu(&reader->node, &gpu_readers);
	queue_work(system_highpri_wq, &gpu_readers_changed);
	return reader;
}

void gpu_reader_put(struct gpu_reader *reader)
{
	guard(mutex)(&gpu_readers_mutex);
	if (!reader || --reader->events)
		return;

	list_del_rcu(&reader->node);
	/* The probe only compares this pointer. */
	put_pid(reader->thread);
	kfree_rcu(reader, rcu);
	queue_work(system_highpri_wq, &gpu_readers_changed);
}
