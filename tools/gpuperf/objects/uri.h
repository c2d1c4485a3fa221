/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GPUPERF_URI_H
#define GPUPERF_URI_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_URI 4096

/* Where the runtime says that a code object came from */
struct uri {
	/* Empty for an object in memory, whose offset is its address */
	char path[MAX_URI];
	uint64_t offset;
	/* 0 for the rest of the file */
	uint64_t size;
};

bool uri_parse(struct uri *uri, const char *text);

#endif
