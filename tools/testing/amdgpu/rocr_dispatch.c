// SPDX-License-Identifier: GPL-2.0
/*
 * rocr_dispatch FILE KERNEL=MILLISECONDS...: have ROCr load a code object, and run each
 * of its kernels for a time on the emulated MI210
 */
#include <err.h>
#include <fcntl.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ven_amd_loader.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The model's 3,520 slots each take a new wave every 50 microseconds. */
#define WAVES_PER_MS	70400
#define MAX_SEGMENTS	64

#define CHECK(call) do {					\
	hsa_status_t status = (call);				\
	if (status > HSA_STATUS_INFO_BREAK)			\
		errx(1, "%s gives %#x", #call, status);		\
} while (0)

static hsa_status_t take_gpu(hsa_agent_t agent, void *gpu)
{
	hsa_device_type_t type;

	CHECK(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
	*(hsa_agent_t *)gpu = agent;
	return type == HSA_DEVICE_TYPE_GPU ? HSA_STATUS_INFO_BREAK : HSA_STATUS_SUCCESS;
}

/*
 * ROCr moves code into VRAM with a GPU kernel, which the model completes without executing
 * it. So the CPU makes that copy, from ROCr's own image of each segment.
 */
static void copy_segments(void)
{
	hsa_ven_amd_loader_segment_descriptor_t segments[MAX_SEGMENTS];
	hsa_ven_amd_loader_1_00_pfn_t loader;
	size_t count = 0;

	CHECK(hsa_system_get_major_extension_table(HSA_EXTENSION_AMD_LOADER, 1, sizeof(loader),
						   &loader));
	CHECK(loader.hsa_ven_amd_loader_query_segment_descriptors(NULL, &count));
	if (count > MAX_SEGMENTS)
		errx(1, "the code object has too many segments");
	CHECK(loader.hsa_ven_amd_loader_query_segment_descriptors(segments, &count));
	for (size_t i = 0; i < count; i++) {
		char *memory = (char *)segments[i].segment_base;
		const void *image;

		CHECK(loader.hsa_ven_amd_loader_query_host_address(memory, &image));
		memcpy(memory, image, segments[i].segment_size);
	}
}

static hsa_executable_t load(hsa_agent_t gpu, const char *path)
{
	hsa_code_object_reader_t reader;
	hsa_executable_t executable;
	int fd = open(path, O_RDONLY);

	if (fd < 0)
		err(1, "%s", path);
	CHECK(hsa_code_object_reader_create_from_file(fd, &reader));
	CHECK(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT,
					NULL, &executable));
	CHECK(hsa_executable_load_agent_code_object(executable, gpu, reader, NULL, NULL));
	CHECK(hsa_executable_freeze(executable, NULL));
	copy_segments();
	return executable;
}

static uint64_t find_kernel(hsa_agent_t gpu, hsa_executable_t executable, const char *name)
{
	hsa_executable_symbol_t symbol;
	char descriptor[128];
	uint64_t kernel;

	snprintf(descriptor, sizeof(descriptor), "%s.kd", name);
	CHECK(hsa_executable_get_symbol_by_name(executable, descriptor, &gpu, &symbol));
	CHECK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
					     &kernel));
	return kernel;
}

static void run(hsa_queue_t *queue, uint64_t kernel, unsigned int milliseconds)
{
	uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
	hsa_kernel_dispatch_packet_t *packet = queue->base_address;
	hsa_signal_t done;

	CHECK(hsa_signal_create(1, 0, NULL, &done));
	packet += index % queue->size;
	*packet = (hsa_kernel_dispatch_packet_t){
		HSA_PACKET_TYPE_INVALID, 3, 64, 1, 1,
		.grid_size_x = 64, WAVES_PER_MS, milliseconds,
		.kernel_object = kernel,
		.completion_signal = done,
	};
	__atomic_store_n(&packet->header, HSA_PACKET_TYPE_KERNEL_DISPATCH, __ATOMIC_RELEASE);
	hsa_signal_store_screlease(queue->doorbell_signal, index);
	while (hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX,
					 HSA_WAIT_STATE_BLOCKED))
		;
	CHECK(hsa_signal_destroy(done));
}

int main(int argc, char **argv)
{
	hsa_executable_t executable;
	unsigned int milliseconds;
	hsa_queue_t *queue;
	hsa_agent_t gpu;
	char name[64];

	if (argc < 3)
		errx(2, "usage: rocr_dispatch FILE KERNEL=MILLISECONDS...");
	CHECK(hsa_init());
	if (hsa_iterate_agents(take_gpu, &gpu) != HSA_STATUS_INFO_BREAK)
		errx(1, "ROCr finds no GPU");
	executable = load(gpu, argv[1]);
	CHECK(hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_SINGLE, NULL, NULL, 0, 0, &queue));

	for (int i = 2; i < argc; i++) {
		if (sscanf(argv[i], "%63[^=]=%u", name, &milliseconds) != 2)
			errx(2, "expected KERNEL=MILLISECONDS, not '%s'", argv[i]);
		run(queue, find_kernel(gpu, executable, name), milliseconds);
	}

	CHECK(hsa_queue_destroy(queue));
	CHECK(hsa_executable_destroy(executable));
	CHECK(hsa_shut_down());
	return 0;
}
