/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Notices CPUs that come online. Linux ends the CPU-wide perf events of a CPU that
 * goes offline, so a tool has to open them again when it returns.
 */
#ifndef HOTPLUG_H
#define HOTPLUG_H

#include <stdbool.h>

/* Return a descriptor that is readable after a uevent, or -1 and set errno. */
int hotplug_open(void);
/* Read all uevents, and return whether a CPU may have come online. */
bool hotplug_happened(int fd);
/* Whether a CPU-wide event with PERF_FORMAT_TOTAL_TIME_ENABLED still has its CPU */
bool hotplug_survived(int event_fd);

#endif
