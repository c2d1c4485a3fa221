// SPDX-License-Identifier: GPL-2.0
/*
 * In one change, the runtime adds some entries at the end of its list, or removes some that
 * are next to each other. So only that part is read, which keeps the cost of a change from
 * growing with the list.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "alloc.h"
#include "lib/warn.h"
#include "linkmap.h"
#include "objects.h"
#include "tasks/process.h"
#include "uri.h"

#define MAX_OBJECTS 65536

struct entry {
	uint64_t address;
	uint64_t delta;
	/* It grows along the list. */
	uint64_t order;
	struct loaded *loaded;
	struct entry *previous, *next;
};

struct linkmap {
	pid_t pid;
	uint64_t head;
	/* As in a message, or 0 before the first */
	uint64_t image;
	/* The list is a ring through this entry, whose address is 0. */
	struct entry ends;
	void *entries_by_address;
	size_t count;
	/* The copy is known to be as the list was after the last change. */
	bool exact;
	/* The date for what the next reading finds, or 0 for that of the next change */
	uint64_t since;
	/* The same process's other runtimes */
	struct linkmap *other;
};

static void *linkmaps_by_pid;
static struct linkmap **behind;
static size_t behind_count;

static struct linkmap *linkmap_of(pid_t pid, uint64_t head)
{
	struct linkmap **map = (struct linkmap **)slot_for(&linkmaps_by_pid, (uint32_t)pid);

	while (*map && (*map)->head != head)
		map = &(*map)->other;
	if (!*map) {
		*map = allocate(sizeof(**map));
		**map = (struct linkmap){ .pid = pid, .head = head };
		(*map)->ends.previous = &(*map)->ends;
		(*map)->ends.next = &(*map)->ends;
	}
	return *map;
}

static void remove_between(struct linkmap *map, struct entry *first, struct entry *last,
			   uint64_t time)
{
	while (first->next != last) {
		struct entry *entry = first->next;

		objects_unload(entry->loaded, time);
		*slot_for(&map->entries_by_address, entry->address) = NULL;
		first->next = entry->next;
		map->count--;
		free(entry);
	}
	last->previous = first;
}

static struct entry *append(struct linkmap *map, uint64_t address, const struct debug_entry *read,
			    uint64_t time)
{
	struct entry *entry = allocate(sizeof(*entry)), *last = map->ends.previous;
	char uri[MAX_URI];

	if (!process_read_string(map->pid, read->uri, uri, sizeof(uri)))
		*uri = '\0';
	*entry = (struct entry){
		.address = address,
		.delta = read->delta,
		.order = last->order + 1,
		.loaded = objects_load(map->pid, time, read->delta, uri),
		.previous = last,
		.next = &map->ends,
	};
	last->next = entry;
	map->ends.previous = entry;
	*slot_for(&map->entries_by_address, address) = entry;
	map->count++;
	return entry;
}

/* Return what follows an entry in the process now, or UINT64_MAX if it cannot be read. */
static uint64_t read_next(const struct linkmap *map, const struct entry *entry)
{
	uint64_t link = entry == &map->ends ? map->head + offsetof(struct debug_head, first) :
					      entry->address + offsetof(struct debug_entry, next);

	return process_read(map->pid, link, &link, sizeof(link)) ? link : UINT64_MAX;
}

/* A removed entry's memory may hold anything, but then its predecessor does not lead to it. */
static bool is_linked(const struct linkmap *map, const struct entry *entry)
{
	struct debug_entry read;

	return process_read(map->pid, entry->address, &read, sizeof(read)) &&
	       read.previous == entry->previous->address &&
	       read_next(map, entry->previous) == entry->address;
}

/* Look from both ends for the entry whose successor has changed. Return NULL for none. */
static struct entry *find_change(struct linkmap *map)
{
	struct entry *front = &map->ends, *back = map->ends.previous;

	for (size_t i = 0; i <= map->count; i++, front = front->next, back = back->previous) {
		if (read_next(map, front) != front->next->address)
			return front;
		if (read_next(map, back) != back->next->address && is_linked(map, back))
			return back;
	}
	return NULL;
}

/* Update the copy after an entry; with @one_change, only up to the next that has stayed. */
static const char *update(struct linkmap *map, struct entry *last, bool one_change, uint64_t time)
{
	struct debug_entry read;

	for (uint64_t address = read_next(map, last); address; address = read.next) {
		struct entry *known = *slot_for(&map->entries_by_address, address);

		if (!process_read(map->pid, address, &read, sizeof(read)))
			return "points to memory that cannot be read";
		if (known && known->order <= last->order)
			return "runs in a circle";
		if (known && known->delta == read.delta) {
			remove_between(map, last, known, time);
			last = known;
			if (one_change)
				return NULL;
			continue;
		}
		remove_between(map, last, &map->ends, time);
		if (map->count == MAX_OBJECTS)
			return "has more than the limit of 65,536 code objects";
		last = append(map, address, &read, time);
	}
	remove_between(map, last, &map->ends, time);
	return NULL;
}

static bool is_consistent(const struct linkmap *map)
{
	struct debug_head head;

	if (process_read(map->pid, map->head, &head, sizeof(head)))
		return head.state == DEBUG_CONSISTENT;
	if (errno == EACCES || errno == EPERM)
		warn_once("process %d: no names for its code: reading its memory needs %s",
			  map->pid, "the right to trace it");
	return false;
}

/* Return whether the copy is complete. A change that is under way brings its own message. */
static bool read_map(struct linkmap *map, uint64_t time)
{
	struct entry *changed;
	const char *problem;

	if (!is_consistent(map))
		return false;
	changed = map->exact ? find_change(map) : NULL;
	problem = update(map, changed ?: &map->ends, changed, map->since ?: time);
	map->since = 0;
	if (problem && is_consistent(map))
		warn_once("process %d: its link map %s", map->pid, problem);
	return !problem;
}

void linkmap_read(pid_t pid, uint64_t head, uint64_t since)
{
	struct linkmap *map = linkmap_of(pid, head);

	if (map->exact)
		return;
	map->since = map->since ?: since;
	read_map(map, since);
}

static void forget(struct linkmap *map, uint64_t time)
{
	remove_between(map, &map->ends, &map->ends, time);
	map->exact = false;
	map->since = time;
}

void linkmap_changed(const struct message *message)
{
	struct linkmap *map = linkmap_of(message->pid, message->head);

	if (map->image && map->image != message->image)
		forget(map, message->ticket.time);
	map->image = message->image;
	map->exact = read_map(map, message->ticket.time);
}

void linkmap_missed(const struct message *message)
{
	struct linkmap *map = linkmap_of(message->pid, message->head);

	/* This has to come after a load that was read for the same message. */
	forget(map, message->ticket.time + 1);
	*APPEND(behind, behind_count) = map;
}

void linkmap_catch_up(void)
{
	while (behind_count) {
		struct linkmap *map = behind[--behind_count];

		if (map->since)
			read_map(map, map->since);
	}
}
