// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: The POWER hypervisor's counters
 *
 * PowerVM keeps counters for partitions, processors and chips. The hypercall
 * H_GET_PERF_COUNTER_INFO takes a request number and the index of a first unit,
 * and fills a buffer with one element for each unit. An event is one field::
 *
 *      +--------+---------------------+---------------------+--
 *      | header | element of unit n   | element of unit n+1 |
 *      +--------+----------+-------+--+---------------------+--
 *               |- offset -| field |
 *
 * The counters cannot be stopped or reset, and a hypercall is slow and can fail.
 * So an event adds up the differences between good readings, and events with the
 * same query share their replies. Each file calls only those below it::
 *
 *      pmu.c                   perf's callbacks, CPU hotplug and migration
 *      sysfs.c                 the list of events, and interface/
 *      count.c, topology.c     from replies to counts, and to text
 *      firmware.c              the hypercall
 *      reply.c, catalogue.c    checking and parsing a reply
 *
 * The counters belong to no CPU, so all events are put on one, and move to another
 * when that goes offline. The raw spinlock gpci_count_lock protects all counts and
 * replies, and is held across an event's hypercall. Three mutexes, which never nest
 * in each other, cover the table of open events, the list of queries and the
 * position in a topology file.
 *
 * See Documentation/admin-guide/perf/hv-gpci.rst for what users see.
 */
#include <linux/bitfield.h>
#include <linux/cpuhotplug.h>
#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/perf/hv_gpci.h>

#include <asm/firmware.h>

#include "hv_gpci.h"

/**
 * struct gpci_batch - The perf core's unfinished operation on one CPU
 * @changed: Counters that it has started or stopped while @paused
 * @paused: It is between pmu_disable() and pmu_enable()
 * @reading: It is in a transaction that reads a group
 * @member: An event that it has asked to read in that transaction
 */
struct gpci_batch {
	struct list_head changed;
	bool paused, reading;
	struct perf_event *member;
};

static DEFINE_PER_CPU(struct gpci_batch, gpci_batches);

static DEFINE_HASHTABLE(gpci_open_events, 10);
static DEFINE_MUTEX(gpci_open_events_lock);

static int gpci_cpu = -1;
/* The serial number of the move to another CPU that is under way, or 0 */
static unsigned int move;
static bool gpci_registered;

/*
 * A tool that opens one event on several CPUs adds up their counts, which are
 * all the same here. A process that follows cpumask across a move is not doing that.
 */
static bool gpci_is_copy_for_another_cpu(struct gpci_counter *counter, struct gpci_counter *other)
{
	const struct perf_event_attr *a = &counter->event->attr, *b = &other->event->attr;

	return a->config == b->config && a->config1 == b->config1 && a->config2 == b->config2 &&
	       counter->opener == other->opener && counter->given_cpu == other->given_cpu &&
	       counter->asked_cpu != other->asked_cpu;
}

static int gpci_event_register(struct gpci_counter *counter)
{
	u64 key = counter->event->attr.config + counter->event->attr.config1;
	struct gpci_counter *other;

	guard(mutex)(&gpci_open_events_lock);
	hash_for_each_possible(gpci_open_events, other, opened, key) {
		if (gpci_is_copy_for_another_cpu(counter, other)) {
			pr_info_ratelimited("hv-gpci: a perf event counts for the whole machine, so open it on only one CPU\n");
			return -EEXIST;
		}
	}
	hash_add(gpci_open_events, &counter->opened, key);
	return 0;
}

static void gpci_event_destroy(struct perf_event *event)
{
	struct gpci_counter *counter = event->pmu_private;

	scoped_guard(mutex, &gpci_open_events_lock)
		hash_del(&counter->opened);
	gpci_counter_close(counter);
	kfree(counter);
}

