// SPDX-License-Identifier: GPL-2.0
/*
 * Turns a wave's registers into a sample, or into the reason why there is none
 */
#include "decode.h"

static __always_inline bool gpu_pc_guard_is_junk(const struct gpu_pc_guard *guard)
{
	return gpu_pc_is_junk(guard->status) || gpu_pc_is_junk(guard->hw_id) ||
	       gpu_pc_is_junk(guard->hw_id2) || gpu_pc_is_junk(guard->mapping) ||
	       gpu_pc_is_junk(guard->pc_hi);
}

/* The other bits of the status change from one instruction to the next. */
static bool gpu_pc_guards_differ(const struct gpu_pc_guard *a, const struct gpu_pc_guard *b)
{
	return (a->status ^ b->status) & (GPU_PC_STATUS_VALID | GPU_PC_STATUS_PRIV) ||
	       a->hw_id != b->hw_id || a->hw_id2 != b->hw_id2 || a->mapping != b->mapping ||
	       a->pc_hi != b->pc_hi;
}

/*
 * A wave of another unit answers if firmware has changed the selector, or numbers the
 * units in another way. Its PC and process are still true, so it is kept, at the place
 * that the wave itself gives.
 */
static void gpu_pc_decode_unit(const struct gpu_pc_layout *layout, struct gpu_pc_wave *wave)
{
	u8 engine = gpu_pc_field(layout->engine, wave->hw_id);
	u8 array = gpu_pc_field(layout->array, wave->hw_id);
	u8 cu = gpu_pc_field(layout->cu, wave->hw_id);
	u8 simd = gpu_pc_field(layout->simd, wave->hw_id);

	if (likely(engine == wave->engine && array == wave->array && cu == wave->cu &&
		   simd == wave->simd))
		return;

	wave->engine = engine;
	wave->array = array;
	wave->cu = cu;
	wave->simd = simd;
	wave->flags |= GPU_PC_WAVE_MISDIRECTED;
}

/**
 * gpu_pc_decode_reading() - check and decode the registers of a slot that had a wave
 * @layout: the GPU's generation
 * @reading: the registers
 * @hit: comes with the place that was read; gets all but its time and owner
 *
 * Return: GPU_PC_SAMPLE, GPU_PC_JUNK or GPU_PC_TORN
 */
enum gpu_pc_outcome gpu_pc_decode_reading(const struct gpu_pc_layout *layout,
					  const struct gpu_pc_reading *reading,
					  struct gpu_pc_hit *hit)
{
	const struct gpu_pc_guard *guard = &reading->before;
	u32 state = layout->state ? reading->state : guard->status;
	struct gpu_pc_wave *wave = &hit->wave;

	if (gpu_pc_guard_is_junk(guard) || gpu_pc_is_junk(reading->pc_lo) ||
	    gpu_pc_is_junk(reading->state) || gpu_pc_is_junk(reading->after.status))
		return GPU_PC_JUNK;
	if (unlikely(gpu_pc_guards_differ(guard, &reading->after)))
		return gpu_pc_guard_is_junk(&reading->after) ? GPU_PC_JUNK : GPU_PC_TORN;

	hit->pc = (u64)guard->pc_hi << 32 | reading->pc_lo;
	if (hit->pc & ~GPU_PC_ADDRESS_BITS ||
	    gpu_pc_field(layout->slot, guard->hw_id) != wave->slot ||
	    (layout->index_simd && gpu_pc_field(layout->simd, guard->hw_id) != wave->simd))
		return GPU_PC_JUNK;

	wave->hw_id = guard->hw_id;
	wave->hw_id2 = guard->hw_id2;
	wave->vmid = gpu_pc_decode_vmid(layout, guard);
	wave->method = GPU_PC_WAVE_READ;
	wave->flags = (guard->status & GPU_PC_STATUS_PRIV ? GPU_PC_WAVE_IN_TRAP : 0) |
		      (state & layout->halt ? GPU_PC_WAVE_HALTED : 0) |
		      (guard->status & layout->in_barrier ? GPU_PC_WAVE_IN_BARRIER : 0);
	gpu_pc_decode_unit(layout, wave);
	return GPU_PC_SAMPLE;
}
