/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * gp10b: the unit that reads a channel's commands
 *
 * A channel's ring, the GPFIFO, points to push buffers. Each of those holds
 * headers, which are followed by the data for one or more methods. Commands
 * take no time, but a channel waits for the work that it gives the engine.
 */

#include "qemu/osdep.h"
#include "gp10b-state.h"

/* In the instance block */
#define INSTANCE_USERD      0x08
#define INSTANCE_RING       0x48

/* In USERD, the page through which the driver sees the channel's pointers */
#define USERD_GET           0x44
#define USERD_GET_HIGH      0x60
#define USERD_GP_GET        0x88
#define USERD_GP_PUT        0x8c

enum { HEADER_NOP, HEADER_INCREMENT, HEADER_SAME = 3, HEADER_IMMEDIATE };

#define SEMAPHORE_HIGH      0x0010
#define SEMAPHORE_PAYLOAD   0x0018
#define SEMAPHORE_EXECUTE   0x001c
#define   SEMAPHORE_RELEASE 2
#define NONSTALL_INTERRUPT  0x0020
/* Methods of the 3D class. The macro is ours; see gp10b_gr_launch(). */
#define SET_MACRO_SCRATCH   0x3400
#define CALL_MACRO          0x3800

static hwaddr translate(Gp10bState *g, Gp10bChannel *channel, uint64_t address)
{
    hwaddr result = gp10b_translate(g, channel->instance, address);

    channel->faulted |= result == GP10B_NOT_MAPPED;
    return result;
}

static void refuse(Gp10bState *g, Gp10bChannel *channel)
{
    g->engine.misuses++;
    channel->faulted = true;
}

static void release_semaphore(Gp10bState *g, Gp10bChannel *channel)
{
    hwaddr address = translate(g, channel,
                               deposit64(channel->semaphore[1], 32, 8,
                                         channel->semaphore[0]));

    if (!channel->faulted) {
        gp10b_put(g, address, channel->semaphore[2]);
    }
}

/* Other methods set state that only a shader would use. */
static void call_method(Gp10bState *g, int number, uint32_t data)
{
    Gp10bChannel *channel = &g->fifo.channels[number];
    uint32_t method = channel->method;

    if (method >= SEMAPHORE_HIGH && method <= SEMAPHORE_PAYLOAD) {
        channel->semaphore[(method - SEMAPHORE_HIGH) / 4] = data;
    } else if (method == SEMAPHORE_EXECUTE) {
        if (extract32(data, 0, 5) == SEMAPHORE_RELEASE) {
            release_semaphore(g, channel);
        } else {
            refuse(g, channel);
        }
    } else if (method == NONSTALL_INTERRUPT) {
        g->fifo.interrupts |= GP10B_FIFO_NONSTALL;
    } else if (method - SET_MACRO_SCRATCH < sizeof(channel->scratch)) {
        channel->scratch[(method - SET_MACRO_SCRATCH) / 4] = data;
    } else if (method == CALL_MACRO) {
        gp10b_gr_launch(g, number);
    }
}

static void take_word(Gp10bState *g, int number, uint32_t word)
{
    Gp10bChannel *channel = &g->fifo.channels[number];

    if (channel->count) {
        call_method(g, number, word);
        channel->count--;
        channel->method += channel->header == HEADER_INCREMENT ? 4 : 0;
        return;
    }

    channel->header = extract32(word, 29, 3);
    channel->method = extract32(word, 0, 12) * 4;
    if (channel->header == HEADER_INCREMENT || channel->header == HEADER_SAME) {
        channel->count = extract32(word, 16, 13);
    } else if (channel->header == HEADER_IMMEDIATE) {
        call_method(g, number, extract32(word, 16, 13));
    } else if (word != HEADER_NOP) {
        refuse(g, channel);
    }
}

/* Return false if the ring is empty. */
static bool take_entry(Gp10bState *g, Gp10bChannel *channel, hwaddr userd)
{
    uint64_t ring = gp10b_load_64(g, channel->instance + INSTANCE_RING);
    uint32_t mask = MAKE_64BIT_MASK(0, MAX(extract64(ring, 48, 4), 1));
    uint64_t entry;
    hwaddr address;

    if (channel->gp_get == (gp10b_load(g, userd + USERD_GP_PUT) & mask)) {
        return false;
    }
    address = translate(g, channel,
                        extract64(ring, 0, 40) + 8 * channel->gp_get);
    if (channel->faulted) {
        return false;
    }

    entry = gp10b_load_64(g, address);
    channel->push = entry & MAKE_64BIT_MASK(2, 38);
    channel->push_words = extract64(entry, 42, 21);
    channel->gp_get = (channel->gp_get + 1) & mask;
    gp10b_put(g, userd + USERD_GP_GET, channel->gp_get);
    return true;
}

/* Execute a channel's commands until it has none, or has to wait. */
void gp10b_pbdma_run(Gp10bState *g, int number)
{
    const CtxswContext *context = &g->engine.contexts[number];
    Gp10bChannel *channel = &g->fifo.channels[number];
    hwaddr userd;

    if (!channel->instance) {
        return;
    }
    userd = gp10b_load_64(g, channel->instance + INSTANCE_USERD) &
            MAKE_64BIT_MASK(9, 31);

    while (!channel->faulted && !context->failed &&
           (!context->bound || context->done)) {
        hwaddr address;

        if (!channel->push_words) {
            if (!take_entry(g, channel, userd)) {
                break;
            }
            continue;
        }
        address = translate(g, channel, channel->push);
        if (!channel->faulted) {
            take_word(g, number, gp10b_load(g, address));
            channel->push += 4;
            channel->push_words--;
            gp10b_put(g, userd + USERD_GET, channel->push);
            gp10b_put(g, userd + USERD_GET_HIGH, channel->push >> 32);
        }
    }
}
