// SPDX-License-Identifier: GPL-2.0
/*
 * brsnap's command line
 */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "brsnap.h"
#include "number.h"
#include "options.h"
#include "version.h"

static const char usage[] =
	"usage: brsnap [OPTION...] FUNCTION... [-- COMMAND...]\n"
	"       brsnap [OPTION...] --syscall NAME [-- COMMAND...]\n"
	"\n"
	"Print the branches that led a kernel function to return, oldest first. A FUNCTION\n"
	"can be a pattern. With --syscall, find the branch that made a system call fail.\n"
	"With a COMMAND, run it and watch only its processes; else watch all until Ctrl-C.\n"
	"\n"
	"  -s, --syscall NAME    explain its errors; a COMMAND's failed call is made again\n"
	"  -e, --errors          only when it returns -errno, an error pointer or NULL\n"
	"  -E, --errno ERROR     only when it returns this one, such as EINVAL or 22\n"
	"  -p, --pid PID         watch only this process\n"
	"  -n, --count COUNT     print at most this many returns\n"
	"  -k, --vmlinux FILE    the running kernel with debug information, for source lines,\n"
	"                        if it is not where distributions put it\n"
	"  -v, --verbose         show libbpf's messages, and the probes of --syscall\n"
	"      --version\n"
	"  -h, --help\n";

struct options options = { .count = LONG_MAX };

static int parse_errno(const char *text)
{
	static const struct { const char *name; int number; } synonyms[] = {
		{ "ENOTSUP", ENOTSUP }, { "EWOULDBLOCK", EWOULDBLOCK }, { "EDEADLOCK", EDEADLOCK },
	};

	text += *text == '-';
	if (isdigit((unsigned char)*text))
		return parse_number("--errno", text, 1, MAX_ERRNO);
	for (int number = 1; number <= MAX_ERRNO; number++) {
		if (strerrorname_np(number) && !strcasecmp(text, strerrorname_np(number)))
			return number;
	}
	for (size_t i = 0; i < sizeof(synonyms) / sizeof(*synonyms); i++) {
		if (!strcasecmp(text, synonyms[i].name))
			return synonyms[i].number;
	}
	errx(EXIT_USAGE, "--errno takes a name such as EINVAL, or a number, not '%s'", text);
}

static int parse_pid(const char *text)
{
	int pid = parse_number("--pid", text, 1, INT_MAX);

	/* This fails for a thread that is not the first of its process. */
	if (tgkill(pid, pid, 0) && errno == ESRCH)
		errx(1, "there is no process %d", pid);
	return pid;
}

void options_parse(int argc, char **argv)
{
	static const struct option known[] = {
		{ "syscall", required_argument, NULL, 's' },
		{ "errors", no_argument, NULL, 'e' },
		{ "errno", required_argument, NULL, 'E' },
		{ "pid", required_argument, NULL, 'p' },
		{ "count", required_argument, NULL, 'n' },
		{ "vmlinux", required_argument, NULL, 'k' },
		{ "verbose", no_argument, NULL, 'v' },
		{ "version", no_argument, NULL, 'V' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	int option, ours = 1;

	while (ours < argc && strcmp(argv[ours], "--"))
		ours++;
	if (ours + 1 < argc)
		options.command = &argv[ours + 1];

	while ((option = getopt_long(ours, argv, "s:eE:p:n:k:vh", known, NULL)) != -1) {
		switch (option) {
		case 's':
			if (options.syscall)
				errx(EXIT_USAGE, "--syscall can be given only once");
			options.syscall = optarg;
			break;
		case 'E':
			if (options.error)
				errx(EXIT_USAGE, "--errno can be given only once");
			options.error = parse_errno(optarg);
			options.errors_only = true;
			break;
		case 'e':
			options.errors_only = true;
			break;
		case 'p':
			if (options.pid || options.command)
				errx(EXIT_USAGE, "give either one --pid or a command");
			options.pid = parse_pid(optarg);
			break;
		case 'n':
			options.count = parse_number("-n", optarg, 1, LONG_MAX);
			break;
		case 'k':
			options.vmlinux = optarg;
			break;
		case 'v':
			options.verbose = true;
			break;
		case 'V':
			puts("brsnap (pmukit) " PMUKIT_VERSION);
			exit(0);
		default:
			fputs(usage, option == 'h' ? stdout : stderr);
			exit(option == 'h' ? 0 : EXIT_USAGE);
		}
	}
	options.functions = &argv[optind];
	options.function_count = ours - optind;
	if (!options.syscall == !options.function_count) {
		fputs(usage, stderr);
		exit(EXIT_USAGE);
	}
}
