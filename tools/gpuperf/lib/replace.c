// SPDX-License-Identifier: GPL-2.0
/*
 * Writing a result beside the earlier one, and then renaming it
 */
#include <err.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "alloc.h"
#include "replace.h"

/* Give the draft the owner and mode that writing into the file would have left. */
static bool inherit_access(int draft, const char *path)
{
	mode_t mask = umask(0);
	struct stat status;

	umask(mask);
	if (stat(path, &status))
		return !fchmod(draft, 0666 & ~mask);
	/* If the owner cannot be kept, do not let our own group read the file. */
	if (fchown(draft, status.st_uid, status.st_gid))
		status.st_mode &= ~0070;
	return !fchmod(draft, status.st_mode & ACCESSPERMS);
}

bool replace_file(const char *path, bool (*fill)(FILE *file, void *context), void *context)
{
	/* A symbolic link stays, and what it points to is replaced. */
	char *target = realpath(path, NULL) ?: format("%s", path);
	char *draft = format("%s.XXXXXX", target);
	int fd = mkstemp(draft);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
	bool done = file && inherit_access(fd, target) && fill(file, context) && !ferror(file) &&
		    !fflush(file) && !fsync(fd) && !rename(draft, target);

	if (!done)
		warn("%s", path);
	if (!done && fd >= 0)
		unlink(draft);
	if (file)
		fclose(file);
	free(draft);
	free(target);
	return done;
}
