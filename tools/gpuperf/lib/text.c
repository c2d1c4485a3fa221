// SPDX-License-Identifier: GPL-2.0
/*
 * Making text fit to print, and reading arguments
 */
#include <err.h>
#include <libiberty/demangle.h>
#include <stdio.h>
#include <stdlib.h>

#include "alloc.h"
#include "gpuperf.h"
#include "text.h"

char *printable(char *text)
{
	for (char *c = text; *c; c++) {
		if ((unsigned char)*c < ' ' || *c == '\x7f')
			*c = '?';
	}
	return text;
}

char *demangled(const char *name)
{
	return printable(cplus_demangle_v3(name, DMGL_NO_OPTS) ?: format("%s", name));
}

char *demangled_with_parameters(const char *name)
{
	return cplus_demangle_v3(name, DMGL_PARAMS | DMGL_ANSI) ?: format("%s", name);
}

void exit_with_usage(const char *usage, int option)
{
	fputs(usage, option == 'h' ? stdout : stderr);
	exit(option == 'h' ? 0 : EXIT_USAGE);
}

void refuse_arguments(char **argv, int index, int argc)
{
	if (index < argc)
		errx(EXIT_USAGE, "unexpected argument '%s'", argv[index]);
}

long read_number(char *path)
{
	FILE *file = fopen(path, "re");
	long number;

	if (!file || fscanf(file, "%ld", &number) != 1)
		number = -1;
	if (file)
		fclose(file);
	free(path);
	return number;
}
