/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The file that perf record writes, as perf.data-file-format.txt in Linux's
 * tools/perf/Documentation describes it
 */
#ifndef GPUPERF_PERFDATA_H
#define GPUPERF_PERFDATA_H

#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/types.h>

#include "code/code.h"
#include "lib/span.h"

/* The folder of a recording's code objects has its name, and then this. */
#define OBJECTS_SUFFIX	".objects"
/* Perf has no record for an unmapping, but a later mapping of this name hides an earlier one. */
#define UNLOADED	"[unloaded]"
#define COMM_SIZE	16

enum perfdata_feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_NRCPUS = 7,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_COUNT = 256,
};

/* Record types that the perf tool synthesises */
enum {
	RECORD_FIRST_OF_PERF = 64,
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_THREAD_MAP = 73,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};

struct perfdata_section {
	uint64_t offset;
	uint64_t size;
};

struct perfdata_header {
	uint64_t magic;
	uint64_t size;
	uint64_t attr_size;
	struct perfdata_section attrs;
	struct perfdata_section data;
	struct perfdata_section unused;
	uint64_t features[FEATURE_COUNT / 64];
};

struct perfdata_event {
	struct perf_event_attr attr;
	/* The PMU's name, or "" */
	const char *pmu;
	uint64_t first_id;
	/* One of 64 bits for each CPU and thread for which perf opened it */
	struct span ids;
	/* How often the kernel has so far withheld samples of this event alone */
	uint32_t losses;
};

struct perfdata_record {
	/* 0 if it has none */
	uint64_t time;
	const char *bytes;
	/* NULL for the records that the perf tool synthesised */
	struct perfdata_event *event;
	uint32_t cpu;
	/* If two samples of one event and CPU differ in this, some between may be missing. */
	uint32_t losses;
};

struct perfdata_sample {
	uint64_t ip;
	pid_t pid;
	uint64_t period;
	struct span raw;
};

struct perfdata {
	const char *path;
	struct span file;
	struct perfdata_header header;
	/* The bytes of an absent feature are NULL. */
	struct span features[FEATURE_COUNT];
	struct perfdata_event *events;
	size_t event_count;
	struct perfdata_record *records;
	size_t record_count;
	void *events_by_id;
	void *losses_by_cpu;
	void *build_ids_by_path;
	/* The feature of build ids, once some have been added */
	FILE *new_build_ids;
};

/* Read and check a whole file; "-" is standard input. If that fails, say why and return false. */
bool perfdata_read(struct perfdata *data, const char *path);
/* Put the records in the order of their times, and those of one time in the file's. */
void perfdata_sort(struct perfdata *data);

struct perf_event_header perfdata_head(const struct perfdata_record *record);
/* What follows that head */
struct span perfdata_body(const struct perfdata_record *record);
struct perfdata_sample perfdata_sample(const struct perfdata_record *record);
/* Whether samples that would have followed this one may be missing */
bool perfdata_lost_after(struct perfdata *data, const struct perfdata_record *record);
/* Return N if the event's PMU is named @prefix and then N, else -1. */
int perfdata_pmu_number(const struct perfdata_event *event, const char *prefix);

/* Executable code that a process has at some addresses from some time on */
struct perfdata_mapping {
	uint64_t time;
	pid_t pid;
	uint64_t start;
	uint64_t size;
	uint64_t file_offset;
	const char *path;
	/* The process's name, if perf may have missed it, or NULL */
	const char *comm;
	/* For the caller */
	void *object;
};

/* What a record tells of a whole process, and not of one of its other threads */
struct perfdata_task {
	/* PERF_RECORD_COMM, PERF_RECORD_FORK or PERF_RECORD_EXIT */
	uint32_t type;
	pid_t pid, parent;
	const char *comm;
};

/* Return whether a record is a mapping that perfdata_rewrite() added, and decode it. */
bool perfdata_mapping(const struct perfdata_record *record, struct perfdata_mapping *mapping);
bool perfdata_task(const struct perfdata_record *record, struct perfdata_task *task);

/* Find the build id that the file lists for a path. Its size is 0 if there is none. */
struct build_id perfdata_build_id(struct perfdata *data, const char *path);
void perfdata_add_build_id(struct perfdata *data, const char *path, const struct build_id *id);

/*
 * Replace the file with one that has the records that are now in @data, and the
 * mappings; both must be sorted. If that fails, say why and leave it as it was.
 */
bool perfdata_rewrite(const struct perfdata *data, const struct perfdata_mapping *mappings,
		      size_t count);

#endif
