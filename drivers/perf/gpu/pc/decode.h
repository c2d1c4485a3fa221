/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decoding the words that are read from the GPU
 */
#ifndef GPU_PC_DECODE_H
#define GPU_PC_DECODE_H

#include <uapi/linux/perf_gpu_pc.h>

#include "layout.h"

/* The outcome of a probe. These are also the numbers of the events. */
enum gpu_pc_outcome {
	GPU_PC_SAMPLE,
	GPU_PC_EMPTY,
	GPU_PC_JUNK,
	GPU_PC_TORN,
	GPU_PC_OWNERLESS,
	GPU_PC_LOST,
	GPU_PC_OUTCOMES
};

/* The words that are read both before the low half of the PC and after it */
struct gpu_pc_guard {
	u32 status;
	u32 hw_id;
	u32 hw_id2;
	u32 mapping;
	u32 pc_hi;
};

/* A register that the generation lacks is 0. */
struct gpu_pc_reading {
	struct gpu_pc_guard before;
	u32 pc_lo;
	u32 state;
	struct gpu_pc_guard after;
};

/* A sample on its way to perf. It holds a reference to @owner. */
struct gpu_pc_hit {
	u64 time;
	u64 pc;
	struct pid *owner;
	struct gpu_pc_wave wave;
};

/* No register that this driver reads can hold either value. */
static inline bool gpu_pc_is_junk(u32 word)
{
	return word == GPU_PC_NO_ANSWER || word == GPU_PC_NO_DEVICE;
}

static inline u8 gpu_pc_decode_vmid(const struct gpu_pc_layout *layout,
				    const struct gpu_pc_guard *guard)
{
	return gpu_pc_field(layout->vmid, layout->hw_id2 ? guard->hw_id2 : guard->hw_id);
}

/* Return the VMID's PASID, or 0 if it has none. Only the ATC's table has a valid bit. */
static inline u16 gpu_pc_decode_pasid(u32 mapping, bool from_atc)
{
	if (gpu_pc_is_junk(mapping) || (from_atc && !(mapping & GPU_PC_MAPPING_VALID)))
		return 0;
	return FIELD_GET(GPU_PC_MAPPING_PASID, mapping);
}

static inline u64 gpu_pc_location(const struct gpu_pc_wave *wave)
{
	return (u64)wave->die << 40 | (u64)wave->engine << 32 | wave->array << 24 |
	       wave->cu << 16 | wave->simd << 8 | wave->slot;
}

enum gpu_pc_outcome gpu_pc_decode_reading(const struct gpu_pc_layout *layout,
					  const struct gpu_pc_reading *reading,
					  struct gpu_pc_hit *hit);

#endif
