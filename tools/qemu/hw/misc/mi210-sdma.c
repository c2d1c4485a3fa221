/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * MI210: the DMA engines, with which the kernel clears and moves buffers and
 * writes page tables
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "mi210.h"

/* The registers of an engine's ring */
#define RING_CONTROL        0x80
#define RING_BASE           0x81
#define RING_READ_HIGH      0x88
#define RING_READ_LOW       0x89
#define RING_DOORBELL       0xab

#define SOURCE_TRAP         224

enum {
    NOP = 0,
    COPY = 1,
    WRITE = 2,
    INDIRECT = 4,
    FENCE = 5,
    TRAP = 6,
    POLL = 8,
    FILL = 11,
    PAGE_ENTRIES = 12,
    WRITE_REGISTER = 14,
    OPCODES
};

#define MAX_LENGTH          10
#define CHUNK               4096

/* In dwords, without any data that follows */
static const uint8_t lengths[OPCODES] = {
    [NOP] = 1, [COPY] = 7, [WRITE] = 4, [INDIRECT] = 6, [FENCE] = 4, [TRAP] = 2,
    [POLL] = 6, [FILL] = 5, [PAGE_ENTRIES] = 10, [WRITE_REGISTER] = 3,
};

static const struct {
    uint32_t base;
    uint8_t client;
} engines[MI210_SDMAS] = {
    { 0x1260, 0x08 }, { 0x1860, 0x09 }, { 0x1e000, 0x01 }, { 0x1e400, 0x04 },
    { 0x1e800, 0x05 },
};

/* Start or stop a ring if a write was to its control register. */
void mi210_sdma_written(Mi210State *s, uint32_t reg)
{
    for (unsigned i = 0; i < MI210_SDMAS; i++) {
        const uint32_t *own = &s->registers[engines[i].base];
        Mi210Queue *q = &s->queues[MI210_HQDS + i];

        if (reg != engines[i].base + RING_CONTROL) {
            continue;
        }
        *q = (Mi210Queue) {
            .format = own[RING_CONTROL] & 1 ? MI210_SDMA : MI210_INACTIVE,
            .doorbell = extract32(own[RING_DOORBELL], 2, 26),
            .read_address = deposit64(own[RING_READ_LOW], 32, 32,
                                      own[RING_READ_HIGH]),
            .ring.base = mi210_pair(own + RING_BASE) << 8,
            .ring.size = 1ULL << extract32(own[RING_CONTROL], 1, 5),
        };
    }
}

static void copy(Mi210State *s, uint64_t table, const uint32_t *packet)
{
    uint64_t from = mi210_pair(packet + 3), to = mi210_pair(packet + 5);
    uint32_t size = extract32(packet[1], 0, 22) + 1;
    uint8_t data[CHUNK];

    for (uint32_t done = 0; done < size; done += CHUNK) {
        mi210_load(s, table, from + done, data, MIN(size - done, CHUNK));
        mi210_store(s, table, to + done, data, MIN(size - done, CHUNK));
    }
}

static void fill(Mi210State *s, uint64_t table, const uint32_t *packet)
{
    uint32_t size = extract32(packet[4], 0, 22) + 1, data[CHUNK / 4];
    uint64_t to = mi210_pair(packet + 1);

    for (unsigned i = 0; i < ARRAY_SIZE(data); i++) {
        data[i] = cpu_to_le32(packet[3]);
    }
    for (uint32_t done = 0; done < size; done += CHUNK) {
        mi210_store(s, table, to + done, data, MIN(size - done, CHUNK));
    }
}

/* Return the number of dwords written. */
static unsigned write_data(Mi210State *s, Mi210Stream *stream,
                           const uint32_t *packet)
{
    unsigned count = extract32(packet[3], 0, 20) + 1;

    for (unsigned i = 0; i < count; i++) {
        mi210_store32(s, stream->page_table, mi210_pair(packet + 1) + 4 * i,
                      mi210_peek(s, stream, lengths[WRITE] + i));
    }
    return count;
}

static void make_entries(Mi210State *s, uint64_t table, const uint32_t *packet)
{
    for (uint64_t i = 0; i <= extract32(packet[9], 0, 19); i++) {
        mi210_store64(s, table, mi210_pair(packet + 1) + 8 * i,
                      (mi210_pair(packet + 5) + i * mi210_pair(packet + 7)) |
                      mi210_pair(packet + 3));
    }
}

static bool poll_is_over(Mi210State *s, uint64_t table, const uint32_t *packet)
{
    uint32_t value;

    if (extract32(packet[0], 31, 1)) {
        value = mi210_load32(s, table, mi210_pair(packet + 1));
    } else {
        /* With this bit, a request is first made in a second register. */
        if (extract32(packet[0], 26, 1)) {
            mi210_write(s, packet[2] / 4, packet[3]);
        }
        value = mi210_read(s, packet[1] / 4);
    }
    return mi210_compare(packet[0] >> 28, value & packet[4], packet[3]);
}

static void call(Mi210State *s, Mi210Queue *q, const uint32_t *packet)
{
    uint32_t size = extract32(packet[3], 0, 20);

    q->indirect = (Mi210Stream) {
        .page_table = mi210_page_table(s, MI210_MM_HUB,
                                       extract32(packet[0], 16, 4)),
        .base = mi210_pair(packet + 1),
        .size = size,
        .end = size,
    };
}

bool mi210_run_sdma(Mi210State *s, Mi210Queue *q)
{
    Mi210Stream *stream = mi210_stream(q);
    uint32_t packet[MAX_LENGTH] = { mi210_peek(s, stream, 0) };
    unsigned opcode = extract32(packet[0], 0, 16);
    unsigned length = opcode < OPCODES ? lengths[opcode] : 0;
    uint64_t table = stream->page_table;

    /* Packets do not say how long they are, so the rest cannot be parsed. */
    if (!length || (opcode == INDIRECT && stream != &q->ring)) {
        qemu_log_mask(LOG_UNIMP, "mi210: SDMA packet 0x%08x\n", packet[0]);
        stream->next = stream->end;
        return true;
    }

    mi210_peek_packet(s, stream, packet, length);
    switch (opcode) {
    case NOP:
        length += extract32(packet[0], 16, 14);
        break;
    case COPY:
        copy(s, table, packet);
        break;
    case WRITE:
        length += write_data(s, stream, packet);
        break;
    case INDIRECT:
        call(s, q, packet);
        break;
    case FENCE:
        mi210_store32(s, table, mi210_pair(packet + 1), packet[3]);
        break;
    case TRAP:
        mi210_interrupt(s, engines[q - s->queues - MI210_HQDS].client,
                        SOURCE_TRAP, 0, NULL, packet[1]);
        break;
    case POLL:
        if (!poll_is_over(s, table, packet)) {
            return false;
        }
        break;
    case FILL:
        fill(s, table, packet);
        break;
    case PAGE_ENTRIES:
        make_entries(s, table, packet);
        break;
    case WRITE_REGISTER:
        mi210_write(s, extract32(packet[1], 0, 18), packet[2]);
        break;
    }
    mi210_consume(stream, length);
    return true;
}
