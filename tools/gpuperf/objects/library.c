// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the ROCm runtime's libraries, and puts the uprobes into them
 */
#include <bpf/libbpf.h>
#include <err.h>
#include <errno.h>
#include <glob.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gpuperf.h"
#include "lib/memory.h"
#include "lib/warn.h"
#include "library.h"
#include "tasks/process.h"
#include "uprobe.h"

#define INSTALLED_FOLDERS	"{/opt/rocm*/lib,/usr/lib{,64,/*-linux-*},/usr/local/lib{,/*}}"
#define INSTALLED_NAMES		"libhsa-runtime*.so*"

/* A mapped file that has been examined. @library is NULL if it is no runtime. */
struct known_file {
	uint64_t inode;
	char *path;
	struct library *library;
};

static struct library *libraries;
static void *known_files;

static struct bpf_link *attach(struct library *library, enum uprobe_kind kind, uint64_t address)
{
	uint64_t offset = runtime_file_offset(&library->runtime, address);
	struct bpf_link *link = NULL;

	if (offset)
		link = uprobe_attach(kind, library->fd, offset, library->runtime.head - address);
	if (!link)
		warn_once("%s: cannot probe its load notification: %s", library->path,
			  offset ? strerror(errno) : "r_brk does not point to its code");
	return link;
}

/* Return the library for an open file, probed, or NULL if it is no runtime. This takes over @fd. */
static struct library *add_library(int fd, const char *path)
{
	struct library found = { .fd = fd, .next = libraries }, *library;

	fstat(fd, &found.status);
	for (library = libraries; library; library = library->next) {
		if (library->status.st_dev == found.status.st_dev &&
		    library->status.st_ino == found.status.st_ino)
			break;
	}
	if (library || !runtime_inspect(&found.runtime, fd)) {
		close(fd);
		return library;
	}

	library = allocate(sizeof(*library));
	*library = found;
	library->path = format("%s", path);
	if (found.runtime.breakpoint)
		library->notification = attach(library, UPROBE_NOTIFICATION,
					       found.runtime.breakpoint);
	else if (found.runtime.init)
		library->started = attach(library, UPROBE_INIT, found.runtime.init);
	libraries = library;
	return library;
}

static struct library *library_named(const char *path)
{
	int fd = process_open(getpid(), path);

	return fd < 0 ? NULL : add_library(fd, path);
}

static int compare_files(const void *one, const void *other)
{
	const struct known_file *a = one, *b = other;

	if (a->inode != b->inode)
		return a->inode < b->inode ? -1 : 1;
	return strcmp(a->path, b->path);
}

struct library *library_of(pid_t pid, uint64_t inode, const char *path)
{
	struct known_file wanted = { .inode = inode, .path = (char *)path }, *file;
	struct known_file **known = tfind(&wanted, &known_files, compare_files);
	int fd;

	if (known)
		return (*known)->library;
	fd = inode ? process_open(pid, path) : -1;
	if (fd < 0)
		return NULL;
	file = allocate(sizeof(*file));
	*file = (struct known_file){ inode, format("%s", path), add_library(fd, path) };
	tsearch(file, &known_files, compare_files);
	return file->library;
}

void library_set_breakpoint(struct library *library, uint64_t address)
{
	library->runtime.breakpoint = address;
	library->notification = attach(library, UPROBE_NOTIFICATION, address);
}

const struct library *library_newest(void)
{
	return libraries;
}

static void add_installed(const char *folders, int flags)
{
	char *pattern = format("%s/%s", folders, INSTALLED_NAMES);
	glob_t found = {};

	glob(pattern, flags, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		library_named(found.gl_pathv[i]);
	globfree(&found);
	free(pattern);
}

void library_open_all(char **runtimes)
{
	char *search_path = format("%s", getenv("LD_LIBRARY_PATH") ?: ""), *rest;

	elf_version(EV_CURRENT);
	for (; *runtimes; runtimes++) {
		if (!library_named(*runtimes))
			errx(EXIT_OWN_FAULT, "%s: %s", *runtimes, access(*runtimes, R_OK) ?
			     strerror(errno) : "not a ROCm runtime: it has no _amdgpu_r_debug");
	}
	add_installed(INSTALLED_FOLDERS, GLOB_BRACE);
	for (char *folder = strtok_r(search_path, ":", &rest); folder;
	     folder = strtok_r(NULL, ":", &rest))
		add_installed(folder, 0);
	free(search_path);
}

void library_close_all(void)
{
	for (struct library *library = libraries; library; library = library->next) {
		bpf_link__destroy(library->notification);
		bpf_link__destroy(library->started);
	}
}
