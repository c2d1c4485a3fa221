// SPDX-License-Identifier: GPL-2.0
/*
 * gpuload switch: processes that cause an exact number of context switches
 */
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "context.h"
#include "gpuload.h"

#define NSEC_PER_SEC	1000000000ULL

static const char usage[] =
	"usage: gpuload switch [--contexts N] [--switches N] [--rate HZ] [--gpu N]\n"
	"\n"
	"  --contexts N   processes, named gpuload-0 and so on, with a context each (2)\n"
	"  --switches N   how often a context is loaded, in all (1000)\n"
	"  --rate HZ      switches a second (1000)\n"
	"  --gpu N        which test device to use; the GP10B is 0 (0)\n"
	"\n"
	"The processes take turns. They are preempted by wfi, gfxp, ctap and cilp, in\n"
	"that order. Each prints its name, its pid, and the loads and nanoseconds of\n"
	"residency that the emulated scheduler gave it.\n";

struct load {
	unsigned long long contexts;
	unsigned long long switches;
	unsigned long long rate;
	unsigned long long gpu;
};

static struct load parse(int argc, char **argv)
{
	static const struct option options[] = {
		{ "contexts", required_argument, NULL, 'c' },
		{ "switches", required_argument, NULL, 's' },
		{ "rate", required_argument, NULL, 'r' },
		{ "gpu", required_argument, NULL, 'g' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	struct load load = { .contexts = 2, .switches = 1000, .rate = 1000 };
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		switch (option) {
		case 'c':
			load.contexts = parse_number("--contexts", optarg, 1,
						     QEMU_GPU_CTXSW_MAX_CONTEXTS);
			break;
		case 's':
			load.switches = parse_number("--switches", optarg, 1, 1000000000000ULL);
			break;
		case 'r':
			load.rate = parse_number("--rate", optarg, 1,
						 NSEC_PER_SEC / QEMU_GPU_CTXSW_MIN_SLICE_NS);
			break;
		case 'g':
			load.gpu = parse_number("--gpu", optarg, 0, 255);
			break;
		case 'h':
			fputs(usage, stdout);
			exit(0);
		default:
			fputs(usage, stderr);
			exit(EXIT_USAGE);
		}
	}
	if (optind < argc)
		errx(EXIT_USAGE, "unexpected argument '%s'", argv[optind]);
	if (load.switches < load.contexts)
		errx(EXIT_USAGE, "%llu contexts need at least as many switches", load.contexts);
	return load;
}

static int open_gpu(const struct load *load)
{
	int fd = context_open(load->gpu);

	if (fd < 0)
		err(1, "%s", context_path(load->gpu));
	return fd;
}

/* Make a context, say so by writing to @ready, and stay until its work is done. */
static void run_context(const struct load *load, unsigned int index, int ready)
{
	struct qemu_gpu_ctxsw_context context = {
		.slice_ns = NSEC_PER_SEC / load->rate,
		.slices = (load->switches + load->contexts - 1 - index) / load->contexts,
		.preempt = index % (QEMU_GPU_CTXSW_CILP + 1),
	};
	struct qemu_gpu_ctxsw_result result;
	int fd = open_gpu(load);
	char name[32];

	snprintf(name, sizeof(name), "gpuload-%u", index);
	prctl(PR_SET_NAME, name);
	if (context_create(fd, &context))
		err(1, "making a context");
	if (write(ready, "", 1) != 1)
		err(1, "write");
	if (context_finish(fd) || ioctl(fd, QEMU_GPU_CTXSW_RESULT, &result))
		errx(1, "%s: %s", name, errno == EIO ? "the GPU was reset" : "the GPU is gone");

	printf("%s pid %d loads %llu resident_ns %llu\n", name, getpid(),
	       result.loads, result.resident_ns);
}

static bool start_context(const struct load *load, unsigned int index)
{
	pid_t parent = getpid(), child;
	int ready[2];
	bool made;
	char byte;

	if (pipe(ready))
		err(1, "pipe");
	child = fork();
	if (child < 0)
		err(1, "fork");
	if (!child) {
		if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
			exit(1);
		run_context(load, index, ready[1]);
		exit(0);
	}

	close(ready[1]);
	made = read(ready[0], &byte, 1) == 1;
	close(ready[0]);
	return made;
}

int switch_main(int argc, char **argv)
{
	struct load load = parse(argc, argv);
	int fd = open_gpu(&load), status;
	bool failed = false;

	/* One at a time, so that the first has the first turn */
	for (unsigned int i = 0; i < load.contexts; i++) {
		if (!start_context(&load, i))
			return 1;
	}
	if (ioctl(fd, QEMU_GPU_CTXSW_RUN))
		err(1, "starting the contexts");

	while (wait(&status) > 0)
		failed |= status != 0;
	return failed;
}
