/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GPUPERF_LINKMAP_H
#define GPUPERF_LINKMAP_H

#include <stdint.h>
#include <sys/types.h>

/* Pass to objects.h the entries of the link map at @address that it lacks, dated @since. */
void linkmap_read(pid_t pid, uint64_t address, uint64_t since);

#endif
