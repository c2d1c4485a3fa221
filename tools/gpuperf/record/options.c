// SPDX-License-Identifier: GPL-2.0
/*
 * Tells our options from perf's, and both from the command. To find the command, it has to
 * know which of perf's options take a value. Any other is passed on as it is.
 */
#include <ctype.h>
#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "alloc.h"
#include "gpuperf.h"
#include "lib/pmus.h"
#include "lib/text.h"
#include "options.h"

static const char usage[] =
	"usage: gpuperf record [options] [--] COMMAND...\n"
	"       gpuperf record [options] -a | -p PID [[--] COMMAND...]\n"
	"\n"
	"Sample the GPUs' program counters with perf record, and add the code objects, so\n"
	"that perf report shows kernels and source lines. It keeps the samples of COMMAND\n"
	"and its descendants, and exits with COMMAND's status. Without a COMMAND, it runs\n"
	"until Ctrl-C, or until PID exits.\n"
	"\n"
	"  -o, --output FILE    where to record (perf.data); objects go to FILE.objects/\n"
	"  -a, --all            keep the samples of all processes\n"
	"  -p, --pid PID        keep those of a running process and its descendants\n"
	"  -e, --event EVENT    as for perf record. Unless one is of a gpu_pc_N,\n"
	"                       gpu_pc_N/samples/ of every GPU is recorded too.\n"
	"      --runtime FILE   probe a ROCm runtime in an unusual place before it is used\n"
	"  -h, --help\n"
	"\n"
	"Other options, such as -F, -g, -m, -z and --all-cgroups, go to perf record.\n"
	"On another machine, run: perf --buildid-dir FILE.objects report\n";

#define SHORT_OPTIONS "+:o:ap:e:hc:D:F:j:m:r:I::z::BNC:G:k:t:u:S::"

enum { RUNTIME = UCHAR_MAX + 1, PASSED_ON, REFUSED };

static const struct option known[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "all", no_argument, NULL, 'a' },
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "pid", required_argument, NULL, 'p' },
	{ "event", required_argument, NULL, 'e' },
	{ "runtime", required_argument, NULL, RUNTIME },
	{ "help", no_argument, NULL, 'h' },
	{ "freq", required_argument, NULL, 'F' },
	{ "no-buildid", no_argument, NULL, 'B' },
	{ "no-buildid-cache", no_argument, NULL, 'N' },

	{ "affinity", required_argument, NULL, PASSED_ON },
	{ "branch-filter", required_argument, NULL, PASSED_ON },
	{ "call-graph", required_argument, NULL, PASSED_ON },
	{ "count", required_argument, NULL, PASSED_ON },
	{ "delay", required_argument, NULL, PASSED_ON },
	{ "filter", required_argument, NULL, PASSED_ON },
	{ "max-size", required_argument, NULL, PASSED_ON },
	{ "mmap-flush", required_argument, NULL, PASSED_ON },
	{ "mmap-pages", required_argument, NULL, PASSED_ON },
	{ "num-thread-synthesize", required_argument, NULL, PASSED_ON },
	{ "pfm-events", required_argument, NULL, PASSED_ON },
	{ "proc-map-timeout", required_argument, NULL, PASSED_ON },
	{ "realtime", required_argument, NULL, PASSED_ON },
	{ "synth", required_argument, NULL, PASSED_ON },
	{ "timestamp", no_argument, NULL, PASSED_ON },
	{ "vmlinux", required_argument, NULL, PASSED_ON },

	{ "cgroup", required_argument, NULL, 'G' },
	{ "clockid", required_argument, NULL, 'k' },
	{ "cpu", required_argument, NULL, 'C' },
	{ "tid", required_argument, NULL, 't' },
	{ "uid", required_argument, NULL, 'u' },
	{ "per-thread", no_argument, NULL, 't' },
	{ "no-timestamp", no_argument, NULL, 'k' },
	{ "control", required_argument, NULL, REFUSED },
	{ "dry-run", no_argument, NULL, REFUSED },
	{ "kcore", no_argument, NULL, REFUSED },
	{ "overwrite", no_argument, NULL, REFUSED },
	{ "snapshot", optional_argument, NULL, 'S' },
	{ "switch-output", optional_argument, NULL, REFUSED },
	{ "switch-output-event", required_argument, NULL, REFUSED },
	{ "threads", optional_argument, NULL, REFUSED },
	{ "timestamp-filename", no_argument, NULL, REFUSED },
	{}
};

