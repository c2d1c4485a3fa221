// SPDX-License-Identifier: GPL-2.0
/*
 * The list of build ids in perf.data, by which perf finds a file that has moved
 */
#include <err.h>
#include <sys/param.h>

#include "alloc.h"
#include "perfdata.h"

/* The pid of an entry that is not of a virtual machine */
#define OF_THE_HOST	-1
#define MISC_HAS_SIZE	(1 << 15)

/* The path follows, padded to a multiple of 8 bytes. */
struct entry {
	struct perf_event_header head;
	int32_t pid;
	struct build_id id;
	uint8_t reserved[3];
};

static void index_build_ids(struct perfdata *data)
{
	struct span list = data->features[FEATURE_BUILD_ID];
	struct entry entry;

	while (list.size) {
		struct span path;
		struct build_id *id;

		span_copy(&list, &entry, sizeof(entry));
		path = span_take(&list, entry.head.size - sizeof(entry));
		if (entry.id.size > MAX_BUILD_ID_SIZE)
			continue;
		id = memcpy(allocate(sizeof(*id)), &entry.id, sizeof(*id));
		*slot_named(&data->build_ids_by_path, span_string(&path)) = id;
	}
}

struct build_id perfdata_build_id(struct perfdata *data, const char *path)
{
	const struct build_id *id;

	if (!data->build_ids_by_path)
		index_build_ids(data);
	id = *slot_named(&data->build_ids_by_path, path);
	return id ? *id : (struct build_id){};
}

void perfdata_add_build_id(struct perfdata *data, const char *path, const struct build_id *id)
{
	struct span *list = &data->features[FEATURE_BUILD_ID], earlier = *list;
	size_t length = strlen(path), padded = roundup(length + 1, sizeof(uint64_t));
	struct entry entry = {
		.head.misc = PERF_RECORD_MISC_USER | MISC_HAS_SIZE,
		.head.size = sizeof(entry) + padded,
		.pid = OF_THE_HOST,
		.id = *id,
	};

	if (!data->new_build_ids) {
		data->new_build_ids = open_memstream((char **)&list->bytes, &list->size);
		if (!data->new_build_ids)
			errx(1, "out of memory");
		if (earlier.size)
			fwrite(earlier.bytes, 1, earlier.size, data->new_build_ids);
	}
	fwrite(&entry, sizeof(entry), 1, data->new_build_ids);
	fwrite(path, 1, length, data->new_build_ids);
	fwrite(&(uint64_t){ 0 }, 1, padded - length, data->new_build_ids);
	if (fflush(data->new_build_ids))
		errx(1, "out of memory");
}
