/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * MI210: the queues of all engines, and the order in which their packets run
 *
 * Only a dispatch takes time. Every other packet runs as soon as its doorbell
 * has rung, and one that waits for something is tried again later.
 */

#include "qemu/osdep.h"
#include "mi210.h"

#define POLL_NS             (100 * SCALE_US)
#define AQL_PACKET_DWORDS   16

/* In an MQD, in dwords. The first is where a preempted dispatch goes on. */
#define MQD_RESTART         28
#define MQD_HQD             128

Mi210Stream *mi210_stream(Mi210Queue *q)
{
    return q->indirect.next < q->indirect.end ? &q->indirect : &q->ring;
}

uint32_t mi210_peek(Mi210State *s, Mi210Stream *stream, unsigned index)
{
    uint64_t offset = (stream->next + index) % stream->size;

    return mi210_load32(s, stream->page_table, stream->base + 4 * offset);
}

void mi210_peek_packet(Mi210State *s, Mi210Stream *stream, uint32_t *packet,
                       unsigned length)
{
    for (unsigned i = 0; i < length; i++) {
        packet[i] = mi210_peek(s, stream, i);
    }
}

/* A packet that claims to be longer than what was submitted ends there. */
void mi210_consume(Mi210Stream *stream, unsigned length)
{
    stream->next = MIN(stream->next + length, stream->end);
}

/* PM4 and SDMA number the conditions of a wait alike. */
bool mi210_compare(unsigned function, uint32_t value, uint32_t reference)
{
    const bool results[8] = {
        true, value < reference, value <= reference, value == reference,
        value != reference, value >= reference, value > reference, true
    };

    return results[function % 8];
}

/* The hardware compares only offsets in the ring, so a driver may restart. */
static void set_end(Mi210Stream *ring, uint64_t end)
{
    ring->end = ring->next + (end - ring->next) % ring->size;
}

static void poll_write_pointer(Mi210State *s, Mi210Queue *q)
{
    Mi210Stream *ring = &q->ring;
    uint64_t end = mi210_load64(s, ring->page_table,
                                mi210_pair(&q->hqd[HQD_WRITE_ADDRESS]));

    if (q->format == MI210_AQL) {
        /* Writers claim packets before there is room for them. */
        ring->end = MAX(end * AQL_PACKET_DWORDS, ring->next);
    } else {
        set_end(ring, end);
    }
}

static void report_read_pointer(Mi210State *s, Mi210Queue *q)
{
    Mi210Stream *ring = &q->ring;

    q->hqd[HQD_READ_POINTER] = ring->next % ring->size;
    switch (q->format) {
    case MI210_PM4:
        mi210_store32(s, ring->page_table, q->read_address,
                      q->hqd[HQD_READ_POINTER]);
        break;
    case MI210_AQL:
        mi210_store64(s, ring->page_table, q->read_address,
                      ring->next / AQL_PACKET_DWORDS);
        break;
    case MI210_SDMA:
        mi210_store64(s, ring->page_table, q->read_address, 4 * ring->next);
        break;
    case MI210_INACTIVE:
        break;
    }
}

/* Start a queue of the command processor from what its HQD holds. */
void mi210_activate(Mi210State *s, Mi210Queue *q, uint64_t page_table)
{
    uint32_t *hqd = q->hqd;

    hqd[HQD_ACTIVE] = 1;
    q->format = hqd[HQD_AQL_CONTROL] ? MI210_AQL : MI210_PM4;
    q->doorbell = extract32(hqd[HQD_DOORBELL], 2, 26);
    q->read_address = mi210_pair(&hqd[HQD_READ_ADDRESS]);
    q->indirect = (Mi210Stream) { };
    q->ring = (Mi210Stream) {
        .page_table = page_table,
        .vmid = hqd[HQD_VMID] % GPU_PC_VMIDS,
        .base = mi210_pair(&hqd[HQD_BASE]) << 8,
        .size = 2ULL << extract32(hqd[HQD_CONTROL], 0, 5),
        .next = hqd[HQD_READ_POINTER],
    };
    if (q->format == MI210_AQL) {
        q->ring.next = AQL_PACKET_DWORDS *
                       mi210_load64(s, page_table, q->read_address);
    }
    q->ring.end = q->ring.next;
    if (page_table) {
        poll_write_pointer(s, q);
    }
}

