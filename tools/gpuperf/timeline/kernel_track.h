/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GPUPERF_KERNEL_TRACK_H
#define GPUPERF_KERNEL_TRACK_H

#include "perfdata/perfdata.h"

/* Draw the PC samples of a sorted recording. Returns the number of slices. */
size_t kernel_track_draw(struct perfdata *data, FILE *file);

#endif
