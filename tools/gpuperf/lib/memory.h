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

#endif
