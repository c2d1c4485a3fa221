// SPDX-License-Identifier: GPL-2.0
/*
 * Turns replies into counts. All events with the same query share a source, which
 * keeps the newest reply. Each holding of gpci_count_lock is a round, in which
 * a source makes at most one hypercall. A reply goes on with the next units, so a
 * source may also serve the events of those.
 *
 * A counter that nobody reads is polled, so that a hypercall that fails at the
 * end loses only the last seconds, and a narrow field cannot wrap unseen.
 */
#include <linux/mutex.h>
#include <linux/rbtree.h>
#include <linux/spinlock.h>
#include <linux/timekeeping.h>
#include <linux/workqueue.h>

#include "hv_gpci.h"

/*
 * A reply is shared for long enough for perf to read all its events, but for less
 * than an interval.
 */
#define MAX_AGE_NS	(5 * NSEC_PER_MSEC)

/* How many sources of lower units are searched for a reply that has the wanted one */
#define MAX_NEIGHBOURS	128

/* Four bytes of the 512 MHz timebase wrap in 8 seconds. */
#define DEFAULT_POLL_MS	3000

/**
 * struct gpci_source - A query, and its newest reply
 * @node: In the tree of all sources, where the units of a request are in order
 * @query: The query
 * @users: How many events have it
 * @round: The round of the last hypercall, or 0
 * @time: When that began
 * @machine: How many migrations came before it
 * @err: How it failed, or 0
 * @code: The hypervisor's return code
 * @reply: Its reply
 */
struct gpci_source {
	struct rb_node node;
	struct gpci_query query;
	unsigned int users;
	u64 round, time;
	unsigned int machine;
	int err;
	long code;
	struct hv_gpci_request_buffer *reply;
};

/* This protects the variables below, the sources, and the state of the counters. */
static DEFINE_RAW_SPINLOCK(gpci_count_lock);
static DEFINE_PER_CPU(bool, in_round);

/* This keeps a source from being added while the poll is being cancelled. */
static DEFINE_MUTEX(gpci_sources_lock);

static struct rb_root sources = RB_ROOT;
/* The counter that was read longest ago comes first. */
static LIST_HEAD(running);
static unsigned int poll_ms = DEFAULT_POLL_MS;
static u64 this_round;
static unsigned int migrations;
static bool frozen;
static atomic64_t failures;

static void gpci_poll(struct work_struct *work);
static DECLARE_DELAYED_WORK(poll_work, gpci_poll);

static unsigned long gpci_begin_round(void)
	__acquires(&gpci_count_lock)
{
	unsigned long flags;

	local_irq_save(flags);
	__this_cpu_write(in_round, true);
	raw_spin_lock(&gpci_count_lock);
	this_round++;
	return flags;
}

static void gpci_end_round(unsigned long flags)
	__releases(&gpci_count_lock)
{
	raw_spin_unlock(&gpci_count_lock);
	__this_cpu_write(in_round, false);
	local_irq_restore(flags);
}

static bool gpci_is_running(const struct gpci_counter *counter)
{
	return !list_empty(&counter->running);
}

static struct gpci_source *gpci_source_of(const struct rb_node *node)
{
	return rb_entry_safe(node, struct gpci_source, node);
}

/* Tell whether a source's newest reply will do. With @fresh, only this round's will. */
static bool gpci_is_current(const struct gpci_source *source, const struct gpci_counter *counter,
			    bool fresh, u64 now)
{
	return source->round == this_round ||
	       (!fresh && !source->err && source->round > counter->seen &&
		source->machine == migrations && now - source->time <= MAX_AGE_NS);
}

/* Read a field from the nearest current reply that starts at a lower unit, if it has it. */
static bool gpci_borrow_field(struct gpci_counter *counter, bool fresh, u64 now,
			      struct gpci_reading *reading)
{
	const struct gpci_query *query = &counter->source->query;
	const struct gpci_source *other = counter->source;

