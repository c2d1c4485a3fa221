// SPDX-License-Identifier: GPL-2.0
/*
 * Warnings that may quote other processes' text, and may come up many times
 */
#include <err.h>
#include <stdarg.h>
#include <stdio.h>

#include "alloc.h"
#include "text.h"
#include "warn.h"

void warn_once(const char *pattern, ...)
{
	static void *said;
	va_list arguments;
	char text[1024];
	void **slot;

	va_start(arguments, pattern);
	vsnprintf(text, sizeof(text), pattern, arguments);
	va_end(arguments);
	slot = slot_named(&said, printable(text));
	if (!*slot)
		warnx("%s", text);
	*slot = slot;
}
