/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads untrusted bytes. A read past the end gives zeroes and sets a flag that
 * stays set, so a parser needs to check only once, at its end.
 */
#ifndef GPUPERF_SPAN_H
#define GPUPERF_SPAN_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct span {
	const char *bytes;
	size_t size;
	bool overrun;
};

/* Split off the first @size bytes. */
static inline struct span span_take(struct span *span, uint64_t size)
{
	struct span taken = { .bytes = span->bytes, .size = size };

	if (span->overrun || size > span->size) {
		*span = (struct span){ .bytes = "", .overrun = true };
		return *span;
	}
	span->bytes += size;
	span->size -= size;
	return taken;
}

static inline struct span span_part(struct span span, uint64_t offset, uint64_t size)
{
	span_take(&span, offset);
	return span_take(&span, size);
}

static inline void span_copy(struct span *span, void *into, size_t size)
{
	struct span taken = span_take(span, size);

	memset(into, 0, size);
	memcpy(into, taken.bytes, taken.size);
}

static inline uint32_t span_u32(struct span *span)
{
	uint32_t value;

	span_copy(span, &value, sizeof(value));
	return value;
}

static inline uint64_t span_u64(struct span *span)
{
	uint64_t value;

	span_copy(span, &value, sizeof(value));
	return value;
}

/* Take a string and its NUL. */
static inline const char *span_string(struct span *span)
{
	return span_take(span, strnlen(span->bytes, span->size) + 1).bytes;
}

#endif
