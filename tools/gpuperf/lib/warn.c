// SPDX-License-Identifier: GPL-2.0
/*
 * Warnings that may quote other processes' text, and may come up many times
 */
#include <ctype.h>
#include <err.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "memory.h"
#include "warn.h"

static int compare_strings(const void *one, const void *other)
{
	return strcmp(one, other);
}

void warn_once(const char *pattern, ...)
{
	static void *said;
	va_list arguments;
	char text[1024];

	va_start(arguments, pattern);
	vsnprintf(text, sizeof(text), pattern, arguments);
	va_end(arguments);
	for (char *c = text; *c; c++)
		*c = iscntrl((unsigned char)*c) ? '?' : *c;
	if (tfind(text, &said, compare_strings))
		return;
	tsearch(format("%s", text), &said, compare_strings);
	warnx("%s", text);
}
