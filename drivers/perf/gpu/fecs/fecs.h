/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of the gpu_ctxsw driver share. pmu.c has the overview, and
 * "locked" means that the PMU's spinlock is held.
 */
#ifndef FECS_H
#define FECS_H

#include <linux/hashtable.h>
#include <linux/hrtimer.h>
#include <linux/notifier.h>
#include <linux/perf/backports.h>
#include <linux/perf/gpu_fecs.h>
#include <linux/sched.h>
#include <linux/workqueue.h>

#include "../core.h"
#include "clock.h"
#include "record.h"

/* This bounds the time for which a poll keeps interrupts off. */
#define FECS_BATCH		32U
/* How long a record may take to land after the write index has passed it */
#define FECS_LATE_NS		(2 * NSEC_PER_MSEC)

#define FECS_CONFIG_TAG		GENMASK_ULL(15, 8)

enum fecs_event_id {
	FECS_SWITCHES,
	FECS_RESIDENCY,
	FECS_PREEMPT_TIME,
	FECS_SAVE_TIME,
	FECS_RESTORE_TIME,
	FECS_LOST,
	FECS_INVALID,
	FECS_EVENT_IDS
};

/* Why the trace has a hole. The tracepoint gpu_ctxsw_gap shows these numbers. */
enum fecs_gap {
	FECS_GAP_OVERFLOW,
	FECS_GAP_INVALID,
	FECS_GAP_SILENT,
	FECS_GAP_RESET,
	FECS_GAP_POWER,
	FECS_GAP_NONE
};

/**
 * struct fecs_event - an open event
 * @base: the core's part
 * @tag: the tag that a switch must have, or 0
 * @step: the step that this tag marks
 * @ended: for residency: the time of the slices that are over
 * @shown: for residency: how much has been added to the count
 * @charged: for residency: the present slice is in @ended up to this time
 */
struct fecs_event {
	struct gpu_event base;
	u8 tag;
	s8 step;
	u64 ended;
	u64 shown;
	u64 charged;
};

struct fecs_owner {
	struct hlist_node node;
	u32 context;
	struct pid *pid;
	char comm[TASK_COMM_LEN];
};

/**
 * struct fecs_batch - what one read of the ring found
 * @time: when it began
 * @gap: the hole that comes before the records, if any
 * @count: the number of records
 * @complete: they are all that the firmware had finished at @time
 * @more: there are others that can be fetched at once
 * @loaded: if complete and empty, the context that the engine said it had
 * @records: the records; one that never landed is without its magic number
 * @decoded: the one that is being accounted; on the stack, it would be zeroed for each
 */
struct fecs_batch {
	u64 time;
	enum fecs_gap gap;
	unsigned int count;
	bool complete;
	bool more;
	u32 loaded;
	struct fecs_record records[FECS_BATCH];
	struct fecs_switch decoded;
};

/**
 * struct fecs_ring - the reader's side of the ring
 * @read: the next slot to read
 * @mailbox: what MAILBOX1 was last seen to hold
 * @overflows: a bit for each slot before which the firmware found the ring full
 * @flushed: how many slots from @read on the write index had passed at the last flush
 * @awaited: how many slots from @read on it had passed at the time @announced
 * @announced: when a record was first found not to have arrived
 * @unanswered: since when the indices have been outside the ring, or 0
 * @broken: that has lasted, so a loss has been counted
 * @restart: what the ring holds is to be discarded at the next fetch
 */
struct fecs_ring {
	u32 read;
	u32 mailbox;
	unsigned long *overflows;
	u32 flushed;
	u32 awaited;
	u64 announced;
	u64 unanswered;
	bool broken;
	bool restart;
};

/**
 * struct fecs_loaded - which context the GPU has
 * @source: how that is known, if it is
 * @context: its pointer, or 0 for none
 * @owner: its owner, or NULL
 * @since: when it began to run, or U64_MAX if its time is not to be charged
 * @seen: the latest time for which all that is known to hold
 * @mismatch_since: since when the engine's register has named another context, or 0
 * @silent: no record has explained that, for longer than a switch takes
 */
struct fecs_loaded {
	enum { FECS_UNKNOWN, FECS_BY_REGISTER, FECS_BY_RECORD } source;
	u32 context;
	const struct fecs_owner *owner;
	u64 since;
	u64 seen;
	u64 mismatch_since;
	bool silent;
};

