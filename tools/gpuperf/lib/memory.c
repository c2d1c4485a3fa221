// SPDX-License-Identifier: GPL-2.0
/*
 * Allocation that cannot fail, and the containers that are built on it
 */
#include <err.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "memory.h"

struct slot {
	uint64_t key;
	void *value;
};

struct named_slot {
	const char *name;
	void *value;
};

static void *checked(void *memory)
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

void *tree_add(void **tree, void *item, int (*compare)(const void *, const void *))
{
	return *(void **)checked(tsearch(item, tree, compare));
}

static int compare_slots(const void *one, const void *other)
{
	const struct slot *a = one, *b = other;

	return COMPARE(a->key, b->key);
}

void **slot_for(void **tree, uint64_t key)
{
	struct slot wanted = { .key = key };
	struct slot **found = checked(tsearch(&wanted, tree, compare_slots));

	if (*found == &wanted)
		*found = memcpy(allocate(sizeof(wanted)), &wanted, sizeof(wanted));
	return &(*found)->value;
}

void *item_for(void **tree, uint64_t key, size_t size)
{
	void **slot = slot_for(tree, key);

	if (!*slot)
		*slot = allocate(size);
	return *slot;
}

static int compare_named_slots(const void *one, const void *other)
{
	return strcmp(((const struct named_slot *)one)->name,
		      ((const struct named_slot *)other)->name);
}

void **slot_named(void **tree, const char *name)
{
	struct named_slot wanted = { .name = name };
	struct named_slot **found = checked(tsearch(&wanted, tree, compare_named_slots));

	if (*found == &wanted) {
		*found = allocate(sizeof(wanted));
		(*found)->name = format("%s", name);
	}
	return &(*found)->value;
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
