/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An engine that only switches contexts, and logs that as NVIDIA's FECS does
 *
 * gpu-ctxsw-fecs.c is the part that is NVIDIA's: the trace registers and the
 * records. gpu-ctxsw-sched.c decides when which context runs, and has registers
 * of our own. gpu-ctxsw.c has the clock and the properties. Two devices contain
 * this engine: the test device in gpu-ctxsw-pci.c, and the GP10B.
 *
 * Nothing happens between two looks at the device. Each access, and a coarse
 * timer, first plays all the switches that are due by the virtual clock.
 */

#ifndef HW_MISC_GPU_CTXSW_H
#define HW_MISC_GPU_CTXSW_H

#include "exec/memory.h"
#include "qemu/timer.h"

#define CTXSW_SLOTS         128
#define CTXSW_NONE          (-1)
#define CTXSW_RECORD_SIZE   128
#define CTXSW_TIMER_HZ      31250000
/* What a register reads as while its unit cannot answer */
#define CTXSW_NO_ANSWER     0xbadf1100
#define CTXSW_IMAGE_HEADER  0x100
#define CTXSW_IMAGE_MAGIC   0x600dc0de

/* Registers that the GP10B also has to know */
#define PTIMER_TIME_0       0x009400
#define PTIMER_TIME_1       0x009410
#define FB_FLUSH            0x070000
#define FECS_MAILBOX0       0x409040
#define FECS_MAILBOX1       0x409044
#define FECS_METHOD_DATA    0x409500
#define FECS_METHOD_PUSH    0x409504
#define   METHOD_FLUSH      0x3d
#define FECS_REPLY          0x409800
#define FECS_ERROR          0x409818
#define FECS_REPLY_CLEAR    0x409840
#define FECS_CURRENT        0x409b00
#define FECS_INT_STATUS     0x409c18
#define FECS_INT_CLEAR      0x409c20

#define IMAGE_CONTEXT_ID    0xf0
#define IMAGE_MAGIC         0xfc

enum { CTXSW_FULL_DROP, CTXSW_FULL_OVERWRITE };
enum {
    CTXSW_BAD_MAGIC, CTXSW_BAD_MISSING, CTXSW_BAD_FUTURE, CTXSW_BAD_PAST,
    CTXSW_BAD_ORDER, CTXSW_BAD_TAG,
};
enum { CTXSW_FAULT_NONE, CTXSW_FAULT_HANG, CTXSW_FAULT_MAILBOXES };
enum { CTXSW_EVENT_DONE = 1, CTXSW_EVENT_HUNG = 2 };

typedef struct CtxswContext {
    /* What the guest has set */
    uint64_t instance;
    uint64_t slice_ns;
    uint64_t slices;
    uint64_t preempt;

    bool bound;
    bool runnable;
    /* It is on the engine, and has been asked to leave. */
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

typedef struct CtxswState CtxswState;

/* What the device around the engine does */
typedef struct CtxswOps {
    /* Act on the engine's events. This follows every access. */
    void (*update)(CtxswState *s);
    /* Act on the commands that turn the power on and off. */
    void (*power)(CtxswState *s, bool on);
} CtxswOps;

struct CtxswState {
    const CtxswOps *ops;
    AddressSpace *memory;

    MemoryRegion sched_bar;
    QEMUTimer *timer;
    /* The virtual time up to which everything has been played */
    int64_t now;

    /* The scheduler */
    CtxswContext contexts[CTXSW_SLOTS];
    /* The slots that take turns, and the place in this list of the last turn */
    uint8_t runlist[CTXSW_SLOTS];
    int runlist_length;
    int last_turn;
    /* No new turn begins. */
    bool blocked;
    bool powered;
    bool hung;
    uint32_t events;
    int loaded;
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
    /* What FECS_CURRENT has while no context is loaded */
    uint32_t idle_current;
    /* The pointer of the context that last left the engine */
    uint32_t last_pointer;
    uint64_t reads;
    bool flushing;
    int64_t flush_end;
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
    bool stale;
    uint64_t full;
    uint64_t bad_at;
    uint64_t bad_kind;
    uint64_t late_ns;
    uint64_t lose_writes;
    uint64_t lose_reads;
    uint64_t flush_ns;
    uint64_t timer_hz;
    uint64_t fault;

    uint64_t switches;
    uint64_t dropped;
    uint64_t overflows;
    uint64_t unfinished;
    uint64_t accesses;
    uint64_t index_accesses;
    uint64_t misuses;
};

/* gpu-ctxsw.c */
void ctxsw_init(CtxswState *s, Object *device, const CtxswOps *ops);
void ctxsw_realize(CtxswState *s, AddressSpace *memory);
void ctxsw_enter(CtxswState *s);
void ctxsw_leave(CtxswState *s);

/* gpu-ctxsw-sched.c */
extern const MemoryRegionOps ctxsw_sched_ops;
void ctxsw_sched_play(CtxswState *s, int64_t until);
int64_t ctxsw_sched_next_event(CtxswState *s);
void ctxsw_sched_set_runlist(CtxswState *s, const uint8_t *slots, int length);
void ctxsw_sched_give_work(CtxswContext *context);
void ctxsw_sched_preempt(CtxswState *s, int slot);
void ctxsw_sched_hang(CtxswState *s);
void ctxsw_sched_stop(CtxswState *s);
void ctxsw_sched_reset(CtxswState *s);

/* gpu-ctxsw-fecs.c */
uint32_t ctxsw_fecs_read(CtxswState *s, hwaddr offset);
void ctxsw_fecs_write(CtxswState *s, hwaddr offset, uint32_t value);
void ctxsw_fecs_bind(CtxswState *s, CtxswContext *context, hwaddr image);
void ctxsw_fecs_log(CtxswState *s, const CtxswSwitch *sw);
int64_t ctxsw_fecs_land(CtxswState *s, int64_t until);
void ctxsw_fecs_set_timer(CtxswState *s, uint64_t value);
void ctxsw_fecs_retune(CtxswState *s);
void ctxsw_fecs_reset(CtxswState *s);

#endif
