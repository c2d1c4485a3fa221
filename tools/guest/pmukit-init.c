// SPDX-License-Identifier: GPL-2.0
/*
 * Process 1 of a guest: run the host's command, and relay its input, output
 * and exit status. Failing here panics the kernel, which the host reports.
 */
#include <argz.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utmp.h>

#include "link.h"
#include "root.h"
#include "setup.h"

/*
 * The words of a job. TERM is empty unless the command is to have a terminal.
 * After the shares come an empty word and the command.
 */
enum { JOB_DATE, JOB_TERM, JOB_SIZE, JOB_FOLDER, JOB_SHARES };

enum { HOST, HOST_INPUT, CHILDREN, INPUT, OUTPUT, ERRORS, WATCHED };

static int fds[WATCHED];

/* The host sends no more input until this much has been taken. */
static struct link_message input;
static size_t input_done;

static bool terminal;

static void resize_terminal(const char *text)
{
	struct winsize size = {};

	if (sscanf(text, "%hu %hu", &size.ws_row, &size.ws_col) == 2)
		ioctl(fds[OUTPUT], TIOCSWINSZ, &size);
}

/* Return @name if the guest's terminfo has it, and otherwise what most terminals imitate. */
static const char *known_terminal(const char *name)
{
	char pattern[256];
	glob_t found;

	snprintf(pattern, sizeof(pattern), "{/lib,/usr/share}/terminfo/?/%s", name);
	if (glob(pattern, GLOB_BRACE, NULL, &found))
		return "xterm";
	globfree(&found);
	return name;
}

static char **receive_job(void)
{
	struct link_message job;
	char **words;

	link_send(fds[HOST], LINK_READY, NULL, 0);
	job = link_receive(fds[HOST]);
	words = calloc(argz_count(job.data, job.size) + 1, sizeof(*words));
	if (!words)
		err(1, "the job");
	argz_extract(job.data, job.size, words);
	return words;
}

/* Make the command's standard streams, in @theirs, and our ends of them. */
static void connect_streams(int theirs[3])
{
	int in[2], out[2], errors[2];

	if (terminal) {
		if (openpty(&fds[INPUT], &theirs[0], NULL, NULL, NULL))
			err(1, "openpty");
		fds[OUTPUT] = dup(fds[INPUT]);
		fds[ERRORS] = -1;
		theirs[1] = -1;
		theirs[2] = -1;
	} else {
		/* Given a pipe as input or output, perf would use it in place of perf.data. */
		if (socketpair(AF_UNIX, SOCK_STREAM, 0, in) ||
		    socketpair(AF_UNIX, SOCK_STREAM, 0, out) || pipe(errors))
			err(1, "making the command's streams");
		fds[INPUT] = in[0];
		fds[OUTPUT] = out[0];
		fds[ERRORS] = errors[0];
		theirs[0] = in[1];
		theirs[1] = out[1];
		theirs[2] = errors[1];
	}

	for (int i = INPUT; i <= ERRORS; i++)
		fcntl(fds[i], F_SETFL, O_NONBLOCK);
}

static pid_t start(char **command, const char *size)
{
	sigset_t none;
	int theirs[3];
	pid_t child;

	connect_streams(theirs);
	if (terminal)
		resize_terminal(size);
	child = fork();
	if (child < 0)
		err(1, "fork");
	if (child) {
		/*
		 * A terminal that nobody has open looks ended to us. We keep it open, because
		 * closing our end would send SIGHUP to a command that is still running.
		 */
		for (int fd = 0; fd < 3 && !terminal; fd++)
			close(theirs[fd]);
		return child;
	}

	if (terminal) {
		login_tty(theirs[0]);
	} else {
		setsid();
		for (int fd = 0; fd < 3; fd++)
			dup2(theirs[fd], fd);
	}
	closefrom(3);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execvp(command[0], command);
	fprintf(stderr, "%s: %m\n", command[0]);
	_exit(errno == ENOENT ? 127 : 126);
}

static void drop(int which)
{
	close(fds[which]);
	fds[which] = -1;
}

/* Return whether there was any output. */
static bool relay_output(int which)
{
	char data[32768];
	ssize_t size = read(fds[which], data, sizeof(data));

	if (size > 0)
		link_send(fds[HOST], which == OUTPUT ? LINK_OUTPUT : LINK_ERROR, data, size);
	else if (!size || errno != EAGAIN)
		drop(which);
	return size > 0;
}

static void relay_input(void)
{
	ssize_t done = write(fds[INPUT], input.data + input_done, input.size - input_done);

	if (done < 0) {
		if (errno != EAGAIN)
			drop(INPUT);
		return;
	}
	input_done += done;
	if (input_done == input.size)
		link_send(fds[HOST_INPUT], LINK_READY, NULL, 0);
}

