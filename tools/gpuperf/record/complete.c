// SPDX-License-Identifier: GPL-2.0
/*
 * What gpuperf record does with the file once perf has ended
 */
#include <err.h>

#include "alloc.h"
#include "complete.h"
#include "health.h"
#include "lib/pmus.h"
#include "lib/tool.h"
#include "objects/objects.h"
#include "tasks/family.h"

/* The GPU samples of a file, by what becomes of them, and the objects that they are in */
struct survey {
	size_t kept, unnamed, of_unknown_descent, of_others, out_of_sight;
	struct code_object **objects;
	size_t object_count;
};

static void count_kept(struct survey *survey, struct perfdata_sample sample, uint64_t time)
{
	struct code_object *object = objects_find(sample.pid, sample.ip, time, &(uint64_t){ 0 });

	survey->kept++;
	survey->unnamed += !object;
	if (object && !object->sampled && object->code.id.size) {
		object->sampled = true;
		*APPEND(survey->objects, survey->object_count) = object;
	}
}

static bool is_wanted(struct survey *survey, const struct perfdata_record *record)
{
	struct perfdata_sample sample = perfdata_sample(record);
	enum kinship kinship = family_kinship(sample.pid, record->time);

	if (perfdata_pmu_number(record->event, PC_PMU_PREFIX) >= 0) {
		survey->out_of_sight += !sample.pid;
		survey->of_others += kinship == KIN_STRANGER;
		survey->of_unknown_descent += kinship == KIN_UNKNOWN;
		if (kinship != KIN_STRANGER)
			count_kept(survey, sample, record->time);
	}
	return kinship != KIN_STRANGER;
}

static struct survey drop_other_processes(struct perfdata *data)
{
	struct survey survey = {};
	size_t kept = 0;

	for (size_t i = 0; i < data->record_count; i++) {
		struct perfdata_record record = data->records[i];

		if (perfdata_head(&record).type != PERF_RECORD_SAMPLE ||
		    is_wanted(&survey, &record))
			data->records[kept++] = record;
	}
	data->record_count = kept;
	return survey;
}

/*
 * Perf archive takes its files from the cache. Perf report needs it for a process that still
 * runs in a container, since it looks for any other path in that container.
 */
static void add_to_cache(const struct survey *survey)
{
	static const char *const argv[] = {
		"perf", "buildid-cache", "--add=file://" TOOL_FILE, NULL
	};
	FILE *list = scratch_file();

	for (size_t i = 0; i < survey->object_count; i++)
		fprintf(list, "%s\n", survey->objects[i]->path);
	if (fflush(list) || !tool_run(argv, NULL, fileno(list)))
		warnx("the code objects are not in the build-id cache, so perf archive lacks them");
}

static void summarise(const char *path, const struct survey *survey)
{
	warnx("%s has %zu GPU samples and %zu code object%s", path, survey->kept, objects_count(),
	      objects_count() == 1 ? "" : "s");
	if (survey->unnamed)
		warnx("%zu of the samples are in no known code object, and have no names",
		      survey->unnamed);
	if (survey->of_unknown_descent)
		warnx("%zu of the samples are of processes whose start was missed; %s",
		      survey->of_unknown_descent, "they are kept, but may be another command's");
	if (survey->of_others)
		warnx("left out %zu GPU samples of other processes; -a keeps them",
		      survey->of_others);
	if (survey->out_of_sight)
		warnx("%zu GPU samples were of processes outside this pid namespace; %s",
		      survey->out_of_sight, "to name those, give the container the host's");
}

bool complete_file(const char *path, bool cache)
{
	size_t mapping_count;
	const struct perfdata_mapping *mappings = objects_mappings(&mapping_count);
	struct survey survey;
	struct perfdata data;
	bool harmed;

	if (!perfdata_read(&data, path))
		goto unchanged;
	harmed = health_report(&data);
	perfdata_sort(&data);
	survey = drop_other_processes(&data);
	for (size_t i = 0; i < survey.object_count; i++)
		perfdata_add_build_id(&data, survey.objects[i]->path, &survey.objects[i]->code.id);
	if (!perfdata_rewrite(&data, mappings, mapping_count))
		goto unchanged;

	if (cache && survey.object_count)
		add_to_cache(&survey);
	summarise(path, &survey);
	return survey.kept || !harmed;

unchanged:
	warnx("%s is as perf record left it, without the code objects", path);
	return false;
}
