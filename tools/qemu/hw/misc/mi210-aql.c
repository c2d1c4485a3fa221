/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * MI210: AQL, the packets that a ROCm process sends to the command processor
 *
 * The HSA Platform System Architecture Specification has their format.
 */

#include "qemu/osdep.h"
#include "mi210.h"

enum { VENDOR, INVALID, KERNEL_DISPATCH, BARRIER_AND, AGENT, BARRIER_OR };

/* In a packet, in dwords */
#define PACKET_GRID         3
#define PACKET_KERNEL       8
#define PACKET_DEPENDENCIES 2
#define PACKET_SIGNAL       14
#define PACKET_DWORDS       16
#define DEPENDENCIES        5
#define WAVE_THREADS        64

/* In a kernel's descriptor, and in a signal, in bytes */
#define KERNEL_ENTRY        16
#define SIGNAL_VALUE        8
#define SIGNAL_MAILBOX      16
#define SIGNAL_EVENT        24

static bool dispatch(Mi210State *s, Mi210Queue *q, const uint32_t *packet)
{
    uint64_t kernel = mi210_pair(packet + PACKET_KERNEL);
    const uint32_t *grid = packet + PACKET_GRID;

    kernel += mi210_load64(s, q->ring.page_table, kernel + KERNEL_ENTRY);
    return mi210_dispatch(s, q, &q->ring, kernel,
                          (double)grid[0] * grid[1] * grid[2] / WAVE_THREADS);
}

static bool barrier_is_open(Mi210State *s, Mi210Queue *q,
                            const uint32_t *packet, bool needs_all)
{
    unsigned signals = 0, done = 0;

    for (unsigned i = 0; i < DEPENDENCIES; i++) {
        uint64_t signal = mi210_pair(packet + PACKET_DEPENDENCIES + 2 * i);

        if (signal) {
            signals++;
            done += !mi210_load64(s, q->ring.page_table, signal + SIGNAL_VALUE);
        }
    }
    return needs_all ? done == signals : done;
}

static void complete(Mi210State *s, Mi210Queue *q, uint64_t signal)
{
    uint64_t table = q->ring.page_table;
    uint64_t mailbox = mi210_load64(s, table, signal + SIGNAL_MAILBOX);
    uint32_t event = mi210_load32(s, table, signal + SIGNAL_EVENT);

    mi210_store64(s, table, signal + SIGNAL_VALUE,
                  mi210_load64(s, table, signal + SIGNAL_VALUE) - 1);
    if (mailbox) {
        mi210_store64(s, table, mailbox, event);
        mi210_interrupt(s, MI210_CLIENT_CP, MI210_SOURCE_END_OF_PIPE, 0,
                        q->process, event);
    }
}

bool mi210_run_aql(Mi210State *s, Mi210Queue *q)
{
    Mi210Stream *ring = &q->ring;
    uint32_t packet[PACKET_DWORDS];
    uint64_t faults = s->faults;
    unsigned type;

    mi210_peek_packet(s, ring, packet, PACKET_DWORDS);
    type = extract32(packet[0], 0, 8);
    if (s->faults != faults) {
        mi210_deactivate(s, q);
        return false;
    }
    /* ROCr's own packets only flush caches, so they need only complete. */
    if (type == INVALID ||
        (type == KERNEL_DISPATCH && !dispatch(s, q, packet)) ||
        ((type == BARRIER_AND || type == BARRIER_OR) &&
         !barrier_is_open(s, q, packet, type == BARRIER_AND))) {
        return false;
    }

    mi210_store32(s, ring->page_table,
                  ring->base + 4 * (ring->next % ring->size),
                  deposit32(packet[0], 0, 8, INVALID));
    mi210_consume(ring, PACKET_DWORDS);
    if (mi210_pair(packet + PACKET_SIGNAL)) {
        complete(s, q, mi210_pair(packet + PACKET_SIGNAL));
    }
    return true;
}
