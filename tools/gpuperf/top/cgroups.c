// SPDX-License-Identifier: GPL-2.0
/*
 * Names cgroups. A cgroup's id is the inode number of its folder.
 */
#include <ftw.h>
#include <inttypes.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>

#include "alloc.h"
#include "cgroups.h"

#define MAX_OPEN_FOLDERS 16

static void *paths_by_id;
static size_t root_length;

/* Samples are of the hierarchy that has the perf_event controller. */
static char *find_root(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *root = NULL;

	for (struct mntent *mount; mounts && (mount = getmntent(mounts));) {
		if ((!strcmp(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event")) ||
		    (!strcmp(mount->mnt_type, "cgroup2") && !root)) {
			free(root);
			root = format("%s", mount->mnt_dir);
		}
	}
	endmntent(mounts);
	return root;
}

static int remember(const char *path, const struct stat *status, int type, struct FTW *place)
{
	void **slot = type == FTW_D ? slot_for(&paths_by_id, status->st_ino) : NULL;

	if (slot && !*slot)
		*slot = format("%s", place->level ? path + root_length : "/");
	return 0;
}

char *cgroup_path(uint64_t id)
{
	void **slot = slot_for(&paths_by_id, id);
	char *root = *slot || !id ? NULL : find_root();

	if (root) {
		root_length = strlen(root);
		nftw(root, remember, MAX_OPEN_FOLDERS, FTW_PHYS | FTW_MOUNT);
		free(root);
	}
	if (!*slot)
		*slot = id ? format("[cgroup %" PRIu64 "]", id) : format("[unknown]");
	return format("%s", (char *)*slot);
}
