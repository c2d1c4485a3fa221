// SPDX-License-Identifier: GPL-2.0
/* Linux gives only built-in drivers their parameters, and leaves modules to modprobe. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "module.h"

/* No architecture has a longer command line. */
#define MAX_LINE 4096

static void find_parameters(const char *path, char parameters[MAX_LINE + 1])
{
	FILE *line = fopen("/proc/cmdline", "r");
	const char *name = basename(path);
	size_t length = strcspn(name, ".");
	char word[MAX_LINE];

	/* The initramfs has no /proc. */
	if (!line)
		return;
	while (fscanf(line, "%4095s", word) == 1) {
		if (!strncmp(word, name, length) && word[length] == '.')
			parameters += sprintf(parameters, "%s ", word + length + 1);
	}
	fclose(line);
}

/*
 * The emulated MI210 can be reset only as a PCI function, which is method 5, and 6 in
 * Linux 7.3. amdgpu discards that value at its probe, and without it would call into a
 * power controller that is not there.
 */
static int choose_amdgpu_reset(void)
{
	FILE *file = fopen("/sys/module/amdgpu/parameters/reset_method", "w");
	struct utsname system;

	uname(&system);
	return !file || fputs(atoi(system.release) < 7 ? "5" : "6", file) < 0 || fclose(file) ?
	       errno : 0;
}

int module_load(const char *path)
{
	char parameters[MAX_LINE + 1] = "";
	int fd = open(path, O_RDONLY);
	int error;

	if (fd < 0)
		return errno;
	find_parameters(path, parameters);
	error = syscall(SYS_finit_module, fd, parameters, 0) ? errno : 0;
	close(fd);
	return !error && !strcmp(basename(path), "amdgpu.ko") ? choose_amdgpu_reset() : error;
}
