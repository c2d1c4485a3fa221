// SPDX-License-Identifier: GPL-2.0
/*
 * A probe that fails leaves no sample, so a broken GPU and an idle one give the
 * same file. Counting events beside perf's tell them apart.
 */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "alloc.h"
#include "gpuperf.h"
#include "health.h"
#include "lib/pmus.h"
#include "lib/ring.h"
#include "lib/text.h"

#define SAMPLE_LIMIT	"/proc/sys/kernel/perf_event_max_sample_rate"

/* The counts of one GPU */
struct sampler {
	int gpu;
	int fds[PC_OUTCOMES];
	bool gone;
};

static struct sampler *samplers;
static size_t sampler_count;

static long pc_number(int gpu, const char *file)
{
	return pmu_number(PC_PMU_PREFIX, gpu, file);
}

char **health_default_events(bool by_frequency)
{
	/* The named event has a period, which perf prefers to its option -F. */
	const char *terms = by_frequency ? "event=0" : "samples";
	int gpus = pmu_count(PC_PMU_PREFIX);
	char **events = NULL;
	size_t count = 0;

	if (!gpus)
		errx(EXIT_OWN_FAULT, "no GPU has a PC sampling PMU (" PC_PMU_PREFIX "N)");
	for (int gpu = 0; gpu < gpus; gpu++) {
		if (pc_number(gpu, "present") == 1)
			*APPEND(events, count) = format(PC_PMU_PREFIX "%d/%s/", gpu, terms);
	}
	if (!count)
		errx(EXIT_OWN_FAULT,
		     "every GPU that had a PC sampling PMU is gone; bind its driver");
	*APPEND(events, count) = NULL;
	return events;
}

/* Perf would try again without one feature after another, and blame the last. */
static void explain_refusal(const struct sampler *sampler, uint64_t interval)
{
	int gpu = sampler->gpu;

	switch (errno) {
	case EINVAL:
		errx(EXIT_OWN_FAULT,
		     PC_PMU_PREFIX "%d takes an interval from %ld to %ld us, not %" PRIu64, gpu,
		     pc_number(gpu, "caps/min_interval"), pc_number(gpu, "caps/max_interval"),
		     interval);
	case EBUSY:
		errx(EXIT_OWN_FAULT, PC_PMU_PREFIX "%d is in use with interval=%ld; %s", gpu,
		     pc_number(gpu, "wave_read/interval"), "give that interval, or none");
	case ENODEV:
		errx(EXIT_OWN_FAULT, "the GPU of " PC_PMU_PREFIX "%d is gone; bind its driver",
		     gpu);
	default:
		err(EXIT_OWN_FAULT, PC_PMU_PREFIX "%d", gpu);
	}
}

/* Return the value of a term such as "method=" in the terms that end at the next '/', or 0. */
static uint64_t term(const char *terms, const char *name)
{
	const char *found = strstr(terms, name);

	return found && found < strchrnul(terms, '/') ? strtoull(found + strlen(name), NULL, 0) : 0;
}

static void open_sampler(int gpu, const char *terms)
{
	struct sampler sampler = { .gpu = gpu };
	struct perf_event_attr attr = {
		.type = pc_number(gpu, "type"),
		.config2 = term(terms, "interval="),
		.disabled = 1,
	};

	if ((int)attr.type < 0)
		errx(EXIT_OWN_FAULT, "there is no PMU " PC_PMU_PREFIX "%d", gpu);
	if (term(terms, "method="))
		errx(EXIT_OWN_FAULT, "perf samples only by wave_read; leave method= out");
	for (size_t i = 0; i < sampler_count; i++) {
		if (samplers[i].gpu == gpu)
			return;
	}

	for (int outcome = PC_EMPTY; outcome < PC_OUTCOMES; outcome++) {
		attr.config = outcome;
		sampler.fds[outcome] = event_open(attr, pc_number(gpu, "cpumask"));
		if (sampler.fds[outcome] < 0)
			explain_refusal(&sampler, attr.config2);
	}
	*APPEND(samplers, sampler_count) = sampler;
}

void health_open(char **events)
{
	for (; *events; events++) {
		for (char *at = *events; (at = strstr(at, PC_PMU_PREFIX));) {
			int gpu = strtol(at + strlen(PC_PMU_PREFIX), &at, 10);

			if (*at == '/')
				open_sampler(gpu, at + 1);
		}
	}
}

