// SPDX-License-Identifier: GPL-2.0
/*
 * Starts perf and the user's command. The command is our child and not perf's,
 * because perf would change its environment and not pass on its exit status.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "alloc.h"
#include "child.h"
#include "gpuperf.h"

/* The exit statuses that a shell uses */
#define EXIT_CANNOT_RUN	126
#define EXIT_NOT_FOUND	127

static sigset_t inherited_mask;
static struct sigaction inherited_sigchld;

int child_take_signals(void)
{
	static const int taken[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGCHLD, SIGPIPE };
	sigset_t set;
	int fd;

	sigemptyset(&set);
	for (size_t i = 0; i < sizeof(taken) / sizeof(*taken); i++)
		sigaddset(&set, taken[i]);
	sigprocmask(SIG_BLOCK, &set, &inherited_mask);
	/* If SIGCHLD is ignored, children leave no exit status. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &inherited_sigchld);

	/* A closed standard error is no reason to give up the recording. */
	sigdelset(&set, SIGPIPE);
	fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0)
		err(EXIT_OWN_FAULT, "signalfd");
	return fd;
}

/*
 * Returns twice, like fork(), each time with its own end of the socket. With
 * @never_hang_up, the child also keeps the parent's end open for good.
 */
static struct child fork_child(bool never_hang_up)
{
	struct child child;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		err(EXIT_OWN_FAULT, "socketpair");
	child.pid = fork();
	if (child.pid < 0)
		err(EXIT_OWN_FAULT, "fork");
	child.control = ends[!child.pid];
	if (!child.pid && never_hang_up)
		fcntl(ends[0], F_SETFD, 0);
	else
		close(ends[!!child.pid]);
	return child;
}

static const char **perf_arguments(int control, const struct options *options, char **events)
{
	/* A GPU sample's raw data says whether its wave was at a barrier. */
	static const char *const fixed[] = {
		"perf", "record", "--all-cpus", "--timestamp", "--clockid=monotonic",
		"--raw-samples", "--no-bpf-event", NULL
	};
	const char **argv = NULL;
	size_t count = 0;

	for (const char *const *word = fixed; *word; word++)
		*APPEND(argv, count) = *word;
	/* Perf would read its whole file for the build ids of CPU code, and find none. */
	if (!options->other_events) {
		*APPEND(argv, count) = "--no-buildid";
		*APPEND(argv, count) = "--no-buildid-cache";
	}
	*APPEND(argv, count) = format("--control=fd:%d,%d", dup(control), dup(control));
	*APPEND(argv, count) = format("--output=%s", options->output);
	for (; *events; events++)
		*APPEND(argv, count) = format("--event=%s", *events);
	for (char **word = options->for_perf; *word; word++)
		*APPEND(argv, count) = *word;
	*APPEND(argv, count) = NULL;
	return argv;
}

static void exec_perf(const char **argv)
{
	sigset_t blocked;

	/* Perf must record past Ctrl-C until the command ends, and finish its file if we die. */
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGINT);
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGPIPE);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	/* Standard input and output are the command's alone. */
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
	execvp(argv[0], (char **)argv);
	warn("perf");
	_exit(EXIT_NOT_FOUND);
}

static bool say(struct child *child, const char *word)
{
	return send(child->control, word, strlen(word), MSG_NOSIGNAL) > 0;
}

struct child perf_start(const struct options *options, char **events)
{
	/* Perf takes a hang-up of its control socket for a fatal error, and spoils its file. */
	struct child perf = fork_child(true);
	char answer[8];

	if (!perf.pid)
		exec_perf(perf_arguments(perf.control, options, events));
	/* Perf answers once its events are enabled. */
	if (!say(&perf, "ping\n") || read(perf.control, answer, sizeof(answer)) <= 0) {
		waitpid(perf.pid, NULL, 0);
		/* When the kernel refuses an event, perf blames its newest options first. */
		errx(EXIT_OWN_FAULT, "perf record did not start; %s",
		     "if it blames the clock, the fault is in the terms of an event");
	}
	return perf;
}

bool perf_stop(struct child *perf)
{
	int status;

	say(perf, "stop\n");
	if (waitpid(perf->pid, &status, 0) < 0)
		return false;
	/* When a signal tells it to stop, it finishes the file and then dies of the signal. */
	return !status || (WIFSIGNALED(status) &&
			   (WTERMSIG(status) == SIGINT || WTERMSIG(status) == SIGTERM));
}

struct child command_prepare(char **argv)
{
	struct child command = fork_child(false);
	char go;
	int error;

	if (command.pid)
		return command;
	if (read(command.control, &go, 1) != 1)
		_exit(EXIT_OWN_FAULT);
	sigaction(SIGCHLD, &inherited_sigchld, NULL);
	sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
	execvp(argv[0], argv);
	error = errno;
	warn("%s", argv[0]);
	_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

void command_release(struct child *command)
{
	say(command, "\n");
	close(command->control);
}
