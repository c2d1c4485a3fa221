// SPDX-License-Identifier: GPL-2.0
/*
 * gpuperf record: run the stock perf, and add the code objects to its file
 */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "gpuperf.h"
#include "health.h"
#include "lib/memory.h"
#include "lib/system.h"
#include "objects/objects.h"
#include "objects/store.h"
#include "objects/watch.h"
#include "tasks/family.h"
#include "tasks/tasks.h"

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
	"  -e, --event EVENT    as for perf record (gpu_pc_N/samples/ of every GPU)\n"
	"      --runtime FILE   probe a ROCm runtime in an unusual place before it is used\n"
	"  -h, --help\n";

struct options {
	const char *output;
	bool all;
	pid_t pid;
	/* Each of these ends with NULL. */
	char **events, **runtimes, **command;
};

static pid_t parse_pid(const char *text)
{
	char *end;
	long pid = strtol(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || pid < 1 || pid > INT_MAX)
		errx(EXIT_USAGE, "-p takes one process id, not '%s'", text);
	return pid;
}

static struct options parse_options(int argc, char **argv)
{
	static const struct option known[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "all", no_argument, NULL, 'a' },
		{ "pid", required_argument, NULL, 'p' },
		{ "event", required_argument, NULL, 'e' },
		{ "runtime", required_argument, NULL, 'r' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	struct options options = {
		.output = "perf.data",
		.events = allocate(argc * sizeof(char *)),
		.runtimes = allocate(argc * sizeof(char *)),
	};
	char **event = options.events, **runtime = options.runtimes;
	int option;

	while ((option = getopt_long(argc, argv, "+o:ap:e:h", known, NULL)) != -1) {
		switch (option) {
		case 'o':
			options.output = optarg;
			break;
		case 'a':
			options.all = true;
			break;
		case 'p':
			if (options.pid)
				errx(EXIT_USAGE, "-p can be given only once");
			options.pid = parse_pid(optarg);
			break;
		case 'e':
			*event++ = optarg;
			break;
		case 'r':
			*runtime++ = optarg;
			break;
		case 'h':
			fputs(usage, stdout);
			exit(0);
		default:
			fputs(usage, stderr);
			exit(EXIT_USAGE);
		}
	}
	options.command = argv + optind;
	if (options.all && options.pid)
		errx(EXIT_USAGE, "-a and -p exclude each other");
	if (!*options.command && !options.all && !options.pid)
		errx(EXIT_USAGE, "expected a COMMAND, -a or -p; see --help");
	return options;
}

static void check_output(const char *output)
{
	struct stat status;

	if (!*output || !strcmp(output, "-") ||
	    (!stat(output, &status) && !S_ISREG(status.st_mode)))
		errx(EXIT_USAGE, "-o takes a regular file, not '%s'", output);
}

/* Perf report may be run from another folder. */
static char *folder_for_objects(const char *output)
{
	char *here = *output == '/' ? NULL : getcwd(NULL, 0);

	return here ? format("%s/%s.objects", here, output) : format("%s.objects", output);
}

/* Return whether a signal ends the recording. */
static bool on_signal(int signals, pid_t command, int *status)
{
	struct signalfd_siginfo info;

	if (read(signals, &info, sizeof(info)) != sizeof(info))
		return false;
	if (info.ssi_signo == SIGCHLD)
		return command && waitpid(command, status, WNOHANG) == command;
	/* A signal from the terminal has reached the command too, so do not repeat it. */
	if (command && info.ssi_code != SI_KERNEL)
		kill(command, info.ssi_signo);
	return !command;
}

/* Work until the recording is to end, and return the command's wait status. */
static int follow(int signals, int watch, pid_t command, int target, int perf)
{
	enum { SIGNALS, WATCH, TARGET, PERF, COUNT };
	struct pollfd fds[COUNT] = {
		[SIGNALS] = { .fd = signals, .events = POLLIN },
		[WATCH] = { .fd = watch, .events = POLLIN },
		[TARGET] = { .fd = command ? -1 : target, .events = POLLIN },
		[PERF] = { .fd = command ? -1 : perf },
	};
	int status = 0;

	do {
		watch_work();
		if (poll(fds, COUNT, -1) < 0 && errno != EINTR)
			err(EXIT_OWN_FAULT, "poll");
	} while (!on_signal(signals, command, &status) &&
		 !fds[TARGET].revents && !fds[PERF].revents);
	return status;
}

/* The GPU samples of a file, by what becomes of them */
struct counts {
	size_t kept, unnamed, of_unknown_descent, of_others;
};

static struct counts drop_other_processes(struct perfdata *data)
{
	struct counts counts = {};
	size_t kept = 0;