	for (int i = 0; i < MAX_NEIGHBOURS; i++) {
		other = gpci_source_of(rb_prev(&other->node));
		if (!other || other->query.request != query->request ||
		    other->query.version != query->version ||
		    other->query.secondary != query->secondary)
			break;
		if (other->err || !gpci_is_current(other, counter, fresh, now))
			continue;
		if (gpci_reply_field_of_unit(other->reply, query, counter->offset, counter->length,
					     reading))
			break;
		counter->seen = other->round;
		return true;
	}
	return false;
}

/* Make the hypercall unless some reply will do. */
static int gpci_read_field(struct gpci_counter *counter, bool fresh, struct gpci_reading *reading)
{
	struct gpci_source *source = counter->source;
	u64 now = ktime_get_mono_fast_ns();

	if (!gpci_is_current(source, counter, fresh, now)) {
		if (gpci_borrow_field(counter, fresh, now, reading))
			return 0;
		source->err = min(gpci_call(source->reply, &source->query, &source->code), 0);
		source->round = this_round;
		source->time = now;
		source->machine = migrations;
	}
	counter->seen = source->round;
	return source->err ?: gpci_reply_field(source->reply, &source->query, counter->offset,
					       counter->length, reading);
}

static void gpci_mark_read(struct gpci_counter *counter)
{
	counter->read_at = jiffies;
	if (gpci_is_running(counter))
		list_move_tail(&counter->running, &running);
}

/* A failure leaves the last reading in place, so the next success catches up. */
static int gpci_update(struct gpci_counter *counter, bool fresh)
{
	struct perf_event *event = counter->event;
	struct gpci_reading now;
	int err;

	gpci_mark_read(counter);
	if (frozen)
		return 0;
	err = gpci_read_field(counter, fresh, &now);
	if (err) {
		atomic64_inc(&failures);
		atomic64_inc(&event->lost_samples);
		gpci_log_failure(counter->source->reply, &counter->source->query,
				 counter->source->code);
		/* A read outside a group cannot fail, and the old value would look current. */
		if (counter->is_level)
			local64_set(&event->count, 0);
		return err == -EPERM ? -EPERM : -EIO;
	}

	if (counter->is_level)
		local64_set(&event->count, now.value);
	else if (counter->machine == migrations)
		local64_add(gpci_reading_step(&counter->last, &now, counter->length),
			    &event->count);
	counter->last = now;
	counter->machine = migrations;
	return 0;
}

/* Return the counter that is to be polled next, and the jiffies until then. */
static struct gpci_counter *gpci_next_to_poll(long *wait)
{
	unsigned int ms = READ_ONCE(poll_ms);
	struct gpci_counter *counter;

	counter = list_first_entry_or_null(&running, struct gpci_counter, running);
	if (!counter || !ms)
		return NULL;
	*wait = counter->read_at + msecs_to_jiffies(ms) - jiffies;
	return counter;
}

static void gpci_schedule_poll(void)
{
	long wait;
	struct gpci_counter *counter = gpci_next_to_poll(&wait);

	/*
	 * What index -1 means depends on the CPU. Without a delay this would wake a
	 * worker, which is not allowed under the perf core's locks.
	 */
	if (counter)
		schedule_delayed_work_on(counter->event->cpu, &poll_work, max(wait, 1L));
}

/* Each counter has a round of its own, so that many do not keep interrupts masked. */
static void gpci_poll(struct work_struct *work)
{
	bool due;

	do {
		unsigned long flags = gpci_begin_round();
		long wait;
		struct gpci_counter *counter = gpci_next_to_poll(&wait);

		due = counter && wait <= 0;
		if (!due)
			gpci_schedule_poll();
		else if (counter->is_level)
			gpci_mark_read(counter);
		else
			gpci_update(counter, false);
		gpci_end_round(flags);
		cond_resched();
	} while (due);
}

static int gpci_compare_sources(struct rb_node *one, const struct rb_node *other)
{
	const struct gpci_query *a = &gpci_source_of(one)->query;
	const struct gpci_query *b = &gpci_source_of(other)->query;

	if (a->request != b->request)
		return a->request < b->request ? -1 : 1;
	return (a->version - b->version) ?: (a->secondary - b->secondary) ?:
	       (a->index > b->index) - (a->index < b->index);
}

