/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * gpu-pc: which process has which VMID, and which wave is in which slot
 *
 * Nothing runs in the background. A slot is brought up to date when the guest
 * looks at it, by drawing the wave that it would hold by then.
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "gpu-pc.h"
#include "gpu-pc-regs.h"

#define WAVE_LIFE_NS    (50 * SCALE_US)
#define SLICE_NS        (500 * SCALE_US)
#define ADDRESS_LIMIT   (1ULL << 48)

/* What SUBMIT reads, little-endian. Its ranges follow it. */
typedef struct GpuPcWork {
    uint32_t pasid;
    uint32_t count;
    uint64_t trap_data;
} GpuPcWork;

static const GpuPcRange driver_code = { .start = 0x100000, .size = 0x100 };

uint32_t gpu_pc_cu_mask(GpuPcState *s, unsigned engine, unsigned array)
{
    uint32_t mask = MAKE_64BIT_MASK(0, s->cus);

    if (engine >= s->engines || array >= s->arrays) {
        return 0;
    }
    if (s->harvest) {
        mask &= ~BIT((engine * s->arrays + array) % s->cus);
    }
    return mask;
}

/* Return NULL if there is no such slot. */
GpuPcWave *gpu_pc_wave(GpuPcState *s, unsigned engine, unsigned array,
                       unsigned cu, unsigned simd, unsigned slot)
{
    unsigned unit = (engine * s->arrays + array) * s->cus + cu;

    if (cu >= s->cus || slot >= s->slots ||
        !(gpu_pc_cu_mask(s, engine, array) & BIT(cu))) {
        return NULL;
    }
    return &s->waves[(unit * GPU_PC_SIMDS + simd) * s->slots + slot];
}

void gpu_pc_waves_init(GpuPcState *s)
{
    s->wave_count = s->engines * s->arrays * s->cus * GPU_PC_SIMDS * s->slots;
    s->waves = g_new0(GpuPcWave, s->wave_count);

    for (unsigned i = 0; i < s->wave_count; i++) {
        unsigned simd = i / s->slots;
        unsigned cu = simd / GPU_PC_SIMDS;
        unsigned array = cu / s->cus;
        uint32_t place = 0;

        place = FIELD_DP32(place, HW_ID, SLOT, i % s->slots);
        place = FIELD_DP32(place, HW_ID, SIMD, simd % GPU_PC_SIMDS);
        place = FIELD_DP32(place, HW_ID, CU, cu % s->cus);
        place = FIELD_DP32(place, HW_ID, ARRAY, array % s->arrays);
        place = FIELD_DP32(place, HW_ID, ENGINE, array / s->arrays);
        s->waves[i].place = place;
    }
}

static void end_wave(GpuPcState *s, GpuPcWave *wave)
{
    gpu_pc_trap_preempt(s, wave);
    wave->valid = false;
    wave->process = NULL;
    wave->until = 0;
}

static void take_vmid(GpuPcState *s, GpuPcProcess *process)
{
    if (!process->vmid) {
        return;
    }
    for (unsigned i = 0; i < s->wave_count; i++) {
        if (s->waves[i].process == process) {
            end_wave(s, &s->waves[i]);
        }
    }
    s->vmid_owner[process->vmid] = NULL;
    process->vmid = 0;
}

static void give_vmid(GpuPcState *s, GpuPcProcess *process, unsigned vmid)
{
    process->vmid = vmid;
    if (vmid) {
        s->vmid_owner[vmid] = process;
    }
}

typedef enum Among { WAITING = 1, RESIDENT = 2 } Among;

/* Choose a process other than one, or return NULL if there is none. */
static GpuPcProcess *pick_process(GpuPcState *s, Among among,
                                  GpuPcProcess *except)
{
    GpuPcProcess *choices[GPU_PC_MAX_PROCESSES];
    unsigned count = 0;

    for (unsigned i = 0; i < GPU_PC_MAX_PROCESSES; i++) {
        GpuPcProcess *process = &s->processes[i];

        if (process->pasid && process != except &&
            among & (process->vmid ? RESIDENT : WAITING)) {
            choices[count++] = process;
        }
    }
    return count ? choices[gpu_pc_pick(s, count)] : NULL;
}

