/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which code object each process had where, and when
 */
#ifndef GPUPERF_OBJECTS_H
#define GPUPERF_OBJECTS_H

#include "perfdata/perfdata.h"

struct load {
	pid_t pid;
	uint64_t time;
	/* The address of its entry in the link map */
	uint64_t entry;
	uint64_t delta;
	const char *uri;
	/* What the uprobe copied of an object in memory */
	char *bytes;
	size_t size;
	/* It is loaded now, so the process's memory can be read instead. */
	bool live;
};

void objects_load(const struct load *load);
void objects_unload(pid_t pid, uint64_t entry, uint64_t time);
/* Whether an entry has been loaded, and not yet unloaded */
bool objects_has(pid_t pid, uint64_t entry);
/* Return the mappings, sorted by time. */
struct perfdata_mapping *objects_mappings(size_t *count);
/* Whether perf will find a code object at an address */
bool objects_cover(pid_t pid, uint64_t address, uint64_t time);
/* How many loads have been recorded */
size_t objects_count(void);

#endif
