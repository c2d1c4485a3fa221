// SPDX-License-Identifier: GPL-2.0
/*
 * Turns the entries of link maps into perf's mapping records
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/memory.h"
#include "lib/warn.h"
#include "objects.h"
#include "store.h"
#include "tasks/process.h"
#include "tasks/tasks.h"
#include "uri.h"

#define MAX_OBJECT_SIZE	(1 << 30)
/* Perf has no record for an unmapping, but a later mapping hides an earlier one. */
#define UNLOADED	"[unloaded]"

/* An executable segment of a loaded object */
struct stay {
	struct perfdata_mapping mapping;
	uint64_t entry;
	/* When it was unloaded */
	uint64_t end;
	/* The same process's previous one */
	struct stay *earlier;
};

static void *stays_by_pid;
static struct perfdata_mapping *mappings;
static size_t mapping_count, load_count;

static struct stay **stays_of(pid_t pid)
{
	return (struct stay **)slot_for(&stays_by_pid, (uint32_t)pid);
}

static const char *read_range(int fd, struct uri *uri, char **bytes)
{
	struct stat status;

	if (fstat(fd, &status))
		return strerror(errno);
	if (uri->offset + uri->size > (uint64_t)status.st_size)
		return "it reaches past the end of the file";
	uri->size = uri->size ?: (uint64_t)status.st_size;
	if (uri->size > MAX_OBJECT_SIZE)
		return "it is larger than 1 GiB";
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

static const char *read_memory(const struct load *load, const struct uri *uri, char **bytes)
{
	if (uri->size > MAX_MEMORY_OBJECT)
		return "an object in memory may have at most 32 MiB";
	*bytes = allocate(uri->size);
	if (load->size == uri->size)
		memcpy(*bytes, load->bytes, uri->size);
	else if (!load->live || !process_read(load->pid, uri->offset, *bytes, uri->size))
		return "its memory could not be copied";
	return NULL;
}

/* This is what perf report shows as the shared object. */
static char *name_for(const struct uri *uri)
{
	if (!*uri->path)
		return format("memory.hsaco");
	if (uri->offset)
		return format("%.200s@%#jx", basename(uri->path), (uintmax_t)uri->offset);
	return format("%s", basename(uri->path));
}

static const char *copy_object(const struct load *load, struct code_object *object)
{
	char *bytes = NULL, *name;
	const char *problem;
	struct uri uri;

	if (!uri_parse(&uri, load->uri))
		return "not a file:// or memory:// URI";
	problem = *uri.path ? read_file(load->pid, &uri, &bytes) : read_memory(load, &uri, &bytes);
	name = name_for(&uri);
	problem = problem ?: store_add(object, name, bytes, uri.size);
	free(name);
	free(bytes);
	return problem;
}

static void add_stay(const struct load *load, const char *path, const GElf_Phdr *segment)
{
	struct stay **latest = stays_of(load->pid), *stay = allocate(sizeof(*stay));

	/* A segment's address is not its offset, so one mapping of the whole would mislead. */
	stay->mapping = (struct perfdata_mapping){
		.time = load->time,
		.pid = load->pid,
		.start = load->delta + segment->p_vaddr,
		.size = segment->p_filesz,
		.file_offset = segment->p_offset,
		.path = path,
		.comm = tasks_cpus_changed() ? tasks_name(load->pid) : NULL,
	};
	stay->entry = load->entry;
	stay->end = UINT64_MAX;
	stay->earlier = *latest;
	*latest = stay;
	*APPEND(mappings, mapping_count) = stay->mapping;
}

void objects_load(const struct load *load)
{
	struct code_object object = {};
	const char *problem = copy_object(load, &object);

	for (size_t i = 0; !problem && i < object.segment_count; i++) {
		uint64_t start = load->delta + object.segments[i].p_vaddr;

		if (start + object.segments[i].p_filesz < start)
			problem = "its address is impossible";
		else
			add_stay(load, object.path, &object.segments[i]);
	}
	if (problem)
		warn_once("process %d: no names for the code object '%.300s': %s", load->pid,
			  load->uri, problem);
	load_count += !problem;
	free(object.segments);
}

void objects_unload(pid_t pid, uint64_t entry, uint64_t time)
{
	for (struct stay *stay = *stays_of(pid); stay; stay = stay->earlier) {
		struct perfdata_mapping *blank;

		if (stay->entry != entry || stay->end != UINT64_MAX || stay->mapping.time > time)
			continue;
		stay->end = time;
		blank = APPEND(mappings, mapping_count);
		*blank = stay->mapping;
		blank->time = time;
		blank->file_offset = 0;
		blank->path = UNLOADED;
		blank->comm = NULL;
	}
}

bool objects_has(pid_t pid, uint64_t entry)
{
	for (struct stay *stay = *stays_of(pid); stay; stay = stay->earlier) {
		if (stay->entry == entry && stay->end == UINT64_MAX)
			return true;
	}
	return false;
}

static int compare_mappings(const void *one, const void *other)
{
	const struct perfdata_mapping *a = one, *b = other;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	/* An unload sorts before a load at the same time, which may reuse its addresses. */
	return !strcmp(b->path, UNLOADED) - !strcmp(a->path, UNLOADED);
}

struct perfdata_mapping *objects_mappings(size_t *count)
{
	if (mappings)
		qsort(mappings, mapping_count, sizeof(*mappings), compare_mappings);
	*count = mapping_count;
	return mappings;
}

bool objects_cover(pid_t pid, uint64_t address, uint64_t time)
{
	for (struct stay *stay = *stays_of(pid); stay; stay = stay->earlier) {
		if (address - stay->mapping.start < stay->mapping.size &&
		    time >= stay->mapping.time && time < stay->end)
			return true;
	}
	return false;
}

size_t objects_count(void)
{
	return load_count;
}
