// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <linux/kfd_ioctl.h>

#include "client.h"

#define S_NOP		0xbf800000
#define S_ENDPGM	0xbf810000

#define CHECK(call) do {					\
	HSAKMT_STATUS status = (call);				\
	if (status)						\
		errx(1, "%s gives %d", #call, status);		\
} while (0)

void write_kernel(__u32 *code)
{
	for (int i = 1; i <= CODE_SIZE / 4; i++)
		*code++ = i < CODE_SIZE / 4 ? S_NOP : S_ENDPGM;
}

void client_open(struct client *client)
{
	char path[64];

	*client = (struct client){ .gpu = kfd_open(0), .fd = open("/dev/kfd", O_RDWR) };
	sprintf(path, "/sys/class/kfd/kfd/topology/nodes/%u/gpu_id", client->gpu.node);
	client->gpu_id = read_number(path);

	client->handler_data = kfd_allocate(0, sizeof(*client->handler_data));
	CHECK(hsaKmtSetTrapHandler(client->gpu.node, (void *)HANDLER, 4096, client->handler_data,
				   4096));
}

void client_run(struct client *client, __u64 start)
{
	write_kernel(kfd_allocate(start, CODE_SIZE));
	kfd_queue_create(&client->queue, &client->gpu);
	kfd_dispatch(&client->queue, start, KFD_FOREVER);
}

void client_create_session(struct client *client)
{
	HsaPcSamplingInfo info = {
		.value = TRAP_INTERVAL_US,
		.method = HSA_PC_SAMPLING_METHOD_KIND_HOSTTRAP_V1,
		.units = HSA_PC_SAMPLING_UNIT_INTERVAL_MICROSECONDS,
	};

	client->buffer = kfd_allocate(0, sizeof(*client->buffer));
	CHECK(hsaKmtPcSamplingCreate(client->gpu.node, &info, &client->session));
}

void client_start(struct client *client)
{
	client->buffer->capacity = TRAP_CAPACITY;
	client->buffer->claimed = 0;
	client->buffer->done = 0;
	*client->handler_data = client->buffer;
	CHECK(hsaKmtPcSamplingStart(client->gpu.node, client->session));
}

void client_stop(struct client *client)
{
	CHECK(hsaKmtPcSamplingStop(client->gpu.node, client->session));
	*client->handler_data = NULL;
}

int client_ioctl(struct client *client, struct kfd_ioctl_pc_sample_args *args)
{
	args->gpu_id = args->gpu_id ?: client->gpu_id;
	return ioctl(client->fd, AMDKFD_IOC_PC_SAMPLE, args) ? errno : 0;
}

int client_debug_self(struct client *client, bool on)
{
	struct kfd_runtime_info runtime;
	struct kfd_ioctl_dbg_trap_args args = {
		.pid = getpid(),
		.op = on ? KFD_IOC_DBG_TRAP_ENABLE : KFD_IOC_DBG_TRAP_DISABLE,
		.enable.rinfo_ptr = (unsigned long)&runtime,
		.enable.rinfo_size = sizeof(runtime),
		.enable.dbg_fd = open("/dev/null", O_WRONLY),
	};
	int error = ioctl(client->fd, AMDKFD_IOC_DBG_TRAP, &args) ? errno : 0;

	close(args.enable.dbg_fd);
	return error;
}

long trap_number(const char *file)
{
	char path[128];

	snprintf(path, sizeof(path), PMU "host_trap/%s", file);
	return read_number(path);
}

/* amdkfd cleans up after a process in a work item. */
void await_trap_number(const char *file, long value)
{
	for (int tries = 0; trap_number(file) != value; tries++) {
		if (tries == 6000)
			errx(1, "host_trap/%s stays at %ld", file, trap_number(file));
		sleep_ns(10 * MS);
	}
}
