/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The registers through which a guest reads waves and traps them
 *
 * Each generation puts its blocks at other bases, with the result that these
 * registers have the same offsets in all. What differs is their contents.
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "gpu-pc.h"
#include "gpu-pc-regs.h"

/* A planned change comes within this many reads of a probe's start. */
#define PROBE_READS     8
#define COMPUTE_VMIDS   (GPU_PC_VMIDS - GPU_PC_COMPUTE_VMID)

#define SELECTED(s, die, field) \
    FIELD_EX32((s)->selector[die], GRBM_GFX_INDEX, field)

static bool is_rdna(GpuPcState *s)
{
    return s->generation >= GPU_PC_GFX10_3;
}

static void begin_probe(GpuPcState *s, GpuPcWave *wave, int64_t now)
{
    gpu_pc_wave_update(s, wave, now);
    s->probe = (GpuPcProbe) {
        .wave = wave,
        .in_handler = wave->stage == GPU_PC_TRAP_HANDLER,
    };
    if (!wave->valid) {
        return;
    }

    if (gpu_pc_chance(s, s->vmid_reuse)) {
        s->probe.change = gpu_pc_reuse_vmid;
    } else if (gpu_pc_chance(s, s->slot_reuse)) {
        s->probe.change = gpu_pc_reuse_slot;
    } else {
        return;
    }
    s->probe.countdown = 1 + gpu_pc_pick(s, PROBE_READS);
}

/* Waves advance between two reads. */
static void continue_probe(GpuPcState *s, int64_t now)
{
    GpuPcProbe *probe = &s->probe;

    if (!probe->wave) {
        return;
    }
    if (!probe->change) {
        probe->wave->pc = MIN(probe->wave->pc + 4, probe->wave->last_pc);
    } else if (probe->countdown && !--probe->countdown) {
        probe->change(s, probe->wave, now);
        probe->in_handler &= probe->wave->stage == GPU_PC_TRAP_HANDLER;
    }
}

/* Dies can be scheduled apart, so a process has another VMID on each. */
static unsigned shift_vmid(unsigned vmid, unsigned by)
{
    if (vmid < GPU_PC_COMPUTE_VMID) {
        return vmid;
    }
    return GPU_PC_COMPUTE_VMID +
           (vmid - GPU_PC_COMPUTE_VMID + by) % COMPUTE_VMIDS;
}

uint32_t gpu_pc_hw_id(GpuPcState *s, GpuPcWave *wave)
{
    GpuPcPlace *place = &wave->place;
    uint32_t id = 0;

    if (is_rdna(s)) {
        id = FIELD_DP32(id, HW_ID1, SLOT, place->slot);
        id = FIELD_DP32(id, HW_ID1, SIMD, place->simd);
        id = FIELD_DP32(id, HW_ID1, WGP, place->cu);
        id = FIELD_DP32(id, HW_ID1, ARRAY, place->array);
        return FIELD_DP32(id, HW_ID1, ENGINE, place->engine);
    }
    id = FIELD_DP32(id, HW_ID, SLOT, place->slot);
    id = FIELD_DP32(id, HW_ID, SIMD, place->simd);
    id = FIELD_DP32(id, HW_ID, CU, place->cu);
    id = FIELD_DP32(id, HW_ID, ARRAY, place->array);
    id = FIELD_DP32(id, HW_ID, ENGINE, place->engine);
    id = FIELD_DP32(id, HW_ID, WORKGROUP, wave->workgroup);
    id = FIELD_DP32(id, HW_ID, VMID, shift_vmid(wave->vmid, place->die));
    return FIELD_DP32(id, HW_ID, ME, !s->graphics);
}

static uint32_t hw_id2(GpuPcState *s, GpuPcWave *wave)
{
    uint32_t id = FIELD_DP32(0, HW_ID2, ME, !s->graphics);

    id = FIELD_DP32(id, HW_ID2, WORKGROUP, wave->workgroup);
    return FIELD_DP32(id, HW_ID2, VMID, wave->vmid);
}

