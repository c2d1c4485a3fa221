/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A GPU that only switches contexts, and logs that as NVIDIA's FECS does
 *
 * gpu-ctxsw-fecs.c is the part that is NVIDIA's: BAR 0 and the records.
 * gpu-ctxsw-sched.c decides when which context runs, through a BAR 2 of our
 * own. gpu-ctxsw.c is the PCI device around them.
 *
 * Nothing happens between two looks at the device. Each access, and a coarse
 * timer, first plays all the switches that are due by the virtual clock.
 */

#ifndef HW_MISC_GPU_CTXSW_H
#define HW_MISC_GPU_CTXSW_H

#include "hw/pci/pci_device.h"
#include "qemu/timer.h"

#define CTXSW_SLOTS         64
#define CTXSW_NONE          (-1)
#define CTXSW_RECORD_SIZE   128
#define CTXSW_TIMER_HZ      31250000

enum { CTXSW_FULL_DROP, CTXSW_FULL_OVERWRITE };
enum {
    CTXSW_BAD_MAGIC, CTXSW_BAD_MISSING, CTXSW_BAD_FUTURE, CTXSW_BAD_PAST,
    CTXSW_BAD_ORDER, CTXSW_BAD_TAG,
};
enum { CTXSW_FAULT_NONE, CTXSW_FAULT_HANG, CTXSW_FAULT_MAILBOXES };

typedef struct CtxswContext {
    /* What the guest has set */
    uint64_t instance;
    uint64_t slice_ns;
    uint64_t slices;
    uint64_t preempt;

    bool bound;
    bool runnable;
    bool leaving;
    bool done;
    bool failed;

    /* From the header of its image */
    uint32_t id;
    uint32_t ring_records;
    uint64_t ring_address;

    uint64_t loads;
    uint64_t resident_ns;
    uint64_t first_start;
    uint64_t last_start;
} CtxswContext;

/* A switch, with the virtual time of each step */
typedef struct CtxswSwitch {
    int from;
    int to;
    int64_t request;
    int64_t ack;
    int64_t save_end;
    int64_t restore_start;
    int64_t end;
} CtxswSwitch;

#define TYPE_GPU_CTXSW "gpu-ctxsw"
OBJECT_DECLARE_SIMPLE_TYPE(CtxswState, GPU_CTXSW)

struct CtxswState {
    PCIDevice parent_obj;

    MemoryRegion fecs_bar;
    MemoryRegion sched_bar;
    QEMUTimer *timer;
    /* The virtual time up to which everything has been played */
    int64_t now;

    /* The scheduler */
    CtxswContext contexts[CTXSW_SLOTS];
    bool powered;
    bool hung;
    uint32_t events;
    int loaded;
    int last_turn;
    int64_t slice_end;
    bool switching;
    CtxswSwitch under_way;

    /* FECS */
    uint32_t write_index;
    uint32_t mailbox1;
    uint32_t reply;
    uint32_t error;
    uint32_t interrupts;
    uint32_t next_id;
    bool flushing;
    bool overflowing;
    /* Records in the ring that the reader has not released */
    uint32_t unread;
    uint32_t ring_records;
    GQueue late_records;
    /* PTIMER read ptimer_base at the virtual time ptimer_since. */
    uint64_t ptimer_base;
    int64_t ptimer_since;
    uint64_t ptimer_hz;

    /* Properties */
    uint64_t records;
    bool enable_bit;
    bool coherent;
    bool autosleep;
    bool silent;
    bool vanish;
    uint64_t full;
    uint64_t bad_at;
    uint64_t bad_kind;
    uint64_t late_ns;
    uint64_t lose_writes;
    uint64_t timer_hz;
    uint64_t fault;

    uint64_t switches;
    uint64_t dropped;
    uint64_t overflows;
    uint64_t accesses;
    uint64_t misuses;
};

/* gpu-ctxsw.c */
void ctxsw_enter(CtxswState *s);
void ctxsw_leave(CtxswState *s);

/* gpu-ctxsw-sched.c */
extern const MemoryRegionOps ctxsw_sched_ops;
void ctxsw_sched_play(CtxswState *s, int64_t until);
int64_t ctxsw_sched_next_event(CtxswState *s);
void ctxsw_sched_hang(CtxswState *s);
void ctxsw_sched_reset(CtxswState *s);

/* gpu-ctxsw-fecs.c */
extern const MemoryRegionOps ctxsw_fecs_ops;
void ctxsw_fecs_bind(CtxswState *s, CtxswContext *context);
void ctxsw_fecs_log(CtxswState *s, const CtxswSwitch *sw);
int64_t ctxsw_fecs_land(CtxswState *s, int64_t until);
void ctxsw_fecs_set_timer(CtxswState *s, uint64_t value);
void ctxsw_fecs_retune(CtxswState *s);
void ctxsw_fecs_reset(CtxswState *s);

#endif
