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
	"       gpuperf annotate ...    show a kernel's instructions, with their samples\n"
	"       gpuperf flamegraph ...  write the samples as folded stacks\n"
	"       gpuperf timeline ...    turn a recording into a trace for Perfetto\n"
	"       gpuperf top ...         show who has the GPUs now\n"
	"       gpuperf --version\n"
	"Each command has its own --help.\n";

static const struct {
	const char *name;
	int (*main)(int argc, char **argv);
} commands[] = {
	{ "record", record_main },
	{ "annotate", annotate_main },
	{ "flamegraph", flamegraph_main },
	{ "timeline", timeline_main },
	{ "top", top_main },
};

int main(int argc, char **argv)
{
	const char *command = argc > 1 ? argv[1] : "";

	for (size_t i = 0; i < sizeof(commands) / sizeof(*commands); i++) {
		if (!strcmp(command, commands[i].name))
			return commands[i].main(argc - 1, argv + 1);
	}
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
