/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which process has which VMID, and which wave is in which slot
 *
 * Nothing runs in the background. A slot is brought up to date when the guest
 * looks at it, by drawing the wave that it would hold by then.
 */

#include "qemu/osdep.h"
#include "gpu-pc.h"

#define SLICE_NS (500 * SCALE_US)

static const GpuPcRange driver_code = { .start = 0x100000, .size = 0x100 };

uint32_t gpu_pc_cu_mask(GpuPcState *s, unsigned engine, unsigned array)
{
    uint32_t mask = MAKE_64BIT_MASK(0, s->cus);

    if (engine >= s->engines || array >= s->arrays) {
        return 0;
    }
    if (s->harvested & BIT(engine * s->arrays + array)) {
        mask &= ~BIT((engine * s->arrays + array) % s->cus);
    }
    return mask;
}

/* Return NULL if there is no such slot. */
GpuPcWave *gpu_pc_wave(GpuPcState *s, GpuPcPlace place)
{
    unsigned engine = place.die * s->engines + place.engine;
    unsigned unit = (engine * s->arrays + place.array) * s->cus + place.cu;

    if (place.cu >= s->cus || place.slot >= s->slots ||
        !(gpu_pc_cu_mask(s, place.engine, place.array) & BIT(place.cu))) {
        return NULL;
    }
    return &s->waves[(unit * GPU_PC_SIMDS + place.simd) * s->slots +
                     place.slot];
}

void gpu_pc_waves_init(GpuPcState *s)
{
    s->wave_count = s->dies * s->engines * s->arrays * s->cus * GPU_PC_SIMDS *
                    s->slots;
    s->waves = g_new0(GpuPcWave, s->wave_count);

    for (unsigned i = 0; i < s->wave_count; i++) {
        unsigned simd = i / s->slots;
        unsigned cu = simd / GPU_PC_SIMDS;
        unsigned array = cu / s->cus;
        unsigned engine = array / s->arrays;

        s->waves[i].place = (GpuPcPlace) {
            engine / s->engines, engine % s->engines, array % s->arrays,
            cu % s->cus, simd % GPU_PC_SIMDS, i % s->slots
        };
    }
    for (unsigned i = 0; i < s->engines * s->arrays; i++) {
        s->units += s->dies * ctpop32(gpu_pc_cu_mask(s, i / s->arrays,
                                                     i % s->arrays));
    }
}

static void end_wave(GpuPcState *s, GpuPcWave *wave)
{
    gpu_pc_trap_preempt(s, wave);
    wave->valid = false;
    wave->process = NULL;
    wave->until = 0;
}

void gpu_pc_end_waves(GpuPcState *s, GpuPcProcess *process)
{
    for (unsigned i = 0; i < s->wave_count; i++) {
        if (s->waves[i].process == process) {
            end_wave(s, &s->waves[i]);
        }
    }
}

static void take_vmid(GpuPcState *s, GpuPcProcess *process)
{
    if (process->vmid) {
        gpu_pc_end_waves(s, process);
        s->vmid_owner[process->vmid] = NULL;
        process->vmid = 0;
    }
}

static void give_vmid(GpuPcState *s, GpuPcProcess *process, unsigned vmid)
{
    process->vmid = vmid;
    if (vmid) {
        s->vmid_owner[vmid] = process;
    }
}

/* Each of these returns NULL if there is no process to choose. */
static GpuPcProcess *pick_waiting(GpuPcState *s)
{
    GpuPcProcess *choices[GPU_PC_MAX_PROCESSES];
    unsigned count = 0;

    for (unsigned i = 0; i < GPU_PC_MAX_PROCESSES; i++) {
        if (s->processes[i].pasid && !s->processes[i].vmid) {
            choices[count++] = &s->processes[i];
        }
    }
    return count ? choices[gpu_pc_pick(s, count)] : NULL;
}

static GpuPcProcess *pick_running(GpuPcState *s, GpuPcProcess *except)
{
    GpuPcProcess *choices[GPU_PC_VMIDS];
    unsigned count = 0;

    for (unsigned vmid = 0; vmid < GPU_PC_VMIDS; vmid++) {
        GpuPcProcess *process = s->vmid_owner[vmid];

        if (process && process != except && process->total_weight) {
            choices[count++] = process;
        }
    }
    return count ? choices[gpu_pc_pick(s, count)] : NULL;
}

