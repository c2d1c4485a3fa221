/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OUTPUT_H
#define OUTPUT_H

#include "brsnap.h"

/* Print who got which result from what. This begins a report. */
void output_heading(const struct trace *trace, const char *function, enum returns returns);
/* End a report, or exit if it cannot be written. */
void output_end(void);
/* Whether there have been as many reports as the user asked for */
bool output_is_complete(void);

#endif
