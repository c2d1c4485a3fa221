/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GPUPERF_TRACEPOINT_H
#define GPUPERF_TRACEPOINT_H

#include "perfdata.h"

#define COMM_SIZE 16

/* A tracepoint's layout, as the kernel that was recorded described it */
struct tracepoint {
	const char *name;
	uint64_t id;
	struct tracepoint_field *fields;
	size_t field_count;
};

/*
 * These exit with a message if the description is malformed, or a sample does
 * not fit it. tracepoint_find() returns NULL if the tracepoint was not recorded.
 */
struct tracepoint *tracepoint_find(const struct perfdata *data, const char *system,
				   const char *name);
bool tracepoint_made(const struct tracepoint *tracepoint, const struct perfdata_record *record);
uint64_t tracepoint_number(const struct tracepoint *tracepoint, struct span raw, const char *field);
void tracepoint_comm(const struct tracepoint *tracepoint, struct span raw, const char *field,
		     char comm[COMM_SIZE + 1]);

#endif