/* Do what a packet MAP_QUEUES asks. */
void mi210_load_mqd(Mi210State *s, Mi210Queue *q, const uint32_t *packet,
                    uint64_t page_table)
{
    q->mqd = mi210_pair(packet + 3);
    for (unsigned i = 0; i < HQD_REGISTERS; i++) {
        q->hqd[i] = mi210_load32(s, 0, q->mqd + 4 * (MQD_HQD + i));
    }
    q->hqd[HQD_DOORBELL] = packet[2];
    q->time_left = mi210_load64(s, 0, q->mqd + 4 * MQD_RESTART);
    mi210_activate(s, q, page_table);
}

void mi210_deactivate(Mi210State *s, Mi210Queue *q)
{
    if (q->wave_owner) {
        q->time_left = MAX(q->dispatch_ends - s->now, 1);
        mi210_end_dispatch(s, q);
    }
    /* Only a process's queue is resumed where it was. */
    if (q->process) {
        mi210_store64(s, 0, q->mqd + 4 * MQD_RESTART, q->time_left);
        mi210_store32(s, 0, q->mqd + 4 * (MQD_HQD + HQD_READ_POINTER),
                      q->hqd[HQD_READ_POINTER]);
    }
    q->format = MI210_INACTIVE;
    q->hqd[HQD_ACTIVE] = 0;
    q->process = NULL;
    q->time_left = 0;
}

static bool has_packets(Mi210Queue *q)
{
    Mi210Stream *stream = mi210_stream(q);

    return q->format != MI210_INACTIVE && stream->next < stream->end;
}

/* Return whether any packet ran. */
static bool run_queue(Mi210State *s, Mi210Queue *q)
{
    static bool (*const run[])(Mi210State *s, Mi210Queue *q) = {
        [MI210_PM4] = mi210_run_pm4,
        [MI210_AQL] = mi210_run_aql,
        [MI210_SDMA] = mi210_run_sdma,
    };
    bool ran = false;

    while (has_packets(q) && run[q->format](s, q)) {
        ran = true;
    }
    if (ran) {
        report_read_pointer(s, q);
    }
    return ran;
}

static void run_queues(Mi210State *s, int64_t now)
{
    bool ran;

    do {
        ran = false;
        for (Mi210Queue *q = s->queues; q < s->queues + MI210_QUEUES; q++) {
            ran |= run_queue(s, q);
        }
    } while (ran);

    s->next_event = INT64_MAX;
    for (Mi210Queue *q = s->queues; q < s->queues + MI210_QUEUES; q++) {
        if (q->wave_owner) {
            s->next_event = MIN(s->next_event, q->dispatch_ends);
        } else if (has_packets(q)) {
            s->next_event = MIN(s->next_event, now + POLL_NS);
        }
    }
}

/*
 * Without icount the timer is late. The events that it missed are then run
 * each at its own time, so that dispatches keep their lengths.
 */
void mi210_run(Mi210State *s)
{
    int64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);

    do {
        s->now = MIN(s->next_event, now);
        run_queues(s, now);
    } while (s->now < now);

    if (s->next_event < INT64_MAX) {
        timer_mod(s->timer, s->next_event);
    }
}

void mi210_ring_doorbell(Mi210State *s, uint32_t doorbell, uint64_t value)
{
    bool known = false;

    for (Mi210Queue *q = s->queues; q < s->queues + MI210_QUEUES; q++) {
        if (q->format == MI210_INACTIVE || q->doorbell != doorbell) {
            continue;
        }
        if (q->format == MI210_AQL) {
            poll_write_pointer(s, q);
        } else {
            set_end(&q->ring, q->format == MI210_SDMA ? value / 4 : value);
        }
        known = true;
    }
    if (known) {
        mi210_run(s);
    }
}
