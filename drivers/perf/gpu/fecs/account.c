// SPDX-License-Identifier: GPL-2.0
/*
 * Turns batches of records into counts, samples and tracepoints
 *
 * A slice is the time for which one context stays loaded. It is charged to that
 * context only while no record is missing. At a gap, the slice ends at the last
 * time that is certain, and the next begins when a record or the engine's register
 * says which context is loaded.
 */
#include "fecs.h"

#define CREATE_TRACE_POINTS
#include <trace/events/gpu_ctxsw.h>

/* The longest wait for a record after the engine's register has named a new context */
#define SILENT_NS	(10 * NSEC_PER_MSEC)
/* How far the times of two batches may disagree */
#define JITTER_NS	(20 * NSEC_PER_USEC)

static struct pid *fecs_owner_pid(const struct fecs_owner *owner)
{
	return owner ? owner->pid : NULL;
}

static u64 fecs_age(u64 time)
{
	u64 now = gpu_pmu_now();

	return now - min(now, time);
}

/* Return how much of the loaded context's slice, up to @end, is an event's to count. */
static u64 fecs_slice(const struct fecs_loaded *loaded, const struct fecs_event *event, u64 end)
{
	const struct gpu_event *base = &event->base;
	u64 from = max3(loaded->since, base->since, event->charged), to = min(end, base->until);

	return from < to && gpu_event_follows(base, fecs_owner_pid(loaded->owner)) ? to - from : 0;
}

static void fecs_charge_slice(const struct fecs_loaded *loaded, struct fecs_event *event, u64 end)
{
	u64 ns = fecs_slice(loaded, event, end);

	event->ended += ns;
	if (ns && is_sampling_event(event->base.event)) {
		struct gpu_sample sample = {
			.time = min(end, event->base.until),
			.owner = fecs_owner_pid(loaded->owner),
			.addr = loaded->context,
		};

		gpu_event_sample_time(&event->base, &sample, ns);
	}
}

/*
 * If a switch was under way at the last poll, the present slice was counted a
 * little too long. A count must not decrease, so it then stays as it is until the
 * true total has passed it.
 */
static void fecs_show_residency(struct gpu_fecs *fecs)
{
	struct gpu_event *base;

	list_for_each_entry(base, &fecs->pmu.events, node) {
		struct fecs_event *event = to_fecs_event(base);
		u64 total;

		if (base->id != FECS_RESIDENCY)
			continue;
		/* A slice can last for hours. Samples are due before, and its cgroup can change. */
		if (base->cgroup || is_sampling_event(base->event)) {
			fecs_charge_slice(&fecs->loaded, event, fecs->loaded.seen);
			event->charged = max(event->charged, min(fecs->loaded.seen, base->until));
		}
		total = event->ended + fecs_slice(&fecs->loaded, event, fecs->loaded.seen);
		if (total > event->shown) {
			gpu_event_add(base, total - event->shown);
			event->shown = total;
		}
	}
}

/* Charge the loaded context up to the last time at which it was known to be loaded. */
static void fecs_end_slice(struct gpu_fecs *fecs)
{
	struct gpu_event *event;

	list_for_each_entry(event, &fecs->pmu.events, node) {
		if (event->id == FECS_RESIDENCY)
			fecs_charge_slice(&fecs->loaded, to_fecs_event(event), fecs->loaded.seen);
	}
	fecs->loaded.since = U64_MAX;
	fecs->loaded.owner = NULL;
}

static void fecs_gap(struct gpu_fecs *fecs, enum fecs_gap reason)
{
	trace_gpu_ctxsw_gap(fecs->pmu.number, reason, fecs_age(fecs->loaded.seen));
	fecs_end_slice(fecs);
	fecs->loaded.source = FECS_UNKNOWN;
	fecs->loaded.mismatch_since = 0;
}

static void fecs_count_lost(struct gpu_fecs *fecs, enum fecs_gap reason)
{
	fecs_gap(fecs, reason);
	fecs->stats.lost++;
	gpu_pmu_count(&fecs->pmu, FECS_LOST, 1);
}

static void fecs_set_loaded(struct gpu_fecs *fecs, u32 context, const struct fecs_owner *owner,
			    u64 time)
{
	struct fecs_loaded *loaded = &fecs->loaded;

	loaded->source = FECS_BY_RECORD;
	loaded->context = context;
	loaded->owner = owner;
	loaded->since = context ? time : U64_MAX;
	loaded->seen = time;
	loaded->mismatch_since = 0;
	loaded->silent = false;
}

static void fecs_count_switch(struct fecs_event *event, const struct fecs_switch *s,
			      struct pid *prev, struct pid *next)
{
	struct gpu_sample sample = { .time = s->last, .owner = next, .addr = s->next };