static struct gpci_source *gpci_get_source(const struct gpci_query *query)
{
	struct gpci_source *spare __free(kfree) = kzalloc_obj(*spare);
	struct hv_gpci_request_buffer *reply __free(kfree) = gpci_buffer_alloc();
	struct gpci_source *source;
	unsigned long flags;

	if (!spare || !reply)
		return NULL;

	guard(mutex)(&gpci_sources_lock);
	flags = gpci_begin_round();
	spare->query = *query;
	source = gpci_source_of(rb_find_add(&spare->node, &sources, gpci_compare_sources));
	if (!source) {
		source = no_free_ptr(spare);
		source->reply = no_free_ptr(reply);
	}
	source->users++;
	gpci_end_round(flags);
	return source;
}

static void gpci_put_source(struct gpci_source *source)
{
	unsigned long flags;
	bool unused;

	guard(mutex)(&gpci_sources_lock);
	flags = gpci_begin_round();
	unused = !--source->users;
	if (unused)
		rb_erase(&source->node, &sources);
	gpci_end_round(flags);
	if (unused) {
		kfree(source->reply);
		kfree(source);
	}
	if (RB_EMPTY_ROOT(&sources))
		cancel_delayed_work_sync(&poll_work);
}

/* Give @counter a source that can read its field, and tell which unit answered. */
static int gpci_attach_source(struct gpci_counter *counter, const struct gpci_query *query,
			      u32 *unit)
{
	struct gpci_reading reading;
	unsigned long flags;
	int err;

	counter->source = gpci_get_source(query);
	if (!counter->source)
		return -ENOMEM;
	counter->seen = 0;

	flags = gpci_begin_round();
	err = gpci_read_field(counter, false, &reading);
	*unit = be32_to_cpu(counter->source->reply->params.starting_index);
	/*
	 * The opener gets only EINVAL, which looks like a mistake in the event, so log the
	 * cause.
	 */
	if (err == -EIO)
		gpci_log_failure(counter->source->reply, query, counter->source->code);
	gpci_end_round(flags);

	if (!err)
		return 0;
	gpci_put_source(counter->source);
	return err == -EPERM ? -EPERM : -EINVAL;
}

/**
 * gpci_counter_open() - Connect a new counter to the hypervisor
 * @counter: The counter, with its field described
 * @query: What to ask for it
 *
 * Return: 0, -EPERM, -ENOMEM, or -EINVAL if its field cannot be read.
 */
int gpci_counter_open(struct gpci_counter *counter, struct gpci_query query)
{
	const struct gpci_request *request = gpci_request_find(query.request);
	struct gpci_counter pinned;
	int err;
	u32 unit;

	err = gpci_attach_source(counter, &query, &unit);
	if (err || query.index != GPCI_OWN_UNIT || counter->is_level || !request ||
	    (request->kind != GPCI_PROCESSOR && request->kind != GPCI_CHIP))
		return err;

	/*
	 * A shared partition keeps changing processors, and the difference between two
	 * processors has to be dropped. So name the present one, if the partition is
	 * allowed to.
	 */
	pinned = *counter;
	query.index = unit;
	if (!gpci_attach_source(&pinned, &query, &unit)) {
		gpci_put_source(counter->source);
		counter->source = pinned.source;
		counter->seen = pinned.seen;
	}
	return 0;
}

/**
 * gpci_counter_close() - Undo gpci_counter_open()
 * @counter: A counter that is not running
 */
void gpci_counter_close(struct gpci_counter *counter)
{
	gpci_put_source(counter->source);
}

/**
 * gpci_update_counter() - Update a counter that is read on its own
 * @counter: The counter
 *
 * BPF can get here from an NMI, or from a probe inside a round. Waiting for the
 * lock could then hang, so the count may stay as it is.
 *
 * Context: Interrupts are masked.
 */
