// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the user's command, so that none of brsnap's own calls is traced as the
 * command's.
 */
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command.h"

#define EXIT_NOT_FOUND	127

/* execvp() would search in the child, and each of its failures would be traced. */
static char *find_program(char *name)
{
	char *folders = strdupa(getenv("PATH") ?: "/usr/bin:/bin"), *path;
	struct stat status;

	if (strchr(name, '/'))
		return name;
	while (folders) {
		const char *folder = strsep(&folders, ":");

		if (asprintf(&path, "%s/%s", *folder ? folder : ".", name) < 0)
			err(1, "%s", name);
		if (!access(path, X_OK) && !stat(path, &status) && S_ISREG(status.st_mode))
			return path;
		free(path);
	}
	errx(EXIT_NOT_FOUND, "%s: %s", name, strerror(ENOENT));
}

pid_t command_start(char **argv, const struct rlimit *files, bool *started, bool stopped)
{
	const char *program = find_program(*argv);
	pid_t child;

	/* A process that outlives its parents then remains our descendant. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	child = fork();
	if (child < 0)
		err(1, "fork");
	if (child)
		return child;

	setrlimit(RLIMIT_NOFILE, files);
	if (stopped)
		raise(SIGSTOP);
	__atomic_store_n(started, true, __ATOMIC_SEQ_CST);
	execv(program, argv);
	__atomic_store_n(started, false, __ATOMIC_SEQ_CST);
	warn("%s", *argv);
	_exit(EXIT_NOT_FOUND);
}

bool command_ended(pid_t command, int *status)
{
	pid_t pid;
	int own;

	do {
		pid = waitpid(-1, &own, WNOHANG);
	} while (pid > 0 && pid != command);
	if (pid == command)
		*status = own;
	return pid == command;
}
