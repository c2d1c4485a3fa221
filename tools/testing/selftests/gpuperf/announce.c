// SPDX-License-Identifier: GPL-2.0
/*
 * announce LIBRARY ADDRESS SIZE STEP...
 *
 * Work the link map of any ROCm runtime by hand, well or badly, since the real
 * one loads nothing without a real GPU. The steps:
 *
 *   run	keep waves at ADDRESS of the ELF file, in SIZE bytes, for 0.1 s
 *   pause	print a line, and wait for one
 *   unload=N	withdraw the object at that place in the list; without =N, the first
 *   elsewhere	put the next object at an address of its own, where nothing runs
 *   freeze	call hsa_executable_freeze()
 *   many=N	announce the last URI N times more, each time elsewhere
 *   memfd=FILE	announce a mapped copy of FILE that has no name
 *   memory=FILE	announce a copy of FILE in memory
 *   wipe	withdraw the first object, which is that, and unmap the copy
 *   circle	make the list run in a circle
 *   wild	end it with a pointer to nowhere
 *   nameless	announce an object whose name is such a pointer
 *   URI	announce that
 */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <linux/qemu_gpu_pc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

#define DELTA	0x7d0000000000
#define NOWHERE	((void *)8)

static struct r_debug *debug;
static struct link_map *last;
static unsigned long next_delta = DELTA;

static void change(int state, struct link_map **link, struct link_map *to)
{
	debug->r_state = state;
	((void (*)(void))debug->r_brk)();
	*link = to;
	debug->r_state = RT_CONSISTENT;
	((void (*)(void))debug->r_brk)();
}

static void append(struct link_map *entry)
{
	change(RT_ADD, last ? &last->l_next : &debug->r_map, entry);
}

/* As ROCr does, it clears the entry. */
static void unload(int place)
{
	struct link_map **link = &debug->r_map, *entry;

	while (place--)
		link = &(*link)->l_next;
	entry = *link;
	if (entry->l_next)
		entry->l_next->l_prev = entry->l_prev;
	else
		last = entry->l_prev;
	change(RT_DELETE, link, entry->l_next);
	memset(entry, 0, sizeof(*entry));
}

static void go_elsewhere(void)
{
	static unsigned long used;

	next_delta = DELTA + (++used << 20);
}

static void announce(char *uri)
{
	struct link_map *entry = calloc(1, sizeof(*entry));

	entry->l_addr = next_delta;
	entry->l_name = uri;
	entry->l_prev = last;
	append(entry);
	last = entry;
	next_delta = DELTA;
}

static void announce_more(int count)
{
	while (count--) {
		go_elsewhere();
		announce(last->l_name);
	}
}

static void announce_memfd(const char *path)
{
	int fd = memfd_create("jit", 0);
	ssize_t size = sendfile(fd, open(path, O_RDONLY), NULL, 1 << 20);

	if (mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) == MAP_FAILED)
		err(1, "%s", path);
	announce("file:///memfd%3Ajit%20%28deleted%29");
}

static struct iovec copy;

static void announce_memory(const char *path)
{
	int fd = open(path, O_RDONLY);
	char *uri;

	copy.iov_len = lseek(fd, 0, SEEK_END);
	copy.iov_base = mmap(NULL, copy.iov_len, PROT_READ, MAP_PRIVATE, fd, 0);
	if (copy.iov_base == MAP_FAILED ||
	    asprintf(&uri, "memory://1#offset=%p&size=%zu", copy.iov_base, copy.iov_len) < 0)
		err(1, "%s", path);
	announce(uri);
}

static void wipe(void)
{
	unload(0);
	munmap(copy.iov_base, copy.iov_len);
}

/* The GPU has room for only so many processes. */
static int wait_for_gpu(void)
{
	int gpu;

	while ((gpu = open("/dev/qemu-gpu-pc0", O_RDWR)) < 0 && errno == ENOSPC)
		usleep(10000);
	return gpu;
}

static void run(unsigned long address, unsigned int size)
{
	struct qemu_gpu_pc_range range = { .start = DELTA + address, .size = size, .weight = 1 };
	struct qemu_gpu_pc_work work = { .ranges = (unsigned long)&range, .count = 1 };
	int gpu = wait_for_gpu();

	if (ioctl(gpu, QEMU_GPU_PC_RUN, &work))
		err(1, "/dev/qemu-gpu-pc0");
	usleep(100000);
	close(gpu);
}

static void wait_for_line(void)
{
	dprintf(STDOUT_FILENO, "paused\n");
	getchar();
}

int main(int argc, char **argv)
{
	void *library = argc > 4 ? dlopen(argv[1], RTLD_LAZY) : NULL;

	debug = library ? dlsym(library, "_amdgpu_r_debug") : NULL;
	if (!debug)
		errx(1, "%s", dlerror() ?: "usage: announce LIBRARY ADDRESS SIZE STEP...");
	if (!debug->r_brk)
		((int (*)(void))dlsym(library, "hsa_init"))();

	for (char **step = argv + 4; *step; step++) {
		if (!strcmp(*step, "run"))
			run(strtoul(argv[2], NULL, 0), strtoul(argv[3], NULL, 0));
		else if (!strcmp(*step, "pause"))
			wait_for_line();
		else if (!strcmp(*step, "unload"))
			unload(0);
		else if (!strncmp(*step, "unload=", 7))
			unload(atoi(*step + 7));
		else if (!strcmp(*step, "elsewhere"))
			go_elsewhere();
		else if (!strncmp(*step, "many=", 5))
			announce_more(atoi(*step + 5));
		else if (!strcmp(*step, "freeze"))
			((int (*)(void))dlsym(library, "hsa_executable_freeze"))();
		else if (!strncmp(*step, "memfd=", 6))
			announce_memfd(*step + 6);
		else if (!strncmp(*step, "memory=", 7))
			announce_memory(*step + 7);
		else if (!strcmp(*step, "wipe"))
			wipe();
		else if (!strcmp(*step, "circle"))
			append(debug->r_map);
		else if (!strcmp(*step, "wild"))
			append(NOWHERE);
		else
			announce(strcmp(*step, "nameless") ? *step : NOWHERE);
	}
	return 0;
}