	if (event->tag) {
		sample.time = s->at[event->step];
		if (event->step < FECS_RESTORE_START) {
			sample.owner = prev;
			sample.addr = s->prev;
		}
	}
	if (sample.addr && gpu_event_wants(&event->base, sample.time, sample.owner))
		gpu_event_sample(&event->base, &sample);
}

static void fecs_count_span(struct gpu_event *event, const struct fecs_switch *s,
			    enum fecs_step from, struct pid *owner)
{
	u64 span = fecs_span(s, from, from + 1);

	if (span && gpu_event_wants(event, s->at[from], owner))
		gpu_event_add(event, span);
}

static void fecs_count(struct gpu_fecs *fecs, const struct fecs_switch *s, struct pid *prev,
		       struct pid *next)
{
	struct gpu_event *base;

	list_for_each_entry(base, &fecs->pmu.events, node) {
		struct fecs_event *event = to_fecs_event(base);

		if (event->tag && (event->step < 0 || !fecs_has_tag(s, event->tag, event->step)))
			continue;

		switch (base->id) {
		case FECS_SWITCHES:
			fecs_count_switch(event, s, prev, next);
			break;
		case FECS_RESIDENCY:
			fecs_charge_slice(&fecs->loaded, event, s->first);
			break;
		case FECS_PREEMPT_TIME:
			fecs_count_span(base, s, FECS_REQUEST, prev);
			break;
		case FECS_SAVE_TIME:
			fecs_count_span(base, s, FECS_ACK, prev);
			break;
		case FECS_RESTORE_TIME:
			fecs_count_span(base, s, FECS_RESTORE_START, next);
			break;
		}
	}
}

static struct gpu_ctxsw_side fecs_trace_side(u32 context, const struct fecs_owner *owner)
{
	if (!owner)
		return (struct gpu_ctxsw_side){ "", -1, context };
	return (struct gpu_ctxsw_side){ owner->comm, pid_nr(owner->pid), context };
}

static noinline void fecs_trace(struct gpu_fecs *fecs, const struct fecs_switch *s,
				const struct fecs_owner *prev, const struct fecs_owner *next)
{
	struct gpu_ctxsw_side from = fecs_trace_side(s->prev, prev);
	struct gpu_ctxsw_side to = fecs_trace_side(s->next, next);
	struct gpu_ctxsw_times times = {
		.age = fecs_age(s->last),
		.preempt = fecs_span(s, FECS_REQUEST, FECS_ACK),
		.save = fecs_span(s, FECS_ACK, FECS_SAVE_END),
		.restore = fecs_span(s, FECS_RESTORE_START, FECS_CONTEXT_START),
		.whole = s->last - s->first,
	};

	if (fecs->loaded.source == FECS_BY_RECORD && fecs->loaded.since < s->first)
		times.residency = s->first - fecs->loaded.since;
	trace_gpu_ctxsw_switch(fecs->pmu.number, &from, &to, s->ack, &times);
}

static void fecs_account_switch(struct gpu_fecs *fecs, const struct fecs_switch *s)
{
	const struct fecs_owner *prev, *next = fecs_owner(fecs, s->next);
	struct fecs_loaded *loaded = &fecs->loaded;

	if (loaded->source != FECS_UNKNOWN && loaded->context == s->prev) {
		/* Do not look it up again: another process may have that address by now. */
		prev = loaded->owner;
	} else {
		/*
		 * The register may be one switch ahead, but between two records a mismatch is a
		 * loss.
		 */
		if (loaded->source == FECS_BY_RECORD)
			fecs_count_lost(fecs, FECS_GAP_OVERFLOW);
		loaded->since = U64_MAX;
		prev = fecs_owner(fecs, s->prev);
	}

	fecs->stats.ownerless += s->next && !next;
	fecs->stats.unknown_tags += s->unknown_tags;
	fecs_count(fecs, s, fecs_owner_pid(prev), fecs_owner_pid(next));
	if (trace_gpu_ctxsw_switch_enabled())
		fecs_trace(fecs, s, prev, next);
	fecs_set_loaded(fecs, s->next, next, s->last);
}

/*
 * Return false if a record shows that the unfinished one before it was never finished.
 * Without this check, firmware that leaves out a last step would seem never to switch.
 */
static bool fecs_await_rest(struct gpu_fecs *fecs, const struct fecs_record *record)
{
	bool abandoned = fecs->unfinished && record->stamps[0] != fecs->unfinished_stamp;

	fecs->unfinished_stamp = record->stamps[0];
	fecs->unfinished = true;
	return !abandoned;
}