static void tell_all(unsigned long request)
{
	for (size_t i = 0; i < sampler_count; i++) {
		for (int outcome = PC_EMPTY; outcome < PC_OUTCOMES; outcome++)
			ioctl(samplers[i].fds[outcome], request, 0);
	}
}

void health_start(void)
{
	tell_all(PERF_EVENT_IOC_ENABLE);
}

void health_stop(void)
{
	tell_all(PERF_EVENT_IOC_DISABLE);
	/* The events of a GPU that has gone stop being its users, also if it is back. */
	for (size_t i = 0; i < sampler_count; i++)
		samplers[i].gone = pc_number(samplers[i].gpu, "wave_read/users") <
				   PC_OUTCOMES - PC_EMPTY;
}

static uint64_t probes_in_samples(const struct perfdata *data, int gpu)
{
	uint64_t probes = 0;

	for (size_t i = 0; i < data->record_count; i++) {
		const struct perfdata_record *record = &data->records[i];

		if (perfdata_head(record).type == PERF_RECORD_SAMPLE &&
		    perfdata_pmu_number(record->event, PC_PMU_PREFIX) == gpu)
			probes += perfdata_sample(record).period;
	}
	return probes;
}

static bool report_probes(const struct sampler *sampler, const struct perfdata *data)
{
	uint64_t counts[PC_OUTCOMES] = { [PC_SAMPLES] = probes_in_samples(data, sampler->gpu) };
	uint64_t all = counts[PC_SAMPLES];
	char *pmu = format(PC_PMU_PREFIX "%d", sampler->gpu);

	for (int outcome = PC_EMPTY; outcome < PC_OUTCOMES; outcome++) {
		if (read(sampler->fds[outcome], &counts[outcome], sizeof(*counts)) > 0)
			all += counts[outcome];
	}
	if (sampler->gone)
		warnx("%s: the GPU went away during the recording, which has nothing later; %s",
		      pmu, "see dmesg");
	if (is_notable(counts[PC_JUNK], all))
		warnx("%s: %" PRIu64 " of %" PRIu64 " probes read junk from the GPU; %s", pmu,
		      counts[PC_JUNK], all, "it may be hung or off the bus, so see dmesg");
	if (is_notable(counts[PC_TORN], all))
		warnx("%s: %" PRIu64 " of %" PRIu64 " probes were discarded because %s", pmu,
		      counts[PC_TORN], all, "the wave changed; short kernels are under-counted");
	if (is_notable(counts[PC_LOST], all))
		warnx("%s: %" PRIu64 " of %" PRIu64 " probes were lost, %s", pmu,
		      counts[PC_LOST], all,
		      "to a reset of the GPU (see dmesg) or to a busy CPU (raise interval=)");
	free(pmu);
	return sampler->gone || is_notable(counts[PC_JUNK], all) || 2 * counts[PC_LOST] > all;
}

static bool report_samples(const struct perfdata *data)
{
	uint64_t written = 0, overflowed = 0, withheld = 0;
	bool withheld_has_all = false;

	for (size_t i = 0; i < data->record_count; i++) {
		const struct perfdata_record *record = &data->records[i];
		uint32_t type = perfdata_head(record).type;
		struct span body = perfdata_body(record);
		uint64_t first = span_u64(&body);

		if (type == PERF_RECORD_LOST)
			overflowed += span_u64(&body);
		if (!record->event || perfdata_pmu_number(record->event, PC_PMU_PREFIX) < 0)
			continue;
		written += type == PERF_RECORD_SAMPLE;
		withheld += type == PERF_RECORD_LOST_SAMPLES ? first : 0;
		withheld_has_all = record->event->attr.read_format & PERF_FORMAT_LOST;
	}
	if (withheld_has_all)
		withheld -= MIN(withheld, overflowed);

	if (overflowed)
		warnx("perf's buffer overflowed and lost %" PRIu64 " records; %s", overflowed,
		      "raise -m or interval=");
	if (!is_notable(withheld, written + withheld))
		return overflowed;
	warnx("%" PRIu64 " of %" PRIu64 " GPU samples were lost to the limit of %ld a second; %s",
	      withheld, written + withheld, read_number(format(SAMPLE_LIMIT)),
	      "raise kernel.perf_event_max_sample_rate, or interval=");
	return true;
}

bool health_report(const struct perfdata *data)
{
	bool serious = report_samples(data);

	for (size_t i = 0; i < sampler_count; i++)
		serious |= report_probes(&samplers[i], data);
	return serious;
}
