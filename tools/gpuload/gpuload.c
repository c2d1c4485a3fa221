// SPDX-License-Identifier: GPL-2.0
/*
 * gpuload: known work for the emulated GPUs
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpuload.h"
#include "version.h"

static const char usage[] =
	"usage: gpuload switch ...    make processes take turns on the GPU\n"
	"       gpuload shader ...    run waves in the kernels of a code object\n"
	"       gpuload --version\n"
	"Each command has its own --help.\n";

int main(int argc, char **argv)
{
	const char *command = argc > 1 ? argv[1] : "";

	if (!strcmp(command, "switch"))
		return switch_main(argc - 1, argv + 1);
	if (!strcmp(command, "shader"))
		return shader_main(argc - 1, argv + 1);
	if (!strcmp(command, "--help") || !strcmp(command, "-h")) {
		fputs(usage, stdout);
		return 0;
	}
	if (!strcmp(command, "--version")) {
		puts("gpuload (pmukit) " PMUKIT_VERSION);
		return 0;
	}
	if (argc > 1)
		warnx("unknown command '%s'", command);
	fputs(usage, stderr);
	return EXIT_USAGE;
}
