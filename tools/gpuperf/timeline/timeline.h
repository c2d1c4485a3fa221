/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GPUPERF_TIMELINE_H
#define GPUPERF_TIMELINE_H

#include <stdio.h>

#include "perfdata/perfdata.h"

/* Write the trace of a recording, or exit with a message. Returns the number of GPU slices. */
size_t timeline_draw(struct perfdata *data, FILE *file);

#endif
