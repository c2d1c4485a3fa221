// SPDX-License-Identifier: GPL-2.0
/*
 * Draining the buffer that a process's trap handler fills
 *
 * The GPU fills one half while the other is read. Waves that claimed an entry
 * before a swap may still be writing it, so a half is read only once its count
 * says that all are done. The process can write to all of this memory: nothing
 * that is read from it may say whose samples they are, or where they are.
 */
#include "pc.h"

struct gpu_pc_loss {
	struct pid *owner;
	u64 samples;
};

static void gpu_pc_report_loss(struct gpu_pmu *pmu, void *argument)
{
	struct gpu_pc_loss *loss = argument;
	struct gpu_event *event;

	list_for_each_entry(event, &pmu->events, node) {
		if (event->id == gpu_pc_event_id(GPU_PC_HOST_TRAP, GPU_PC_SAMPLE) &&
		    is_sampling_event(event->event) && event->running &&
		    gpu_event_follows(event, loss->owner))
			gpu_event_drop(event, loss->samples);
	}
}

/* These were real samples, so also report them as lost to the sampling events. */
static void gpu_pc_count_lost(struct gpu_pc_sampler *sampler, struct gpu_pc_process *process,
			      u64 samples)
{
	struct gpu_pc_traps *traps = &sampler->pc->traps;
	struct gpu_pc_loss loss = {
		.owner = process->owner,
		.samples = min(samples, traps->awaited),
	};

	if (!loss.samples)
		return;

	traps->awaited -= loss.samples;
	sampler->counts[GPU_PC_LOST] += loss.samples;
	gpu_pmu_call(&sampler->pc->pmu, gpu_pc_report_loss, &loss);
}

static void gpu_pc_buffer_swap(struct gpu_pc_sampler *sampler, struct gpu_pc_process *process)
{
	atomic64_t *next = &process->buffer->next;
	__le64 old, new;
	u64 claimed;

	if (!FIELD_GET(BUFFER_NEXT_INDEX, le64_to_cpu((__force __le64)atomic64_read(next))))
		return;

	process->half ^= 1;
	new = cpu_to_le64(FIELD_PREP(BUFFER_NEXT_HALF, process->half));
	/* The GPU must find this half's count at 0. */
	dma_wmb();
	old = (__force __le64)atomic64_xchg(next, (__force s64)new);

	claimed = FIELD_GET(BUFFER_NEXT_INDEX, le64_to_cpu(old));
	process->claimed = min_t(u64, claimed, GPU_PC_BUFFER_ENTRIES);
	process->swapped = gpu_pmu_now();
	gpu_pc_count_lost(sampler, process, claimed - process->claimed);
}

static void gpu_pc_buffer_recycle(struct gpu_pc_process *process)
{
	/* The GPU may have the entries back only when they have been read. */
	dma_mb();
	WRITE_ONCE(process->buffer->halves[!process->half].done, 0);
	process->claimed = 0;
}

/* Read the half that the GPU has left, if it is complete. */
static void gpu_pc_buffer_read(struct gpu_pc_sampler *sampler, struct gpu_pc_process *process)
{
	struct gpu_pc_traps *traps = &sampler->pc->traps;
	struct gpu_pc_buffer *buffer = process->buffer;
	unsigned int half = !process->half;

	if (!process->claimed ||
	    le32_to_cpu(READ_ONCE(buffer->halves[half].done)) < process->claimed)
		return;
	/* The entries were written before the count. */
	dma_rmb();

	for (unsigned int i = 0; i < process->claimed; i++) {
		struct gpu_pc_hit *hit = &sampler->hits[sampler->hit_count];
		struct gpu_pc_entry entry = buffer->entries[half][i];

		/* The process can change the original, so make sure that only the copy is used. */
		barrier();
		if (gpu_pc_decode_entry(&entry, &traps->clock, traps->began, process->swapped,
					hit) != GPU_PC_SAMPLE) {
			sampler->counts[GPU_PC_JUNK]++;
			continue;
		}
		hit->owner = get_pid(process->owner);
		if (++sampler->hit_count == GPU_PC_BATCH)
			gpu_pc_report(sampler);
	}
	traps->awaited -= min_t(u64, process->claimed, traps->awaited);
	gpu_pc_buffer_recycle(process);
}

/* Report the halves that are complete, without waiting for more. */
void gpu_pc_buffer_collect(struct gpu_pc_sampler *sampler, struct gpu_pc_process *process)
{
	gpu_pc_buffer_read(sampler, process);
	if (process->claimed)
		return;

	gpu_pc_buffer_swap(sampler, process);
	gpu_pc_buffer_read(sampler, process);
}

/*
 * Report everything, once no wave is in the handler. If a half is still incomplete,
 * its waves were killed. It is unknown which entries they did not write, so all
 * count as lost.
 */
void gpu_pc_buffer_drain(struct gpu_pc_sampler *sampler, struct gpu_pc_process *process)
{
	for (unsigned int half = 0; half < 2; half++) {
		gpu_pc_buffer_collect(sampler, process);
		if (!process->claimed)
			return;

		gpu_pc_count_lost(sampler, process, process->claimed);
		gpu_pc_buffer_recycle(process);
	}
}

void gpu_pc_buffer_init(struct gpu_pc_process *process)
{
	struct gpu_pc_buffer *buffer = process->buffer;

	process->half = 0;
	process->claimed = 0;
	buffer->capacity = cpu_to_le32(GPU_PC_BUFFER_ENTRIES);
	/* The buffer is drained in every round, so the handler need never signal. */
	buffer->halves[0].watermark = cpu_to_le32(U32_MAX);
	buffer->halves[1].watermark = cpu_to_le32(U32_MAX);
}
