// SPDX-License-Identifier: GPL-2.0
/*
 * Runs other programs, without a shell
 */
#include <err.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tool.h"

#define LENT_FD 3

FILE *scratch_file(void)
{
	FILE *file = tmpfile();

	if (!file)
		err(1, "making a temporary file");
	return file;
}

FILE *tool_run(const char *const *argv, FILE *input, int lent)
{
	posix_spawn_file_actions_t actions;
	FILE *output = scratch_file();
	int error, status = -1;
	pid_t pid;

	if (input && (fflush(input) || ferror(input) || fseek(input, 0, SEEK_SET)))
		err(1, "writing a temporary file");
	posix_spawn_file_actions_init(&actions);
	if (input)
		posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, lent, LENT_FD);
	error = posix_spawnp(&pid, argv[0], &actions, NULL, (char **)argv, environ);
	posix_spawn_file_actions_destroy(&actions);

	if (error)
		warnx("%s: %s", argv[0], strerror(error));
	else if (waitpid(pid, &status, 0) < 0 || status)
		warnx("%s failed", argv[0]);
	if (status) {
		fclose(output);
		return NULL;
	}
	rewind(output);
	return output;
}
