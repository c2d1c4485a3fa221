/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tracepoints, in the layout of the kernel that was recorded
 */
#ifndef GPUPERF_TRACEPOINT_H
#define GPUPERF_TRACEPOINT_H

#include <traceevent/event-parse.h>

#include "perfdata.h"

/*
 * These exit with a message if the description is malformed, or a sample does
 * not fit it. tracepoint_find() returns NULL if the tracepoint was not recorded.
 */
struct tep_event *tracepoint_find(const struct perfdata *data, const char *system,
				  const char *name);
bool tracepoint_made(const struct tep_event *tracepoint, const struct perfdata_record *record);
uint64_t tracepoint_number(struct tep_event *tracepoint, struct span raw, const char *field);
void tracepoint_comm(struct tep_event *tracepoint, struct span raw, const char *field,
		     char comm[COMM_SIZE + 1]);

#endif
