// SPDX-License-Identifier: GPL-2.0
/*
 * gpuperf record: run the stock perf, and add the code objects to its file
 */
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "alloc.h"
#include "child.h"
#include "complete.h"
#include "gpuperf.h"
#include "health.h"
#include "lib/system.h"
#include "objects/store.h"
#include "objects/watch.h"
#include "tasks/family.h"
#include "tasks/tasks.h"

/* Perf report may be run from another folder. */
static char *folder_for_objects(const char *output)
{
	char *here = *output == '/' ? NULL : getcwd(NULL, 0);

	return format("%s%s%s" OBJECTS_SUFFIX, here ?: "", here ? "/" : "", output);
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
	struct options options = options_parse(argc, argv);
	int signals, watch, status, target = -1;
	struct child perf, command = {};
	uint64_t start;
	char **added_events = options.gpu_events ? (char *[]){ NULL } :
			      health_default_events(options.by_frequency);
	bool complete;

	if (options.pid)
		target = syscall(SYS_pidfd_open, options.pid, 0);
	if (options.pid && target < 0)
		err(EXIT_OWN_FAULT, "process %d", options.pid);
	store_set_folder(folder_for_objects(options.output));

	signals = child_take_signals();
	watch = watch_open(options.runtimes);
	health_open(options.gpu_events ? options.events : added_events);
	start = now();
	perf = perf_start(&options, added_events);
	health_start();
	if (*options.command)
		command = command_prepare(options.command);
	if (!options.all)
		family_set_head(options.pid ?: command.pid);

	/* Run at high priority, since processes wait for us, and to probe a new runtime early. */
	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	watch_start(start);
	if (command.pid)
		command_release(&command);
	status = follow(signals, watch, command.pid, target, perf.control);
	setpriority(PRIO_PROCESS, 0, 0);

	health_stop();
	watch_close();
	complete = perf_stop(&perf);
	if (!complete)
		warnx("perf record failed");
	if (options.other_events && tasks_cpus_changed())
		warnx("a CPU came online, and perf record has no CPU events from it after that");
	complete &= complete_file(options.output, !options.no_cache);
	return status || complete ? end_as(status) : EXIT_OWN_FAULT;
}
