/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which code object each process had where, and when
 */
#ifndef GPUPERF_OBJECTS_H
#define GPUPERF_OBJECTS_H

#include "perfdata/perfdata.h"
#include "store.h"

struct loaded;

/* Copy an object that a process has now. If that fails, say why and return NULL. */
struct loaded *objects_load(pid_t pid, uint64_t time, uint64_t delta, const char *uri);
void objects_unload(struct loaded *loaded, uint64_t time);
/* How many loads have been recorded */
size_t objects_count(void);

/*
 * Return the object that a process had at an address, and where in its file that is; or NULL.
 * The times of successive calls must not decrease.
 */
struct code_object *objects_find(pid_t pid, uint64_t address, uint64_t time, uint64_t *offset);
/* Return the mappings, sorted by time. */
const struct perfdata_mapping *objects_mappings(size_t *count);

#endif
