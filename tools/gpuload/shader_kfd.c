// SPDX-License-Identifier: GPL-2.0
/*
 * gpuload shader on the MI210, where the kernels take turns as those of a real program do
 */
#include <err.h>
#include <stdint.h>
#include <string.h>

#include "shader.h"

#define NSEC_PER_SEC	1000000000LL
/* How long a kernel of average weight runs before the next */
#define KERNEL_NS	1000000
/* A full queue holds work for about a second. */
#define REFILL_NS	100000000

/* Return the size of the object in GPU memory, and copy it to @memory unless that is NULL. */
static size_t load(const struct shader_object *object, char *memory)
{
	size_t size = 0;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(object->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (segment.p_offset > object->size ||
		    segment.p_filesz > object->size - segment.p_offset ||
		    segment.p_vaddr > UINT32_MAX)
			errx(1, "%s: a segment lies outside the object", object->path);
		if (memory)
			memcpy(memory + segment.p_vaddr, object->bytes + segment.p_offset,
			       segment.p_filesz);
		if (size < segment.p_vaddr + segment.p_filesz)
			size = segment.p_vaddr + segment.p_filesz;
	}
	return size;
}

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

static bool dispatch(struct kfd_queue *queue, const struct turn *turn, unsigned int kernel)
{
	double total = 0;

	for (unsigned int i = 0; i < turn->count; i++)
		total += turn->ranges[i].weight;
	return kfd_dispatch(queue, turn->ranges[kernel].start,
			    (uint32_t)(turn->ranges[kernel].weight / total * turn->count *
				       KERNEL_NS) ?: 1);
}

void shader_run_on_kfd(const struct kfd_gpu *gpu, const struct turn *turn,
		       struct timespec duration)
{
	size_t size = load(&turn->object, NULL);
	char *memory = kfd_allocate(LOAD_ADDRESS, size);
	struct kfd_queue queue;
	unsigned int next = 0;
	long long end, left;

	load(&turn->object, memory);
	kfd_queue_create(&queue, gpu);

	end = now() + duration.tv_sec * NSEC_PER_SEC + duration.tv_nsec;
	while ((left = end - now()) > 0) {
		while (dispatch(&queue, turn, next))
			next = (next + 1) % turn->count;
		nanosleep(&(struct timespec){ 0, left < REFILL_NS ? left : REFILL_NS }, NULL);
	}

	kfd_queue_destroy(&queue);
	kfd_free(memory, size);
}