/*
 * A flush between the save and the restore writes what looks like a switch to no context.
 * The whole record follows, and its outgoing side has then been counted already.
 */
static void fecs_drop_repeat(struct gpu_fecs *fecs, const struct fecs_record *record,
			     struct fecs_switch *s)
{
	if (!s->next) {
		fecs->idle_stamp = record->stamps[0];
	} else if (!fecs->loaded.context && s->prev && record->stamps[0] == fecs->idle_stamp) {
		s->prev = 0;
		s->ack = 0;
		s->steps &= FECS_NEXT_STEPS;
		s->first = s->at[__ffs(s->steps)];
	}
}

static void fecs_account_record(struct gpu_fecs *fecs, const struct fecs_record *record)
{
	struct fecs_switch *s = &fecs->batch.decoded;

	if (fecs_decode(record, &fecs->clock, s)) {
		bool follows = s->last + JITTER_NS >= fecs->latest;

		/*
		 * Update this even for a bad record, so that one wrong time invalidates only one
		 * record.
		 */
		fecs->latest = s->last;
		if (follows && !fecs_is_unfinished(s)) {
			fecs_drop_repeat(fecs, record, s);
			fecs->unfinished = false;
			fecs_account_switch(fecs, s);
			return;
		}
		if (follows && fecs_await_rest(fecs, record))
			return;
	}

	fecs_gap(fecs, FECS_GAP_INVALID);
	fecs->loaded.silent = false;
	fecs->stats.invalid++;
	gpu_pmu_count(&fecs->pmu, FECS_INVALID, 1);
}

/* No record has come. The engine's own register tells whether one should have. */
static void fecs_account_no_record(struct gpu_fecs *fecs, u32 context, u64 time)
{
	struct fecs_loaded *loaded = &fecs->loaded;

	if (loaded->silent)
		return;

	if (loaded->source == FECS_UNKNOWN) {
		fecs_set_loaded(fecs, context, fecs_owner(fecs, context), time);
		loaded->source = FECS_BY_REGISTER;
	} else if (!loaded->mismatch_since && context == loaded->context) {
		loaded->seen = time;
	} else if (!loaded->mismatch_since) {
		loaded->mismatch_since = time;
	} else if (time - loaded->mismatch_since >= SILENT_NS) {
		fecs_count_lost(fecs, FECS_GAP_SILENT);
		loaded->silent = true;
	}
}

void fecs_account_batch(struct gpu_fecs *fecs)
{
	const struct fecs_batch *batch = &fecs->batch;

	if (batch->gap != FECS_GAP_NONE)
		fecs_count_lost(fecs, batch->gap);

	for (unsigned int i = 0; i < batch->count; i++)
		fecs_account_record(fecs, &batch->records[i]);
	fecs->stats.records += batch->count;

	if (batch->complete && batch->count)
		fecs->loaded.seen = max(fecs->loaded.seen, batch->time);
	else if (batch->complete)
		fecs_account_no_record(fecs, batch->loaded, batch->time);
	fecs_show_residency(fecs);
}

void fecs_account_start(struct gpu_fecs *fecs)
{
	fecs->loaded = (struct fecs_loaded){ .since = U64_MAX, .seen = gpu_pmu_now() };
	fecs->latest = 0;
	fecs->unfinished = false;
}

static void fecs_count_reset(struct gpu_fecs *fecs)
{
	struct gpu_sample sample = {
		.time = gpu_pmu_now(),
		.owner = fecs_owner_pid(fecs->loaded.owner),
		.addr = fecs->loaded.owner ? fecs->loaded.context : 0,
	};
	struct gpu_event *event;

	fecs->stats.resets++;
	list_for_each_entry(event, &fecs->pmu.events, node) {
		if (to_fecs_event(event)->tag == FECS_TAG_ENGINE_RESET &&
		    gpu_event_wants(event, sample.time, sample.owner))
			gpu_event_sample(event, &sample);
	}
}

/* Tracing stops. FECS_GAP_NONE means that no event or tracepoint is left to tell. */
void fecs_account_end(struct gpu_fecs *fecs, enum fecs_gap reason)
{
	if (reason == FECS_GAP_RESET)
		fecs_count_reset(fecs);
	if (reason != FECS_GAP_NONE)
		fecs_gap(fecs, reason);
	fecs_account_start(fecs);
}

/* A context can stay loaded after it is destroyed. That time is charged to no process. */
void fecs_account_forget(struct gpu_fecs *fecs, const struct fecs_owner *owner)
{
	if (fecs->loaded.owner == owner)
		fecs_end_slice(fecs);
}
