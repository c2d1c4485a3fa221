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

static int compare_slots(const void *one, const void *other)
{
	const struct slot *a = one, *b = other;

	return (a->key > b->key) - (a->key < b->key);
}

void **slot_for(void **tree, uint64_t key)
{
	struct slot wanted = { .key = key };
	struct slot **found = checked(tsearch(&wanted, tree, compare_slots));

	if (*found == &wanted)
		*found = memcpy(allocate(sizeof(wanted)), &wanted, sizeof(wanted));
	return &(*found)->value;
}
