// SPDX-License-Identifier: GPL-2.0
/*
 * Replays a recording's mappings and names, and finds its code objects
 */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_gpu_pc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "alloc.h"
#include "code/space.h"
#include "lib/pmus.h"
#include "lib/text.h"
#include "lib/warn.h"
#include "profile.h"

/* An object is looked for only once it has a sample. */
struct mapped {
	const char *recorded_path;
	struct profile_object *object;
};

struct walk {
	struct perfdata *data;
	void *comms, *spaces, *mapped_by_path;
};

static bool is_pc_event(const struct perfdata_event *event)
{
	return perfdata_pmu_number(event, PC_PMU_PREFIX) >= 0;
}

bool profile_has_event(const struct perfdata *data)
{
	for (size_t i = 0; i < data->event_count; i++) {
		if (is_pc_event(&data->events[i]))
			return true;
	}
	return false;
}

void profile_open(struct perfdata *data, const char *path)
{
	if (!perfdata_read(data, path))
		exit(1);
	if (!profile_has_event(data))
		errx(1, "%s has no GPU program counters; record with gpuperf record", path);
	perfdata_sort(data);
}

/* Take @path for an object's file, if it is one and has the right build id; or free it. */
static bool try_file(struct profile_object *object, char *path, const struct build_id *id)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	const char *problem = NULL;
	char *bytes = MAP_FAILED;
	struct stat status;

	if (fd >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode))
		bytes = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	if (fd >= 0)
		close(fd);
	if (bytes != MAP_FAILED) {
		problem = code_inspect(&object->code, bytes, status.st_size);
		munmap(bytes, status.st_size);
		if (!problem && id->size && memcmp(id, &object->code.id, sizeof(*id)))
			problem = "its build id is not the recorded one";
		object->path = problem ? NULL : path;
	}
	if (problem)
		warn_once("%s: %s", path, problem);
	if (!object->path)
		free(path);
	return object->path;
}

/* As perf archive leaves it, once it is unpacked */
static char *path_in_cache(const struct build_id *id)
{
	char *relative = build_id_path(id), *path;

	path = format("%s/.debug/%s/elf", getenv("HOME") ?: ".", relative);
	free(relative);
	return path;
}

/* Return the end of a path, from the slash before its last folder. */
static const char *within_folder(const char *path)
{
	const char *slash = memrchr(path, '/', strrchr(path, '/') - path);

	return slash ?: path;
}

static struct profile_object *find_object(struct perfdata *data, const char *recorded)
{
	struct profile_object *object = allocate(sizeof(*object));
	struct build_id id = perfdata_build_id(data, recorded);

	object->name = printable(format("%s", basename(recorded)));
	if (!try_file(object, format("%s" OBJECTS_SUFFIX "%s", data->path, within_folder(recorded)),
		      &id) &&
	    !try_file(object, format("%s", recorded), &id) &&
	    !(id.size && try_file(object, path_in_cache(&id), &id)))
		warn_once("no names for %s: it is not in %s" OBJECTS_SUFFIX "/, nor in %s",
			  object->name, data->path, "its old place or the build-id cache");
	return object;
}

static void on_mapping(struct walk *walk, const struct perfdata_mapping *mapping)
{
	void **slot = slot_named(&walk->mapped_by_path, mapping->path);

	if (!*slot && strcmp(mapping->path, UNLOADED)) {
		*slot = allocate(sizeof(struct mapped));
		((struct mapped *)*slot)->recorded_path = mapping->path;
	}
	space_map(&walk->spaces, mapping->pid,
		  (struct extent){ mapping->start, mapping->size, mapping->file_offset, *slot });
}

static enum barrier barrier_of(struct span raw)
{
	struct gpu_pc_wave wave = {};

	if (raw.size <= offsetof(struct gpu_pc_wave, flags))
		return BARRIER_UNKNOWN;
	memcpy(&wave, raw.bytes, raw.size < sizeof(wave) ? raw.size : sizeof(wave));
	if (wave.generation == GPU_PC_GFX12)
		return BARRIER_UNKNOWN;
	return wave.flags & GPU_PC_WAVE_IN_BARRIER ? AT_BARRIER : NOT_AT_BARRIER;
}

static struct profile_sample resolve(struct walk *walk, const struct perfdata_record *record)
{
	struct perfdata_sample fields = perfdata_sample(record);
	struct profile_sample sample = {
		.gpu = perfdata_pmu_number(record->event, PC_PMU_PREFIX),
		.time = record->time,
		.period = fields.period,
		.pid = fields.pid,
		.comm = profile_comm(&walk->comms, fields.pid),
		.barrier = barrier_of(fields.raw),
	};
	uint64_t offset;
	struct mapped *mapped = space_find(&walk->spaces, fields.pid, fields.ip, &offset);
	const struct code *code;

	if (!mapped)
		return sample;
	mapped->object = mapped->object ?: find_object(walk->data, mapped->recorded_path);
	if (!mapped->object->path)
		return sample;

	sample.object = mapped->object;
	code = &sample.object->code;
	sample.address = code_address(code, offset);
	sample.kernel = kernels_find(code->kernels, code->kernel_count, sample.address);
	return sample;
}

char *profile_comm(void **comms, pid_t pid)
{
	return item_for(comms, (uint32_t)pid, COMM_SIZE + 1);
}

void profile_follow_comm(void **comms, const struct perfdata_task *task)
{
	if (task->type == PERF_RECORD_COMM)
		snprintf(profile_comm(comms, task->pid), COMM_SIZE + 1, "%s", task->comm);
	if (task->type == PERF_RECORD_FORK)
		memmove(profile_comm(comms, task->pid), profile_comm(comms, task->parent),
			COMM_SIZE);
}

void profile_walk(struct perfdata *data,
		  void (*take)(const struct profile_sample *sample, void *context), void *context)
{
	struct walk walk = { .data = data };

	for (size_t i = 0; i < data->record_count; i++) {
		const struct perfdata_record *record = &data->records[i];
		struct perfdata_mapping mapping;
		struct profile_sample sample;
		struct perfdata_task task;

		if (perfdata_head(record).type == PERF_RECORD_SAMPLE &&
		    is_pc_event(record->event)) {
			sample = resolve(&walk, record);
			take(&sample, context);
		} else if (perfdata_mapping(record, &mapping)) {
			on_mapping(&walk, &mapping);
		} else if (perfdata_task(record, &task)) {
			profile_follow_comm(&walk.comms, &task);
			if (task.type == PERF_RECORD_FORK)
				space_clear(&walk.spaces, task.pid);
		}
	}
}
