// SPDX-License-Identifier: GPL-2.0
/*
 * Samples say who has a GPU, so no process has to be known beforehand. Each table has new
 * events, which also finds a GPU that has come, or come back.
 */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "alloc.h"
#include "lib/text.h"
#include "meter.h"
#include "objects/objects.h"
#include "rights.h"

#define RING_SIZE		(256 << 10)
/* It is a prime, so that no regular schedule falls in step with it. */
#define RESIDENCY_PERIOD_NS	99991
#define COUNTERS		(sizeof(((struct meter *)0)->counters) / sizeof(int))

/* In the order of the kernel's record */
struct fields {
	uint64_t ip;
	int32_t pid, tid;
	uint64_t time, period, cgroup;
};

struct sample {
	struct fields fields;
	struct meter *meter;
};

struct batch {
	struct sample *samples;
	size_t count;
	struct meter *meter;
};

/* What read() gives for the sampling event */
struct totals {
	uint64_t count, enabled_ns, lost;
};

static const char *prefix_of(const struct meter *meter)
{
	return meter->of_pc ? PC_PMU_PREFIX : CTXSW_PMU_PREFIX;
}

/* Return -1 if the GPU is gone. */
static int open_on(const struct meter *meter, struct perf_event_attr attr)
{
	int fd;

	attr.type = pmu_number(prefix_of(meter), meter->gpu, "type");
	attr.disabled = 1;
	fd = event_open(attr, pmu_number(prefix_of(meter), meter->gpu, "cpumask"));
	if (fd < 0 && errno != ENODEV)
		err(1, "%s%d%s", prefix_of(meter), meter->gpu,
		    errno == EACCES ? ", which " NEEDS_PERFMON : "");
	return fd;
}

static void tell_all(const struct meter *meter, unsigned long request)
{
	for (size_t i = 0; i < COUNTERS; i++) {
		if (meter->counters[i] >= 0)
			ioctl(meter->counters[i], request, 0);
	}
	if (meter->ring.page)
		ioctl(meter->ring.fd, request, 0);
}

static void start(struct meter *meter)
{
	int fd = open_on(meter, (struct perf_event_attr){
		.config = meter->of_pc ? PC_SAMPLES : CTXSW_RESIDENCY,
		.sample_period = meter->of_pc ? 1 : RESIDENCY_PERIOD_NS,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_PERIOD | (meter->table.cgroups ? PERF_SAMPLE_CGROUP : 0),
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_LOST,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	});

	if (fd >= 0)
		meter->ring = ring_map(fd, RING_SIZE);
	for (size_t i = 0; i < COUNTERS; i++) {
		bool used = meter->of_pc ? i > PC_SAMPLES && i < PC_OUTCOMES : i >= CTXSW_LOST;
		struct perf_event_attr attr = { .config = i };

		meter->counters[i] = used ? open_on(meter, attr) : -1;
	}
	tell_all(meter, PERF_EVENT_IOC_ENABLE);
}

struct meter *meters_start(size_t *count, bool cgroups)
{
	int switchers = pmu_count(CTXSW_PMU_PREFIX);
	struct meter *meters;

	*count = switchers + pmu_count(PC_PMU_PREFIX);
	meters = allocate(*count * sizeof(*meters));
	for (int i = 0; i < (int)*count; i++) {
		meters[i].of_pc = i >= switchers;
		meters[i].gpu = meters[i].of_pc ? i - switchers : i;
		meters[i].table.cgroups = cgroups;
		start(&meters[i]);
	}
	return meters;
}

void meters_stop(struct meter *meters, size_t count)
{
	for (size_t i = 0; i < count; i++)
		tell_all(&meters[i], PERF_EVENT_IOC_DISABLE);
}

static void on_record(uint32_t type, struct span body, void *context)
{
	struct batch *batch = context;
	struct sample *sample;

	if (type != PERF_RECORD_SAMPLE)
		return;
	sample = APPEND(batch->samples, batch->count);
	sample->meter = batch->meter;
	memcpy(&sample->fields, body.bytes, MIN(body.size, sizeof(sample->fields)));
}