struct fecs_stats {
	u64 records;
	u64 invalid;
	u64 lost;
	u64 resets;
	u64 ownerless;
	u64 unknown_tags;
	u64 polls;
	u64 lost_writes;
	u64 timeouts;
};

/**
 * struct gpu_fecs - the PMU of one GPU
 * @pmu: the core's part
 * @node: its place among all of them
 * @host: the GPU; its operations are NULL while there is none
 * @owners: the &struct fecs_owner of each context pointer; changed under the mutex
 * @debugfs: its folder there
 * @up: the engine is running
 * @events: how many events are open
 * @tracing: the ring is being read; changed with both locks held
 * @suspended: the system is on its way to sleep, or back; changed likewise
 * @pm_notifier: tells of that
 * @timer: starts @work
 * @work: polls
 * @polled: when it last did
 * @polled_records: how many records there had been by then
 * @interval: how long it waits now
 * @ring: for ring.c
 * @clock: the correlation that goes with @batch
 * @batch: the records on their way from ring.c to account.c
 * @loaded: for account.c
 * @latest: when the latest switch ended
 * @idle_stamp: the first stamp of the last record in which no context came. All records
 *	of one switch begin with the same stamp.
 * @unfinished_stamp: that of the last unfinished record
 * @unfinished: no finished record has followed that one
 * @stats: figures since the host registered
 */
struct gpu_fecs {
	struct gpu_pmu pmu;
	struct list_head node;
	struct gpu_fecs_host host;
	DECLARE_HASHTABLE(owners, 8);
	struct dentry *debugfs;

	bool up;
	unsigned int events;
	bool tracing;
	bool suspended;
	struct notifier_block pm_notifier;
	struct hrtimer timer;
	struct work_struct work;
	u64 polled;
	u64 polled_records;
	u64 interval;

	struct fecs_ring ring;
	struct fecs_clock clock;
	struct fecs_batch batch;
	struct fecs_loaded loaded;
	u64 latest;
	__le64 idle_stamp;
	__le64 unfinished_stamp;
	bool unfinished;
	struct fecs_stats stats;
};

static inline struct gpu_fecs *to_fecs(struct gpu_pmu *pmu)
{
	return container_of(pmu, struct gpu_fecs, pmu);
}

static inline struct fecs_event *to_fecs_event(struct gpu_event *event)
{
	return container_of(event, struct fecs_event, base);
}

static inline bool fecs_host_sleeps(const struct gpu_fecs *fecs)
{
	return fecs->host.ops->ring_get;
}

/* The caller is locked, or holds the mutex. */
static inline struct fecs_owner *fecs_owner(struct gpu_fecs *fecs, u32 context)
{
	struct fecs_owner *owner;

	hash_for_each_possible_rcu(fecs->owners, owner, node, context,
				   lockdep_is_held(&fecs->pmu.mutex)) {
		if (owner->context == context)
			break;
	}
	return owner;
}

/* ring.c */
void fecs_ring_start(struct gpu_fecs *fecs);
void fecs_ring_stop(struct gpu_fecs *fecs);
void fecs_ring_flush_firmware(struct gpu_fecs *fecs);
void fecs_ring_fetch(struct gpu_fecs *fecs);
u32 fecs_ring_mailbox(struct gpu_fecs *fecs, unsigned int number);
void fecs_ring_peek(struct gpu_fecs *fecs, u32 slot, struct fecs_record *record);

/* account.c; all locked */
void fecs_account_start(struct gpu_fecs *fecs);
void fecs_account_batch(struct gpu_fecs *fecs);
void fecs_account_end(struct gpu_fecs *fecs, enum fecs_gap reason);
void fecs_account_forget(struct gpu_fecs *fecs, const struct fecs_owner *owner);

/* poll.c; all but the first two need the mutex */
void fecs_poll_init(struct gpu_pmu *pmu);
void fecs_poll_update(struct gpu_pmu *pmu);
void fecs_poll_now(struct gpu_pmu *pmu);
void fecs_poll_all(struct gpu_fecs *fecs);
void fecs_poll_as_needed(struct gpu_fecs *fecs);
void fecs_poll_stop(struct gpu_fecs *fecs, enum fecs_gap reason);

/* pmu.c */
extern const struct gpu_pmu_kind fecs_kind;
const char *fecs_state(struct gpu_fecs *fecs);

/* debugfs.c */
void fecs_debugfs_create(struct gpu_fecs *fecs);

#endif
