// SPDX-License-Identifier: GPL-2.0
/*
 * gpuperf top: who has the GPUs now
 */
#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "gpuperf.h"
#include "lib/system.h"
#include "lib/text.h"
#include "meter.h"
#include "objects/watch.h"
#include "screen.h"

static const char usage[] =
	"usage: gpuperf top [options]\n"
	"\n"
	"Show each process's share of each GPU, and its hottest kernels where the GPU has\n"
	"PC sampling. The key q ends it.\n"
	"\n"
	"  -d, --delay SECONDS  the time that a table covers (1)\n"
	"  -n, --count N        end after N tables\n"
	"  -b, --batch          print one table after another, as without a terminal\n"
	"  -G, --cgroups        have a row for each cgroup, and not for each process\n"
	"  -k, --kernels N      how many to show for each row (3); 0 needs no CAP_BPF\n"
	"  -h, --help\n";

/* The buffers of meter.c last for half a second at the default rates. */
#define READ_EVERY_MS	50
#define NSEC_PER_MSEC	1000000

struct options {
	uint64_t delay_ns;
	/* 0 for no end */
	unsigned int count;
	unsigned int kernels;
	bool batch, cgroups;
};

enum { SIGNALS, KEYS, WATCH, SOURCES };

static struct options parse_options(int argc, char **argv)
{
	static const struct option known[] = {
		{ "delay", required_argument, NULL, 'd' },
		{ "count", required_argument, NULL, 'n' },
		{ "batch", no_argument, NULL, 'b' },
		{ "cgroups", no_argument, NULL, 'G' },
		{ "kernels", required_argument, NULL, 'k' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	struct options options = {
		.delay_ns = 1000 * NSEC_PER_MSEC,
		.kernels = 3,
		.batch = !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO),
	};
	int option;

	while ((option = getopt_long(argc, argv, "d:n:bGk:h", known, NULL)) != -1) {
		if (option == 'd')
			options.delay_ns = 1e9 * parse_decimal("--delay", optarg, 0.1, 86400);
		else if (option == 'n')
			options.count = parse_number("--count", optarg, 1, INT_MAX);
		else if (option == 'k')
			options.kernels = parse_number("--kernels", optarg, 0, INT_MAX);
		else if (option == 'b')
			options.batch = true;
		else if (option == 'G')
			options.cgroups = true;
		else
			exit_with_usage(usage, option);
	}
	refuse_arguments(argv, optind, argc);
	return options;
}

static int take_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGQUIT);
	sigaddset(&set, SIGTSTP);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC);
}

/* Return whether a signal ends the program. Ctrl-Z first gives the terminal back. */
static bool on_signal(int signals, const struct options *options)
{
	struct signalfd_siginfo info;

	if (read(signals, &info, sizeof(info)) < 0 || info.ssi_signo != SIGTSTP)
		return true;
	screen_close();
	raise(SIGSTOP);
	if (!options->batch)
		screen_open();
	return false;
}

static void work(const struct options *options, struct meter *meters, size_t count)
{
	if (options->kernels)
		watch_work();
	meters_read(meters, count, options->kernels);
}

/* Return false if the user has had enough. */
static bool measure(const struct options *options, struct pollfd *fds, struct meter *meters,
		    size_t count)
{
	uint64_t end = now() + options->delay_ns;

	for (uint64_t time; (time = now()) < end;) {
		if (poll(fds, SOURCES, MIN((end - time) / NSEC_PER_MSEC + 1, READ_EVERY_MS)) > 0 &&
		    ((fds[SIGNALS].revents && on_signal(fds[SIGNALS].fd, options)) ||
		     (fds[KEYS].revents && screen_wants_to_quit())))
			return false;
		work(options, meters, count);
	}
	return true;
}

static void show(const struct options *options, struct meter *meters, size_t count)
{
	char *text, clock[sizeof("00:00:00")];
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		errx(1, "out of memory");
	strftime(clock, sizeof(clock), "%T", localtime(&(time_t){ time(NULL) }));
	fprintf(out, "gpuperf top at %s, over %g s\n", clock, options->delay_ns / 1e9);
	for (size_t i = 0; i < count; i++)
		meter_finish(&meters[i], out, options->kernels);
	fclose(out);

	if (!options->batch)
		screen_show(text);
	else if (puts(text) < 0 || fflush(stdout))
		err(1, "standard output");
	free(text);
}

int top_main(int argc, char **argv)
{
	struct options options = parse_options(argc, argv);
	struct pollfd fds[SOURCES] = {
		[SIGNALS] = { .fd = take_signals(), .events = POLLIN },
		[KEYS] = { .fd = options.batch ? -1 : STDIN_FILENO, .events = POLLIN },
		[WATCH] = { .fd = -1, .events = POLLIN },
	};
	struct meter *meters, *next = NULL;
	size_t count, next_count = 0;

	if (!pmu_count(PC_PMU_PREFIX) && !pmu_count(CTXSW_PMU_PREFIX))
		errx(1, "no GPU has a PMU " CTXSW_PMU_PREFIX "N or " PC_PMU_PREFIX "N");
	if (!pmu_count(PC_PMU_PREFIX))
		options.kernels = 0;
	if (options.kernels) {
		fds[WATCH].fd = watch_open((char *[]){ NULL });
		watch_start(now());
	}
	meters = meters_start(&count, options.cgroups);
	if (!options.batch) {
		screen_open();
		screen_show("gpuperf top is measuring");
	}

	for (unsigned int shown = 0; measure(&options, fds, meters, count);) {
		bool last = ++shown == options.count;

		/* With the next events open already, the GPU's trace has no pause. */
		if (!last)
			next = meters_start(&next_count, options.cgroups);
		meters_stop(meters, count);
		work(&options, meters, count);
		/* The last table stays on the screen. */
		if (last) {
			screen_close();
			options.batch = true;
		}
		show(&options, meters, count);
		free(meters);
		if (last)
			break;
		meters = next;
		count = next_count;
	}
	screen_close();
	if (options.kernels)
		watch_close();
	return 0;
}
