// SPDX-License-Identifier: GPL-2.0
/*
 * Random events. Most start from what sysfs says of a PMU, since pure noise
 * would be refused before it reached the driver.
 */
#include <err.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <time.h>

#include "stress.h"
#include "system.h"

#define OUR_PMUS	PMUS "{armv8*,armv7_*,hv_gpci,gpu_*}"
#define CONFIGS		3
#define MAX_FIELDS	16
#define MAX_EVENTS	256
#define MAX_PMUS	8

/* The samples of these would come faster than an emulated CPU can take them. */
#define SHORTEST_CLOCK_PERIOD	20000000

struct field {
	char name[32];
	unsigned int config, low, high;
};

static struct pmu {
	__u32 type;
	/* It counts for a CPU, and so for tasks too. */
	bool core;
	struct field fields[MAX_FIELDS];
	unsigned int field_count;
	__u64 events[MAX_EVENTS][CONFIGS];
	unsigned int event_count;
} pmus[MAX_PMUS];
static unsigned int pmu_count;

static long tracepoints[2];
static bool has_branches;
static int cpu_count;

static void set_field(__u64 *config, const struct field *field, __u64 value)
{
	__u64 mask = ~0ULL >> (63 - field->high + field->low) << field->low;

	config[field->config] = (config[field->config] & ~mask) | (value << field->low & mask);
}

static void add_field(struct pmu *pmu, const char *path)
{
	struct field *field = &pmu->fields[pmu->field_count];
	const char *text = try_to_read(path);

	snprintf(field->name, sizeof(field->name), "%s", basename(path));
	field->config = atoi(text + strlen("config"));
	if (sscanf(strchr(text, ':'), ":%u-%u", &field->low, &field->high) == 1)
		field->high = field->low;
	if (field->config < CONFIGS && ++pmu->field_count == MAX_FIELDS)
		errx(1, "%s: too many fields", path);
}

static void add_event(struct pmu *pmu, const char *path)
{
	char *term, *terms = strdupa(try_to_read(path));

	if (strchr(basename(path), '.'))
		return;
	while ((term = strsep(&terms, ","))) {
		const char *name = strsep(&term, "=");

		/* A value that is left to the user is "?". The first unit is 0 or 1. */
		for (int i = 0; term && i < pmu->field_count; i++) {
			if (!strcmp(pmu->fields[i].name, name))
				set_field(pmu->events[pmu->event_count], &pmu->fields[i],
					  *term == '?' ? 1 : strtoull(term, NULL, 0));
		}
	}
	if (++pmu->event_count == MAX_EVENTS)
		errx(1, "%s: too many events", path);
}