/* Return what a generation has behind an index. */
static WaveRegister wave_register(GpuPcState *s, unsigned index)
{
    static const uint16_t gfx9[WAVE_REGISTERS] = {
        [WAVE_STATUS] = 0x12, [WAVE_HW_ID] = 0x14,
        [WAVE_PC_LO] = 0x18, [WAVE_PC_HI] = 0x19,
    }, gfx10[WAVE_REGISTERS] = {
        [WAVE_STATUS] = 0x102, [WAVE_HW_ID] = 0x117, [WAVE_HW_ID2] = 0x118,
        [WAVE_PC_LO] = 0x108, [WAVE_PC_HI] = 0x109,
    }, gfx12[WAVE_REGISTERS] = {
        [WAVE_STATUS] = 0x102, [WAVE_HW_ID] = 0x117, [WAVE_HW_ID2] = 0x118,
        [WAVE_PC_LO] = 0x140, [WAVE_PC_HI] = 0x141, [WAVE_STATE_PRIV] = 0x104,
    };
    const uint16_t *indices = !is_rdna(s) ? gfx9 :
                              s->generation == GPU_PC_GFX12 ? gfx12 : gfx10;
    WaveRegister name = 0;

    while (name < WAVE_REGISTERS && (!index || indices[name] != index)) {
        name++;
    }
    return name;
}

static uint32_t read_wave(GpuPcState *s, GpuPcWave *wave, unsigned index)
{
    uint64_t pc = s->probe.in_handler ? wave->handler_pc : wave->pc;
    uint32_t status = R_SQ_WAVE_STATUS_TRAP_ENABLED_MASK;
    /* Every eighth instruction is a barrier, so the status changes too. */
    bool in_barrier = pc % 32 == 28 && s->generation != GPU_PC_GFX12;

    switch (wave_register(s, index)) {
    case WAVE_STATUS:
        status = FIELD_DP32(status, SQ_WAVE_STATUS, IN_BARRIER, in_barrier);
        status = FIELD_DP32(status, SQ_WAVE_STATUS, PRIV, s->probe.in_handler);
        return FIELD_DP32(status, SQ_WAVE_STATUS, VALID, wave->valid);
    case WAVE_STATE_PRIV:
        return 0;
    case WAVE_HW_ID:
        return gpu_pc_hw_id(s, wave);
    case WAVE_HW_ID2:
        return hw_id2(s, wave);
    case WAVE_PC_LO:
        return pc;
    case WAVE_PC_HI:
        return extract64(pc, 32, 16);
    default:
        qemu_log_mask(LOG_UNIMP, "gpu-pc: wave register 0x%x\n", index);
        return 0;
    }
}

/* The broadcast bits are for writes. A read goes by the numbers alone. */
static uint32_t read_indirect(GpuPcState *s, unsigned die, int64_t now)
{
    uint32_t request = s->indirect_index[die];
    unsigned instance = SELECTED(s, die, INSTANCE);
    GpuPcPlace place = {
        die, SELECTED(s, die, ENGINE), SELECTED(s, die, ARRAY)
    };
    GpuPcWave *wave;

    if (is_rdna(s)) {
        place.cu = instance / GPU_PC_SIMDS;
        place.simd = instance % GPU_PC_SIMDS;
        place.slot = FIELD_EX32(request, SQ_IND_INDEX, RDNA_SLOT);
    } else if (FIELD_EX32(request, SQ_IND_INDEX, FORCE_READ)) {
        place.cu = instance;
        place.simd = FIELD_EX32(request, SQ_IND_INDEX, SIMD);
        place.slot = FIELD_EX32(request, SQ_IND_INDEX, SLOT);
    } else {
        return SQ_JUNK;
    }

    wave = gpu_pc_wave(s, place);
    if (!wave) {
        return SQ_JUNK;
    }
    if (wave != s->probe.wave) {
        begin_probe(s, wave, now);
    }
    return read_wave(s, wave, FIELD_EX32(request, SQ_IND_INDEX, INDEX));
}

