/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * gp10b: channels, the runlist, preemption, and the steps of a recovery
 *
 * A channel is a queue of commands. The runlist names the groups of channels
 * that take turns on the engine.
 */

#include "qemu/osdep.h"
#include "gp10b-state.h"

#define FIFO_PBDMA_COUNT    0x002004
#define FIFO_CHANNEL_COUNT  0x002008
#define FIFO_INT_STATUS     0x002100
#define FIFO_INT_ENABLE     0x002140
#define   INT_SCHED_ERROR   BIT(8)
#define   INT_MMU_FAULT     BIT(28)
#define FIFO_RUNLIST_BASE   0x002270
#define FIFO_RUNLIST_SUBMIT 0x002274
#define FIFO_PBDMA_RUNLISTS 0x002390
#define FIFO_SCHED_ERROR    0x00254c
#define   SWITCH_TIMEOUT    0x0a
#define FIFO_FAULTED_UNITS  0x00259c
#define FIFO_SCHED_RESUME   0x00262c
#define FIFO_SCHED_DISABLE  0x002630
#define FIFO_PREEMPT        0x002634
#define   PREEMPT_PENDING   BIT(20)
#define   PREEMPT_GROUP     BIT(24)
#define FIFO_ENGINE_STATUS  0x002640
#define   STATUS_IS_GROUP   BIT(12)
#define   STATUS_VALID      BIT(13)
#define   STATUS_SAVE       BIT(14)
#define   STATUS_SWITCH     BIT(15)
#define   STATUS_BUSY       BIT(31)
#define FIFO_TRIGGER_FAULT  0x002a30
#define   TRIGGER_ENABLE    BIT(8)

/* Each channel has these two. */
#define CHANNEL_INSTANCE    0x800000
#define   INSTANCE_BOUND    BIT(31)
#define CHANNEL_CONTROL     0x800004
#define   CHANNEL_ENABLE    BIT(10)
#define   CHANNEL_DISABLE   BIT(11)

#define ENTRY_IS_GROUP      BIT(13)

/* Give the engine those channels of the runlist that are enabled. */
static void schedule(Gp10bState *g)
{
    Gp10bFifo *fifo = &g->fifo;
    uint8_t slots[GP10B_CHANNELS];
    int count = 0;

    for (int i = 0; i < fifo->runlist_length; i++) {
        if (fifo->channels[fifo->runlist[i]].enabled) {
            slots[count++] = fifo->runlist[i];
        }
    }
    ctxsw_sched_set_runlist(&g->engine, slots, count);
    fifo->rung = true;
}

/* In memory, an entry for a group is followed by those for its channels. */
static void read_runlist(Gp10bState *g, int entries)
{
    hwaddr base = gp10b_pointer(gp10b_stored(g, FIFO_RUNLIST_BASE));
    Gp10bFifo *fifo = &g->fifo;
    uint32_t group = 0;

    while (fifo->runlist_length) {
        fifo->channels[fifo->runlist[--fifo->runlist_length]].listed = false;
    }
    for (int i = 0; i < entries; i++) {
        uint32_t entry = gp10b_load(g, base + 8 * i);
        uint32_t id = extract32(entry, 0, 12);

        if (entry & ENTRY_IS_GROUP) {
            group = id;
        } else if (id >= GP10B_CHANNELS || fifo->channels[id].listed) {
            g->engine.misuses++;
        } else {
            fifo->channels[id].listed = true;
            fifo->channels[id].group = group;
            fifo->runlist[fifo->runlist_length++] = id;
        }
    }
    schedule(g);
}

static void preempt(Gp10bState *g, uint32_t request)
{
    for (int i = 0; i < GP10B_CHANNELS; i++) {
        uint32_t id = request & PREEMPT_GROUP ? g->fifo.channels[i].group : i;

        if (g->fifo.channels[i].instance && id == extract32(request, 0, 12)) {
            ctxsw_sched_preempt(&g->engine, i);
        }
    }
}

static bool preempt_is_pending(Gp10bState *g)
{
    for (int i = 0; i < GP10B_CHANNELS; i++) {
        if (g->engine.contexts[i].leaving) {
            return true;
        }
    }
    return false;
}

