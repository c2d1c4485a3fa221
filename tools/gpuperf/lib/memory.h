/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Allocation and containers
 */
#ifndef GPUPERF_MEMORY_H
#define GPUPERF_MEMORY_H

#include <stddef.h>
#include <stdint.h>

/* These exit if memory runs out. */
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

/* Return a pointer to the slot for a key, which starts as NULL, in a tree that starts as NULL. */
void **slot_for(void **tree, uint64_t key);
void **slot_named(void **tree, const char *name);
/* Return what the slot for a key points to, which starts as @size zeroes. */
void *item_for(void **tree, uint64_t key, size_t size);
/* Add an item to a tree of tsearch(), unless it has an equal one. Return the one that it has. */
void *tree_add(void **tree, void *item, int (*compare)(const void *, const void *));

/* Sort an array of APPEND(), which is NULL while it is empty. */
#define SORT(array, count, compare) ({				\
	__auto_type sorted_ = (array);				\
	sort(sorted_, count, sizeof(*sorted_), compare);	\
})
void sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *));

#define COMPARE(a, b)	({ __auto_type a_ = (a); __auto_type b_ = (b); (a_ > b_) - (a_ < b_); })

#endif
