// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps each process's extents in a search tree, in which none overlap
 */
#include <search.h>
#include <stdlib.h>

#include "alloc.h"
#include "space.h"

/* Extents that overlap compare as equal. */
static int compare_extents(const void *one, const void *other)
{
	const struct extent *a = one, *b = other;

	if (a->start < b->start)
		return -(b->start - a->start >= a->size);
	return a->start - b->start >= b->size;
}

void space_map(void **spaces, pid_t pid, struct extent extent)
{
	void **space = slot_for(spaces, (uint32_t)pid);
	struct extent **found, *kept;

	if (!extent.size)
		return;
	while ((found = tfind(&extent, space, compare_extents))) {
		kept = *found;
		tdelete(kept, space, compare_extents);
		free(kept);
	}
	if (!extent.object)
		return;
	kept = allocate(sizeof(*kept));
	*kept = extent;
	checked(tsearch(kept, space, compare_extents));
}

void space_clear(void **spaces, pid_t pid)
{
	void **space = slot_for(spaces, (uint32_t)pid);

	tdestroy(*space, free);
	*space = NULL;
}

void *space_find(void **spaces, pid_t pid, uint64_t address, uint64_t *offset)
{
	struct extent **found = tfind(&(struct extent){ .start = address, .size = 1 },
				      slot_for(spaces, (uint32_t)pid), compare_extents);

	if (!found)
		return NULL;
	*offset = address - (*found)->start + (*found)->file_offset;
	return (*found)->object;
}
