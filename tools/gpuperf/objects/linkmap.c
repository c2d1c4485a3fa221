// SPDX-License-Identifier: GPL-2.0
/*
 * Reads a running process's link map, for the code objects that it loaded before
 * the uprobe was in place
 */
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/memory.h"
#include "lib/system.h"
#include "linkmap.h"
#include "objects.h"
#include "tasks/process.h"
#include "uprobe.h"

/* A link map that is being changed is read again, a millisecond later. */
#define MAX_ATTEMPTS	200

/* Read a link map into @loads. Returns MESSAGE_LOAD, or the kind of message for its fault. */
static enum message_kind read_map(pid_t pid, uint64_t address, struct load **loads, size_t *count)
{
	struct debug_entry entry;
	struct debug_head head;
	char uri[MAX_URI];

	while (*count)
		free((char *)(*loads)[--*count].uri);
	if (!process_read(pid, address, &head, sizeof(head)))
		return MESSAGE_LOAD;
	if (head.state != DEBUG_CONSISTENT)
		return MESSAGE_UNREADABLE_MAP;

	for (uint64_t at = head.first; at; at = entry.next) {
		if (*count == MAX_OBJECTS)
			return MESSAGE_ENDLESS_MAP;
		if (!process_read(pid, at, &entry, sizeof(entry)))
			return MESSAGE_UNREADABLE_MAP;
		if (!process_read_string(pid, entry.uri, uri, MAX_URI))
			*uri = '\0';
		*APPEND(*loads, *count) = (struct load){
			.pid = pid,
			.entry = at,
			.delta = entry.delta,
			.uri = format("%s", uri),
			.live = true,
		};
	}
	return MESSAGE_LOAD;
}

void linkmap_read(pid_t pid, uint64_t address, uint64_t since)
{
	enum message_kind outcome;
	struct load *loads = NULL;
	size_t count = 0;
	uint64_t start;

	for (int attempt = 1; ; attempt++) {
		start = now();
		outcome = read_map(pid, address, &loads, &count);
		uprobe_read();
		if ((outcome != MESSAGE_UNREADABLE_MAP && uprobe_last_change(pid) < start) ||
		    attempt == MAX_ATTEMPTS)
			break;
		usleep(1000);
	}
	if (outcome != MESSAGE_LOAD)
		uprobe_warn_of_map(pid, outcome);

	for (size_t i = 0; i < count; i++) {
		/* The map is known to have been like this only since its last change. */
		loads[i].time = MAX(since, uprobe_last_change(pid));
		if (outcome != MESSAGE_ENDLESS_MAP && !objects_has(pid, loads[i].entry))
			objects_load(&loads[i]);
		free((char *)loads[i].uri);
	}
	free(loads);
}