/* Give the free VMIDs to processes chosen at random. */
void gpu_pc_fill_vmids(GpuPcState *s)
{
    unsigned first = s->graphics ? 1 : GPU_PC_COMPUTE_VMID;
    unsigned end = s->graphics ? GPU_PC_COMPUTE_VMID : GPU_PC_VMIDS;

    end = MIN(end, first + MIN(s->vmids, s->concurrent));
    for (unsigned vmid = first; vmid < end; vmid++) {
        GpuPcProcess *process = pick_waiting(s);

        if (process && !s->vmid_owner[vmid]) {
            give_vmid(s, process, vmid);
        }
    }
}

/* Unmap all VMIDs, and give them to processes chosen at random. */
void gpu_pc_deal_vmids(GpuPcState *s)
{
    for (unsigned i = 0; i < GPU_PC_MAX_PROCESSES; i++) {
        take_vmid(s, &s->processes[i]);
    }
    gpu_pc_fill_vmids(s);
}

static const GpuPcRange *pick_range(GpuPcState *s, GpuPcProcess *process)
{
    uint64_t lot = g_rand_double(s->dice) * process->total_weight;
    const GpuPcRange *range = process->ranges;

    for (lot = MIN(lot, process->total_weight - 1); lot >= range->weight;) {
        lot -= range++->weight;
    }
    return range;
}

static void launch(GpuPcState *s, GpuPcWave *wave, GpuPcProcess *process,
                   int64_t now)
{
    const GpuPcRange *range = process ? pick_range(s, process) : &driver_code;

    end_wave(s, wave);
    wave->workgroup = gpu_pc_pick(s, 16);
    wave->vmid = process ? process->vmid : 0;
    wave->valid = true;
    wave->process = process;
    wave->pc = range->start + 4ULL * gpu_pc_pick(s, range->size / 4);
    wave->last_pc = range->start + range->size - 4;
    wave->until = now + GPU_PC_WAVE_LIFE_NS;
}

void gpu_pc_wave_update(GpuPcState *s, GpuPcWave *wave, int64_t now)
{
    GpuPcProcess *process;

    if (now >= s->slice_ends) {
        s->slice_ends = now + SLICE_NS;
        if (pick_waiting(s)) {
            gpu_pc_deal_vmids(s);
        }
    }
    if (now < wave->until || wave->stage != GPU_PC_TRAP_NONE) {
        return;
    }

    process = pick_running(s, NULL);
    if (process && gpu_pc_chance(s, s->occupancy)) {
        launch(s, wave, gpu_pc_chance(s, s->ownerless) ? NULL : process, now);
    } else {
        end_wave(s, wave);
        wave->until = process ? now + GPU_PC_WAVE_LIFE_NS : 0;
    }
}

/* The wave ends. Mostly another takes its place, of another process if any. */
void gpu_pc_reuse_slot(GpuPcState *s, GpuPcWave *wave, int64_t now)
{
    GpuPcProcess *other = pick_running(s, wave->process);

    if (gpu_pc_chance(s, s->occupancy)) {
        launch(s, wave, other ? other : wave->process, now);
    } else {
        end_wave(s, wave);
    }
}

/* Its VMID goes to another process, whose wave has the very same HW_ID. */
void gpu_pc_reuse_vmid(GpuPcState *s, GpuPcWave *wave, int64_t now)
{
    GpuPcProcess *loser = wave->process;
    GpuPcProcess *winner = pick_waiting(s) ?: pick_running(s, loser);
    unsigned workgroup = wave->workgroup, vmid, spare;

    /* A VMID that the guest has given out stays where it is. */
    if (!loser || !loser->pasid || !winner || !winner->pasid ||
        !winner->total_weight) {
        return;
    }
    vmid = loser->vmid;
    spare = winner->vmid;
    take_vmid(s, loser);
    take_vmid(s, winner);
    give_vmid(s, winner, vmid);
    give_vmid(s, loser, spare);

    launch(s, wave, winner, now);
    wave->workgroup = workgroup;
}

/* A PASID of 0 finds a free entry. */
GpuPcProcess *gpu_pc_find_process(GpuPcState *s, uint32_t pasid)
{
    for (unsigned i = 0; i < GPU_PC_MAX_PROCESSES; i++) {
        if (s->processes[i].pasid == pasid) {
            return &s->processes[i];
        }
    }
    return NULL;
}

void gpu_pc_remove_process(GpuPcState *s, GpuPcProcess *process)
{
    take_vmid(s, process);
    process->pasid = 0;
    process->total_weight = 0;
}

void gpu_pc_waves_reset(GpuPcState *s)
{
    for (unsigned i = 0; i < s->wave_count; i++) {
        s->waves[i] = (GpuPcWave) { .place = s->waves[i].place };
    }
    memset(s->processes, 0, sizeof(s->processes));
    memset(s->vmid_owner, 0, sizeof(s->vmid_owner));
    s->concurrent = GPU_PC_VMIDS;
}
