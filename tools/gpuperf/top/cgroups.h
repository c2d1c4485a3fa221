/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GPUPERF_CGROUPS_H
#define GPUPERF_CGROUPS_H

#include <stdint.h>

/* Return the path of the cgroup that a sample names, or its id if it has none here; to be freed. */
char *cgroup_path(uint64_t id);

#endif
