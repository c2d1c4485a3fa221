/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Allocation and containers
 */
#ifndef PMUKIT_ALLOC_H
#define PMUKIT_ALLOC_H

#include <stddef.h>
#include <stdint.h>

/* These exit if memory runs out. */
void *checked(void *memory);
void *allocate(size_t size);
void *resize(void *memory, size_t size);
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
void *grow(void *array, size_t count, size_t size);

/* Add a zeroed element to an array that only ever grows this way, and point to it. */
#define APPEND(array, count) ({					\
	__auto_type array_ = (&(array));			\
	size_t index_ = (count)++;				\
	*array_ = grow(*array_, index_, sizeof(**array_));	\
	*array_ + index_;					\
})

/* Return a pointer to the slot for a key, which starts as NULL, in a map that starts as NULL. */
void **slot_of(void **map, const void *key, size_t size);
void **slot_for(void **map, uint64_t key);
void **slot_named(void **map, const char *name);
/* Return what the slot for a key points to, which starts as @size zeroes. */
void *item_for(void **map, uint64_t key, size_t size);
/* Free a map, but not what its slots point to. */
void map_free(void *map);

/* Sort an array of APPEND(), which is NULL while it is empty. */
#define SORT(array, count, compare) ({				\
	__auto_type sorted_ = (array);				\
	sort(sorted_, count, sizeof(*sorted_), compare);	\
})
void sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *));

#define COMPARE(a, b)	({ __auto_type a_ = (a); __auto_type b_ = (b); (a_ > b_) - (a_ < b_); })

#endif