static uint32_t engine_status(Gp10bState *g)
{
    CtxswState *s = &g->engine;
    uint32_t status;

    if (s->loaded == CTXSW_NONE) {
        return 0;
    }
    status = STATUS_IS_GROUP | g->fifo.channels[s->loaded].group;
    if (s->hung || s->switching) {
        return status | STATUS_BUSY | STATUS_SWITCH | STATUS_SAVE;
    }
    return status | STATUS_VALID;
}

static void write_channel(Gp10bState *g, hwaddr offset, uint32_t value)
{
    hwaddr number = (offset - CHANNEL_INSTANCE) / 8;
    CtxswContext *context;
    Gp10bChannel *channel;

    if (number >= GP10B_CHANNELS) {
        g->engine.misuses++;
        return;
    }
    channel = &g->fifo.channels[number];
    context = &g->engine.contexts[number];

    if (offset % 8 == CHANNEL_CONTROL % 8) {
        channel->enabled |= !!(value & CHANNEL_ENABLE);
        channel->enabled &= !(value & CHANNEL_DISABLE);
    } else if (value & INSTANCE_BOUND) {
        *channel = (Gp10bChannel) {
            .instance = gp10b_pointer(value),
            .listed = channel->listed,
            /* No group has this number. */
            .group = UINT32_MAX,
        };
        *context = (CtxswContext) { .instance = channel->instance };
    } else {
        /* The driver has to preempt a channel first. */
        g->engine.misuses += g->engine.loaded == number;
        channel->instance = 0;
        channel->enabled = false;
        context->bound = false;
        context->runnable = false;
    }
    schedule(g);
}

uint32_t gp10b_fifo_read(Gp10bState *g, hwaddr offset)
{
    switch (offset) {
    case FIFO_PBDMA_COUNT:
    case FIFO_PBDMA_RUNLISTS:
        return 1;
    case FIFO_CHANNEL_COUNT:
        return GP10B_CHANNELS;
    case FIFO_INT_STATUS:
        return g->fifo.interrupts | (g->fifo.faults ? INT_MMU_FAULT : 0);
    case FIFO_SCHED_ERROR:
        return SWITCH_TIMEOUT;
    case FIFO_FAULTED_UNITS:
        return g->fifo.faults;
    case FIFO_PREEMPT:
        return preempt_is_pending(g) ? PREEMPT_PENDING : 0;
    case FIFO_ENGINE_STATUS:
        return engine_status(g);
    }
    return gp10b_stored(g, offset);
}

void gp10b_fifo_write(Gp10bState *g, hwaddr offset, uint32_t value)
{
    if (offset >= CHANNEL_INSTANCE) {
        write_channel(g, offset, value);
        return;
    }

    gp10b_store(g, offset, value);
    switch (offset) {
    case FIFO_INT_STATUS:
        g->fifo.interrupts &= ~value;
        break;
    case FIFO_RUNLIST_SUBMIT:
        read_runlist(g, extract32(value, 0, 16));
        break;
    case FIFO_FAULTED_UNITS:
        g->fifo.faults &= ~value;
        break;
    case FIFO_SCHED_RESUME:
        g->fifo.stopped = false;
        break;
    case FIFO_PREEMPT:
        preempt(g, value);
        break;
    case FIFO_TRIGGER_FAULT:
        /* After a timeout, the driver stops the engine with a fault. */
        if (value & TRIGGER_ENABLE) {
            g->fifo.faults |= BIT(extract32(value, 0, 5));
            g->fifo.stopped = true;
        }
        break;
    }
}

/* Act on what has happened, and return whether the interrupt is raised. */
bool gp10b_fifo_update(Gp10bState *g)
{
    CtxswState *s = &g->engine;
    Gp10bFifo *fifo = &g->fifo;

    /* Only a context can keep the engine from switching. */
    s->hung &= s->loaded != CTXSW_NONE;
    if (s->hung && s->events & CTXSW_EVENT_HUNG) {
        fifo->interrupts |= INT_SCHED_ERROR;
    }
    s->blocked = fifo->stopped || gp10b_stored(g, FIFO_SCHED_DISABLE) & 1;

    if (fifo->rung || s->events & CTXSW_EVENT_DONE) {
        for (int i = 0; i < s->runlist_length; i++) {
            gp10b_pbdma_run(g, s->runlist[i]);
        }
    }
    fifo->rung = false;
    s->events = 0;

    return gp10b_fifo_read(g, FIFO_INT_STATUS) &
           gp10b_stored(g, FIFO_INT_ENABLE);
}
