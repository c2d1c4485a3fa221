// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps copies of code objects. Even an object that is a whole file is copied,
 * since the file may be temporary, or be rebuilt before the profile is read.
 *
 * A copy is FOLDER/HASH/NAME, and the folder is also a build-id cache for perf. Anyone may
 * read a copy, but only its owner may list the folders. So the right to read an object comes
 * with the right to read the recording that has its hash, whoever is given that later.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "alloc.h"
#include "lib/text.h"
#include "lib/warn.h"
#include "store.h"

#define FOLDER_MODE	0711
#define FILE_MODE	0644

static const char *folder;
/* The first object of each content, the first of each name, and all by "HASH/NAME" as asked for */
static void *by_hash, *by_name, *by_both;

void store_set_folder(const char *path)
{
	folder = path;
}

/* Make the folders of a path, from ours on. The umask has no say, and no link is followed. */
static void make_folders(char *path)
{
	for (char *end = path + strlen(folder); end; end = strchr(end + 1, '/')) {
		*end = '\0';
		mkdir(path, FOLDER_MODE);
		fchmodat(AT_FDCWD, path, FOLDER_MODE, AT_SYMLINK_NOFOLLOW);
		*end = '/';
	}
}

/* An earlier recording may have left the file, or a part of it. */
static bool is_there(const char *path, size_t size)
{
	struct stat status;

	return !lstat(path, &status) && S_ISREG(status.st_mode) && (size_t)status.st_size == size;
}

static bool write_copy(const char *path, const char *bytes, size_t size)
{
	bool written;
	FILE *file;
	int error;

	unlink(path);
	file = fopen(path, "wxe");
	if (!file)
		return false;
	fchmod(fileno(file), FILE_MODE);
	written = fwrite(bytes, 1, size, file) == size;
	if (!fclose(file) && written)
		return true;
	error = errno;
	unlink(path);
	errno = error;
	return false;
}

static void link_build_id(const struct code_object *object)
{
	char *relative = build_id_path(&object->code.id);
	char *link = format("%s/%s", folder, relative);
	char *target = format("../..%s", object->path + strlen(folder));

	make_folders(link);
	/* Copies that differ only in their padding or their names have one build id. */
	if (symlink(target, link) && errno != EEXIST)
		warn_once("%s: %s", folder, strerror(errno));
	free(target);
	free(link);
	free(relative);
}

static const char *save(struct code_object *object, const struct code_object *twin,
			const char *bytes, size_t size)
{
	make_folders(object->path);
	if (!is_there(object->path, size) && (!twin || link(twin->path, object->path)) &&
	    !write_copy(object->path, bytes, size))
		return format("copying it to %s: %s", folder, strerror(errno));
	if (object->code.id.size)
		link_build_id(object);
	return NULL;
}

/* Perf report would add up objects of one name, as compilers that run in a job give them. */
static char *distinct_name(const char *name, const char *hash)
{
	if (!name)
		return format("memory-%.8s.hsaco", hash);
	return printable(*slot_named(&by_name, name) ? format("%s~%.8s", name, hash) :
						       format("%s", name));
}

static const char *add_new(struct code_object *object, const char *name, const char *hash,
			   struct build_id id, char **bytes, size_t size)
{
	const char *problem = code_inspect(&object->code, *bytes, size);
	void **twin = slot_named(&by_hash, hash);
	char *distinct;

	if (problem || !folder)
		return problem;
	code_prepare(&object->code, bytes, &size, id);
	distinct = distinct_name(name, hash);
	object->path = format("%s/%s/%s", folder, hash, distinct);
	free(distinct);
	problem = save(object, *twin, *bytes, size);
	if (problem)
		return problem;
	*twin = object;
	if (name)
		*slot_named(&by_name, name) = object;
	return NULL;
}

const char *store_add(struct code_object **object, const char *name, char **bytes, size_t size)
{
	XXH128_hash_t sum = XXH3_128bits(*bytes, size);
	char *hash = format("%016jx%016jx", (uintmax_t)sum.high64, (uintmax_t)sum.low64);
	char *both = format("%s/%s", hash, name ?: "");
	struct build_id id = { .size = sizeof(XXH128_canonical_t) };
	void **known = slot_named(&by_both, both);
	const char *problem = NULL;

	XXH128_canonicalFromHash((XXH128_canonical_t *)id.bytes, sum);
	*object = *known ?: allocate(sizeof(**object));
	if (!*known)
		problem = add_new(*object, name, hash, id, bytes, size);
	if (problem)
		free(*object);
	else
		*known = *object;
	free(both);
	free(hash);
	return problem;
}
