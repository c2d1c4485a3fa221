// SPDX-License-Identifier: GPL-2.0
/*
 * What the reports on functions and on system calls share
 */
#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "options.h"
#include "output.h"

static long printed;

void output_heading(const struct trace *trace, const char *function, enum returns returns)
{
	bool is_errno = trace->value < 0 && trace->value >= -MAX_ERRNO;
	const char *name = is_errno ? strerrorname_np(-trace->value) : NULL;

	/* A process chooses its own name, so keep its control characters from the terminal. */
	for (size_t i = 0; i < sizeof(trace->comm) && trace->comm[i]; i++)
		putchar(isprint((unsigned char)trace->comm[i]) ? trace->comm[i] : '?');
	printf("[%u]: %s returned", trace->pid, function);

	if (name)
		printf(" -%s", name);
	else if (returns == RETURNS_POINTER && !is_errno)
		printf(trace->value ? " %#llx" : " NULL", trace->value);
	else if (returns == RETURNS_UNKNOWN && (int)trace->value != trace->value)
		printf(" %#llx", trace->value);
	else if (returns != RETURNS_NOTHING)
		printf(" %lld", trace->value);
	puts(returns == RETURNS_UNKNOWN ? " (if it returns a value; its type is not known)" : "");
}

void output_end(void)
{
	putchar('\n');
	printed++;
	if (fflush(stdout))
		err(1, "printing");
}

bool output_is_complete(void)
{
	return printed >= options.count;
}
