/* SPDX-License-Identifier: GPL-2.0 */
#ifndef EVENTS_H
#define EVENTS_H

#include <linux/types.h>

/* Start recording the kernel's branches of some PERF_SAMPLE_BRANCH_* types, or exit. */
void start_recording(__u64 types);
/* Start recording on the CPUs that have come online, or back from a suspend. */
void renew_recording(void);

#endif
