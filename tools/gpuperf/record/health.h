/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What keeps a recording from being complete, and what to do about it
 */
#ifndef GPUPERF_HEALTH_H
#define GPUPERF_HEALTH_H

#include "perfdata/perfdata.h"

/* Return the sampling event of each GPU that is there, ending with NULL, or exit. */
char **health_default_events(bool by_frequency);
/* Prepare to count the failed probes of perf's @events. Exit if a GPU cannot give those. */
void health_open(char **events);
void health_start(void);
void health_stop(void);
/*
 * Say what was lost, given the file as perf left it. Return whether that could
 * be all that there was to record.
 */
bool health_report(const struct perfdata *data);

#endif