static int compare_samples(const void *one, const void *other)
{
	const struct sample *a = one, *b = other;

	return COMPARE(a->fields.time, b->fields.time);
}

static const struct kernel *kernel_at(const struct fields *sample)
{
	uint64_t offset;
	const struct code_object *object = objects_find(sample->pid, sample->ip, sample->time,
							&offset);

	return object ? kernels_find(object->code.kernels, object->code.kernel_count,
				     code_address(&object->code, offset)) : NULL;
}

void meters_read(struct meter *meters, size_t count, bool kernels)
{
	struct batch batch = {};

	for (batch.meter = meters; batch.meter < meters + count; batch.meter++) {
		if (batch.meter->ring.page)
			ring_read(&batch.meter->ring, on_record, &batch);
	}
	SORT(batch.samples, batch.count, compare_samples);
	for (size_t i = 0; i < batch.count; i++) {
		const struct fields *sample = &batch.samples[i].fields;
		struct meter *meter = batch.samples[i].meter;

		table_add(&meter->table, sample->pid, sample->cgroup,
			  kernels && meter->of_pc ? kernel_at(sample) : NULL, sample->period);
	}
	free(batch.samples);
}

static void close_events(struct meter *meter, struct totals *totals, uint64_t *counts)
{
	for (size_t i = 0; i < COUNTERS; i++) {
		if (meter->counters[i] < 0)
			continue;
		if (read(meter->counters[i], &counts[i], sizeof(*counts)) < 0)
			err(1, "reading a count");
		close(meter->counters[i]);
	}
	if (!meter->ring.page)
		return;
	if (read(meter->ring.fd, totals, sizeof(*totals)) < 0)
		err(1, "reading a count");
	ring_close(&meter->ring);
}

static void print_pc_table(struct meter *meter, FILE *out, size_t kernels, struct totals totals,
			   const uint64_t *counts)
{
	uint64_t failed = counts[PC_JUNK] + counts[PC_TORN] + counts[PC_LOST];
	uint64_t good = totals.count + counts[PC_EMPTY] + counts[PC_OWNERLESS];

	fprintf(out, "processes have %.1f%% of the wave slots\n", share(totals.count, good));
	if (!good || is_notable(failed, good + failed))
		fprintf(out, "  incomplete: %" PRIu64 " of %" PRIu64 " probes failed\n", failed,
			good + failed);
	table_print(&meter->table, out, good, kernels);
}

static void print_residency_table(struct meter *meter, FILE *out, struct totals totals,
				  const uint64_t *counts)
{
	uint64_t gaps = counts[CTXSW_LOST] + counts[CTXSW_INVALID];

	fprintf(out, "processes hold it %.1f%% of the time\n",
		share(totals.count, totals.enabled_ns));
	if (gaps)
		fprintf(out, "  incomplete: the GPU's trace has %" PRIu64 " gaps\n", gaps);
	table_print(&meter->table, out, totals.enabled_ns, 0);
}

void meter_finish(struct meter *meter, FILE *out, size_t kernels)
{
	bool present = meter->ring.page && pmu_number(prefix_of(meter), meter->gpu, "present") == 1;
	uint64_t counts[COUNTERS] = {};
	struct totals totals = {};

	close_events(meter, &totals, counts);
	fprintf(out, "\n%s%d: ", prefix_of(meter), meter->gpu);
	if (!present)
		fputs("the GPU is gone\n", out);
	else if (meter->of_pc)
		print_pc_table(meter, out, kernels, totals, counts);
	else
		print_residency_table(meter, out, totals, counts);
	if (is_notable(totals.lost, totals.lost + meter->table.samples))
		fprintf(out, "  incomplete: %" PRIu64 " samples were lost, so shares are low\n",
			totals.lost);
	table_free(&meter->table);
}