static void add_each(struct pmu *pmu, const char *folder, const char *files,
		     void (*add)(struct pmu *, const char *))
{
	char pattern[PATH_MAX];
	glob_t found;

	snprintf(pattern, sizeof(pattern), "%s/%s", folder, files);
	if (glob(pattern, 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		add(pmu, found.gl_pathv[i]);
	globfree(&found);
}

static void add_type(struct pmu *pmu, const char *path)
{
	pmu->type = read_number(path);
}

void attr_find_pmus(void)
{
	glob_t found;

	if (glob(OUR_PMUS, GLOB_BRACE, NULL, &found) || found.gl_pathc > MAX_PMUS)
		errx(1, "expected from 1 to %d PMUs like %s", MAX_PMUS, OUR_PMUS);
	for (; pmu_count < found.gl_pathc; pmu_count++) {
		const char *folder = found.gl_pathv[pmu_count];
		struct pmu *pmu = &pmus[pmu_count];

		pmu->core = strstr(folder, "/arm");
		add_each(pmu, folder, "type", add_type);
		add_each(pmu, folder, "format/*", add_field);
		add_each(pmu, folder, "events/*", add_event);
	}
	globfree(&found);

	cpu_count = get_nprocs_conf();
	has_branches = exists(PMUS "*/caps/branches");
	tracepoints[0] = read_number("/sys/kernel/tracing/events/gpu_ctxsw/gpu_ctxsw_switch/id");
	tracepoints[1] = read_number("/sys/kernel/tracing/events/gpu_ctxsw/gpu_ctxsw_gap/id");
}

int some_cpu(void)
{
	return below(cpu_count);
}

static void choose_encoding(struct perf_event_attr *attr, const struct pmu *pmu)
{
	__u64 config[CONFIGS];

	memcpy(config, pmu->events[below(pmu->event_count)], sizeof(config));
	while (one_in(3)) {
		const struct field *field = &pmu->fields[below(pmu->field_count)];

		if (!strcmp(field->name, "pid"))
			set_field(config, field, some_actor());
		else
			set_field(config, field, one_in(3) ? odd_number() : one_in(4) ? 0 : 1);
	}
	if (one_in(30))
		config[below(CONFIGS)] = odd_number();

	attr->type = pmu->type;
	attr->config = config[0];
	attr->config1 = config[1];
	attr->config2 = config[2];
	if (pmu->core && one_in(2)) {
		attr->type = one_in(10) ? PERF_TYPE_HW_CACHE : PERF_TYPE_HARDWARE;
		attr->config = one_in(4) ? below(12) : PERF_COUNT_HW_CPU_CYCLES;
		attr->config |= one_in(2) ? (__u64)pmu->type << PERF_PMU_TYPE_SHIFT : 0;
	}
}

/* Other PMUs' events can lead a group of ours, or read it from their own samples. */
static void choose_companion(struct perf_event_attr *attr)
{
	static const __u64 software[] = {
		PERF_COUNT_SW_CPU_CLOCK, PERF_COUNT_SW_CONTEXT_SWITCHES, PERF_COUNT_SW_DUMMY,
	};

	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = ONE_OF(software);
	if (tracepoints[0] > 0 && one_in(3)) {
		attr->type = PERF_TYPE_TRACEPOINT;
		attr->config = ONE_OF(tracepoints);
	}
}

static void choose_branches(struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = one_in(2) ? PERF_SAMPLE_BRANCH_ANY : 1 << below(18);
	while (one_in(2))
		attr->branch_sample_type |= 1 << below(20);
	if (one_in(2))
		attr->branch_sample_type |= PERF_SAMPLE_BRANCH_USER;
}

static void choose_samples(struct perf_event_attr *attr, bool core)
{
	/* These need hardware or features that the guests lack, and would mostly be refused. */
	const __u64 rare = PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_AUX | PERF_SAMPLE_CGROUP |
			   PERF_SAMPLE_WEIGHT_STRUCT;

	attr->sample_type = dice() & dice() & (PERF_SAMPLE_MAX - 1) & (one_in(20) ? ~0 : ~rare);
	attr->sample_regs_user = 1 + below(0xffff);
	attr->sample_regs_intr = 1 + below(0xffff);
	attr->sample_stack_user = one_in(20) ? odd_number() : 8 * below(64);
	attr->sample_id_all = one_in(2);
	attr->watermark = one_in(3);
	attr->wakeup_events = below(100);
	attr->write_backward = one_in(12);

	attr->freq = one_in(4);
	if (attr->freq)
		attr->sample_freq = 1 + below(200);
	else if (one_in(10))
		attr->sample_period = odd_number();
	else
		attr->sample_period = core ? 1000000 + below(50000000) : 1 + below(20);
}

static void choose_flags(struct perf_event_attr *attr, bool core)
{
	attr->read_format = below(PERF_FORMAT_MAX);
	attr->disabled = one_in(3);
	attr->inherit = core && one_in(5);
	attr->pinned = one_in(20);
	attr->exclusive = one_in(40);
	attr->enable_on_exec = one_in(20);
	attr->remove_on_exec = one_in(20);
	attr->exclude_kernel = one_in(core ? 2 : 30);
	attr->exclude_user = one_in(30);
	attr->exclude_hv = core && one_in(2);
	attr->exclude_guest = one_in(core ? 2 : 10);
	attr->use_clockid = one_in(12);
	attr->clockid = one_in(2) ? CLOCK_MONOTONIC : below(12);
}

struct request attr_invent(const struct request *leader)
{
	struct request request = { .attr.size = sizeof(request.attr), .pmu = below(pmu_count) };
	struct perf_event_attr *attr = &request.attr;
	bool follows = leader && !one_in(10), core;

	if (follows)
		request.pmu = leader->pmu;
	core = pmus[request.pmu].core;

	if (one_in(8))
		choose_companion(attr);
	else
		choose_encoding(attr, &pmus[request.pmu]);
	choose_flags(attr, core);
	if (one_in(2))
		choose_samples(attr, core);
	if (one_in(core && has_branches ? 2 : 50))
		choose_branches(attr);

	request.pid = one_in(6) ? some_actor() : 0;
	if (core ? one_in(3) : !one_in(20))
		request.pid = -1;
	request.cpu = request.pid >= 0 && !one_in(4) ? -1 : some_cpu();
	if (one_in(50))
		request.cpu = odd_number();
	if (follows) {
		request.pid = leader->pid;
		request.cpu = leader->cpu;
		attr->inherit = leader->attr.inherit;
		attr->use_clockid = leader->attr.use_clockid;
		attr->clockid = leader->attr.clockid;
	}

	while (one_in(15))
		((unsigned char *)attr)[below(sizeof(*attr))] ^= 1 << below(8);
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK &&
	    attr->sample_period && !attr->freq)
		attr->sample_period |= SHORTEST_CLOCK_PERIOD;
	return request;
}