static pid_t parse_pid(const char *text)
{
	char *end;
	long pid = strtol(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || pid < 1 || pid > INT_MAX)
		errx(EXIT_USAGE, "-p takes one process id, not '%s'", text);
	return pid;
}

static const char *why_refused(int option)
{
	switch (option) {
	case 'G':
		return "give a GPU's event the term cgroup=$(stat -c %i FOLDER)";
	case 'C':
	case 't':
	case 'u':
		return "a GPU's samples belong to no CPU or thread; choose processes with -a or -p";
	case 'k':
		return "code objects are dated by CLOCK_MONOTONIC";
	case 'S':
	case REFUSED:
		return "gpuperf needs perf to write one whole file, and to stop when it says";
	}
	return NULL;
}

/* An argument of -e can list several events, and a comma between slashes parts terms. */
static void classify_events(struct options *options, const char *list)
{
	for (bool first = true, in_terms = false; *list; list++) {
		if (first && !strchr("{ ", *list)) {
			bool of_gpu = !strncmp(list, PC_PMU_PREFIX, strlen(PC_PMU_PREFIX));

			options->gpu_events |= of_gpu;
			options->other_events |= !of_gpu;
			first = false;
		}
		in_terms ^= *list == '/';
		first |= *list == ',' && !in_terms;
	}
}

/* Spell an option as one word. It came in @word, perhaps among other short ones. */
static char *spell(int option, int index, const char *word)
{
	if (index >= 0)
		return format("--%s%s%s", known[index].name, optarg ? "=" : "", optarg ?: "");
	if (option == '?')
		return optopt ? format("-%c", optopt) : format("%s", word);
	return format("-%c%s", option, optarg ?: "");
}

static void check(const struct options *options)
{
	struct stat status;

	if (options->all && options->pid)
		errx(EXIT_USAGE, "-a and -p exclude each other");
	if (!*options->command && !options->all && !options->pid)
		errx(EXIT_USAGE, "expected a COMMAND, -a or -p; see --help");
	if (!*options->output || !strcmp(options->output, "-") ||
	    (!stat(options->output, &status) && !S_ISREG(status.st_mode)))
		errx(EXIT_USAGE, "-o takes a regular file, not '%s'", options->output);
}

struct options options_parse(int argc, char **argv)
{
	struct options options = { .output = "perf.data" };
	size_t events = 0, for_perf = 0, runtimes = 0;
	int option, index = -1;

	while ((option = getopt_long(argc, argv, SHORT_OPTIONS, known, &index)) != -1) {
		char *word = spell(option, index, argv[optind - 1]);

		index = -1;
		if (why_refused(option))
			errx(EXIT_USAGE, "%s cannot be used: %s", word, why_refused(option));

		switch (option) {
		case ':':
			errx(EXIT_USAGE, "%s needs a value", argv[optind - 1]);
		case 'h':
			exit_with_usage(usage, option);
		case 'o':
			options.output = optarg;
			continue;
		case 'a':
			options.all = true;
			continue;
		case 'p':
			if (options.pid)
				errx(EXIT_USAGE, "-p can be given only once");
			options.pid = parse_pid(optarg);
			continue;
		case RUNTIME:
			*APPEND(options.runtimes, runtimes) = optarg;
			continue;
		case 'e':
			*APPEND(options.events, events) = optarg;
			classify_events(&options, optarg);
			break;
		case 'F':
			options.by_frequency = true;
			break;
		case 'B':
		case 'N':
			options.no_cache = true;
			break;
		}
		*APPEND(options.for_perf, for_perf) = word;
	}
	*APPEND(options.events, events) = NULL;
	*APPEND(options.for_perf, for_perf) = NULL;
	*APPEND(options.runtimes, runtimes) = NULL;
	options.command = argv + optind;
	check(&options);
	return options;
}