static int gpci_event_init(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	struct gpci_query query = {
		.request = FIELD_GET(GPCI_CONFIG_REQUEST, attr->config),
		.index = FIELD_GET(GPCI_CONFIG_INDEX, attr->config),
		.secondary = FIELD_GET(GPCI_CONFIG1_SECONDARY, attr->config1),
		.version = FIELD_GET(GPCI_CONFIG1_VERSION, attr->config1),
	};
	u64 length = FIELD_GET(GPCI_CONFIG1_LENGTH, attr->config1);
	u64 offset = FIELD_GET(GPCI_CONFIG1_OFFSET, attr->config1);
	struct gpci_counter *counter;
	int err;

	if (attr->type != event->pmu->type)
		return -ENOENT;
	if (attr->config2 & ~GPCI_CONFIG2_LEVEL)
		return gpci_refuse(-EINVAL, "config2 has unknown bits");
	if (has_branch_stack(event))
		return gpci_refuse(-EOPNOTSUPP, "there are no branch stacks");
	if (length < 1 || length > sizeof(u64) || offset + length > GPCI_DATA_SIZE)
		return gpci_refuse(-EINVAL, "length is not 1 to 8, or offset is too large");
	if (!gpci_request_only_reads(query.request))
		return gpci_refuse(-EINVAL, "this request may write to the hardware");
	/* The core checks these too, but only after we would have made a hypercall. */
	if (event->cpu < 0 || event->hw.target)
		return gpci_refuse(-EINVAL, "events cannot follow a task");
	err = perf_allow_cpu();
	if (err)
		return gpci_refuse(err, "the caller may not open system-wide events");

	counter = kzalloc_obj(*counter);
	if (!counter)
		return -ENOMEM;
	counter->event = event;
	counter->offset = offset;
	counter->length = length;
	counter->is_level = attr->config2 & GPCI_CONFIG2_LEVEL;
	counter->opener = current->tgid;
	counter->asked_cpu = event->cpu;
	counter->given_cpu = READ_ONCE(gpci_cpu);
	INIT_LIST_HEAD(&counter->changed);
	INIT_LIST_HEAD(&counter->running);

	err = gpci_counter_open(counter, query);
	if (err) {
		kfree(counter);
		pr_debug("hv-gpci: cannot read request %#x, index %#x, offset %#llx: %pe\n",
			 query.request, query.index, offset, ERR_PTR(err));
		return err;
	}
	event->pmu_private = counter;
	err = gpci_event_register(counter);
	if (err) {
		gpci_event_destroy(event);
		return err;
	}
	event->destroy = gpci_event_destroy;
	event->cpu = READ_ONCE(gpci_cpu);
	return 0;
}

static void gpci_pmu_disable(struct pmu *pmu)
{
	__this_cpu_write(gpci_batches.paused, true);
}

static void gpci_pmu_enable(struct pmu *pmu)
{
	struct gpci_batch *batch = this_cpu_ptr(&gpci_batches);

	batch->paused = false;
	if (!list_empty(&batch->changed))
		gpci_apply_changes(&batch->changed, READ_ONCE(move));
}

/*
 * The perf core stops and restarts all events whenever one is enabled. A counter that
 * ends up as it was leaves the list again, so it needs no hypercall and loses nothing.
 */
static void gpci_request_state(struct perf_event *event, bool wanted)
{
	struct gpci_batch *batch = this_cpu_ptr(&gpci_batches);
	struct gpci_counter *counter = event->pmu_private;

	if (counter->wanted == wanted)
		return;
	counter->wanted = wanted;
	if (list_empty(&counter->changed))
		list_add_tail(&counter->changed, &batch->changed);
	else
		list_del_init(&counter->changed);
	if (!batch->paused)
		gpci_pmu_enable(event->pmu);
}

static void gpci_event_start(struct perf_event *event, int flags)
{
	gpci_request_state(event, true);
}

static void gpci_event_stop(struct perf_event *event, int flags)
{
	gpci_request_state(event, false);
}

static int gpci_event_add(struct perf_event *event, int flags)
{
	gpci_request_state(event, flags & PERF_EF_START);
	return 0;
}

static void gpci_event_read(struct perf_event *event)
{
	struct gpci_batch *batch = this_cpu_ptr(&gpci_batches);

	if (batch->reading && !in_nmi())
		batch->member = event;
	else
		gpci_update_counter(event->pmu_private);
}

/* Adding a group needs no transaction, since the core has paused the PMU for that. */
static void gpci_start_txn(struct pmu *pmu, unsigned int flags)
{
	struct gpci_batch *batch = this_cpu_ptr(&gpci_batches);

	batch->reading = flags == PERF_PMU_TXN_READ;
	batch->member = NULL;
}

