// SPDX-License-Identifier: GPL-2.0
/*
 * The method wave_read: read the registers of waves while they run
 *
 * Nothing latches a wave. Between two reads its PC can cross a 4 GiB line, its
 * slot can go to another wave, and its VMID to another process. So all that
 * gives the low half of the PC its meaning is read on both sides of it.
 */
#include "pc.h"

/*
 * The most probes for one holding of the GPU driver's lock, which take a few
 * hundred microseconds
 */
#define PROBES_PER_LOCK	8

static_assert(GPU_PC_BATCH % PROBES_PER_LOCK == 0);

struct gpu_pc_probe {
	struct gpu_pc_host *host;
	/* For SQ_IND_INDEX */
	u32 slot;
	/* The junk value of a failed read, after which further reads are skipped; or 0 */
	u32 failure;
};

static u32 gpu_pc_read_wave(struct gpu_pc_probe *probe, u32 index)
{
	u32 word;

	if (probe->failure)
		return probe->failure;

	gpu_pc_write(probe->host, GPU_PC_GC0, SQ_IND_INDEX,
		     probe->slot | FIELD_PREP(SQ_IND_INDEX_INDEX, index));
	word = gpu_pc_read_sq(probe->host, SQ_IND_DATA);
	if (gpu_pc_is_junk(word))
		probe->failure = word;
	return word;
}

static u32 gpu_pc_read_mapping(struct gpu_pc_probe *probe, u32 vmid)
{
	if (probe->failure)
		return probe->failure;

	if (vmid < probe->host->first_compute_vmid)
		return gpu_pc_read(probe->host, GPU_PC_OSSSYS, IH_VMID_LUT + vmid);
	return gpu_pc_read(probe->host, GPU_PC_ATHUB, ATC_VMID_PASID_MAPPING + vmid);
}

/* The caller has filled in @hit->wave with the slot to probe. */
static enum gpu_pc_outcome gpu_pc_probe(struct gpu_pc_probe *probe, struct gpu_pc_hit *hit)
{
	struct gpu_pc_host *host = probe->host;
	struct gpu_pc_reading reading;
	enum gpu_pc_outcome outcome;
	u32 vmid;
	u16 pasid;

	probe->failure = 0;
	reading.before.status = gpu_pc_read_wave(probe, SQ_WAVE_STATUS);
	if (probe->failure)
		return GPU_PC_JUNK;
	if (!(reading.before.status & STATUS_VALID))
		return GPU_PC_EMPTY;

	reading.before.hw_id = gpu_pc_read_wave(probe, SQ_WAVE_HW_ID);
	vmid = FIELD_GET(HW_ID_VM_ID, reading.before.hw_id);
	reading.before.mapping = gpu_pc_read_mapping(probe, vmid);
	reading.before.pc_hi = gpu_pc_read_wave(probe, SQ_WAVE_PC_HI);
	reading.pc_lo = gpu_pc_read_wave(probe, SQ_WAVE_PC_LO);
	hit->time = gpu_pmu_now();
	reading.after.pc_hi = gpu_pc_read_wave(probe, SQ_WAVE_PC_HI);
	reading.after.mapping = gpu_pc_read_mapping(probe, vmid);
	reading.after.hw_id = gpu_pc_read_wave(probe, SQ_WAVE_HW_ID);
	reading.after.status = gpu_pc_read_wave(probe, SQ_WAVE_STATUS);

	outcome = gpu_pc_decode_reading(&reading, hit);
	if (outcome != GPU_PC_SAMPLE)
		return outcome;

	pasid = gpu_pc_decode_pasid(reading.before.mapping, vmid >= host->first_compute_vmid);
	hit->owner = pasid ? host->ops->owner(host, pasid) : NULL;
	return hit->owner ? GPU_PC_SAMPLE : GPU_PC_OWNERLESS;
}

static void gpu_pc_probe_cus(struct gpu_pc_sampler *sampler, const struct gpu_pc_cu *cu,
			     unsigned int count)
{
	struct gpu_pc_cursor cursor = sampler->cursor;
	struct gpu_pc_host *host = sampler->pc->host;
	struct gpu_pc_probe probe = {
		.host = host,
		.slot = FIELD_PREP(SQ_IND_WAVE_ID, cursor.slot) |
			FIELD_PREP(SQ_IND_SIMD_ID, cursor.simd) | SQ_IND_FORCE_READ,
	};

	for (; count; count--, cu++) {
		struct gpu_pc_hit *hit = &sampler->hits[sampler->hit_count];
		enum gpu_pc_outcome outcome;

		hit->wave = (struct gpu_pc_wave) {
			.engine = cu->engine,
			.array = cu->array,
			.cu = cu->cu,
			.simd = cursor.simd,
			.slot = cursor.slot,
		};
		gpu_pc_write(host, GPU_PC_GC1, GRBM_GFX_INDEX,
			     gpu_pc_select_array(cu) | FIELD_PREP(GRBM_INSTANCE_INDEX, cu->cu));

		outcome = gpu_pc_probe(&probe, hit);
		if (outcome == GPU_PC_SAMPLE)
			sampler->hit_count++;
		else
			sampler->counts[outcome]++;
	}
	gpu_pc_write(host, GPU_PC_GC1, GRBM_GFX_INDEX, GRBM_BROADCAST);
}

/* Probe at most GPU_PC_BATCH compute units. Return whether any could be reached. */
static bool gpu_pc_probe_batch(struct gpu_pc_sampler *sampler, unsigned int first, unsigned int end)
{
	struct gpu_pc *pc = sampler->pc;
	bool reached = false;

	guard(mutex)(&sampler->mutex);

	for (; first < end; first += PROBES_PER_LOCK) {
		unsigned int count = min(end - first, PROBES_PER_LOCK);

		if (!gpu_pc_lock_host(sampler, count))
			continue;
		gpu_pc_probe_cus(sampler, &pc->cus[first], count);
		pc->host->ops->unlock(pc->host);
		reached = true;
	}
	gpu_pc_report(sampler);
	return reached;
}

static void gpu_pc_read_round(struct gpu_pc_sampler *sampler)
{
	struct gpu_pc *pc = sampler->pc;
	bool reached = false;

	for (unsigned int i = 0; i < pc->cu_count; i += GPU_PC_BATCH) {
		reached |= gpu_pc_probe_batch(sampler, i, min(i + GPU_PC_BATCH, pc->cu_count));
		cond_resched();
	}
	if (reached)
		gpu_pc_cursor_advance(&sampler->cursor, pc->slots);
}

const struct gpu_pc_method gpu_pc_wave_read = {
	.id = GPU_PC_WAVE_READ,
	.round = gpu_pc_read_round,
};
