// SPDX-License-Identifier: GPL-2.0
/*
 * Another process's files and memory, through /proc
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "alloc.h"
#include "process.h"

bool process_next_region(pid_t pid, struct region *region)
{
	if (!region->maps) {
		char *path = format("/proc/%d/maps", pid);

		region->maps = fopen(path, "re");
		free(path);
		if (!region->maps)
			return false;
	}
	while (getline(&region->line, &region->capacity, region->maps) > 0) {
		unsigned int major, minor;
		char access[5];
		int length;

		*strchrnul(region->line, '\n') = '\0';
		if (sscanf(region->line,
			   "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
			   &region->start, &region->end, access, &region->offset, &major, &minor,
			   &region->inode, &length) == 7 && region->inode) {
			region->device = makedev(major, minor);
			region->executable = strchr(access, 'x');
			region->path = region->line + length;
			return true;
		}
	}
	fclose(region->maps);
	free(region->line);
	return false;
}

/*
 * Open @path, and free it. Another process chose the name, so open only a regular
 * file: opening a device or a FIFO has side effects.
 */
static int open_regular(char *path)
{
	int handle = open(path, O_PATH | O_CLOEXEC), fd = -1;
	struct stat status;

	free(path);
	if (handle < 0)
		return -1;
	errno = EINVAL;
	if (!fstat(handle, &status) && S_ISREG(status.st_mode)) {
		path = format("/proc/self/fd/%d", handle);
		fd = open(path, O_RDONLY | O_CLOEXEC);
		free(path);
	}
	close(handle);
	return fd;
}

/* A file that has lost its name, or never had one, can be reached while it is mapped. */
static int open_mapped(pid_t pid, const char *path)
{
	char *deleted = format("%s (deleted)", path);
	struct region region = {};
	int fd = -1;

	while (process_next_region(pid, &region)) {
		if (fd < 0 && (!strcmp(region.path, path) || !strcmp(region.path, deleted)))
			fd = open_regular(format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
						 region.start, region.end));
	}
	free(deleted);
	return fd;
}

int process_open(pid_t pid, const char *path)
{
	char *base = format("/proc/%d/%s", pid, *path == '/' ? "root" : "cwd");
	int fd = open_regular(format("%s/%s", base, path)), error = errno;

	if (fd < 0)
		fd = open_mapped(pid, path);
	/* The process is gone, and most likely it saw the files that we see. */
	if (fd < 0 && access(base, F_OK)) {
		fd = open_regular(format("%s", path));
		error = errno;
	}
	free(base);
	errno = error;
	return fd;
}

static size_t read_memory(pid_t pid, uint64_t address, void *buffer, size_t size)
{
	char *path = format("/proc/%d/mem", pid);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? -1 : pread(fd, buffer, size, address);

	if (fd >= 0) {
		close(fd);
		errno = EFAULT;
	}
	free(path);
	return got < 0 ? 0 : got;
}

bool process_read(pid_t pid, uint64_t address, void *buffer, size_t size)
{
	return read_memory(pid, address, buffer, size) == size;
}

bool process_read_string(pid_t pid, uint64_t address, char *buffer, size_t size)
{
	size_t got = read_memory(pid, address, buffer, size - 1);

	buffer[got] = '\0';
	return got == size - 1 || strlen(buffer) < got;
}