static void gpci_cancel_txn(struct pmu *pmu)
{
	__this_cpu_write(gpci_batches.reading, false);
}

static int gpci_commit_txn(struct pmu *pmu)
{
	struct gpci_batch *batch = this_cpu_ptr(&gpci_batches);

	batch->reading = false;
	return batch->member ? gpci_update_group(batch->member) : 0;
}

static ssize_t cpumask_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%d\n", READ_ONCE(gpci_cpu));
}
static DEVICE_ATTR_RO(cpumask);

static struct attribute *gpci_cpumask_attrs[] = {
	&dev_attr_cpumask.attr,
	NULL
};
ATTRIBUTE_GROUPS(gpci_cpumask);

static struct pmu gpci_pmu = {
	.task_ctx_nr = perf_invalid_context,
	.capabilities = PERF_PMU_CAP_NO_EXCLUDE | PERF_PMU_CAP_NO_INTERRUPT,
	.attr_groups = gpci_attribute_groups,
	.attr_update = gpci_cpumask_groups,
	.event_init = gpci_event_init,
	.add = gpci_event_add,
	.del = gpci_event_stop,
	.start = gpci_event_start,
	.stop = gpci_event_stop,
	.read = gpci_event_read,
	.pmu_disable = gpci_pmu_disable,
	.pmu_enable = gpci_pmu_enable,
	.start_txn = gpci_start_txn,
	.commit_txn = gpci_commit_txn,
	.cancel_txn = gpci_cancel_txn,
};

static int gpci_cpu_online(unsigned int cpu)
{
	if (gpci_cpu < 0)
		WRITE_ONCE(gpci_cpu, cpu);
	return 0;
}

static int gpci_cpu_offline(unsigned int cpu)
{
	static unsigned int moves;
	unsigned int target = cpumask_last(cpu_active_mask);

	if (cpu != gpci_cpu || target >= nr_cpu_ids)
		return 0;
	WRITE_ONCE(gpci_cpu, target);
	if (gpci_registered) {
		WRITE_ONCE(move, ++moves);
		perf_pmu_migrate_context(&gpci_pmu, cpu, target);
		WRITE_ONCE(move, 0);
	}
	return 0;
}

/**
 * hv_gpci_suspend() - Prepare for the partition to leave this machine
 *
 * Counts do not advance from here to hv_gpci_resume(), which has to follow.
 *
 * Context: May sleep.
 */
void hv_gpci_suspend(void)
{
	gpci_count_freeze();
}

/**
 * hv_gpci_resume() - Resume counting, from the totals of the present machine
 * @moved: The suspend succeeded, so this may be another machine
 *
 * Context: May sleep.
 */
void hv_gpci_resume(bool moved)
{
	gpci_count_thaw(moved);
	if (!moved || !gpci_registered || gpci_sysfs_probe())
		return;
	if (gpci_pmu.dev && gpci_sysfs_refresh(gpci_pmu.dev))
		pr_warn("hv-gpci: cannot update the list of events\n");
}

static int __init gpci_init(void)
{
	int cpu, err;

	if (!firmware_has_feature(FW_FEATURE_LPAR))
		return -ENODEV;
	if (gpci_sysfs_probe()) {
		pr_info("hv-gpci: the hypervisor does not tell its capabilities, so there is no PMU\n");
		return -ENODEV;
	}
	for_each_possible_cpu(cpu)
		INIT_LIST_HEAD(&per_cpu(gpci_batches, cpu).changed);

	err = gpci_sysfs_init();
	if (err)
		return err;
	err = cpuhp_setup_state(CPUHP_AP_PERF_POWERPC_HV_GPCI_ONLINE, "perf/hv_gpci:online",
				gpci_cpu_online, gpci_cpu_offline);
	if (err)
		return err;
	err = perf_pmu_register(&gpci_pmu, "hv_gpci", -1);
	if (err)
		cpuhp_remove_state_nocalls(CPUHP_AP_PERF_POWERPC_HV_GPCI_ONLINE);
	gpci_registered = !err;
	return err;
}
device_initcall(gpci_init);
