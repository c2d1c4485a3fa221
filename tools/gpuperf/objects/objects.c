// SPDX-License-Identifier: GPL-2.0
/*
 * Turns the entries of link maps into perf's mapping records
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "alloc.h"
#include "code/space.h"
#include "lib/warn.h"
#include "objects.h"
#include "tasks/process.h"
#include "tasks/tasks.h"
#include "uri.h"

#define TOO_LARGE "it is larger than the limit of 1 GiB"

struct loaded {
	pid_t pid;
	uint64_t delta;
	struct code_object *object;
};

static struct perfdata_mapping *mappings;
/* The first @replayed are in @spaces, and those from there up to @sorted are in order. */
static size_t mapping_count, replayed, sorted, load_count;
static void *spaces;

static const char *read_range(int fd, struct uri *uri, char **bytes)
{
	struct stat status;

	if (fstat(fd, &status))
		return strerror(errno);
	if (uri->offset + uri->size > (uint64_t)status.st_size)
		return "it reaches past the end of the file";
	uri->size = uri->size ?: (uint64_t)status.st_size;
	if (uri->size > MAX_OBJECT_SIZE)
		return TOO_LARGE;
	*bytes = allocate(uri->size);
	if (pread(fd, *bytes, uri->size, uri->offset) != (ssize_t)uri->size)
		return "the file cannot be read";
	return NULL;
}

static const char *read_file(pid_t pid, struct uri *uri, char **bytes)
{
	int fd = process_open(pid, uri->path);
	const char *problem;

	if (fd < 0)
		return errno == EINVAL ? "not a regular file" : strerror(errno);
	problem = read_range(fd, uri, bytes);
	close(fd);
	return problem;
}

static const char *read_memory(pid_t pid, const struct uri *uri, char **bytes)
{
	if (uri->size > MAX_OBJECT_SIZE)
		return TOO_LARGE;
	*bytes = allocate(uri->size);
	return process_read(pid, uri->offset, *bytes, uri->size) ? NULL :
	       "its memory could not be copied";
}

/* This is what perf report shows as the shared object. */
static char *name_for(const struct uri *uri)
{
	if (!*uri->path)
		return NULL;
	if (uri->offset)
		return format("%.200s@%#jx", basename(uri->path), (uintmax_t)uri->offset);
	return format("%.200s", basename(uri->path));
}

static const char *copy_object(pid_t pid, const char *text, struct code_object **object)
{
	char *bytes = NULL, *name;
	const char *problem;
	struct uri uri;

	if (!uri_parse(&uri, text))
		return "not a file:// or memory:// URI";
	problem = *uri.path ? read_file(pid, &uri, &bytes) : read_memory(pid, &uri, &bytes);
	name = name_for(&uri);
	problem = problem ?: store_add(object, name, &bytes, uri.size);
	free(name);
	free(bytes);
	return problem;
}

/* A segment's address is not its offset, so one mapping of the whole would mislead. */
static void map_segments(const struct loaded *loaded, uint64_t time, bool present)
{
	const struct code *code = &loaded->object->code;

	for (size_t i = 0; i < code->segment_count; i++) {
		*APPEND(mappings, mapping_count) = (struct perfdata_mapping){
			.time = time,
			.pid = loaded->pid,
			.start = loaded->delta + code->segments[i].p_vaddr,
			.size = code->segments[i].p_filesz,
			.file_offset = present ? code->segments[i].p_offset : 0,
			.path = present ? loaded->object->path : UNLOADED,
			.comm = present && tasks_cpus_changed() ? tasks_name(loaded->pid) : NULL,
			.object = present ? loaded->object : NULL,
		};
	}
}

static const char *check_addresses(const struct code *code, uint64_t delta)
{
	for (size_t i = 0; i < code->segment_count; i++) {
		uint64_t start = delta + code->segments[i].p_vaddr;

		if (start + code->segments[i].p_filesz < start)
			return "its address is impossible";
	}
	return NULL;
}

struct loaded *objects_load(pid_t pid, uint64_t time, uint64_t delta, const char *uri)
{
	struct code_object *object = NULL;
	const char *problem = copy_object(pid, uri, &object) ?:
			      check_addresses(&object->code, delta);
	struct loaded *loaded;

	if (problem) {
		warn_once("process %d: no names for the code object '%.300s': %s", pid, uri,
			  problem);
		return NULL;
	}
	loaded = allocate(sizeof(*loaded));
	*loaded = (struct loaded){ pid, delta, object };
	map_segments(loaded, time, true);
	load_count++;
	return loaded;
}

void objects_unload(struct loaded *loaded, uint64_t time)
{
	if (loaded)
		map_segments(loaded, time, false);
	free(loaded);
}

size_t objects_count(void)
{
	return load_count;
}

static int compare_mappings(const void *one, const void *other)
{
	const struct perfdata_mapping *a = one, *b = other;

	/* An unload sorts before a load at the same time, which may reuse its addresses. */
	return COMPARE(a->time, b->time) ?: !b->object - !a->object;
}

const struct perfdata_mapping *objects_mappings(size_t *count)
{
	if (sorted < mapping_count)
		SORT(mappings + replayed, mapping_count - replayed, compare_mappings);
	sorted = mapping_count;
	*count = mapping_count;
	return mappings;
}

struct code_object *objects_find(pid_t pid, uint64_t address, uint64_t time, uint64_t *offset)
{
	size_t count;
	const struct perfdata_mapping *all = objects_mappings(&count);

	for (; replayed < count && all[replayed].time <= time; replayed++) {
		const struct perfdata_mapping *next = &all[replayed];

		space_map(&spaces, next->pid,
			  (struct extent){ next->start, next->size, next->file_offset,
					   next->object });
	}
	return space_find(&spaces, pid, address, offset);
}