void gpci_update_counter(struct gpci_counter *counter)
{
	if (__this_cpu_read(in_round))
		return;

	__this_cpu_write(in_round, true);
	while (!raw_spin_trylock(&gpci_count_lock)) {
		if (in_nmi())
			goto out;
		cpu_relax();
	}
	this_round++;
	if (gpci_is_running(counter))
		gpci_update(counter, false);
	raw_spin_unlock(&gpci_count_lock);
out:
	__this_cpu_write(in_round, false);
}

static int gpci_update_member(struct perf_event *event, struct pmu *pmu)
{
	struct gpci_counter *counter = event->pmu_private;

	if (event->pmu != pmu || !gpci_is_running(counter))
		return 0;
	return gpci_update(counter, true);
}

/**
 * gpci_update_group() - Update a group from new replies, one for each query
 * @member: One of our events in the group
 *
 * Return: 0, or -EPERM or -EIO if any member could not be read.
 */
int gpci_update_group(struct perf_event *member)
{
	struct perf_event *leader = member->group_leader, *sibling;
	unsigned long flags = gpci_begin_round();
	int err = gpci_update_member(leader, member->pmu);

	for_each_sibling_event(sibling, leader)
		err = gpci_update_member(sibling, member->pmu) ?: err;
	gpci_end_round(flags);
	return err;
}

/**
 * gpci_apply_changes() - Take the first or last readings of counters
 * @changed: Counters that were started or stopped. The list is emptied.
 * @move: The move between CPUs that is under way, or 0
 */
void gpci_apply_changes(struct list_head *changed, unsigned int move)
{
	struct gpci_counter *counter, *next;
	unsigned long flags = gpci_begin_round();

	list_for_each_entry_safe(counter, next, changed, changed) {
		struct perf_event *event = counter->event;

		list_del_init(&counter->changed);
		if (counter->wanted) {
			/* A move to another CPU is not a pause, so keep the last reading. */
			if (!move || counter->move != move || counter->cpu == event->cpu)
				counter->last.valid = false;
			list_add(&counter->running, &running);
		} else {
			counter->move = move;
			counter->cpu = event->cpu;
			list_del_init(&counter->running);
		}
		gpci_update(counter, event->group_leader->nr_siblings);
	}
	gpci_schedule_poll();
	gpci_end_round(flags);
}

static void gpci_update_all(void)
{
	LIST_HEAD(left);

	/* Each update moves its counter back to the running list. */
	list_splice_init(&running, &left);
	while (!list_empty(&left))
		gpci_update(list_first_entry(&left, struct gpci_counter, running), true);
}

/**
 * gpci_count_freeze() - Update all counters for a last time on this machine
 */
void gpci_count_freeze(void)
{
	unsigned long flags = gpci_begin_round();

	gpci_update_all();
	frozen = true;
	gpci_end_round(flags);
}

/**
 * gpci_count_thaw() - Undo gpci_count_freeze()
 * @migrated: The partition may be on another machine now
 */
void gpci_count_thaw(bool migrated)
{
	unsigned long flags = gpci_begin_round();

	migrations += migrated;
	frozen = false;
	gpci_update_all();
	gpci_end_round(flags);
}

/**
 * gpci_count_failures() - Count the failures since boot
 *
 * Return: How often an open event could not be read.
 */
u64 gpci_count_failures(void)
{
	return atomic64_read(&failures);
}

/**
 * gpci_count_poll_ms() - Tell how long a counter may go unread
 *
 * Return: The milliseconds, or 0 if counters are not polled.
 */
unsigned int gpci_count_poll_ms(void)
{
	return READ_ONCE(poll_ms);
}

/**
 * gpci_count_set_poll_ms() - Change how long a counter may go unread
 * @ms: The milliseconds, or 0 not to poll
 *
 * Context: May sleep.
 */
void gpci_count_set_poll_ms(unsigned int ms)
{
	unsigned long flags;

	guard(mutex)(&gpci_sources_lock);
	WRITE_ONCE(poll_ms, ms);
	cancel_delayed_work_sync(&poll_work);
	flags = gpci_begin_round();
	gpci_schedule_poll();
	gpci_end_round(flags);
}
