// SPDX-License-Identifier: GPL-2.0
/*
 * Turns registers and buffer entries into samples, or into the reason why there is
 * none
 */
#include <linux/math.h>
#include <linux/minmax.h>
#include <linux/time64.h>

#include "decode.h"

/* How far a converted time may be outside its bounds before the entry counts as junk */
#define CLOCK_SLACK_NS	NSEC_PER_MSEC

static bool gpu_pc_guard_is_junk(const struct gpu_pc_guard *guard)
{
	return gpu_pc_is_junk(guard->status) || gpu_pc_is_junk(guard->hw_id) ||
	       gpu_pc_is_junk(guard->mapping) || gpu_pc_is_junk(guard->pc_hi);
}

/* The other bits of the status change from one instruction to the next. */
static bool gpu_pc_guards_differ(const struct gpu_pc_guard *a, const struct gpu_pc_guard *b)
{
	return (a->status ^ b->status) & (STATUS_VALID | STATUS_PRIV) ||
	       a->hw_id != b->hw_id || a->mapping != b->mapping || a->pc_hi != b->pc_hi;
}

/**
 * gpu_pc_decode_reading() - check and decode the registers of a slot that had a wave
 * @reading: the registers
 * @hit: comes with the place that was read; gets all but its time and owner
 *
 * Return: GPU_PC_SAMPLE, GPU_PC_JUNK or GPU_PC_TORN
 */
enum gpu_pc_outcome gpu_pc_decode_reading(const struct gpu_pc_reading *reading,
					  struct gpu_pc_hit *hit)
{
	const struct gpu_pc_guard *guard = &reading->before;
	struct gpu_pc_wave *wave = &hit->wave;

	if (gpu_pc_guard_is_junk(guard) || gpu_pc_is_junk(reading->pc_lo) ||
	    gpu_pc_guard_is_junk(&reading->after))
		return GPU_PC_JUNK;
	if (gpu_pc_guards_differ(guard, &reading->after))
		return GPU_PC_TORN;

	hit->pc = (u64)guard->pc_hi << 32 | reading->pc_lo;
	if (hit->pc & ~GFX9_PC_BITS || FIELD_GET(HW_ID_WAVE_ID, guard->hw_id) != wave->slot ||
	    FIELD_GET(HW_ID_SIMD_ID, guard->hw_id) != wave->simd)
		return GPU_PC_JUNK;

	wave->hw_id = guard->hw_id;
	wave->vmid = FIELD_GET(HW_ID_VM_ID, guard->hw_id);
	wave->method = GPU_PC_WAVE_READ;
	wave->flags = (guard->status & STATUS_PRIV ? GPU_PC_WAVE_IN_TRAP : 0) |
		      (guard->status & STATUS_HALT ? GPU_PC_WAVE_HALTED : 0) |
		      (guard->status & STATUS_IN_BARRIER ? GPU_PC_WAVE_IN_BARRIER : 0);
	return GPU_PC_SAMPLE;
}

/* Return the VMID's PASID, or 0 if it has none. Only the ATC's table has a valid bit. */
u16 gpu_pc_decode_pasid(u32 mapping, bool compute)
{
	if (compute && !(mapping & MAPPING_ATC_VALID))
		return 0;
	return FIELD_GET(MAPPING_PASID, mapping);
}

u64 gpu_pc_location(const struct gpu_pc_wave *wave)
{
	return (u64)wave->engine << 32 | wave->array << 24 | wave->cu << 16 | wave->simd << 8 |
	       wave->slot;
}

/*
 * The GPU's clock read @gpu_ns at some time between @before and @after. Change
 * the offset by the least that agrees with that. This follows drift and resets,
 * and a reading that was interrupted, whose bounds are wide, does no harm.
 */
void gpu_pc_clock_adjust(struct gpu_pc_clock *clock, u64 before, u64 gpu_ns, u64 after)
{
	clock->offset = clamp(gpu_ns + clock->offset, before, after) - gpu_ns;
}

/**
 * gpu_pc_decode_entry() - check and decode what a trap handler wrote
 * @entry: a copy of it; the process itself can write to the original
 * @clock: the GPU's clock
 * @earliest: it cannot have been written before this
 * @latest: nor after this
 * @hit: gets all but its owner
 *
 * Return: GPU_PC_SAMPLE or GPU_PC_JUNK
 */
enum gpu_pc_outcome gpu_pc_decode_entry(const struct gpu_pc_entry *entry,
					const struct gpu_pc_clock *clock, u64 earliest, u64 latest,
					struct gpu_pc_hit *hit)
{
	u64 time = le64_to_cpu(entry->clock) * clock->tick_ns + clock->offset;
	u32 hw_id = le32_to_cpu(entry->hw_id);

	hit->pc = le64_to_cpu(entry->pc);
	hit->time = clamp(time, earliest, latest);
	if (hit->pc & ~GFX9_PC_BITS || gpu_pc_is_junk(hw_id) ||
	    abs_diff(time, hit->time) > CLOCK_SLACK_NS)
		return GPU_PC_JUNK;

	hit->wave = (struct gpu_pc_wave) {
		.hw_id = hw_id,
		.engine = FIELD_GET(HW_ID_SE_ID, hw_id),
		.array = FIELD_GET(HW_ID_SH_ID, hw_id),
		.cu = FIELD_GET(HW_ID_CU_ID, hw_id),
		.simd = FIELD_GET(HW_ID_SIMD_ID, hw_id),
		.slot = FIELD_GET(HW_ID_WAVE_ID, hw_id),
		.vmid = FIELD_GET(HW_ID_VM_ID, hw_id),
		.method = GPU_PC_HOST_TRAP,
	};
	return GPU_PC_SAMPLE;
}