static uint32_t read_trap_status(GpuPcState *s)
{
    unsigned engine = SELECTED(s, 0, ENGINE), array = SELECTED(s, 0, ARRAY);

    if (engine >= s->engines || array >= s->arrays) {
        return SQ_JUNK;
    }
    if (s->overridden[engine][array]) {
        return R_SQ_HOSTTRAP_STATUS_OVERRIDE_MASK | 1;
    }
    return MIN(s->pending[engine][array], R_SQ_HOSTTRAP_STATUS_PENDING_MASK);
}

static uint32_t pasid_of(GpuPcState *s, unsigned vmid)
{
    return s->vmid_owner[vmid] ? s->vmid_owner[vmid]->pasid : 0;
}

static uint32_t read_atc_mapping(GpuPcState *s, unsigned vmid)
{
    if (s->generation != GPU_PC_GFX9 || vmid < GPU_PC_COMPUTE_VMID ||
        !pasid_of(s, vmid)) {
        return 0;
    }
    return R_ATC_VMID_PASID_MAPPING_VALID_MASK | pasid_of(s, vmid);
}

static uint32_t read_ih_mapping(GpuPcState *s, unsigned vmid)
{
    if (s->generation != GPU_PC_GFX9_4_3 || vmid < GPU_PC_COMPUTE_VMID) {
        return pasid_of(s, vmid);
    }
    /* Of each four banks, the second and the third are those of two dies. */
    for (unsigned die = 0; die < s->dies; die++) {
        if (s->mapping_bank == die / 2 * 4 + 1 + die % 2) {
            return pasid_of(s, shift_vmid(vmid, COMPUTE_VMIDS - die));
        }
    }
    return 0;
}

static uint32_t spoil(GpuPcState *s, uint32_t value)
{
    return gpu_pc_chance(s, s->junk) ? SQ_JUNK : value;
}

bool gpu_pc_has_register(GpuPcState *s, hwaddr offset)
{
    switch (offset) {
    case A_ATC_VMID_PASID_MAPPING ... A_ATC_VMID_PASID_MAPPING + 4 * 15:
    case A_IH_VMID_LUT ... A_IH_VMID_LUT + 4 * 15:
        return true;
    case A_IH_VMID_LUT_INDEX:
        return s->generation == GPU_PC_GFX9_4_3;
    case A_SQ_HOSTTRAP_STATUS:
    case A_SQ_CMD:
        return s->generation == GPU_PC_GFX9;
    }
    switch (offset % GPU_PC_DIE_STRIDE) {
    case A_GRBM_GFX_INDEX:
    case A_SQ_IND_INDEX:
    case A_SQ_IND_DATA:
        return offset / GPU_PC_DIE_STRIDE < s->dies;
    default:
        return false;
    }
}

static uint32_t read_register(GpuPcState *s, hwaddr offset, int64_t now)
{
    unsigned die = offset / GPU_PC_DIE_STRIDE;

    switch (offset %= GPU_PC_DIE_STRIDE) {
    case A_GRBM_GFX_INDEX:
        return s->selector[die];
    case A_SQ_IND_INDEX:
        return s->indirect_index[die];
    case A_SQ_IND_DATA:
        return spoil(s, read_indirect(s, die, now));
    case A_SQ_HOSTTRAP_STATUS:
        return spoil(s, read_trap_status(s));
    case A_ATC_VMID_PASID_MAPPING ... A_ATC_VMID_PASID_MAPPING + 4 * 15:
        return read_atc_mapping(s, (offset - A_ATC_VMID_PASID_MAPPING) / 4);
    case A_IH_VMID_LUT ... A_IH_VMID_LUT + 4 * 15:
        return read_ih_mapping(s, (offset - A_IH_VMID_LUT) / 4);
    case A_IH_VMID_LUT_INDEX:
        return s->mapping_bank;
    default:
        return 0;
    }
}

