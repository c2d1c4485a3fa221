/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GPUPERF_H
#define GPUPERF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The status for a wrong command line */
#define EXIT_USAGE	2
/* As with env(1): the status for our own failure, where another command's is passed on */
#define EXIT_OWN_FAULT	125

/* The commands. Each gets the arguments from its own name on. */
int record_main(int argc, char **argv);
int timeline_main(int argc, char **argv);

/* The time in nanoseconds, by the clock that BPF and our perf events also use */
uint64_t now(void);
/* Warn, with control characters made harmless, unless the same has been said before. */
void complain(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
/* Make an epoll descriptor readable whenever another is. */
bool wake_on(int epoll, int fd);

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
