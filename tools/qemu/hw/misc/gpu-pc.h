/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The waves of an AMD GPU and their registers, which the test device gpu-pc
 * and the MI210 share
 *
 * Documentation/pmukit/gpu-models.rst specifies both devices.
 */
#ifndef HW_MISC_GPU_PC_H
#define HW_MISC_GPU_PC_H

#include "hw/pci/pci_device.h"
#include "qemu/queue.h"
#include "qemu/timer.h"

#define TYPE_GPU_PC_BASE "gpu-pc-base"
OBJECT_DECLARE_SIMPLE_TYPE(GpuPcState, GPU_PC_BASE)

#define GPU_PC_MAX_DIES         8
#define GPU_PC_MAX_ENGINES      8
#define GPU_PC_MAX_ARRAYS       2
#define GPU_PC_MAX_CUS          16
#define GPU_PC_SIMDS            4
#define GPU_PC_MAX_SLOTS        16
#define GPU_PC_VMIDS            16
#define GPU_PC_COMPUTE_VMID     3
#define GPU_PC_MAX_PROCESSES    32
#define GPU_PC_MAX_RANGES       256
#define GPU_PC_TICK_NS          10
#define GPU_PC_WAVE_LIFE_NS     (50 * SCALE_US)

typedef enum GpuPcGeneration {
    GPU_PC_GFX9,
    GPU_PC_GFX9_4_3,
    GPU_PC_GFX10_3,
    GPU_PC_GFX11,
    GPU_PC_GFX12,
} GpuPcGeneration;

typedef struct GpuPcRange {
    uint64_t start;
    uint32_t size;
    uint32_t weight;
} GpuPcRange;

/* An address space. It has waves while it has a VMID and some weight. */
typedef struct GpuPcProcess {
    /* 0 for a free entry, and for one whose VMID the guest has chosen */
    uint32_t pasid;
    /* 0 while it waits for one */
    unsigned vmid;
    /* The address of its first-level trap handler's data, or 0 */
    uint64_t trap_data;
    uint64_t page_table;
    uint64_t total_weight;
    GpuPcRange ranges[GPU_PC_MAX_RANGES];
} GpuPcProcess;

typedef struct GpuPcPlace {
    uint8_t die, engine, array, cu, simd, slot;
} GpuPcPlace;

typedef enum GpuPcTrapStage {
    GPU_PC_TRAP_NONE,
    GPU_PC_TRAP_PENDING,
    GPU_PC_TRAP_HANDLER,
} GpuPcTrapStage;

/* A wave slot. When its wave ends, the registers keep their values. */
typedef struct GpuPcWave {
    GpuPcPlace place;
    uint8_t vmid, workgroup;
    bool valid;
    /* NULL for a wave of the GPU's driver, in VMID 0 */
    GpuPcProcess *process;
    uint64_t pc;
    uint64_t last_pc;
    /* When the slot is next given out */
    int64_t until;

    GpuPcTrapStage stage;
    int64_t stage_ends;
    int64_t trapped_at;
    uint64_t trapped_pc;
    uint64_t handler_pc;
    /* Where its sample goes, and the count to raise then; 0 if it has none */
    uint64_t sample_address;
    uint64_t count_address;
    QTAILQ_ENTRY(GpuPcWave) in_flight;
} GpuPcWave;

/* A run of reads of one slot, during which it changes at most once */
typedef struct GpuPcProbe {
    GpuPcWave *wave;
    bool in_handler;
    /* Reads left until the change, or 0 if none is to come */
    unsigned countdown;
    void (*change)(GpuPcState *s, GpuPcWave *wave, int64_t now);
} GpuPcProbe;

struct GpuPcState {
    PCIDevice parent_obj;

    /* The device sets these before gpu_pc_realize(). */
    uint32_t generation, dies, engines, arrays, cus, slots;
    /* A bit for each array that lacks one compute unit */
    uint32_t harvested;
    /* Return NULL if a process has no memory there. Only traps need this. */
    void *(*map)(GpuPcState *s, GpuPcProcess *process, uint64_t address);
    /* The device has left the bus, or is back. */
    void (*vanished_changed)(GpuPcState *s);

