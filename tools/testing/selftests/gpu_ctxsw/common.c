// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>

#include "common.h"

struct gpu gpu = { PMU, "qemu-gpu-ctxsw", "ctxsw" };

void ctxsw_prepare(void)
{
	system_prepare();
	if (gpu_is_gp10b())
		gpu = (struct gpu){ PMU, "nouveau", "ctxsw", "platform" };
}

void keep_awake(void)
{
	if (gpu_is_gp10b())
		context_new(0, 0, 0);
}

void restore_ctxsw(void)
{
	restore_keys();
	context_close_channels();
	rebind();
}

long resize_ring(long records)
{
	if (!gpu_is_gp10b()) {
		set_key("records", "%ld", records);
		rebind();
	}
	return statistic("ring_size");
}

void use_enable_bit(void)
{
	if (!gpu_is_gp10b()) {
		set_key("enable-bit", "on");
		rebind();
	}
}

long long statistic(const char *name)
{
	FILE *file = fopen(DEBUGFS "ctxsw_trace_stats", "r");
	char line[256];

	while (file && fgets(line, sizeof(line), file)) {
		if (!strncmp(line, name, strlen(name)) && line[strlen(name)] == ' ') {
			fclose(file);
			return atoll(line + strlen(name));
		}
	}
	errx(1, "debugfs has no figure called %s", name);
}

struct perf_event_attr sampling(__u64 config)
{
	struct perf_event_attr attr = counting(config);

	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
			   PERF_SAMPLE_PERIOD;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC_RAW;
	return attr;
}

long long misuse_count(void)
{
	return hwctl_number("ctxsw.misuses");
}

bool lags(void)
{
	static int known = -1;

	if (known < 0)
		known = !strcmp(hwctl("ctxsw.coherent"), "off\n");
	return known;
}

long long settled(struct event *event)
{
	if (lags())
		sleep_ns(LAG_NS + 200 * US * slowdown());
	return event_count(event);
}

static int open_device(void)
{
	int fd = context_open(0);

	if (fd < 0)
		err(1, "%s", context_path(0));
	return fd;
}

int context_new(long long slice_ns, long long slices, int preempt)
{
	struct qemu_gpu_ctxsw_context context = { slice_ns, slices, preempt };
	int fd = open_device();

	if (context_create(fd, &context))
		err(1, "making a context");
	return fd;
}

void contexts_run(void)
{
	int fd = open_device();

	if (ioctl(fd, QEMU_GPU_CTXSW_RUN))
		err(1, "running the contexts");
	close(fd);
}

void context_wait(int fd)
{
	if (context_finish(fd))
		err(1, "waiting for a context");
}

struct qemu_gpu_ctxsw_result context_result(int fd)
{
	struct qemu_gpu_ctxsw_result result;

	if (ioctl(fd, QEMU_GPU_CTXSW_RESULT, &result))
		err(1, "asking for a context's result");
	return result;
}

static void client_main(struct client *client, int fd)
{
	long long best = 1000 * MS;

	context_wait(fd);
	for (int i = 0; i < 5; i++) {
		long long before = raw_ns(), spread;

		client->result = context_result(fd);
		spread = raw_ns() - before;
		if (spread < best) {
			client->offset = before + spread / 2 - client->result.now_ns;
			best = spread;
		}
	}
	_exit(0);
}

static __u64 pointer_of(pid_t pid)
{
	FILE *file = fopen(DEBUGFS "ctxsw_trace_stats", "r");
	unsigned int pointer;
	char line[256];
	pid_t owner;

	while (file && fgets(line, sizeof(line), file)) {
		if (sscanf(line, "context %x pid %d", &pointer, &owner) == 2 && owner == pid) {
			fclose(file);
			return pointer;
		}
	}
	errx(1, "debugfs shows no context of process %d", pid);
}

struct client *client_new(long long slice_ns, long long slices, int preempt)
{
	struct client *client = mmap(NULL, sizeof(*client), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	int ready[2];
	pid_t pid;
	char byte;

	if (client == MAP_FAILED || pipe(ready))
		err(1, "preparing a client");
	pid = fork();
	if (!pid) {
		int fd = context_new(slice_ns, slices, preempt);

		if (write(ready[1], "", 1) == 1)
			client_main(client, fd);
		_exit(1);
	}
	close(ready[1]);
	if (pid < 0 || read(ready[0], &byte, 1) != 1)
		errx(1, "a client did not start");
	close(ready[0]);
	client->pid = pid;
	client->pointer = pointer_of(pid);
	return client;
}

static bool reap(int flags)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, flags)) > 0) {
		if (status)
			errx(1, "a client failed");
	}
	return !pid;
}

bool clients_run_on(void)
{
	return reap(WNOHANG);
}

void clients_wait(void)
{
	reap(0);
}

void make_switches(long long switches, long long slice_ns)
{
	client_new(slice_ns, switches / 2, QEMU_GPU_CTXSW_WFI);
	client_new(slice_ns, switches / 2, QEMU_GPU_CTXSW_WFI);
	contexts_run();
	clients_wait();
}

static int earlier_first(const void *a, const void *b)
{
	__u64 left = (*(struct client *const *)a)->result.first_start_ns;
	__u64 right = (*(struct client *const *)b)->result.first_start_ns;

	return (left > right) - (left < right);
}

void sort_by_turn(struct client **clients, int number)
{
	qsort(clients, number, sizeof(*clients), earlier_first);
}