	for (size_t i = 0; i < data->record_count; i++) {
		struct perfdata_record record = data->records[i];

		if (perfdata_head(&record).type == PERF_RECORD_SAMPLE) {
			struct perfdata_sample sample = perfdata_sample(&record);
			bool of_gpu = perfdata_pmu_number(record.event, PC_PMU_PREFIX) >= 0;
			enum kinship kinship = family_kinship(sample.pid, record.time);

			if (kinship == KIN_STRANGER) {
				counts.of_others += of_gpu;
				continue;
			}
			counts.kept += of_gpu;
			counts.of_unknown_descent += of_gpu && kinship == KIN_UNKNOWN;
			counts.unnamed += of_gpu &&
					 !objects_cover(sample.pid, sample.ip, record.time);
		}
		data->records[kept++] = record;
	}
	data->record_count = kept;
	return counts;
}

static void summarise(const char *path, struct counts counts)
{
	warnx("%s has %zu GPU samples and %zu code object%s", path, counts.kept, objects_count(),
	      objects_count() == 1 ? "" : "s");
	if (counts.unnamed)
		warnx("%zu of the samples are in no known code object, and have no names",
		      counts.unnamed);
	if (counts.of_unknown_descent)
		warnx("%zu of the samples are of processes whose start was missed; %s",
		      counts.of_unknown_descent, "they are kept, but may be another command's");
	if (counts.of_others)
		warnx("left out %zu GPU samples of other processes; -a keeps them",
		      counts.of_others);
}

/* Leave out other processes' samples, and add the mappings. Return whether the file is of use. */
static bool complete_file(const char *path)
{
	size_t mapping_count;
	struct perfdata_mapping *mappings = objects_mappings(&mapping_count);
	struct perfdata data;
	struct counts counts;
	bool harmed;

	if (perfdata_read(&data, path)) {
		harmed = health_report(&data);
		counts = drop_other_processes(&data);
		perfdata_sort(&data);
		if (perfdata_rewrite(&data, mappings, mapping_count)) {
			summarise(path, counts);
			return counts.kept || !harmed;
		}
	}
	warnx("%s is as perf record left it, without the code objects", path);
	return false;
}

static int end_as(int status)
{
	sigset_t set;

	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);
	/* A core file of ours would replace the command's. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(WTERMSIG(status), SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, WTERMSIG(status));
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	raise(WTERMSIG(status));
	return 128 + WTERMSIG(status);
}

int record_main(int argc, char **argv)
{
	struct options options = parse_options(argc, argv);
	int signals, watch, status, target = -1;
	struct child perf, command = {};
	uint64_t start;
	bool own_events = *options.events, complete;

	check_output(options.output);
	if (!own_events)
		options.events = health_default_events();
	if (options.pid)
		target = syscall(SYS_pidfd_open, options.pid, 0);
	if (options.pid && target < 0)
		err(EXIT_OWN_FAULT, "process %d", options.pid);
	store_set_folder(folder_for_objects(options.output));

	signals = child_take_signals();
	watch = watch_open(options.runtimes);
	health_open(options.events);
	start = now();
	perf = perf_start(options.output, options.events);
	health_start();
	if (*options.command)
		command = command_prepare(options.command);
	if (!options.all)
		family_set_head(options.pid ?: command.pid);

	/* Run at high priority, to probe a newly mapped runtime before it loads an object. */
	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	watch_existing(start);
	if (command.pid)
		command_release(&command);
	status = follow(signals, watch, command.pid, target, perf.control);
	setpriority(PRIO_PROCESS, 0, 0);

	health_stop();
	complete = perf_stop(&perf);
	if (!complete)
		warnx("perf record failed");
	watch_close();
	if (own_events && tasks_cpus_changed())
		warnx("a CPU came online, and perf record has no CPU events from it after that");
	complete &= complete_file(options.output);
	return status || complete ? end_as(status) : EXIT_OWN_FAULT;
}
