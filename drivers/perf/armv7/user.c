// SPDX-License-Identifier: GPL-2.0
/*
 * Direct access to the counters for a thread that reads them itself
 *
 * PMUSERENR.EN allows writes as well as reads, to every counter. So it is set only
 * while all events on the CPU belong to the current thread, and the PMU is
 * programmed afresh when that ends.
 */
#include <linux/mm_types.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/sysctl.h>

#include "armv7.h"

static LIST_HEAD(v7_readers);
static DEFINE_MUTEX(v7_readers_lock);

static int v7_user_access;

/* An exec changes the mm, and the new program has not asked for access. */
static bool v7_reader_is_current(const struct v7_reader *reader)
{
	return reader->task == current && reader->mm == current->mm;
}

/**
 * v7_user_lock_current() - Lock the list of readers, and look for this thread
 *
 * Call v7_user_unlock() whatever the result.
 *
 * Return: The reader, or NULL if this thread has no event with the rdpmc bit.
 */
struct v7_reader *v7_user_lock_current(void)
{
	struct v7_reader *reader;

	mutex_lock(&v7_readers_lock);
	list_for_each_entry(reader, &v7_readers, node) {
		if (v7_reader_is_current(reader))
			return reader;
	}
	return NULL;
}

/**
 * v7_user_unlock() - Undo v7_user_lock_current()
 */
void v7_user_unlock(void)
{
	mutex_unlock(&v7_readers_lock);
}

/**
 * v7_user_attach() - Make this thread the reader of a new event
 * @event: The event
 *
 * Return: 0 or a negative errno.
 */
int v7_user_attach(struct perf_event *event)
{
	struct v7_reader *reader;

	/* The core may swap an inheritable event for a child's copy of it. */
	if (event->hw.target != current || !current->mm || event->attr.inherit)
		return v7_refuse(-EINVAL, "rdpmc needs an uninherited event on the calling thread");
	if (!perfmon_capable())
		return v7_refuse(-EACCES, "rdpmc needs CAP_PERFMON");

	reader = v7_user_lock_current();
	if (!reader) {
		reader = kzalloc_obj(*reader);
		if (!reader) {
			v7_user_unlock();
			return -ENOMEM;
		}
		reader->task = current;
		reader->mm = current->mm;
		list_add(&reader->node, &v7_readers);
	}
	reader->events++;
	v7_user_unlock();

	to_v7_event(event)->reader = reader;
	event->hw.flags |= PERF_EVENT_FLAG_USER_READ_CNT;
	return 0;
}

/**
 * v7_user_detach() - Undo v7_user_attach()
 * @event: An event that is on no CPU
 */
void v7_user_detach(struct perf_event *event)
{
	struct v7_reader *reader = to_v7_event(event)->reader;

	guard(mutex)(&v7_readers_lock);
	if (!--reader->events) {
		list_del(&reader->node);
		kfree(reader);
	}
}

/* Return the current thread's reader if all of this CPU's events are its own, or NULL. */
static struct v7_reader *v7_user_find_eligible(struct v7_cpu *cpu)
{
	struct v7_reader *found = NULL;
	u32 used = cpu->used;

	if (!READ_ONCE(v7_user_access) || !cpu->started)
		return NULL;
	while (used) {
		struct perf_event *event = cpu->events[v7_next_counter(&used)];
		struct v7_reader *reader = to_v7_event(event)->reader;

		/* An event that another process opened on this thread is not the thread's own. */
		if (event->hw.target != current || READ_ONCE(event->owner) != current)
			return NULL;
		if (reader && v7_reader_is_current(reader) && atomic_read(&reader->mappings))
			found = reader;
	}
	return found;
}

/**
 * v7_user_grant() - Set PMUSERENR if the current thread is eligible, and update the user pages
 * @cpu: This CPU, just after a commit
 */
void v7_user_grant(struct v7_cpu *cpu)
{
	u32 readable = cpu->readable;

	if (!cpu->reader) {
		struct v7_reader *reader = v7_user_find_eligible(cpu);

		if (reader) {
			v7_select_counter(reader->pmselr);
			v7_set_pmuserenr(true);
			WRITE_ONCE(reader->granted, true);
			cpu->reader = reader;
		}
	}
	while (readable)
		perf_event_update_userpage(cpu->events[v7_next_counter(&readable)]);
}

static void v7_user_update_access(void *unused)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);

	if (!cpu->readable)
		return;
	if (cpu->reader)
		v7_counters_save(cpu);
	v7_counters_commit(cpu);
	v7_user_grant(cpu);
}

static void v7_user_count_mapping(struct perf_event *event, struct mm_struct *mm, int change)
{
	struct v7_reader *reader = to_v7_event(event)->reader;

	if (reader && reader->mm == mm) {
		atomic_add(change, &reader->mappings);
		on_each_cpu(v7_user_update_access, NULL, true);
	}
}

static void v7_event_mapped(struct perf_event *event, struct mm_struct *mm)
{
	v7_user_count_mapping(event, mm, 1);
}

static void v7_event_unmapped(struct perf_event *event, struct mm_struct *mm)
{
	v7_user_count_mapping(event, mm, -1);
}

static int v7_event_idx(struct perf_event *event)
{
	struct v7_reader *reader = to_v7_event(event)->reader;

	return reader && READ_ONCE(reader->granted) ? event->hw.idx + 1 : 0;
}

/**
 * v7_user_set_callbacks() - Fill in the callbacks for the mmap page
 * @pmu: The PMU, not yet registered
 */
void v7_user_set_callbacks(struct pmu *pmu)
{
	pmu->event_mapped = v7_event_mapped;
	pmu->event_unmapped = v7_event_unmapped;
	pmu->event_idx = v7_event_idx;
}

/* arm_pmuv3.c also defines this function, and its version works for our events too. */
#ifndef CONFIG_ARM_PMUV3
void arch_perf_update_userpage(struct perf_event *event, struct perf_event_mmap_page *page,
			       u64 now)
{
	/* This is called for the events of all PMUs, so check the PMU before pmu_private. */
	page->cap_user_rdpmc = event->pmu->event_idx == v7_event_idx &&
			       to_v7_event(event)->reader;
	if (page->cap_user_rdpmc)
		page->pmc_width = 32;
}
#endif

static int v7_user_access_handler(const struct ctl_table *table, int write, void *buffer,
				  size_t *size, loff_t *position)
{
	int err = proc_dointvec_minmax(table, write, buffer, size, position);

	if (write && !err)
		on_each_cpu(v7_user_update_access, NULL, true);
	return err;
}

static const struct ctl_table v7_user_sysctl[] = {
	{
		.procname = "perf_user_access",
		.data = &v7_user_access,
		.maxlen = sizeof(v7_user_access),
		.mode = 0644,
		.proc_handler = v7_user_access_handler,
		.extra1 = SYSCTL_ZERO,
		.extra2 = SYSCTL_ONE,
	},
};

/**
 * v7_user_init() - Register the sysctl that allows user access
 *
 * Call this only once a PMU has been found, since arm_pmuv3.c has a sysctl of the same name.
 */
void v7_user_init(void)
{
	register_sysctl("kernel", v7_user_sysctl);
}
