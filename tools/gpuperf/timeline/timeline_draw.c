// SPDX-License-Identifier: GPL-2.0
/*
 * Draws which process held each GPU and CPU. A slice is drawn only over a time for
 * which no record is missing.
 */
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "alloc.h"
#include "kernel_track.h"
#include "lib/pmus.h"
#include "perfdata/tracepoint.h"
#include "profile/profile.h"
#include "timeline.h"
#include "trace.h"

/* The format of the events of gpu_ctxsw_N */
#define CTXSW_EVENT(attr)	((attr)->config & 0xff)
#define CTXSW_TAG(attr)		((attr)->config >> 8 & 0xff)
#define CTXSW_PID(attr)		((uint32_t)(attr)->config1)
#define CTXSW_CGROUP(attr)	((attr)->config >> 16)

/* A GPU that sleeps has no switches to miss. */
#define GAP_POWER		4

static const char *const gap_reasons[] = { "overflow", "invalid", "silent", "reset", "power" };
static const char *const tag_names[UINT8_MAX + 1] = {
	[0x02] = "fe_ack", [0x0a] = "wfi", [0x0b] = "gfxp", [0x0c] = "ctap", [0x0d] = "cilp",
};

struct holder {
	pid_t pid;
	/* What tells one holder from the next: a GPU context or a thread; 0 is nobody */
	uint32_t id;
	char comm[COMM_SIZE + 1];
};

/* A GPU or a CPU */
struct unit {
	struct track track;
	struct holder holder;
	/* Since when it has had that holder, or else until when its track is drawn */
	uint64_t since;
	/* The sample that said so */
	const struct perfdata_record *source;
	/* Set if the tracepoints are absent, and some samples of the PMU stand for loads */
	const struct perfdata_event *loads;
	struct unit *next;
};

struct timeline {
	struct perfdata *data;
	FILE *file;
	struct tep_event *gpu_switch, *gpu_gap, *cpu_switch;
	struct unit *units;
	void *units_by_track;
	void *comms_by_pid;
	size_t gpu_slices;
	/* Holes in the timeline that are due to perf, and those that the driver reported */
	size_t perf_gaps, gpu_gaps;
};

static struct unit *unit_for(struct timeline *timeline, enum track_kind kind, uint32_t number)
{
	void **slot = slot_for(&timeline->units_by_track, (uint64_t)kind << 32 | number);
	struct unit *unit = *slot;

	if (!unit) {
		unit = allocate(sizeof(*unit));
		*unit = (struct unit){ .track = { kind, number, 0 }, .next = timeline->units };
		timeline->units = unit;
		*slot = unit;
		trace_name_track(timeline->file, unit->track);
	}
	return unit;
}

static void take(struct unit *unit, struct holder holder, uint64_t time,
		 const struct perfdata_record *source)
{
	unit->holder = holder;
	/* Backdated times jitter, and Perfetto drops slices that overlap. */
	unit->since = MAX(unit->since, time);
	unit->source = source;
}

static void release(struct timeline *timeline, struct unit *unit, uint64_t time,
		    const char *details)
{
	time = MAX(unit->since, time);
	if (unit->holder.id) {
		char *name = trace_process_name(unit->holder.comm, unit->holder.pid);

		trace_slice(timeline->file, unit->track, unit->since, time, name, unit->holder.pid,
			    details);
		timeline->gpu_slices += unit->track.kind == TRACK_GPU;
		free(name);
	}
	unit->holder.id = 0;
	unit->since = time;
}

/* Samples were lost, so the end of the present slice is unknown. */
static void lose_track(struct timeline *timeline, struct unit *unit)
{
	trace_instant(timeline->file, unit->track, unit->since, "gap: samples lost", -1);
	timeline->perf_gaps++;
	unit->holder.id = 0;
	unit->source = NULL;
}

