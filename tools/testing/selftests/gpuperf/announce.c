// SPDX-License-Identifier: GPL-2.0
/*
 * announce LIBRARY ADDRESS SIZE STEP...
 *
 * Work the link map of any ROCm runtime by hand, well or badly, since the real
 * one loads nothing without a real GPU. The steps:
 *
 *   run	keep waves at ADDRESS of the ELF file, in SIZE bytes, for 0.1 s
 *   pause	print a line, and wait for one
 *   unload	withdraw the object that was announced first
 *   memfd=FILE	announce a mapped copy of FILE that has no name
 *   circle	make the list run in a circle
 *   wild	end it with a pointer to nowhere
 *   nameless	announce an object whose name is such a pointer
 *   URI	announce that
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <link.h>
#include <linux/qemu_gpu_pc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define DELTA	0x7d0000000000
#define NOWHERE	((void *)8)

static struct r_debug *debug;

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
	struct link_map **link = &debug->r_map;

	while (*link)
		link = &(*link)->l_next;
	change(RT_ADD, link, entry);
}

static void announce(char *uri)
{
	struct link_map *entry = calloc(1, sizeof(*entry));

	entry->l_addr = DELTA;
	entry->l_name = uri;
	append(entry);
}

static void announce_memfd(const char *path)
{
	int fd = memfd_create("jit", 0);
	ssize_t size = sendfile(fd, open(path, O_RDONLY), NULL, 1 << 20);

	if (mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) == MAP_FAILED)
		err(1, "%s", path);
	announce("file:///memfd%3Ajit%20%28deleted%29");
}

static void run(unsigned long address, unsigned int size)
{
	struct qemu_gpu_pc_range range = { .start = DELTA + address, .size = size, .weight = 1 };
	struct qemu_gpu_pc_work work = { .ranges = (unsigned long)&range, .count = 1 };
	int gpu = open("/dev/qemu-gpu-pc0", O_RDWR);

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
			change(RT_DELETE, &debug->r_map, debug->r_map->l_next);
		else if (!strncmp(*step, "memfd=", 6))
			announce_memfd(*step + 6);
		else if (!strcmp(*step, "circle"))
			append(debug->r_map);
		else if (!strcmp(*step, "wild"))
			append(NOWHERE);
		else
			announce(strcmp(*step, "nameless") ? *step : NOWHERE);
	}
	return 0;
}
