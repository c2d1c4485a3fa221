// SPDX-License-Identifier: GPL-2.0
/*
 * gpuperf: what the stock perf cannot do alone with the GPU PMUs
 */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "gpuperf.h"
#include "version.h"

static const char usage[] =
	"usage: gpuperf record ...      sample GPU code, with its names and source lines\n"
	"       gpuperf timeline ...    turn context switches into a trace for Perfetto\n"
	"       gpuperf --version\n"
	"Each command has its own --help.\n";

int main(int argc, char **argv)
{
	const char *command = argc > 1 ? argv[1] : "";

	if (!strcmp(command, "record"))
		return record_main(argc - 1, argv + 1);
	if (!strcmp(command, "timeline"))
		return timeline_main(argc - 1, argv + 1);
	if (!strcmp(command, "--help") || !strcmp(command, "-h")) {
		fputs(usage, stdout);
		return 0;
	}
	if (!strcmp(command, "--version")) {
		puts("gpuperf (pmukit) " PMUKIT_VERSION);
		return 0;
	}
	if (argc > 1)
		warnx("unknown command '%s'", command);
	fputs(usage, stderr);
	return EXIT_USAGE;
}
