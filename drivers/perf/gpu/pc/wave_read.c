// SPDX-License-Identifier: GPL-2.0
/*
 * The method wave_read: read the registers of waves while they run
 *
 * Nothing latches a wave. Between two reads its PC can cross a 4 GiB line, its
 * slot can go to another wave, and its VMID to another process. So all that
 * gives the low half of the PC its meaning is read on both sides of it.
 */
#include "pc.h"

/* What the reads of one slot share. A copy of the operations can stay in registers. */
struct gpu_pc_probe {
	struct gpu_pc_host *host;
	struct gpu_pc_host_ops ops;
	const struct gpu_pc_layout *layout;
	u8 die;
	/* The offsets of this die's SQ_IND_INDEX and SQ_IND_DATA */
	u32 index, data;
	/* For SQ_IND_INDEX */
	u32 slot;
};

/* What a step has found. The count of samples is also the number of @hits. */
struct gpu_pc_batch {
	u64 counts[GPU_PC_OUTCOMES];
	struct gpu_pc_hit hits[GPU_PC_BATCH];
};

/* Read one of the wave's registers into @word. Return false if that gives junk. */
static __always_inline bool gpu_pc_read_wave(const struct gpu_pc_probe *probe, u16 index, u32 *word)
{
	probe->ops.write(probe->host, probe->index,
			 probe->slot | FIELD_PREP(GPU_PC_INDEX_REGISTER, index));
	*word = probe->ops.read(probe->host, probe->data);
	if (likely(!gpu_pc_is_junk(*word)))
		return true;

	*word = gpu_pc_retry_read(probe->host, probe->data, *word);
	return !gpu_pc_is_junk(*word);
}

/* The same for a register that only some generations have */
static __always_inline bool gpu_pc_read_optional(const struct gpu_pc_probe *probe, u16 index,
						 u32 *word)
{
	*word = 0;
	return !index || gpu_pc_read_wave(probe, index, word);
}

/* Firmware may rely on the bank that is selected, so it is changed for just this read. */
static noinline u32 gpu_pc_read_banked(struct gpu_pc_host *host,
				       const struct gpu_pc_layout *layout, u8 die, u32 offset)
{
	u32 selector = host->ih_base + layout->mapping_bank;
	u32 bank = host->ops->read(host, selector);
	u32 word;

	if (gpu_pc_is_junk(bank))
		return bank;

	host->ops->write(host, selector, host->dies[die].mapping_bank);
	word = host->ops->read(host, offset);
	host->ops->write(host, selector, bank);
	return word;
}

/* Where the PASID of a VMID is */
struct gpu_pc_mapping {
	u32 offset;
	bool is_in_atc;
	bool is_banked;
};

static __always_inline struct gpu_pc_mapping gpu_pc_find_mapping(const struct gpu_pc_probe *probe,
								 u8 vmid)
{
	const struct gpu_pc_host *host = probe->host;
	bool is_compute = vmid >= host->first_compute_vmid;

	if (is_compute && probe->layout->has_atc)
		return (struct gpu_pc_mapping) {
			.offset = host->atc_base + GPU_PC_ATC_MAPPING + vmid,
			.is_in_atc = true,
		};
	return (struct gpu_pc_mapping) {
		.offset = host->ih_base + GPU_PC_IH_MAPPING + vmid,
		.is_banked = is_compute && probe->layout->mapping_bank,
	};
}

static __always_inline u32 gpu_pc_read_mapping(const struct gpu_pc_probe *probe,
					       struct gpu_pc_mapping mapping)
{
	if (mapping.is_banked)
		return gpu_pc_read_banked(probe->host, probe->layout, probe->die, mapping.offset);
	return probe->ops.read(probe->host, mapping.offset);
}

static void gpu_pc_select_slot(struct gpu_pc_probe *probe, const struct gpu_pc_cu *cu,
			       const struct gpu_pc_wave *wave)
{
	const struct gpu_pc_layout *layout = probe->layout;
	u32 base = probe->host->dies[cu->die].gc_bases[0];
	u32 instance = cu->cu;

	probe->die = cu->die;
	probe->index = base + layout->index;
	probe->data = base + layout->data;
	probe->slot = FIELD_PREP(GPU_PC_INDEX_SLOT, wave->slot) | layout->index_force;
	if (layout->index_simd)
		probe->slot |= wave->simd << __ffs(layout->index_simd);
	else
		instance = GPU_PC_SIMDS * cu->cu + wave->simd;

	gpu_pc_select(probe->host, cu->die,
		      gpu_pc_array_selector(cu) | FIELD_PREP(GPU_PC_SELECT_INSTANCE, instance));
}

/*
 * The caller has selected the slot, and filled in its place in @hit->wave. The reads
 * stop at the first that fails, since each can take a bus timeout.
 */
static enum gpu_pc_outcome gpu_pc_probe(const struct gpu_pc_probe *probe, struct gpu_pc_hit *hit)
{
	const struct gpu_pc_layout *layout = probe->layout;
	struct gpu_pc_reading reading __uninitialized;
	struct gpu_pc_guard *before = &reading.before, *after = &reading.after;
	struct gpu_pc_mapping mapping;
	enum gpu_pc_outcome outcome;
	u16 pasid;

	if (!gpu_pc_read_wave(probe, layout->status, &before->status))
		return GPU_PC_JUNK;
	if (!(before->status & GPU_PC_STATUS_VALID))
		return GPU_PC_EMPTY;

