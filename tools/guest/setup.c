// SPDX-License-Identifier: GPL-2.0
/* What a distribution's boot scripts would do. */
#include <err.h>
#include <errno.h>
#include <glob.h>
#include <net/if.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "module.h"
#include "setup.h"

#define NSEC_PER_SEC	1000000000

/* Large drivers need small modules, and an attempt that fails has read the whole file. */
static int smaller_first(const void *a, const void *b)
{
	struct stat first = {}, second = {};

	stat(*(char *const *)a, &first);
	stat(*(char *const *)b, &second);
	return (first.st_size > second.st_size) - (first.st_size < second.st_size);
}

char *setup_modules(const char *pattern)
{
	glob_t found = {};
	bool progress;
	FILE *report;
	int *errors;
	size_t size;
	char *text;

	glob(pattern, 0, NULL, &found);
	qsort(found.gl_pathv, found.gl_pathc, sizeof(*found.gl_pathv), smaller_first);
	errors = calloc(found.gl_pathc + 1, sizeof(*errors));
	report = open_memstream(&text, &size);
	if (!errors || !report)
		err(1, "loading modules");

	/* ENOENT means that a symbol is missing, which a later module may bring. */
	for (size_t i = 0; i < found.gl_pathc; i++)
		errors[i] = ENOENT;
	do {
		progress = false;
		for (size_t i = 0; i < found.gl_pathc && !progress; i++) {
			if (errors[i] != ENOENT)
				continue;
			errors[i] = module_load(found.gl_pathv[i]);
			progress = !errors[i];
		}
	} while (progress);

	for (size_t i = 0; i < found.gl_pathc; i++) {
		errno = errors[i];
		/* The kernel may have had modprobe load it for an earlier one. */
		if (errno && errno != EEXIST)
			fprintf(report, "vm: %s did not load: %m\n", found.gl_pathv[i]);
	}
	fclose(report);
	free(errors);
	globfree(&found);
	return text;
}

void setup_limits(void)
{
	/* bpftrace keeps two files for each probe, and there are over 500 for system calls. */
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 16384, 524288 }))
		err(1, "raising the limit of open files");
}

void setup_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	/* The kernel may have no TCP/IP. */
	if (fd < 0)
		return;
	if (ioctl(fd, SIOCSIFFLAGS, &request))
		err(1, "bringing up the loopback interface");
	close(fd);
}

void setup_cgroups(void)
{
	FILE *control = fopen("/sys/fs/cgroup/cgroup.subtree_control", "w");

	/* Linux gives new cgroups no perf_event state until the root has enabled a controller. */
	if (control) {
		fputs("+pids", control);
		fclose(control);
	}
}

void setup_libraries(void)
{
	/* Only a root with added packages has ldconfig, since it slows the boot. */
	if (!access("/sbin/ldconfig", X_OK) && system("/sbin/ldconfig -X"))
		errx(1, "ldconfig failed");
}

void setup_date(long long nanoseconds)
{
	struct timespec now = { nanoseconds / NSEC_PER_SEC, nanoseconds % NSEC_PER_SEC };

	if (clock_settime(CLOCK_REALTIME, &now))
		err(1, "setting the date");
}
