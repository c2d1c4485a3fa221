// SPDX-License-Identifier: GPL-2.0
/*
 * gpuperf timeline: its command line and its files
 */
#include <err.h>
#include <getopt.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "alloc.h"
#include "gpuperf.h"
#include "lib/replace.h"
#include "lib/text.h"
#include "lib/tool.h"
#include "timeline.h"

static const char usage[] =
	"usage: gpuperf timeline [-o TRACE] [FILE]\n"
	"\n"
	"Turn FILE (perf.data) into a trace for Perfetto, which shows the processes that\n"
	"held each GPU beside those that held each CPU. Record it with one of:\n"
	"\n"
	"  perf record -a -e sched:sched_switch -e 'gpu_ctxsw:*' ...\n"
	"  perf record -a -e sched:sched_switch -e gpu_ctxsw_0/switches/ ...\n"
	"  gpuperf record ...\n"
	"\n"
	"The last shows the kernels that ran. FILE may be compressed, or - for a pipe.\n"
	"\n"
	"  -o, --output TRACE   where to write it (FILE.json); - is standard output\n"
	"  -h, --help\n";

static bool is_same_file(const char *one, const char *other)
{
	struct stat a, b;

	return !stat(one, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool copy_draft(FILE *file, void *draft)
{
	char buffer[65536];
	size_t size;

	rewind(draft);
	while ((size = fread(buffer, 1, sizeof(buffer), draft)))
		fwrite(buffer, 1, size, file);
	return !ferror(draft) && !ferror(file);
}

static bool publish(FILE *draft, const char *path)
{
	bool is_stdout = !strcmp(path, "-");
	struct stat status;
	FILE *file;

	if (!is_stdout && (stat(path, &status) || S_ISREG(status.st_mode)))
		return replace_file(path, copy_draft, draft);

	/* A pipe or a device has no earlier content, and must not be replaced. */
	file = is_stdout ? stdout : fopen(path, "w");
	if (!file || !copy_draft(file, draft) || fclose(file))
		err(1, "%s", path);
	return true;
}

int timeline_main(int argc, char **argv)
{
	static const struct option known[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	const char *input, *output = NULL;
	struct perfdata data;
	size_t slices;
	FILE *draft;
	int option;

	while ((option = getopt_long(argc, argv, "o:h", known, NULL)) != -1) {
		if (option != 'o')
			exit_with_usage(usage, option);
		output = optarg;
	}
	refuse_arguments(argv, optind + 1, argc);
	input = argv[optind] ?: "perf.data";
	output = output ?: format("%s.json", strcmp(input, "-") ? input : "perf.data");
	if (is_same_file(input, output))
		errx(EXIT_USAGE, "the trace would overwrite %s", input);

	if (!perfdata_read(&data, input))
		return 1;
	/* Draw into a temporary file, so that a late error leaves an earlier trace whole. */
	draft = scratch_file();
	slices = timeline_draw(&data, draft);
	if (ferror(draft) || fflush(draft))
		err(1, "writing a temporary file");
	if (!publish(draft, output))
		return 1;
	warnx("wrote %zu GPU slices to %s", slices, output);
	return 0;
}
