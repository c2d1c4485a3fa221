// SPDX-License-Identifier: GPL-2.0
/*
 * The method wave_read: read the registers of waves while they run
 *
 * Nothing latches a wave. Between two reads its PC can cross a 4 GiB line, its
 * slot can go to another wave, and its VMID to another process. So all that
 * gives the low half of the PC its meaning is read on both sides of it.
 */
#include "pc.h"

struct gpu_pc_probe {
	struct gpu_pc_host *host;
	const struct gpu_pc_layout *layout;
	u8 die;
	/* For SQ_IND_INDEX */
	u32 slot;
	/* The junk value of a failed read, after which further reads are skipped; or 0 */
	u32 failure;
};

/* What a step has found. The count of samples is also the number of @hits. */
struct gpu_pc_batch {
	u64 counts[GPU_PC_OUTCOMES];
	struct gpu_pc_hit hits[GPU_PC_BATCH];
};

static __always_inline u32 gpu_pc_read_wave(struct gpu_pc_probe *probe, u32 index)
{
	u32 word;

	if (!index || probe->failure)
		return probe->failure;

	gpu_pc_write_sq(probe->host, probe->die, probe->layout->index,
			probe->slot | FIELD_PREP(GPU_PC_INDEX_REGISTER, index));
	word = gpu_pc_read_sq(probe->host, probe->die, probe->layout->data);
	if (gpu_pc_is_junk(word))
		probe->failure = word;
	return word;
}

/* Firmware may rely on the bank that is selected, so it is changed for just this read. */
static u32 gpu_pc_read_banked(struct gpu_pc_probe *probe, u32 offset)
{
	struct gpu_pc_host *host = probe->host;
	u32 selector = host->ih_base + probe->layout->mapping_bank;
	u32 bank = host->ops->read(host, selector);
	u32 word;

	if (gpu_pc_is_junk(bank))
		return bank;

	host->ops->write(host, selector, host->dies[probe->die].mapping_bank);
	word = host->ops->read(host, offset);
	host->ops->write(host, selector, bank);
	return word;
}

static bool gpu_pc_is_in_atc(const struct gpu_pc_probe *probe, u8 vmid)
{
	return probe->layout->has_atc && vmid >= probe->host->first_compute_vmid;
}

static u32 gpu_pc_read_mapping(struct gpu_pc_probe *probe, u8 vmid)
{
	struct gpu_pc_host *host = probe->host;
	u32 offset = host->ih_base + GPU_PC_IH_MAPPING + vmid;

	if (probe->failure)
		return probe->failure;

	if (gpu_pc_is_in_atc(probe, vmid))
		offset = host->atc_base + GPU_PC_ATC_MAPPING + vmid;
	else if (probe->layout->mapping_bank && vmid >= host->first_compute_vmid)
		return gpu_pc_read_banked(probe, offset);
	return host->ops->read(host, offset);
}

static void gpu_pc_select_slot(struct gpu_pc_probe *probe, const struct gpu_pc_cu *cu,
			       const struct gpu_pc_wave *wave)
{
	const struct gpu_pc_layout *layout = probe->layout;
	u32 instance = cu->cu;

	probe->failure = 0;
	probe->slot = FIELD_PREP(GPU_PC_INDEX_SLOT, wave->slot) | layout->index_force;
	if (layout->index_simd)
		probe->slot |= wave->simd << __ffs(layout->index_simd);
	else
		instance = GPU_PC_SIMDS * cu->cu + wave->simd;

	gpu_pc_select(probe->host, cu->die,
		      gpu_pc_array_selector(cu) | FIELD_PREP(GPU_PC_SELECT_INSTANCE, instance));
}

/* The caller has selected the slot, and filled in its place in @hit->wave. */
static enum gpu_pc_outcome gpu_pc_probe(struct gpu_pc_probe *probe, struct gpu_pc_hit *hit)
{
	const struct gpu_pc_layout *layout = probe->layout;
	struct gpu_pc_host *host = probe->host;
	struct gpu_pc_reading reading __uninitialized;
	enum gpu_pc_outcome outcome;
	u16 pasid;
	u8 vmid;

	reading.before.status = gpu_pc_read_wave(probe, layout->status);
	if (probe->failure)
		return GPU_PC_JUNK;
	if (!(reading.before.status & GPU_PC_STATUS_VALID))
		return GPU_PC_EMPTY;

	reading.before.hw_id = gpu_pc_read_wave(probe, layout->hw_id);
	reading.before.hw_id2 = gpu_pc_read_wave(probe, layout->hw_id2);
	vmid = gpu_pc_decode_vmid(layout, &reading.before);
	reading.before.mapping = gpu_pc_read_mapping(probe, vmid);
	reading.before.pc_hi = gpu_pc_read_wave(probe, layout->pc_hi);
	reading.pc_lo = gpu_pc_read_wave(probe, layout->pc_lo);
	hit->time = gpu_pmu_now();
	reading.state = gpu_pc_read_wave(probe, layout->state);
	reading.after.pc_hi = gpu_pc_read_wave(probe, layout->pc_hi);
	reading.after.mapping = gpu_pc_read_mapping(probe, vmid);
	reading.after.hw_id2 = gpu_pc_read_wave(probe, layout->hw_id2);
	reading.after.hw_id = gpu_pc_read_wave(probe, layout->hw_id);
	reading.after.status = gpu_pc_read_wave(probe, layout->status);

	outcome = gpu_pc_decode_reading(layout, &reading, hit);
	if (outcome != GPU_PC_SAMPLE)
		return outcome;

	pasid = gpu_pc_decode_pasid(reading.before.mapping, gpu_pc_is_in_atc(probe, vmid));
	hit->owner = pasid ? host->ops->owner(host, pasid) : NULL;
	return hit->owner ? GPU_PC_SAMPLE : GPU_PC_OWNERLESS;
}

static void gpu_pc_probe_cus(struct gpu_pc_sampler *sampler, unsigned int count,
			     struct gpu_pc_batch *batch)
{
	struct gpu_pc_cursor *cursor = &sampler->cursor;
	struct gpu_pc *pc = sampler->pc;
	struct gpu_pc_probe probe = { .host = pc->host, .layout = pc->layout };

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
		probe.die = cu->die;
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
