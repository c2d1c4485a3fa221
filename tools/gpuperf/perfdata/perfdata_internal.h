/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of this folder share
 */
#ifndef GPUPERF_PERFDATA_INTERNAL_H
#define GPUPERF_PERFDATA_INTERNAL_H

#include "perfdata.h"

#define MALFORMED_EVENTS "the list of events is malformed"

struct mmap2_body {
	uint32_t pid, tid;
	uint64_t start, size, file_offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
};

/* Return a record from one of its words on, or nothing if its event has no such word. */
struct span perfdata_word(const struct perfdata_record *record, const struct perfdata_event *event,
			  uint64_t wanted);
uint64_t perfdata_u64(const struct perfdata_record *record, const struct perfdata_event *event,
		      uint64_t wanted);
/* The first half of a word that has two */
uint32_t perfdata_u32(const struct perfdata_record *record, uint64_t wanted);

/* Split off a record, and any bytes that follow it beyond its size. Return what is wrong. */
const char *perfdata_take_record(struct span *rest, struct perfdata_record *record,
				 struct span *payload);
bool perfdata_add_event(struct perfdata *data, struct span attr, struct span ids);
/* Take the events and features from a pipe's records, and expand those that are compressed. */
const char *perfdata_unpack(struct perfdata *data, struct span records, struct span *expanded);
/* Return a stream that writes to @file as perf record -z does, and amend that feature to suit. */
FILE *perfdata_compressor(FILE *file, struct span *feature);

#endif