	if (!gpu_pc_read_wave(probe, layout->hw_id, &before->hw_id) ||
	    !gpu_pc_read_optional(probe, layout->hw_id2, &before->hw_id2))
		return GPU_PC_JUNK;
	mapping = gpu_pc_find_mapping(probe, gpu_pc_decode_vmid(layout, before));
	before->mapping = gpu_pc_read_mapping(probe, mapping);
	if (!gpu_pc_read_wave(probe, layout->pc_hi, &before->pc_hi) ||
	    !gpu_pc_read_wave(probe, layout->pc_lo, &reading.pc_lo))
		return GPU_PC_JUNK;

	hit->time = gpu_pmu_now();
	if (!gpu_pc_read_optional(probe, layout->state, &reading.state) ||
	    !gpu_pc_read_wave(probe, layout->pc_hi, &after->pc_hi))
		return GPU_PC_JUNK;
	after->mapping = gpu_pc_read_mapping(probe, mapping);
	if (!gpu_pc_read_optional(probe, layout->hw_id2, &after->hw_id2) ||
	    !gpu_pc_read_wave(probe, layout->hw_id, &after->hw_id) ||
	    !gpu_pc_read_wave(probe, layout->status, &after->status))
		return GPU_PC_JUNK;

	outcome = gpu_pc_decode_reading(layout, &reading, hit);
	if (outcome != GPU_PC_SAMPLE)
		return outcome;

	pasid = gpu_pc_decode_pasid(before->mapping, mapping.is_in_atc);
	hit->owner = pasid ? probe->ops.owner(probe->host, pasid) : NULL;
	return hit->owner ? GPU_PC_SAMPLE : GPU_PC_OWNERLESS;
}

static void gpu_pc_probe_cus(struct gpu_pc_sampler *sampler, unsigned int count,
			     struct gpu_pc_batch *batch)
{
	struct gpu_pc_cursor *cursor = &sampler->cursor;
	struct gpu_pc *pc = sampler->pc;
	struct gpu_pc_probe probe = {
		.host = pc->host,
		.ops = *pc->host->ops,
		.layout = pc->layout,
	};

	while (count--) {
		struct gpu_pc_hit *hit = &batch->hits[batch->counts[GPU_PC_SAMPLE]];
		const struct gpu_pc_cu *cu = &pc->cus[cursor->unit];

		hit->wave = (struct gpu_pc_wave) {
			.generation = pc->generation,
			.die = cu->die,
			.engine = cu->engine,
			.array = cu->array,
			.cu = cu->cu,
			.simd = gpu_pc_cursor_simd(cursor, pc->slots),
			.slot = gpu_pc_cursor_slot(cursor, pc->slots),
		};
		gpu_pc_select_slot(&probe, cu, &hit->wave);
		batch->counts[gpu_pc_probe(&probe, hit)]++;

		/* Each die has a selector, which its other users expect to be at broadcast. */
		gpu_pc_cursor_advance(cursor, pc->cu_count, pc->slots);
		if (!count || pc->cus[cursor->unit].die != cu->die)
			gpu_pc_select(pc->host, cu->die, GPU_PC_SELECT_ALL);
	}
}

static void gpu_pc_deliver(struct gpu_pmu *pmu, void *argument)
{
	struct gpu_pc_batch *batch = argument;
	struct gpu_pc *pc = to_gpu_pc(pmu);

	for (unsigned int i = 0; i < batch->counts[GPU_PC_SAMPLE]; i++) {
		struct gpu_pc_hit *hit = &batch->hits[i];
		struct gpu_sample sample = {
			.time = hit->time,
			.owner = hit->owner,
			.ip = hit->pc,
			.addr = gpu_pc_location(&hit->wave),
			.raw = &hit->wave,
			.raw_size = sizeof(hit->wave),
		};

		gpu_pmu_report(pmu, GPU_PC_SAMPLE, &sample);
		if (hit->wave.flags & GPU_PC_WAVE_MISDIRECTED)
			WRITE_ONCE(pc->misdirected, pc->misdirected + 1);
	}

	for (unsigned int outcome = GPU_PC_EMPTY; outcome < GPU_PC_OUTCOMES; outcome++) {
		if (batch->counts[outcome])
			gpu_pmu_count(pmu, outcome, batch->counts[outcome]);
	}
}

static void gpu_pc_read_step(struct gpu_pc_sampler *sampler, u64 missed)
{
	unsigned int probes = sampler->steps.denominator;
	struct gpu_pc *pc = sampler->pc;
	struct gpu_pc_batch batch __uninitialized;

	memset(batch.counts, 0, sizeof(batch.counts));
	batch.counts[GPU_PC_LOST] = missed * probes;

	switch (gpu_pc_lock_host(sampler)) {
	case GPU_PC_GRANTED:
		gpu_pc_probe_cus(sampler, probes, &batch);
		pc->host->ops->unlock(pc->host);
		break;
	case GPU_PC_ASLEEP:
		batch.counts[GPU_PC_EMPTY] += probes;
		break;
	case GPU_PC_UNAVAILABLE:
		batch.counts[GPU_PC_LOST] += probes;
		break;
	}

	gpu_pmu_call(&pc->pmu, gpu_pc_deliver, &batch);
	for (unsigned int i = 0; i < batch.counts[GPU_PC_SAMPLE]; i++)
		put_pid(batch.hits[i].owner);
}

/*
 * A round is spread over the interval in steps of a few units. In one burst, the samples
 * of a large GPU would all be of the same moment, and so of the same kernel.
 */
void gpu_pc_wave_read_attach(struct gpu_pc *pc)
{
	struct gpu_pc_sampler *sampler = &pc->wave_read;

	sampler->step = gpu_pc_read_step;
	sampler->intervals = gpu_pc_intervals(pc->cu_count);
	sampler->steps = (struct u32_fract) { pc->cu_count, min(pc->cu_count, GPU_PC_BATCH) };
}
