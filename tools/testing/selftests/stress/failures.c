// SPDX-License-Identifier: GPL-2.0
/*
 * Makes the kernel's allocations and user copies fail
 */
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "stress.h"
#include "system.h"

/*
 * Linux overlooks a failure to make an interrupt's files in /proc, and warns when
 * it comes to remove them. No driver can help that.
 */
static void spare_proc_entries(void)
{
	glob_t caches;

	if (glob("/sys/kernel/slab/*/failslab", 0, NULL, &caches))
		errx(2, "this kernel cannot fail allocations by cache");
	for (size_t i = 0; i < caches.gl_pathc; i++) {
		if (!strstr(caches.gl_pathv[i], "/proc_dir_entry/"))
			write_text(caches.gl_pathv[i], "1");
	}
	globfree(&caches);
	write_text(DEBUGFS "failslab/cache-filter", "Y");
}

void fail_allow(void)
{
	write_text(DEBUGFS "failslab/ignore-gfp-wait", "N");
	write_text(DEBUGFS "failslab/verbose", "0");
	write_text(DEBUGFS "fail_page_alloc/ignore-gfp-wait", "N");
	write_text(DEBUGFS "fail_page_alloc/min-order", "0");
	write_text(DEBUGFS "fail_page_alloc/verbose", "0");
	write_text(DEBUGFS "fail_usercopy/verbose", "0");
	spare_proc_entries();
}

/* It stays open, since opening a file costs this kernel more than most steps do. */
static int fail_nth = -1;
static bool failing;

void fail_prepare(void)
{
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);
	if (fail_nth < 0)
		fault("this kernel cannot inject faults: %m");
}

static bool set_fail_nth(unsigned int nth)
{
	char number[16];

	return write(fail_nth, number, sprintf(number, "%u", nth)) > 0;
}

void fail_at(unsigned int nth)
{
	failing = set_fail_nth(nth);
}

void fail_soon(unsigned int within)
{
	fail_at(1 + below(within));
}

bool fail_happened(void)
{
	char left;

	return pread(fail_nth, &left, 1, 0) == 1 && left == '0';
}

void fail_no_more(void)
{
	/* The first try may be the very thing that fails. */
	if (failing && !set_fail_nth(0))
		set_fail_nth(0);
	failing = false;
}