static void receive_input(void)
{
	static const char end_of_file[] = { CEOF, CEOF };

	free(input.data);
	input = link_receive(fds[HOST_INPUT]);
	input_done = 0;
	if (input.type != LINK_INPUT || input.size)
		return;
	/* A terminal stays open. The first of these ends a line that has no newline. */
	if (terminal && fds[INPUT] >= 0 && write(fds[INPUT], end_of_file, sizeof(end_of_file)) < 0)
		warn("the terminal");
	drop(INPUT);
}

static void serve_host(pid_t command)
{
	struct link_message message = link_receive(fds[HOST]);

	switch (message.type) {
	case LINK_SIZE:
		resize_terminal(message.data);
		break;
	case LINK_SIGNAL:
		/* As a terminal does, tell the whole group, which a new child may not have yet. */
		if (kill(-command, *message.data))
			kill(command, *message.data);
		break;
	case LINK_CLOSE:
		drop(*message.data == LINK_OUTPUT ? OUTPUT : ERRORS);
		/* A terminal hangs up only when both of our descriptors are closed. */
		if (terminal)
			drop(INPUT);
		break;
	case LINK_PING:
		link_send(fds[HOST], LINK_PING, NULL, 0);
		break;
	}
	free(message.data);
}

/* Reap the processes that have ended. Return the command's status, or -1 if it still runs. */
static int reap(pid_t command)
{
	struct signalfd_siginfo info;
	int status, result = -1;
	pid_t pid;

	if (read(fds[CHILDREN], &info, sizeof(info)) < 0)
		err(1, "signalfd");
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		if (pid == command)
			result = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	}
	return result;
}

static unsigned char relay(pid_t command)
{
	int status = -1;

	link_send(fds[HOST_INPUT], LINK_READY, NULL, 0);
	while (status < 0) {
		struct pollfd polled[WATCHED];

		for (int i = 0; i < WATCHED; i++)
			polled[i] = (struct pollfd) { fds[i], i == INPUT ? POLLOUT : POLLIN, 0 };
		if (input_done == input.size)
			polled[INPUT].fd = -1;
		if (poll(polled, WATCHED, -1) < 0 && errno != EINTR)
			err(1, "poll");

		for (int i = OUTPUT; i <= ERRORS; i++) {
			if (polled[i].revents)
				relay_output(i);
		}
		if (polled[INPUT].revents)
			relay_input();
		if (polled[HOST_INPUT].revents & POLLIN)
			receive_input();
		if (polled[HOST].revents & POLLIN)
			serve_host(command);
		if ((polled[HOST].revents | polled[HOST_INPUT].revents) & POLLHUP)
			link_await_host();
		if (polled[CHILDREN].revents)
			status = reap(command);
	}
	return status;
}

static void __attribute__((noreturn)) finish(enum link_type type, const void *data, size_t size)
{
	link_send(fds[HOST], type, data, size);
	for (;;)
		pause();
}

static void enter_shares(const char *folder, char *const shares[])
{
	const char *share = root_enter_shares(folder, shares);
	char *why;

	if (!share)
		return;
	if (asprintf(&why, "--share %s: the guest needs that path for its own files", share) < 0)
		err(1, "%s", share);
	finish(LINK_REFUSAL, why, strlen(why));
}

static void boot(void)
{
	/* A user's kernel may need modules from the initramfs to reach its root. */
	char *failures = setup_modules("/*.ko");

	fputs(failures, stderr);
	free(failures);
	root_enter();
	setup_limits();
	setup_loopback();
	setup_cgroups();
	setup_libraries();

	failures = setup_modules("/kernel/modules/*.ko");
	fds[HOST] = link_open(LINK_PORT_COMMAND);
	fds[HOST_INPUT] = link_open(LINK_PORT_INPUT);
	link_send(fds[HOST], LINK_ERROR, failures, strlen(failures));
	free(failures);
}

int main(void)
{
	bool coverage = getenv("PMUKIT_COVERAGE");
	char **job, **command;
	unsigned char status;
	sigset_t signals;

	boot();
	job = receive_job();
	for (command = &job[JOB_SHARES]; **command; command++)
		;
	*command++ = NULL;
	terminal = *job[JOB_TERM];

	setup_date(atoll(job[JOB_DATE]));
	clearenv();
	setenv("PATH", "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", 1);
	setenv("HOME", "/root", 1);
	setenv("TERM", terminal ? known_terminal(job[JOB_TERM]) : "dumb", 1);
	enter_shares(job[JOB_FOLDER], &job[JOB_SHARES]);

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	fds[CHILDREN] = signalfd(-1, &signals, 0);
	sigaddset(&signals, SIGPIPE);
	sigprocmask(SIG_BLOCK, &signals, NULL);

	status = relay(start(command, job[JOB_SIZE]));

	/*
	 * Wait for the remaining processes, since a kernel fault at their exit must fail
	 * the run.
	 */
	kill(-1, SIGKILL);
	while (wait(NULL) > 0)
		;
	while (relay_output(OUTPUT) | relay_output(ERRORS))
		;
	if (coverage)
		root_save_coverage();
	root_save_symbols();
	sync();
	finish(LINK_EXIT, &status, 1);
}
