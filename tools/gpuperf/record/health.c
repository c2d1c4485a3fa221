// SPDX-License-Identifier: GPL-2.0
/*
 * A probe that fails leaves no sample, so a broken GPU and an idle one give the
 * same file. Counting events beside perf's tell them apart.
 */
#include <err.h>
#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gpuperf.h"
#include "health.h"
#include "lib/memory.h"

#define PMUS		"/sys/bus/event_source/devices/"
#define SAMPLE_LIMIT	"/proc/sys/kernel/perf_event_max_sample_rate"

/* The format of the events of gpu_pc_N */
enum outcome { SAMPLES, EMPTY, JUNK, TORN, OWNERLESS, LOST, OUTCOMES };

/* The counts of one GPU */
struct sampler {
	int gpu;
	int fds[OUTCOMES];
	bool gone;
};

static struct sampler *samplers;
static size_t sampler_count;

/* Return the number in a file, or -1. Takes @path. */
static long read_number(char *path)
{
	FILE *file = fopen(path, "re");
	long number;

	if (!file || fscanf(file, "%ld", &number) != 1)
		number = -1;
	if (file)
		fclose(file);
	free(path);
	return number;
}

static long pmu_number(int gpu, const char *file)
{
	return read_number(format(PMUS PC_PMU_PREFIX "%d/%s", gpu, file));
}

char **health_default_events(void)
{
	char **events = NULL;
	size_t count = 0;
	glob_t pmus;

	if (glob(PMUS PC_PMU_PREFIX "*", 0, NULL, &pmus))
		errx(EXIT_OWN_FAULT, "no GPU has a PC sampling PMU (" PC_PMU_PREFIX "N)");
	for (size_t i = 0; i < pmus.gl_pathc; i++) {
		if (read_number(format("%s/present", pmus.gl_pathv[i])) == 1)
			*APPEND(events, count) = format("%s/samples/", basename(pmus.gl_pathv[i]));
	}
	globfree(&pmus);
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
		     pmu_number(gpu, "caps/min_interval"), pmu_number(gpu, "caps/max_interval"),
		     interval);
	case EBUSY:
		errx(EXIT_OWN_FAULT, PC_PMU_PREFIX "%d is in use with interval=%ld; %s", gpu,
		     pmu_number(gpu, "wave_read/interval"), "give that interval, or none");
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
		.size = sizeof(attr),
		.type = pmu_number(gpu, "type"),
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

	for (int outcome = EMPTY; outcome < OUTCOMES; outcome++) {
		attr.config = outcome;
		sampler.fds[outcome] = syscall(SYS_perf_event_open, &attr, -1,
					       (int)pmu_number(gpu, "cpumask"), -1,
					       PERF_FLAG_FD_CLOEXEC);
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
		for (int outcome = EMPTY; outcome < OUTCOMES; outcome++)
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
		samplers[i].gone = pmu_number(samplers[i].gpu, "wave_read/users") <
				   OUTCOMES - EMPTY;
}

/* A healthy GPU has a few failures too, so under 1% of them is not worth a word. */
static bool is_notable(uint64_t part, uint64_t whole)
{
	return part && part * 100 >= whole;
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
	uint64_t counts[OUTCOMES] = { [SAMPLES] = probes_in_samples(data, sampler->gpu) };
	uint64_t all = counts[SAMPLES];
	char *pmu = format(PC_PMU_PREFIX "%d", sampler->gpu);

	for (int outcome = EMPTY; outcome < OUTCOMES; outcome++) {
		if (read(sampler->fds[outcome], &counts[outcome], sizeof(*counts)) > 0)
			all += counts[outcome];
	}
	if (sampler->gone)
		warnx("%s: the GPU went away during the recording, which has nothing later; %s",
		      pmu, "see dmesg");
	if (is_notable(counts[JUNK], all))
		warnx("%s: %" PRIu64 " of %" PRIu64 " probes read junk from the GPU; %s", pmu,
		      counts[JUNK], all, "it may be hung or off the bus, so see dmesg");
	if (is_notable(counts[TORN], all))
		warnx("%s: %" PRIu64 " of %" PRIu64 " probes were discarded because %s", pmu,
		      counts[TORN], all, "the wave changed; short kernels are under-counted");
	if (is_notable(counts[LOST], all))
		warnx("%s: %" PRIu64 " of %" PRIu64 " probes were lost, %s", pmu, counts[LOST], all,
		      "to a reset of the GPU (see dmesg) or to a busy CPU (raise interval=)");
	free(pmu);
	return sampler->gone || is_notable(counts[JUNK], all) || 2 * counts[LOST] > all;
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
		warnx("perf's buffer overflowed and lost %" PRIu64 " records; raise interval=",
		      overflowed);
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
