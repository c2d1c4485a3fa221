// SPDX-License-Identifier: GPL-2.0
/*
 * Allocation that cannot fail, and the containers that are built on it
 */
#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define uthash_fatal(message) errx(1, message)
#include <uthash.h>

#include "alloc.h"

struct slot {
	UT_hash_handle hh;
	void *value;
	char key[];
};

void *checked(void *memory)
{
	if (!memory)
		errx(1, "out of memory");
	return memory;
}

void *allocate(size_t size)
{
	return checked(calloc(1, size ?: 1));
}

void *resize(void *memory, size_t size)
{
	return checked(realloc(memory, size ?: 1));
}

char *format(const char *pattern, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, pattern);
	if (vasprintf(&text, pattern, arguments) < 0)
		text = NULL;
	va_end(arguments);
	return checked(text);
}

void *grow(void *array, size_t count, size_t size)
{
	/* The capacity is the next power of two, so it need not be stored. */
	if (!(count & (count - 1)))
		array = checked(reallocarray(array, count * 2 ?: 1, size));
	memset(array + count * size, 0, size);
	return array;
}

void **slot_of(void **map, const void *key, size_t size)
{
	struct slot *slots = *map, *slot;

	HASH_FIND(hh, slots, key, size, slot);
	if (!slot) {
		slot = allocate(sizeof(*slot) + size);
		memcpy(slot->key, key, size);
		HASH_ADD(hh, slots, key, size, slot);
		*map = slots;
	}
	return &slot->value;
}

void **slot_for(void **map, uint64_t key)
{
	return slot_of(map, &key, sizeof(key));
}

void **slot_named(void **map, const char *name)
{
	return slot_of(map, name, strlen(name));
}

void *item_for(void **map, uint64_t key, size_t size)
{
	void **slot = slot_for(map, key);

	if (!*slot)
		*slot = allocate(size);
	return *slot;
}

void map_free(void *map)
{
	struct slot *slots = map, *slot, *next;

	HASH_ITER(hh, slots, slot, next) {
		HASH_DEL(slots, slot);
		free(slot);
	}
}

void sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	size_t in_order = 1;

	/* A recording of ours is sorted already, and qsort() would not notice. */
	while (in_order < count &&
	       compare(array + (in_order - 1) * size, array + in_order * size) <= 0)
		in_order++;
	if (in_order < count)
		qsort(array, count, size, compare);
}