/* @record is the next sample of the event that last told of the unit. */
static void check_losses(struct timeline *timeline, struct unit *unit,
			 const struct perfdata_record *record)
{
	const struct perfdata_record *last = unit->source;

	if (last && (last->cpu == record->cpu && last->event == record->event ?
		     last->losses != record->losses : perfdata_lost_after(timeline->data, last)))
		lose_track(timeline, unit);
}

/* End a slice without a switch. If samples were lost since it began, it is not drawn. */
static void cut(struct timeline *timeline, struct unit *unit, uint64_t time,
		const struct perfdata_record *next_switch)
{
	if (next_switch)
		check_losses(timeline, unit, next_switch);
	else if (unit->source && perfdata_lost_after(timeline->data, unit->source))
		lose_track(timeline, unit);
	release(timeline, unit, time, "");
}

static uint64_t earlier(uint64_t time, uint64_t by)
{
	return time - MIN(time, by);
}

static struct holder read_holder(struct tep_event *tracepoint, struct span raw,
				 const char *comm, const char *pid, const char *id)
{
	struct holder holder = {
		.pid = tracepoint_number(tracepoint, raw, pid),
		.id = tracepoint_number(tracepoint, raw, id),
	};

	tracepoint_comm(tracepoint, raw, comm, holder.comm);
	return holder;
}

static void on_cpu_switch(struct timeline *timeline, const struct perfdata_record *record)
{
	struct tep_event *tracepoint = timeline->cpu_switch;
	struct unit *cpu = unit_for(timeline, TRACK_CPU, record->cpu);
	struct span raw = perfdata_sample(record).raw;
	struct holder prev = read_holder(tracepoint, raw, "prev_comm", "prev_pid", "prev_pid");
	struct holder next = read_holder(tracepoint, raw, "next_comm", "next_pid", "next_pid");

	check_losses(timeline, cpu, record);
	/* Take the later name, which is the one after an exec. */
	if (prev.id == cpu->holder.id)
		cpu->holder = prev;
	else
		cpu->holder.id = 0;
	release(timeline, cpu, record->time, "");
	take(cpu, next, record->time, record);
}

static char *switch_details(struct tep_event *tracepoint, struct span raw)
{
	return format(",\"context\":%" PRIu64 ",\"stopped_by\":\"%s\",\"preempt_ns\":%" PRIu64
		      ",\"save_ns\":%" PRIu64,
		      tracepoint_number(tracepoint, raw, "prev_ctx"),
		      tag_names[(uint8_t)tracepoint_number(tracepoint, raw, "tag")] ?: "none",
		      tracepoint_number(tracepoint, raw, "preempt_ns"),
		      tracepoint_number(tracepoint, raw, "save_ns"));
}

static void on_gpu_switch(struct timeline *timeline, const struct perfdata_record *record)
{
	struct tep_event *tracepoint = timeline->gpu_switch;
	struct span raw = perfdata_sample(record).raw;
	struct unit *gpu = unit_for(timeline, TRACK_GPU, tracepoint_number(tracepoint, raw, "gpu"));
	uint64_t loaded = earlier(record->time, tracepoint_number(tracepoint, raw, "age"));
	uint64_t left = earlier(loaded, tracepoint_number(tracepoint, raw, "switch_ns"));
	uint64_t residency = tracepoint_number(tracepoint, raw, "residency_ns");
	struct holder prev = read_holder(tracepoint, raw, "prev_comm", "prev_pid", "prev_ctx");
	struct holder next = read_holder(tracepoint, raw, "next_comm", "next_pid", "next_ctx");
	char *details = switch_details(tracepoint, raw);

	check_losses(timeline, gpu, record);
	if (gpu->holder.id && gpu->holder.id != prev.id)
		lose_track(timeline, gpu);
	/* The driver may know of a load that the recording missed. */
	if (!gpu->holder.id && residency)
		take(gpu, prev, earlier(left, residency), record);
	release(timeline, gpu, left, details);
	take(gpu, next, loaded, record);
	free(details);
}