uint32_t gpu_pc_read(GpuPcState *s, hwaddr offset, int64_t now)
{
    uint32_t value;

    gpu_pc_traps_advance(s, now);
    value = read_register(s, offset, now);
    continue_probe(s, now);
    return gpu_pc_chance(s, s->ones) ? UINT32_MAX : value;
}

static bool array_is_selected(GpuPcState *s, unsigned engine, unsigned array)
{
    return (SELECTED(s, 0, ALL_ENGINES) || SELECTED(s, 0, ENGINE) == engine) &&
           (SELECTED(s, 0, ALL_ARRAYS) || SELECTED(s, 0, ARRAY) == array);
}

static void trap_array(GpuPcState *s, unsigned engine, unsigned array,
                       uint32_t command, int64_t now)
{
    for (unsigned cu = 0; cu < s->cus; cu++) {
        GpuPcWave *wave = gpu_pc_wave(s, (GpuPcPlace) {
            0, engine, array, cu, FIELD_EX32(command, SQ_CMD, SIMD),
            FIELD_EX32(command, SQ_CMD, SLOT)
        });

        if (!wave || (!SELECTED(s, 0, ALL_INSTANCES) &&
                      SELECTED(s, 0, INSTANCE) != cu)) {
            continue;
        }
        gpu_pc_wave_update(s, wave, now);
        if (!FIELD_EX32(command, SQ_CMD, CHECK_VMID) ||
            FIELD_EX32(command, SQ_CMD, VMID) == wave->vmid) {
            gpu_pc_trap(s, wave, now);
        }
    }
    s->overridden[engine][array] |= gpu_pc_chance(s, s->override);
}

static void write_command(GpuPcState *s, uint32_t command, int64_t now)
{
    s->commands++;
    /* The second-level handler samples only if the trap has an id. */
    if (FIELD_EX32(command, SQ_CMD, COMMAND) != SQ_CMD_TRAP ||
        FIELD_EX32(command, SQ_CMD, MODE) != SQ_CMD_MODE_SINGLE ||
        !FIELD_EX32(command, SQ_CMD, DATA)) {
        qemu_log_mask(LOG_UNIMP, "gpu-pc: SQ_CMD 0x%x\n", command);
        return;
    }
    for (unsigned i = 0; i < s->engines * s->arrays; i++) {
        if (array_is_selected(s, i / s->arrays, i % s->arrays)) {
            trap_array(s, i / s->arrays, i % s->arrays, command, now);
        }
    }
}

static void write_trap_status(GpuPcState *s, uint32_t value)
{
    for (unsigned i = 0; i < s->engines * s->arrays; i++) {
        if (array_is_selected(s, i / s->arrays, i % s->arrays) &&
            FIELD_EX32(value, SQ_HOSTTRAP_STATUS, OVERRIDE)) {
            s->overridden[i / s->arrays][i % s->arrays] = false;
        }
    }
}

void gpu_pc_write(GpuPcState *s, hwaddr offset, uint32_t value, int64_t now)
{
    unsigned die = offset / GPU_PC_DIE_STRIDE;

    gpu_pc_traps_advance(s, now);
    switch (offset % GPU_PC_DIE_STRIDE) {
    case A_GRBM_GFX_INDEX:
        s->selector[die] = value;
        s->probe.wave = NULL;
        break;
    case A_SQ_IND_INDEX:
        s->indirect_index[die] = value;
        break;
    case A_IH_VMID_LUT_INDEX:
        s->mapping_bank = value;
        break;
    case A_SQ_CMD:
        write_command(s, value, now);
        break;
    case A_SQ_HOSTTRAP_STATUS:
        write_trap_status(s, value);
        break;
    }
}
