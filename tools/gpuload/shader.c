// SPDX-License-Identifier: GPL-2.0
/*
 * gpuload shader: waves that are spread over the kernels of a code object by weight
 */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "gpuload.h"
#include "runtime.h"
#include "shader.h"

#define MAX_SECONDS	1000000

static const char usage[] =
	"usage: gpuload shader [options] FILE KERNEL=WEIGHT... [then FILE KERNEL=WEIGHT...]...\n"
	"\n"
	"  --seconds S      how long each code object stays loaded; may be a fraction (1)\n"
	"  --offset N       the object is embedded in FILE, from byte N to the end (0)\n"
	"  --in-memory      announce it as a buffer, as if it were compiled at run time\n"
	"  --runtime FILE   the library that announces it (libhsa-runtime-gpuload.so)\n"
	"  --gpu N          use /dev/qemu-gpu-pcN, or without that amdkfd's GPU N (0)\n"
	"\n"
	"FILE is an AMD GPU code object, such as /usr/local/share/gpuload/algebra.hsaco.\n"
	"Its kernels share the waves by weight. Every object is loaded at the same address.\n";

struct options {
	struct timespec duration;
	size_t offset;
	bool in_memory;
	const char *runtime;
	unsigned int gpu;
};

/* The test device, or else the MI210 */
struct gpu {
	int fd;
	struct kfd_gpu kfd;
};

static struct timespec parse_seconds(const char *text)
{
	double seconds = parse_decimal("--seconds", text, 1 / 1e9, MAX_SECONDS);

	return (struct timespec){ seconds, (seconds - (time_t)seconds) * 1e9 };
}

static struct options parse_options(int argc, char **argv)
{
	static const struct option known[] = {
		{ "seconds", required_argument, NULL, 's' },
		{ "offset", required_argument, NULL, 'o' },
		{ "in-memory", no_argument, NULL, 'm' },
		{ "runtime", required_argument, NULL, 'r' },
		{ "gpu", required_argument, NULL, 'g' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	struct options options = { .duration.tv_sec = 1, .runtime = "libhsa-runtime-gpuload.so" };
	int option;

	while ((option = getopt_long(argc, argv, "h", known, NULL)) != -1) {
		switch (option) {
		case 's':
			options.duration = parse_seconds(optarg);
			break;
		case 'o':
			options.offset = parse_number("--offset", optarg, 0, SSIZE_MAX);
			break;
		case 'm':
			options.in_memory = true;
			break;
		case 'r':
			options.runtime = optarg;
			break;
		case 'g':
			options.gpu = parse_number("--gpu", optarg, 0, 255);
			break;
		case 'h':
			fputs(usage, stdout);
			exit(0);
		default:
			fputs(usage, stderr);
			exit(EXIT_USAGE);
		}
	}
	return options;
}

static void add_kernel(struct turn *turn, const char *argument)
{
	const char *equals = strrchr(argument, '=');
	struct qemu_gpu_pc_range *range;
	struct kernel kernel;

	if (!equals)
		errx(EXIT_USAGE, "expected KERNEL=WEIGHT, not '%s'", argument);
	if (turn->count == QEMU_GPU_PC_MAX_RANGES)
		errx(EXIT_USAGE, "at most %d kernels can run at once", QEMU_GPU_PC_MAX_RANGES);

	range = &turn->ranges[turn->count++];
	range->weight = parse_number("a weight", equals + 1, 1, UINT32_MAX);
	kernel = shader_object_kernel(&turn->object, strndupa(argument, equals - argument));
	if (kernel.start > UINT32_MAX || kernel.size > UINT32_MAX)
		errx(1, "%s: a kernel lies past 4 GiB", turn->object.path);
	range->start = LOAD_ADDRESS + kernel.start;
	range->size = kernel.size;
}

/* All are read before the first runs, so that a mistake in the last is reported at once. */
static struct turn *parse_turns(char **words, size_t offset)
{
	struct turn *turn = calloc(1, sizeof(*turn));

	if (!turn)
		err(1, NULL);
	if (!words[0] || !words[1] || !strcmp(words[1], "then"))
		errx(EXIT_USAGE, "expected FILE KERNEL=WEIGHT...; see --help");

	shader_object_read(&turn->object, *words++, offset);
	for (; *words && strcmp(*words, "then"); words++)
		add_kernel(turn, *words);
	if (*words)
		turn->next = parse_turns(words + 1, offset);
	return turn;
}

static void *look_up(void *runtime, const char *name)
{
	void *function = runtime ? dlsym(runtime, name) : NULL;

	if (!function)
		errx(1, "%s", dlerror());
	return function;
}

static struct gpu open_gpu(unsigned int number)
{
	struct gpu gpu = {};
	char path[32];

	snprintf(path, sizeof(path), "/dev/qemu-gpu-pc%u", number);
	gpu.fd = open(path, O_RDWR);
	if (gpu.fd < 0 && errno == ENOENT && !access("/dev/kfd", F_OK))
		gpu.kfd = kfd_open(number);
	else if (gpu.fd < 0)
		err(1, "%s", path);
	return gpu;
}

static void run_on_test_device(int fd, const struct turn *turn, struct timespec duration)
{
	struct qemu_gpu_pc_work work = { .ranges = (uintptr_t)turn->ranges, .count = turn->count };

	if (ioctl(fd, QEMU_GPU_PC_RUN, &work))
		err(1, "running %s", turn->object.path);
	nanosleep(&duration, NULL);
	if (ioctl(fd, QEMU_GPU_PC_STOP))
		err(1, "stopping %s", turn->object.path);
}

static void run_turn(const struct turn *turn, const struct options *options, void *runtime,
		     const struct gpu *gpu)
{
	typeof(gpuload_announce) *announce = look_up(runtime, "gpuload_announce");
	typeof(gpuload_withdraw) *withdraw = look_up(runtime, "gpuload_withdraw");
	struct link_map entry = {
		.l_addr = LOAD_ADDRESS,
		.l_name = shader_object_uri(&turn->object, options->in_memory),
	};

	announce(&entry);
	if (gpu->fd < 0)
		shader_run_on_kfd(&gpu->kfd, turn, options->duration);
	else
		run_on_test_device(gpu->fd, turn, options->duration);
	withdraw(&entry);

	/* Destroy the copy, so that a profiler which reads it too late gets wrong bytes. */
	explicit_bzero(turn->object.bytes, turn->object.size);
	free(entry.l_name);
}

int shader_main(int argc, char **argv)
{
	struct options options = parse_options(argc, argv);
	struct turn *turn = parse_turns(argv + optind, options.offset);
	struct gpu gpu = open_gpu(options.gpu);
	void *runtime = dlopen(options.runtime, RTLD_NOW);

	for (; turn; turn = turn->next)
		run_turn(turn, &options, runtime, &gpu);

	return 0;
}
