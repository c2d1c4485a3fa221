// SPDX-License-Identifier: GPL-2.0
/*
 * Actors that change the machine under the events, as its administrator can
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "module.h"
#include "stress.h"

#define DRIVERS "/sys/bus/pci/drivers/"

bool exists(const char *pattern)
{
	return some_file(pattern);
}

bool try_to_write(const char *path, const char *text)
{
	int fd = path ? open(path, O_WRONLY) : -1;
	bool written = fd >= 0 && write(fd, text, strlen(text)) >= 0;

	close(fd);
	return written;
}

const char *try_to_read(const char *path)
{
	int fd = path ? open(path, O_RDONLY) : -1;
	static char text[1 << 16];
	size_t size = 0;
	ssize_t got;

	while ((got = read(fd, text + size, sizeof(text) - 1 - size)) > 0)
		size += got;
	text[size] = '\0';
	close(fd);
	return text;
}

int lock_gpu(int how)
{
	int fd = open(PMUS, O_RDONLY | O_CLOEXEC);

	if (!flock(fd, how))
		return fd;
	close(fd);
	return -1;
}

void hotplug_step(void)
{
	const char *path = strdupa(some_file("/sys/devices/system/cpu/cpu*/online") ?: "");

	nap(2000);
	if (!try_to_write(path, "0"))
		return;
	tally(HOTPLUGS);
	nap(500);
	/* Probing a PCI device holds off hotplug. */
	while (!try_to_write(path, "1")) {
		if (errno != EBUSY)
			fault("writing 1 to %s failed: %m", path);
		nap(100);
	}
}

static bool tell_driver(const char *driver, const char *action, const char *slot)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), DRIVERS "%s/%s", driver, action);
	return try_to_write(path, slot);
}

static void rebind(const char *driver, const char *slot)
{
	tell_driver(driver, "unbind", slot);
	nap(300);

	fail_soon(120);
	tell_driver(driver, "bind", slot);
	fail_no_more();
	tell_driver(driver, "bind", slot);
}

bool starve_probes(const char *driver)
{
	unsigned int tries = 0, refusals = 0;
	char pattern[PATH_MAX], *slot;
	bool bound = true, starved;

	snprintf(pattern, sizeof(pattern), DRIVERS "%s/0*", driver);
	slot = strdupa(basename(some_file(pattern) ?: ""));
	do {
		if (bound && !tell_driver(driver, "unbind", slot))
			fault("%s does not let go of '%s': %m", driver, slot);
		fail_at(++tries);
		bound = tell_driver(driver, "bind", slot);
		starved = fail_happened();
		fail_no_more();
		refusals += !bound;
	} while (starved);

	ksft_print_msg("%u probes, of which %u failed\n", tries, refusals);
	return refusals && bound;
}

static void replug(const char *driver, const char *slot)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/bus/pci/devices/%s/remove", slot);
	try_to_write(path, "1");
	nap(300);
	try_to_write("/sys/bus/pci/rescan", "1");
}

/* The unloading fails while a device file is open. */
static void reload(const char *driver, const char *slot)
{
	char path[PATH_MAX], *name = strdupa(driver), *dash;

	while ((dash = strchr(name, '-')))
		*dash = '_';
	syscall(SYS_delete_module, name, O_NONBLOCK);

	snprintf(path, sizeof(path), "/kernel/modules/%s.ko", driver);
	module_load(path);
}

void device_step(void)
{
	static void (*const ways[])(const char *, const char *) = { rebind, replug, reload };
	/* amdgpu and nouveau have actors of their own. */
	const char *file = some_file(exists("/kernel/modules/amdgpu.ko") ? PMUS "gpu_ctxsw_*/gpu" :
				     exists(GP10B) ? PMUS "gpu_pc_*/gpu" : PMUS "gpu_*/gpu");
	const char *driver = strstr(file, "gpu_pc") ? "qemu-gpu-pc" : "qemu-gpu-ctxsw";
	char *slot = strdupa(try_to_read(file));

	slot[strcspn(slot, "\n")] = '\0';
	nap(5000);
	ONE_OF(ways)(driver, slot);
	tally(BINDS);
}

static void read_some_file(void)
{
	static const char *const patterns[] = {
		PMUS "{arm*,hv_gpci,gpu_*}/*",
		PMUS "{arm*,hv_gpci,gpu_*}/{caps,interface,wave_read,host_trap}/*",
		PMUS "{arm*,hv_gpci,gpu_*}/{events,format}/*",
		"/sys/kernel/debug/gpu_*/*",
	};
	int fd = open(some_file(ONE_OF(patterns)) ?: "", O_RDONLY);
	char text[4096];

	/* The file may be gone by the time that it is read. */
	nap(400);
	if (one_in(5))
		fail_soon(4);
	while (pread(fd, text, 1 + below(sizeof(text)), one_in(2) ? 0 : below(20000)) > 0 &&
	       one_in(2))
		;
	fail_no_more();
	close(fd);
}

void file_step(void)
{
	static const struct {
		const char *pattern;
		const char *values[3];
	} knobs[] = {
		{ "/proc/sys/kernel/perf_event_paranoid", { "-1", "-1", "2" } },
		{ "/proc/sys/kernel/perf_user_access", { "0", "1", "1" } },
		{ PMUS "*/increment", { "1", "100", "-7" } },
		{ "/sys/kernel/tracing/events/gpu_ctxsw/*/enable", { "0", "0", "1" } },
		{ "/sys/kernel/mobility/migration", { "1", "x", "x" } },
	};
	unsigned int knob = below(4 * ARRAY_SIZE(knobs));

	if (knob < ARRAY_SIZE(knobs))
		try_to_write(some_file(knobs[knob].pattern), ONE_OF(knobs[knob].values));
	else
		read_some_file();
}
