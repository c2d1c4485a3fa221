// SPDX-License-Identifier: GPL-2.0
/*
 * The guest's file tree: Debian's, read-only from the host under a layer in
 * memory, with our programs in /usr/local, the kernel's build products in
 * /kernel, and the caller's folder.
 */
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "link.h"
#include "root.h"

#define NINE_P		"trans=virtio,version=9p2000.L,msize=262144,"
#define SPARE_SHARE	"/mnt/host"

static bool make_path(const char *path)
{
	char *copy = strdupa(path);

	for (char *slash = copy; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(copy, 0755);
	}
	return !mkdir(path, 0755) || errno == EEXIST;
}

static void mount_at(const char *path, const char *type, const char *source, const char *options)
{
	if (!make_path(path) || mount(source, path, type, 0, options))
		err(1, "mounting %s", path);
}

void root_enter(void)
{
	mount_at("/lower", "9p", "root", NINE_P "cache=loose");
	mount_at("/memory", "tmpfs", "none", NULL);
	make_path("/memory/upper");
	make_path("/memory/work");
	mount_at("/new", "overlay", "none",
		 "lowerdir=/lower,upperdir=/memory/upper,workdir=/memory/work");
	if (chdir("/new") || mount(".", "/", NULL, MS_MOVE, NULL) || chroot(".") || chdir("/"))
		err(1, "changing the root");

	mount_at("/usr/local", "9p", "programs", NINE_P "cache=loose");
	mount_at("/kernel", "9p", "kernel", NINE_P "cache=loose");
	mount_at("/proc", "proc", "none", NULL);
	mount_at("/sys", "sysfs", "none", NULL);
	mount_at("/sys/kernel/debug", "debugfs", "none", NULL);
	mount_at("/dev", "devtmpfs", "none", NULL);
	mount_at("/dev/pts", "devpts", "none", NULL);
	mount_at("/dev/shm", "tmpfs", "none", NULL);
	mount_at("/tmp", "tmpfs", "none", NULL);

	/* Not every machine's kernel has these. */
	mount("none", "/sys/kernel/tracing", "tracefs", 0, NULL);
	mount("none", "/sys/fs/bpf", "bpf", 0, NULL);

	if (!make_path(LINK_SIGN) ||
	    symlink("/proc/self/fd", "/dev/fd") || symlink("fd/0", "/dev/stdin") ||
	    symlink("fd/1", "/dev/stdout") || symlink("fd/2", "/dev/stderr"))
		err(1, "filling /dev");
}

void root_load_modules(void)
{
	glob_t found;

	if (glob("/kernel/modules/*.ko", 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		int fd = open(found.gl_pathv[i], O_RDONLY);

		if (fd < 0 || syscall(SYS_finit_module, fd, "", 0))
			err(1, "loading %s", found.gl_pathv[i]);
		close(fd);
	}
	globfree(&found);
}

static bool is_empty_folder(const char *path)
{
	DIR *folder = opendir(path);
	int entries = 0;

	if (!folder)
		return false;
	while (entries <= 2 && readdir(folder))
		entries++;
	closedir(folder);
	return entries <= 2;
}

void root_enter_share(const char *host_path)
{
	/* The same path keeps absolute names working, but must not hide our files. */
	const char *path = make_path(host_path) && is_empty_folder(host_path) ?
			   host_path : SPARE_SHARE;

	mount_at(path, "9p", "share", NINE_P "cache=mmap");
	if (chdir(path) || setenv("PWD", path, 1))
		err(1, "%s", path);
}

void root_save_coverage(void)
{
	mount_at("/mnt/coverage", "9p", "coverage", NINE_P "cache=none");
	if (chdir("/sys/kernel/debug/gcov") ||
	    system("find . -name '*.gcda' -exec cp --parents -t /mnt/coverage {} +"))
		errx(1, "saving the coverage failed");
}
