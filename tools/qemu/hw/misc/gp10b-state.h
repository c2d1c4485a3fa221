/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * NVIDIA's GP10B, the GPU of the Tegra X2, as far as Linux's nouveau uses it
 *
 * It runs no firmware and no shader. gp10b.c is the device, gp10b-pmu.c answers
 * for the secure boot, gp10b-mmu.c walks the page tables, gp10b-fifo.c has the
 * channels and the runlist, gp10b-pbdma.c reads a channel's commands, and
 * gp10b-gr.c starts the graphics engine, which is that of gpu-ctxsw.h.
 *
 * A register that none of them knows keeps what is written to it.
 */

#ifndef HW_MISC_GP10B_STATE_H
#define HW_MISC_GP10B_STATE_H

#include "hw/misc/gp10b.h"
#include "hw/sysbus.h"
#include "gpu-ctxsw.h"

/* A channel's number is its slot in the engine. */
#define GP10B_CHANNELS      CTXSW_SLOTS
#define GP10B_DMEM_SIZE     0x6000
#define GP10B_NOT_MAPPED    ((hwaddr)-1)

/* The falcons, NVIDIA's microcontrollers, that the PMU starts for the driver */
#define GP10B_FALCON_FECS   BIT(2)

typedef struct Gp10bChannel {
    hwaddr instance;
    bool enabled;
    /* The number of its group in the runlist, if it is listed */
    bool listed;
    uint32_t group;

    /* The next entry of its ring, and what is left of the last */
    uint32_t gp_get;
    uint64_t push;
    uint32_t push_words;
    /* The method that the next word of data is for, and how many are left */
    uint32_t header;
    uint32_t method;
    uint32_t count;
    bool faulted;

    uint32_t semaphore[3];
    uint32_t scratch[5];
} Gp10bChannel;

typedef struct Gp10bFifo {
    Gp10bChannel channels[GP10B_CHANNELS];
    uint8_t runlist[GP10B_CHANNELS];
    int runlist_length;
    uint32_t interrupts;
    uint32_t faults;
    /* A timeout has stopped the scheduler. */
    bool stopped;
    /* A channel may have commands that it can go on with. */
    bool rung;
} Gp10bFifo;

typedef struct Gp10bPmu {
    uint8_t dmem[GP10B_DMEM_SIZE];
    uint32_t dmem_address;
    uint32_t interrupts;
    uint32_t bind_state;
    /* The secure boot has checked the firmware. */
    bool verified;
    uint32_t command_tail;
    uint32_t message_head;
} Gp10bPmu;

OBJECT_DECLARE_SIMPLE_TYPE(Gp10bState, GP10B)

struct Gp10bState {
    SysBusDevice parent_obj;

    MemoryRegion bar0;
    MemoryRegion bar1;
    MemoryRegion pmc;
    qemu_irq irq;
    GHashTable *registers;
    /* The board's power domain is on. */
    bool powered;
    uint32_t interrupt_mask;

    Gp10bPmu pmu;
    Gp10bFifo fifo;
    /* The falcons that the PMU has loaded since GR was last reset */
    uint32_t loaded_falcons;
    /* When the golden context will have been saved, or 0 */
    int64_t golden_end;
    CtxswState engine;

    uint64_t l2_operations;
    uint64_t unpowered;
};

static inline uint32_t gp10b_stored(Gp10bState *g, hwaddr offset)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(g->registers,
                                                GUINT_TO_POINTER(offset)));
}

static inline void gp10b_store(Gp10bState *g, hwaddr offset, uint32_t value)
{
    g_hash_table_insert(g->registers, GUINT_TO_POINTER(offset),
                        GUINT_TO_POINTER(value));
}

/* A register points to memory with a page number in its low 28 bits. */
static inline hwaddr gp10b_pointer(uint32_t value)
{
    return (hwaddr)extract32(value, 0, 28) << 12;
}

/* gp10b-mmu.c */
uint32_t gp10b_load(Gp10bState *g, hwaddr address);
uint64_t gp10b_load_64(Gp10bState *g, hwaddr address);
void gp10b_put(Gp10bState *g, hwaddr address, uint32_t value);
hwaddr gp10b_translate(Gp10bState *g, hwaddr instance, uint64_t address);

/* gp10b-pmu.c */
uint32_t gp10b_pmu_read(Gp10bState *g, hwaddr offset);
void gp10b_pmu_write(Gp10bState *g, hwaddr offset, uint32_t value);

/* gp10b-fifo.c */
uint32_t gp10b_fifo_read(Gp10bState *g, hwaddr offset);
void gp10b_fifo_write(Gp10bState *g, hwaddr offset, uint32_t value);
bool gp10b_fifo_update(Gp10bState *g);

/* gp10b-pbdma.c */
#define GP10B_FIFO_NONSTALL BIT(31)
void gp10b_pbdma_run(Gp10bState *g, int number);

/* gp10b-gr.c */
uint32_t gp10b_gr_read(Gp10bState *g, hwaddr offset);
void gp10b_gr_write(Gp10bState *g, hwaddr offset, uint32_t value);
void gp10b_gr_launch(Gp10bState *g, int number);
void gp10b_gr_reset(Gp10bState *g);

#endif
