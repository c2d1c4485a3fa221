// SPDX-License-Identifier: GPL-2.0
/*
 * The guest's file tree: Debian's, read-only from the host under a layer in
 * memory, with our programs in /usr/local, the kernel's build products in
 * /kernel, and the caller's folders.
 */
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "link.h"
#include "root.h"

#define NINE_P		"trans=virtio,version=9p2000.L,msize=262144,"
#define SPARE_SHARE	"/mnt/host"

/* The root's layer in memory */
static int upper;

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

static void mount_kernel(void)
{
	struct utsname system;
	char modules[128], vmlinux[128];

	mount_at("/kernel", "9p", "kernel", NINE_P "cache=loose");
	if (!access("/kernel/build", F_OK))
		mount_at("/kernel/build", "9p", "build", NINE_P "cache=loose");

	/* perf and modprobe look here. */
	uname(&system);
	snprintf(modules, sizeof(modules), "/lib/modules/%s", system.release);
	if (!make_path("/lib/modules") || symlink("/kernel/modules", modules))
		err(1, "%s", modules);

	/* brsnap looks here. perf does not, and so is spared reading the whole file. */
	snprintf(vmlinux, sizeof(vmlinux), "/usr/lib/debug/vmlinux-%s", system.release);
	if (!make_path("/usr/lib/debug") || symlink("/kernel/vmlinux", vmlinux))
		err(1, "%s", vmlinux);
}

void root_enter(void)
{
	mount_at("/lower", "9p", "root", NINE_P "cache=loose");
	mount_at("/memory", "tmpfs", "none", NULL);
	make_path("/memory/upper");
	make_path("/memory/work");
	upper = open("/memory/upper", O_PATH | O_CLOEXEC);
	mount_at("/new", "overlay", "none",
		 "lowerdir=/lower,upperdir=/memory/upper,workdir=/memory/work");
	if (chdir("/new") || mount(".", "/", NULL, MS_MOVE, NULL) || chroot(".") || chdir("/"))
		err(1, "changing the root");

	mount_at("/usr/local", "9p", "programs", NINE_P "cache=loose");
	mount_kernel();
	mount_at("/proc", "proc", "none", NULL);
	mount_at("/sys", "sysfs", "none", NULL);
	mount_at("/dev", "devtmpfs", "none", NULL);
	mount_at("/dev/pts", "devpts", "none", NULL);
	mount_at("/dev/shm", "tmpfs", "none", NULL);
	mount_at("/tmp", "tmpfs", "none", NULL);

	/* Not every kernel has these. */
	mount("none", "/sys/kernel/debug", "debugfs", 0, NULL);
	mount("none", "/sys/fs/cgroup", "cgroup2", 0, NULL);
	mount("none", "/sys/kernel/tracing", "tracefs", 0, NULL);
	mount("none", "/sys/fs/bpf", "bpf", 0, NULL);

	if (!make_path(LINK_SIGN) ||
	    symlink("/proc/self/fd", "/dev/fd") || symlink("fd/0", "/dev/stdin") ||
	    symlink("fd/1", "/dev/stdout") || symlink("fd/2", "/dev/stderr"))
		err(1, "filling /dev");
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

static bool is_within(const char *path, const char *folder)
{
	size_t length = strlen(folder);

	return !strncmp(path, folder, length) && (!path[length] || path[length] == '/');
}

/* The same path keeps absolute names working, but must not hide the guest's own files. */
static bool mount_share(int number, const char *path)
{
	char tag[16];

	if (!make_path(path) || !is_empty_folder(path))
		return false;
	snprintf(tag, sizeof(tag), "share%d", number);
	mount_at(path, "9p", tag, NINE_P "cache=mmap");
	return true;
}

const char *root_enter_shares(const char *folder, char *const shares[])
{
	bool covered = false;

	for (int i = 0; shares[i]; i++)
		covered |= is_within(folder, shares[i]);
	if (!covered && !mount_share(0, folder)) {
		folder = SPARE_SHARE;
		mount_share(0, folder);
	}

	for (int i = 0; shares[i]; i++) {
		if ((covered || !is_within(shares[i], folder)) && !mount_share(i + 1, shares[i]))
			return shares[i];
	}
	if (chdir(folder) || setenv("PWD", folder, 1))
		err(1, "%s", folder);
	return NULL;
}

void root_save_symbols(void)
{
	/* After a suspend, looking a name up on the host would wait for ever. */
	if (faccessat(upper, "root/.debug/.build-id", F_OK, 0))
		return;
	mount_at("/run/symbols", "9p", "symbols", NINE_P "cache=none");
	if (system("/usr/local/bin/save-symbols /root/.debug /run/symbols"))
		errx(1, "saving perf's symbols on the host failed");
}

void root_save_coverage(void)
{
	mount_at("/mnt/coverage", "9p", "coverage", NINE_P "cache=none");
	if (chdir("/sys/kernel/debug/gcov") ||
	    system("find . -name '*.gcda' -exec cp --parents -t /mnt/coverage {} +"))
		errx(1, "saving the coverage failed");
}