    /* Properties that are live */
    uint32_t vmids;
    uint32_t occupancy, ownerless;
    uint32_t junk, ones, slot_reuse, vmid_reuse, override;
    uint32_t trap_ns, handler_ns;
    bool graphics, vanished;

    /* Properties that count */
    uint32_t units;
    uint64_t reads, accesses, commands, handled, unprepared;

    GRand *dice;
    int64_t clock_zero;
    uint32_t selector[GPU_PC_MAX_DIES];
    uint32_t indirect_index[GPU_PC_MAX_DIES];
    uint32_t mapping_bank;

    /* Those that the model gives VMIDs to, and how many of them at a time */
    GpuPcProcess processes[GPU_PC_MAX_PROCESSES];
    unsigned concurrent;
    GpuPcProcess *vmid_owner[GPU_PC_VMIDS];
    int64_t slice_ends;
    GpuPcWave *waves;
    unsigned wave_count;
    GpuPcProbe probe;

    QTAILQ_HEAD(, GpuPcWave) traps;
    QEMUTimer *trap_timer;
    int64_t next_trap;
    uint32_t pending[GPU_PC_MAX_ENGINES][GPU_PC_MAX_ARRAYS];
    bool overridden[GPU_PC_MAX_ENGINES][GPU_PC_MAX_ARRAYS];
    uint32_t in_handler;
};

static inline unsigned gpu_pc_pick(GpuPcState *s, unsigned choices)
{
    return g_rand_int_range(s->dice, 0, choices);
}

static inline bool gpu_pc_chance(GpuPcState *s, uint32_t percent)
{
    return percent && gpu_pc_pick(s, 100) < percent;
}

static inline uint64_t gpu_pc_clock(GpuPcState *s, int64_t time)
{
    return (time - s->clock_zero) / GPU_PC_TICK_NS;
}

/* gpu-pc-base.c */
bool gpu_pc_realize(GpuPcState *s, Error **errp);
void gpu_pc_exit(PCIDevice *pci);
void gpu_pc_reset(GpuPcState *s);

/* gpu-pc-sq.c. Offsets are in bytes. */
bool gpu_pc_has_register(GpuPcState *s, hwaddr offset);
uint32_t gpu_pc_read(GpuPcState *s, hwaddr offset, int64_t now);
void gpu_pc_write(GpuPcState *s, hwaddr offset, uint32_t value, int64_t now);
uint32_t gpu_pc_hw_id(GpuPcState *s, GpuPcWave *wave);

/* gpu-pc-waves.c */
void gpu_pc_waves_init(GpuPcState *s);
uint32_t gpu_pc_cu_mask(GpuPcState *s, unsigned engine, unsigned array);
GpuPcWave *gpu_pc_wave(GpuPcState *s, GpuPcPlace place);
void gpu_pc_wave_update(GpuPcState *s, GpuPcWave *wave, int64_t now);
void gpu_pc_reuse_slot(GpuPcState *s, GpuPcWave *wave, int64_t now);
void gpu_pc_reuse_vmid(GpuPcState *s, GpuPcWave *wave, int64_t now);
void gpu_pc_deal_vmids(GpuPcState *s);
void gpu_pc_fill_vmids(GpuPcState *s);
GpuPcProcess *gpu_pc_find_process(GpuPcState *s, uint32_t pasid);
void gpu_pc_remove_process(GpuPcState *s, GpuPcProcess *process);
void gpu_pc_end_waves(GpuPcState *s, GpuPcProcess *process);
void gpu_pc_waves_reset(GpuPcState *s);

/* gpu-pc-traps.c */
void gpu_pc_traps_init(GpuPcState *s);
void gpu_pc_trap(GpuPcState *s, GpuPcWave *wave, int64_t now);
void gpu_pc_traps_advance(GpuPcState *s, int64_t now);
void gpu_pc_trap_preempt(GpuPcState *s, GpuPcWave *wave);
void gpu_pc_traps_reset(GpuPcState *s);

#endif