static void fill_vmids(GpuPcState *s)
{
    unsigned first = s->graphics ? 1 : GPU_PC_COMPUTE_VMID;
    unsigned end = s->graphics ? GPU_PC_COMPUTE_VMID : GPU_PC_VMIDS;

    for (unsigned vmid = first; vmid < MIN(first + s->vmids, end); vmid++) {
        GpuPcProcess *process = pick_process(s, WAITING, NULL);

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
    fill_vmids(s);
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
    uint32_t id = FIELD_DP32(wave->place, HW_ID, ME, !s->graphics);

    end_wave(s, wave);
    id = FIELD_DP32(id, HW_ID, WORKGROUP, gpu_pc_pick(s, 16));
    wave->hw_id = FIELD_DP32(id, HW_ID, VMID, process ? process->vmid : 0);
    wave->valid = true;
    wave->process = process;
    wave->pc = range->start + 4ULL * gpu_pc_pick(s, range->size / 4);
    wave->last_pc = range->start + range->size - 4;
    wave->until = now + WAVE_LIFE_NS;
}

void gpu_pc_wave_update(GpuPcState *s, GpuPcWave *wave, int64_t now)
{
    GpuPcProcess *process;

    if (now >= s->slice_ends) {
        s->slice_ends = now + SLICE_NS;
        if (pick_process(s, WAITING, NULL)) {
            gpu_pc_deal_vmids(s);
        }
    }
    if (now < wave->until || wave->stage != GPU_PC_TRAP_NONE) {
        return;
    }

    process = pick_process(s, RESIDENT, NULL);
    if (process && gpu_pc_chance(s, s->occupancy)) {
        launch(s, wave, gpu_pc_chance(s, s->ownerless) ? NULL : process, now);
    } else {
        end_wave(s, wave);
        wave->until = process ? now + WAVE_LIFE_NS : 0;
    }
}

/* The wave ends. Mostly another takes its place, of another process if any. */
void gpu_pc_reuse_slot(GpuPcState *s, GpuPcWave *wave, int64_t now)
{
    GpuPcProcess *other = pick_process(s, RESIDENT, wave->process);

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
    GpuPcProcess *winner = pick_process(s, WAITING | RESIDENT, loser);
    uint32_t hw_id = wave->hw_id;
    unsigned vmid, spare;

    if (!loser || !winner) {
        return;
    }
    vmid = loser->vmid;
    spare = winner->vmid;
    take_vmid(s, loser);
    take_vmid(s, winner);
    give_vmid(s, winner, vmid);
    give_vmid(s, loser, spare);

    launch(s, wave, winner, now);
    wave->hw_id = hw_id;
}

static GpuPcProcess *find_process(GpuPcState *s, uint32_t pasid)
{
    for (unsigned i = 0; i < GPU_PC_MAX_PROCESSES; i++) {
        if (s->processes[i].pasid == pasid) {
            return &s->processes[i];
        }
    }
    return NULL;
}

static bool read_work(GpuPcState *s, uint64_t address, GpuPcProcess *process)
{
    PCIDevice *pci = PCI_DEVICE(s);
    GpuPcWork work;
    uint32_t count;

    if (pci_dma_read(pci, address, &work, sizeof(work))) {
        return false;
    }
    process->pasid = le32_to_cpu(work.pasid);
    process->trap_data = le64_to_cpu(work.trap_data);
    count = le32_to_cpu(work.count);
    if (!process->pasid || process->pasid > UINT16_MAX ||
        count > GPU_PC_MAX_RANGES ||
        pci_dma_read(pci, address + sizeof(work), process->ranges,
                     count * sizeof(GpuPcRange))) {
        return false;
    }

    for (GpuPcRange *r = process->ranges; r < process->ranges + count; r++) {
        le64_to_cpus(&r->start);
        le32_to_cpus(&r->size);
        le32_to_cpus(&r->weight);
        if (!r->size || !r->weight || (r->start | r->size) % 4 ||
            r->start > ADDRESS_LIMIT - r->size) {
            return false;
        }
        process->total_weight += r->weight;
    }
    return true;
}

/* Replace the work of an address space. With no ranges, it has none. */
bool gpu_pc_submit(GpuPcState *s, uint64_t address)
{
    g_autofree GpuPcProcess *wanted = g_new0(GpuPcProcess, 1);
    GpuPcProcess *process;

    if (!read_work(s, address, wanted)) {
        qemu_log_mask(LOG_GUEST_ERROR, "gpu-pc: malformed work\n");
        return false;
    }

    process = find_process(s, wanted->pasid);
    if (process) {
        take_vmid(s, process);
        process->pasid = 0;
    }
    if (wanted->total_weight) {
        process = find_process(s, 0);
        if (!process) {
            return false;
        }
        *process = *wanted;
    }
    fill_vmids(s);
    return true;
}

void gpu_pc_waves_reset(GpuPcState *s)
{
    for (unsigned i = 0; i < s->wave_count; i++) {
        s->waves[i] = (GpuPcWave) { .place = s->waves[i].place };
    }
    memset(s->processes, 0, sizeof(s->processes));
    memset(s->vmid_owner, 0, sizeof(s->vmid_owner));
}
