// SPDX-License-Identifier: GPL-2.0
/*
 * Lends the hardware to a thread that reads its counters itself
 *
 * The one bit that allows reads also allows writes, to every counter. So it is
 * set only while all events on the CPU are the thread's own, and nothing in the
 * registers is trusted afterwards.
 */
#include <linux/mm_types.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/sysctl.h>

#include "armv7.h"

static LIST_HEAD(readers);
static DEFINE_MUTEX(readers_lock);

static int access_allowed;

/* After an exec it is another program, which has not asked. */
static bool is_current(const struct v7_reader *reader)
{
	return reader->task == current && reader->mm == current->mm;
}

/**
 * v7_user_lock_current() - Lock the list of readers, and look for this thread
 *
 * Call v7_user_unlock() whatever the result.
 *
 * Return: The reader, or NULL if this thread has not asked.
 */
struct v7_reader *v7_user_lock_current(void)
{
	struct v7_reader *reader;

	mutex_lock(&readers_lock);
	list_for_each_entry(reader, &readers, node) {
		if (is_current(reader))
			return reader;
	}
	return NULL;
}

/**
 * v7_user_unlock() - Undo v7_user_lock_current()
 */
void v7_user_unlock(void)
{
	mutex_unlock(&readers_lock);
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
		return -EINVAL;
	if (!perfmon_capable())
		return -EACCES;

	reader = v7_user_lock_current();
	if (!reader) {
		reader = kzalloc(sizeof(*reader), GFP_KERNEL);
		if (!reader) {
			v7_user_unlock();
			return -ENOMEM;
		}
		reader->task = current;
		reader->mm = current->mm;
		list_add(&reader->node, &readers);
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

	guard(mutex)(&readers_lock);
	if (!--reader->events) {
		list_del(&reader->node);
		kfree(reader);
	}
}

/* Return the reader that may have the hardware now, if there is one. */
static struct v7_reader *sole_user(struct v7_cpu *cpu)
{
	struct v7_reader *found = NULL;
	u32 used = cpu->used;

	if (!READ_ONCE(access_allowed) || !cpu->started)
		return NULL;
	while (used) {
		struct perf_event *event = cpu->events[v7_next_counter(&used)];
		struct v7_reader *reader = to_v7_event(event)->reader;

		/* What a profiler has attached to the thread is the profiler's. */
		if (event->hw.target != current || READ_ONCE(event->owner) != current)
			return NULL;
		if (reader && is_current(reader) && atomic_read(&reader->mappings))
			found = reader;
	}
	return found;
}

/**
 * v7_user_grant() - Let the thread in if it may come, and tell it how things stand
 * @cpu: This CPU, just after a commit
 */
void v7_user_grant(struct v7_cpu *cpu)
{
	u32 readable = cpu->readable;

	if (!cpu->reader) {
		struct v7_reader *reader = sole_user(cpu);

		if (reader) {
			v7_select(reader->pmselr);
			v7_let_user_in(true);
			WRITE_ONCE(reader->granted, true);
			cpu->reader = reader;
		}
	}
	while (readable)
		perf_event_update_userpage(cpu->events[v7_next_counter(&readable)]);
}

/**
 * v7_user_revoke() - Take the hardware back
 * @cpu: This CPU, which has a reader
 *
 * The pages are updated before the thread runs again, by v7_user_grant() or by
 * the removal of their events.
 */
void v7_user_revoke(struct v7_cpu *cpu)
{
	v7_let_user_in(false);
	cpu->reader->pmselr = read_sysreg(V7_PMSELR) & V7_PMSELR_SEL;
	WRITE_ONCE(cpu->reader->granted, false);
	cpu->reader = NULL;
}

static void reconsider(void *unused)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);

	if (cpu->readable) {
		v7_pause(&cpu->pmu->pmu);
		v7_resume(&cpu->pmu->pmu);
	}
}

static void count_mapping(struct perf_event *event, struct mm_struct *mm, int change)
{
	struct v7_reader *reader = to_v7_event(event)->reader;

	if (reader && reader->mm == mm) {
		atomic_add(change, &reader->mappings);
		on_each_cpu(reconsider, NULL, true);
	}
}

static void v7_event_mapped(struct perf_event *event, struct mm_struct *mm)
{
	count_mapping(event, mm, 1);
}

static void v7_event_unmapped(struct perf_event *event, struct mm_struct *mm)
{
	count_mapping(event, mm, -1);
}

static int v7_event_idx(struct perf_event *event)
{
	struct v7_reader *reader = to_v7_event(event)->reader;

	return reader && READ_ONCE(reader->granted) ? event->hw.idx + 1 : 0;
}

/**
 * v7_user_set_callbacks() - Let the perf core offer a PMU's counters to readers
 * @pmu: The PMU, not yet registered
 */
void v7_user_set_callbacks(struct pmu *pmu)
{
	pmu->event_mapped = v7_event_mapped;
	pmu->event_unmapped = v7_event_unmapped;
	pmu->event_idx = v7_event_idx;
}

/* There can be only one of these, and arm_pmuv3.c's does the same for our events. */
#ifndef CONFIG_ARM_PMUV3
void arch_perf_update_userpage(struct perf_event *event, struct perf_event_mmap_page *page,
			       u64 now)
{
	/* Other PMUs' events have other things where the flags are. */
	page->cap_user_rdpmc = event->pmu->event_idx == v7_event_idx &&
			       to_v7_event(event)->reader;
	if (page->cap_user_rdpmc)
		page->pmc_width = 32;
}
#endif

static int set_access(const struct ctl_table *table, int write, void *buffer, size_t *size,
		      loff_t *position)
{
	int err = proc_dointvec_minmax(table, write, buffer, size, position);

	if (write && !err)
		on_each_cpu(reconsider, NULL, true);
	return err;
}

static struct ctl_table access_sysctl[] = {
	{
		.procname = "perf_user_access",
		.data = &access_allowed,
		.maxlen = sizeof(access_allowed),
		.mode = 0644,
		.proc_handler = set_access,
		.extra1 = SYSCTL_ZERO,
		.extra2 = SYSCTL_ONE,
	},
};

/**
 * v7_user_init() - Offer the sysctl that allows user access
 *
 * This waits for a PMU of ours, since arm_pmuv3.c has a sysctl of the same name.
 */
void v7_user_init(void)
{
	register_sysctl("kernel", access_sysctl);
}