static void on_gpu_gap(struct timeline *timeline, const struct perfdata_record *record)
{
	struct tep_event *tracepoint = timeline->gpu_gap;
	struct span raw = perfdata_sample(record).raw;
	struct unit *gpu = unit_for(timeline, TRACK_GPU, tracepoint_number(tracepoint, raw, "gpu"));
	uint64_t reason = tracepoint_number(tracepoint, raw, "reason");
	uint64_t time = record->time;
	char *name;

	/* The PMU's samples were backdated by the kernel, so this is already in order. */
	if (timeline->gpu_switch)
		time = earlier(time, tracepoint_number(tracepoint, raw, "age"));
	cut(timeline, gpu, time, NULL);
	gpu->source = NULL;

	name = format("gap: %s", reason < sizeof(gap_reasons) / sizeof(*gap_reasons) ?
				 gap_reasons[reason] : "unknown");
	trace_instant(timeline->file, gpu->track, gpu->since, name, -1);
	timeline->gpu_gaps += reason != GAP_POWER;
	free(name);
}

static int gpu_of_sample(const struct perfdata_record *record)
{
	if (perfdata_head(record).type != PERF_RECORD_SAMPLE ||
	    CTXSW_EVENT(&record->event->attr) != CTXSW_SWITCHES)
		return -1;
	return perfdata_pmu_number(record->event, CTXSW_PMU_PREFIX);
}

static void on_gpu_sample(struct timeline *timeline, const struct perfdata_record *record)
{
	struct unit *gpu = unit_for(timeline, TRACK_GPU, gpu_of_sample(record));
	const struct perf_event_attr *attr = &record->event->attr;
	struct perfdata_sample sample = perfdata_sample(record);
	struct holder holder = { .pid = sample.pid, .id = 1 };
	char *name;

	memcpy(holder.comm, profile_comm(&timeline->comms_by_pid, sample.pid), COMM_SIZE);

	/* Only where every load has a sample does the next sample end a slice. */
	if (!CTXSW_TAG(attr) && !CTXSW_PID(attr) && !CTXSW_CGROUP(attr) && sample.period == 1) {
		gpu->loads = gpu->loads ?: record->event;
		if (gpu->loads != record->event)
			return;
		cut(timeline, gpu, record->time, record);
		take(gpu, holder, record->time, record);
		return;
	}
	name = trace_process_name(holder.comm, holder.pid);
	trace_instant(timeline->file, gpu->track, record->time, name, holder.pid);
	free(name);
}

/* The PMU's samples have no names, and do not tell of unloading. */
static void on_task(struct timeline *timeline, const struct perfdata_task *task, uint64_t time)
{
	profile_follow_comm(&timeline->comms_by_pid, task);
	if (task->type != PERF_RECORD_EXIT)
		return;
	for (struct unit *unit = timeline->units; unit; unit = unit->next) {
		if (unit->loads && unit->holder.id && unit->holder.pid == task->pid)
			cut(timeline, unit, time, NULL);
	}
}

static void on_record(struct timeline *timeline, const struct perfdata_record *record)
{
	struct perfdata_task task;

	if (tracepoint_made(timeline->cpu_switch, record))
		on_cpu_switch(timeline, record);
	else if (tracepoint_made(timeline->gpu_switch, record))
		on_gpu_switch(timeline, record);
	else if (tracepoint_made(timeline->gpu_gap, record))
		on_gpu_gap(timeline, record);
	else if (!timeline->gpu_switch && gpu_of_sample(record) >= 0)
		on_gpu_sample(timeline, record);
	else if (perfdata_task(record, &task))
		on_task(timeline, &task, record->time);
}

static bool follows_only_some_tasks(const struct perfdata *data)
{
	for (size_t i = 0; i < data->record_count; i++) {
		struct span body = perfdata_body(&data->records[i]);

		/* It has a count, and then pids, of which -1 stands for all. */
		if (perfdata_head(&data->records[i]).type == RECORD_THREAD_MAP)
			return span_u64(&body) && (pid_t)span_u64(&body) != -1;
	}
	return false;
}

