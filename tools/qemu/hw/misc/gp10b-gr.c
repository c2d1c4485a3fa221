/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * gp10b: the graphics engine, GR, and the methods that its FECS firmware takes
 */

#include "qemu/osdep.h"
#include "gp10b-state.h"

#define GR_POWER_MODE       0x404170
#define   POWER_REQUEST     BIT(4)
#define FECS_CPU_CONTROL    0x409100
#define   CPU_START         BIT(1)
#define FECS_UNIT_COUNTS    0x409604
#define FECS_HALT_REPLY     0x409804
#define GPC0_PPC_TPCS       0x500c30
#define GPC0_TPC_COUNT      0x502608

#define METHOD_BIND         0x03
#define METHOD_HALT         0x04
#define METHOD_GOLDEN_SAVE  0x09
#define METHOD_IMAGE_SIZE   0x10
#define METHOD_ZCULL_SIZE   0x16
#define METHOD_WATCHDOG     0x21
#define METHOD_PERF_SIZE    0x25
#define REPLY_DONE          BIT(0)
#define REPLY_BOUND         BIT(4)

#define INSTANCE_GR_IMAGE   0x210
#define   IMAGE_IS_VIRTUAL  BIT(2)
#define IMAGE_SIZE          0x4000

/*
 * The golden context is the image that all others are copied from. Silicon
 * takes thousands of register writes to make it, whose list is in the firmware
 * files. Ours are empty, so the save takes this long instead.
 */
#define GOLDEN_SAVE_NS      (5 * SCALE_MS)

static hwaddr image_of(Gp10bState *g, hwaddr instance)
{
    uint64_t pointer = gp10b_load_64(g, instance + INSTANCE_GR_IMAGE);

    if (!(pointer & IMAGE_IS_VIRTUAL)) {
        g->engine.misuses++;
        return GP10B_NOT_MAPPED;
    }
    return gp10b_translate(g, instance, pointer & MAKE_64BIT_MASK(12, 37));
}

static void save_golden_context(Gp10bState *g, uint32_t pointer)
{
    hwaddr image = image_of(g, gp10b_pointer(pointer));

    if (image != GP10B_NOT_MAPPED) {
        gp10b_put(g, image + IMAGE_MAGIC, CTXSW_IMAGE_MAGIC);
        g->golden_end = g->engine.now + GOLDEN_SAVE_NS;
    }
}

static void call_firmware(Gp10bState *g, uint32_t method)
{
    uint32_t data = gp10b_stored(g, FECS_METHOD_DATA);
    CtxswState *s = &g->engine;

    switch (method) {
    case METHOD_BIND:
        s->idle_current = data;
        s->reply |= REPLY_BOUND;
        break;
    case METHOD_HALT:
        gp10b_store(g, FECS_HALT_REPLY, REPLY_DONE);
        break;
    case METHOD_GOLDEN_SAVE:
        save_golden_context(g, data);
        break;
    case METHOD_IMAGE_SIZE:
    case METHOD_ZCULL_SIZE:
    case METHOD_PERF_SIZE:
        s->reply = IMAGE_SIZE;
        break;
    case METHOD_WATCHDOG:
        break;
    default:
        ctxsw_fecs_write(s, FECS_METHOD_PUSH, method);
    }
}

/* These registers work only while the firmware runs. */
static bool needs_firmware(hwaddr offset)
{
    return offset == FECS_MAILBOX0 || offset == FECS_MAILBOX1 ||
           offset == FECS_METHOD_PUSH || offset == FECS_CURRENT;
}

uint32_t gp10b_gr_read(Gp10bState *g, hwaddr offset)
{
    CtxswState *s = &g->engine;

    if (needs_firmware(offset) && !s->powered) {
        s->misuses++;
        return CTXSW_NO_ANSWER;
    }

    switch (offset) {
    case GR_POWER_MODE:
        return gp10b_stored(g, offset) & ~POWER_REQUEST;
    case FECS_UNIT_COUNTS:
        /* One memory partition, and one cluster (GPC) of two shader cores */
        return 1 << 16 | 1;
    case GPC0_TPC_COUNT:
        return 2;
    case GPC0_PPC_TPCS:
        return 3;
    case FECS_REPLY:
        if (g->golden_end && s->now >= g->golden_end) {
            g->golden_end = 0;
            s->reply |= REPLY_DONE;
        }
        return s->reply;
    case FECS_MAILBOX0:
    case FECS_MAILBOX1:
    case FECS_ERROR:
    case FECS_CURRENT:
    case FECS_INT_STATUS:
        return ctxsw_fecs_read(s, offset);
    }
    return gp10b_stored(g, offset);
}

void gp10b_gr_write(Gp10bState *g, hwaddr offset, uint32_t value)
{
    CtxswState *s = &g->engine;

    if (needs_firmware(offset) && !s->powered) {
        s->misuses++;
        return;
    }

    switch (offset) {
    case FECS_CPU_CONTROL:
        if (value & CPU_START && g->loaded_falcons & GP10B_FALCON_FECS) {
            s->powered = true;
            s->reply |= REPLY_DONE;
        }
        break;
    case FECS_METHOD_PUSH:
        call_firmware(g, value);
        break;
    case FECS_REPLY:
        s->reply = value;
        break;
    case FECS_CURRENT:
        s->idle_current = value;
        break;
    case FECS_MAILBOX0:
    case FECS_MAILBOX1:
    case FECS_REPLY_CLEAR:
    case FECS_INT_CLEAR:
        ctxsw_fecs_write(s, offset, value);
        break;
    default:
        gp10b_store(g, offset, value);
    }
}

/*
 * The first macro of the 3D class stands for a program that works for a slice
 * and yields, again and again. The scratch words are the slice's nanoseconds,
 * the number of slices, both with the low word first, and the preemption mode.
 */
void gp10b_gr_launch(Gp10bState *g, int number)
{
    Gp10bChannel *channel = &g->fifo.channels[number];
    CtxswContext *context = &g->engine.contexts[number];
    const uint32_t *words = channel->scratch;
    hwaddr image = image_of(g, channel->instance);

    context->slice_ns = deposit64(words[0], 32, 32, words[1]);
    context->slices = deposit64(words[2], 32, 32, words[3]);
    if (image == GP10B_NOT_MAPPED || !context->slices) {
        channel->faulted = true;
        return;
    }
    context->preempt = words[4];
    ctxsw_sched_give_work(context);
    if (!context->id) {
        ctxsw_fecs_bind(&g->engine, context, image);
    }
}

void gp10b_gr_reset(Gp10bState *g)
{
    ctxsw_sched_stop(&g->engine);
    g->engine.powered = false;
    g->loaded_falcons = 0;
    g->golden_end = 0;
}
