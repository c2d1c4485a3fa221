// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the ROCm runtime's libraries, and puts the uprobes into them
 */
#include <err.h>
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "alloc.h"
#include "gpuperf.h"
#include "lib/warn.h"
#include "library.h"
#include "tasks/process.h"
#include "uprobe.h"

#define INSTALLED_FOLDERS	"{/opt/rocm*/lib,/usr/lib{,64,/*-linux-*},/usr/local/lib{,/*}}"
#define INSTALLED_NAMES		"libhsa-runtime*.so*"

static struct library *libraries;
/* A mapped file that has been examined has its library here, or else &no_runtime. */
static void *known_files;
static struct library no_runtime;

static void attach(struct library *library, enum uprobe_kind kind, uint64_t address)
{
	uint64_t offset = runtime_file_offset(&library->runtime, address);

	if (address &&
	    (!offset || !uprobe_attach(kind, library->fd, offset, library->runtime.head - address)))
		warn_once("%s: cannot probe its load notification: %s", library->path,
			  offset ? strerror(errno) : "r_brk does not point to its code");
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
	if (found.runtime.breakpoint) {
		attach(library, UPROBE_NOTIFICATION, found.runtime.breakpoint);
	} else {
		attach(library, UPROBE_STARTED_AT_RETURN, found.runtime.init);
		/* This is for a process that is inside hsa_init() already. */
		attach(library, UPROBE_STARTED_AT_CALL, found.runtime.freeze);
	}
	libraries = library;
	return library;
}

static struct library *library_named(const char *path)
{
	int fd = process_open(getpid(), path);

	return fd < 0 ? NULL : add_library(fd, path);
}

struct library *library_of(pid_t pid, dev_t device, uint64_t inode, const char *path)
{
	char *name = format("%jx %jx %s", (uintmax_t)device, (uintmax_t)inode, path);
	void **known = slot_named(&known_files, name);
	int fd = !*known && inode ? process_open(pid, path) : -1;

	free(name);
	if (fd >= 0)
		*known = add_library(fd, path) ?: &no_runtime;
	return *known == &no_runtime ? NULL : *known;
}

void library_set_breakpoint(struct library *library, uint64_t address)
{
	library->runtime.breakpoint = address;
	attach(library, UPROBE_NOTIFICATION, address);
}

bool library_lacks_breakpoint(void)
{
	const struct library *library = libraries;

	while (library && library->runtime.breakpoint)
		library = library->next;
	return library;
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