/* A GPU's tracepoints fire on the CPU that reads its ring, in whatever task runs there. */
static void check_coverage(const struct perfdata *data, struct tep_event *gpu_switch)
{
	struct span cpus = data->features[FEATURE_NRCPUS];
	bool partial = follows_only_some_tasks(data);
	uint32_t online = 0;

	if (cpus.bytes) {
		span_u32(&cpus);
		online = span_u32(&cpus);
	}
	for (size_t i = 0; i < data->event_count; i++) {
		const struct perfdata_event *event = &data->events[i];

		partial |= event->attr.type == PERF_TYPE_TRACEPOINT &&
			   event->attr.config == (uint64_t)gpu_switch->id &&
			   event->ids.size / sizeof(uint64_t) < online;
	}
	if (partial)
		warnx("%s covers only some tasks or CPUs, so most GPU switches may be missing; %s",
		      data->path, "record with -a");
}

static void choose_sources(struct timeline *timeline)
{
	struct perfdata *data = timeline->data;
	bool has_pmu = false;

	timeline->gpu_switch = tracepoint_find(data, "gpu_ctxsw", "gpu_ctxsw_switch");
	timeline->gpu_gap = tracepoint_find(data, "gpu_ctxsw", "gpu_ctxsw_gap");
	timeline->cpu_switch = tracepoint_find(data, "sched", "sched_switch");

	for (struct perfdata_event *event = data->events; event < data->events + data->event_count;
	     event++) {
		has_pmu |= perfdata_pmu_number(event, CTXSW_PMU_PREFIX) >= 0 &&
			   CTXSW_EVENT(&event->attr) == CTXSW_SWITCHES;
		if (!(event->attr.sample_type & PERF_SAMPLE_TIME))
			errx(1, "%s: the samples have no times; record with -T", data->path);
	}
	if (!timeline->gpu_switch && !has_pmu && !profile_has_event(data))
		errx(1, "%s has no GPU context switches or program counters; record with %s",
		     data->path, "-e 'gpu_ctxsw:*', or with gpuperf record");
	if (timeline->gpu_switch)
		check_coverage(data, timeline->gpu_switch);
	if (timeline->gpu_switch && !timeline->gpu_gap)
		warnx("%s has no gpu_ctxsw:gpu_ctxsw_gap, so slices may span lost switches",
		      data->path);
	if (!timeline->cpu_switch)
		warnx("%s has no sched:sched_switch, so the CPUs are not shown", data->path);
}

static void backdate_gaps(struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->data->record_count; i++) {
		struct perfdata_record *record = &timeline->data->records[i];
		struct span raw;

		if (!tracepoint_made(timeline->gpu_gap, record))
			continue;
		raw = perfdata_sample(record).raw;
		record->time = earlier(record->time,
				       tracepoint_number(timeline->gpu_gap, raw, "age"));
	}
}

size_t timeline_draw(struct perfdata *data, FILE *file)
{
	struct timeline timeline = { .data = data, .file = file };

	choose_sources(&timeline);
	if (!timeline.gpu_switch)
		backdate_gaps(&timeline);
	perfdata_sort(data);

	trace_begin(file);
	for (size_t i = 0; i < data->record_count; i++)
		on_record(&timeline, &data->records[i]);
	for (struct unit *unit = timeline.units; unit; unit = unit->next)
		cut(&timeline, unit, data->records[data->record_count - 1].time, NULL);
	timeline.gpu_slices += kernel_track_draw(data, file);
	trace_end(file);

	if (timeline.perf_gaps)
		warnx("gaps where perf lost samples: %zu; give perf record a larger buffer with -m",
		      timeline.perf_gaps);
	if (timeline.gpu_gaps)
		warnx("gaps where the GPU's own trace broke off: %zu; the markers say why",
		      timeline.gpu_gaps);
	return timeline.gpu_slices;
}
