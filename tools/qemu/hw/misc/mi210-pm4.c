/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * MI210: PM4, the packets that the kernel sends to the command processor
 *
 * Those for caches and TLBs, of which the model has none, are skipped.
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "mi210.h"

enum {
    NOP = 0x10,
    DISPATCH_DIRECT = 0x15,
    WRITE_DATA = 0x37,
    WAIT_REG_MEM = 0x3c,
    INDIRECT_BUFFER = 0x3f,
    RELEASE_MEM = 0x49,
    ACQUIRE_MEM = 0x58,
    SET_SH_REG = 0x76,
    SET_UCONFIG_REG = 0x79,
    INVALIDATE_TLBS = 0x98,
    SET_RESOURCES = 0xa0,
    MAP_QUEUES = 0xa2,
    UNMAP_QUEUES = 0xa3,
    QUERY_STATUS = 0xa4,
    RUN_LIST = 0xa5,
};

/* The longest of the packets whose length is fixed */
#define MAX_LENGTH          8
#define UCONFIG_REGISTERS   0xc000
/* The first register of a dispatch, for SET_SH_REG, and two after it */
#define COMPUTE_REGISTERS   0x200
#define COMPUTE_THREADS     0x7
#define COMPUTE_PROGRAM     0xc
#define WAVE_THREADS        64

#define UNMAP_BY_DOORBELL   0
#define UNMAP_BY_PASID      1

static void write_data(Mi210State *s, Mi210Stream *stream,
                       const uint32_t *packet)
{
    bool to_memory = extract32(packet[1], 8, 4);
    unsigned step = !extract32(packet[1], 16, 1);

    for (unsigned i = 0; i + 4 < PM4_LENGTH(packet[0]); i++) {
        uint32_t value = mi210_peek(s, stream, i + 4);

        if (to_memory) {
            mi210_store32(s, stream->page_table,
                          mi210_pair(packet + 2) + 4 * i * step, value);
        } else {
            mi210_write(s, packet[2] + i * step, value);
        }
    }
}

static bool wait_is_over(Mi210State *s, Mi210Stream *stream,
                         const uint32_t *packet)
{
    uint32_t value;

    if (extract32(packet[1], 4, 1)) {
        value = mi210_load32(s, stream->page_table, mi210_pair(packet + 2));
    } else if (extract32(packet[1], 6, 2)) {
        /* This makes a request in one register, and waits on another. */
        mi210_write(s, packet[2], packet[4]);
        return (mi210_read(s, packet[3]) & packet[5]) == packet[5];
    } else {
        value = mi210_read(s, packet[2]);
    }
    return mi210_compare(packet[1], value & packet[5], packet[4]);
}

static void release_memory(Mi210State *s, Mi210Queue *q, Mi210Stream *stream,
                           const uint32_t *packet)
{
    unsigned data = extract32(packet[2], 29, 3), hqd = q - s->queues;
    uint64_t address = mi210_pair(packet + 3);

    if (data == 1) {
        mi210_store32(s, stream->page_table, address, packet[5]);
    } else if (data == 2) {
        mi210_store64(s, stream->page_table, address, mi210_pair(packet + 5));
    }
    if (extract32(packet[2], 24, 3)) {
        mi210_interrupt(s, MI210_CLIENT_CP, MI210_SOURCE_END_OF_PIPE,
                        hqd % 8 << 4 | (hqd / 8 + 4) % 16, q->process,
                        packet[7]);
    }
}

static void set_registers(Mi210State *s, Mi210Queue *q, Mi210Stream *stream,
                          const uint32_t *packet)
{
    for (unsigned i = 0; i + 2 < PM4_LENGTH(packet[0]); i++) {
        uint32_t reg = extract32(packet[1], 0, 16) + i;
        uint32_t value = mi210_peek(s, stream, i + 2);

        if (PM4_OPCODE(packet[0]) == SET_UCONFIG_REG) {
            mi210_write(s, UCONFIG_REGISTERS + reg, value);
        } else if (reg - COMPUTE_REGISTERS < ARRAY_SIZE(q->compute)) {
            q->compute[reg - COMPUTE_REGISTERS] = value;
        }
    }
}

static bool dispatch(Mi210State *s, Mi210Queue *q, Mi210Stream *stream,
                     const uint32_t *packet)
{
    double threads = 1;

    for (unsigned axis = 0; axis < 3; axis++) {
        threads *= packet[1 + axis];
        threads *= extract32(q->compute[COMPUTE_THREADS + axis], 0, 16);
    }
    return mi210_dispatch(s, q, stream,
                          mi210_pair(&q->compute[COMPUTE_PROGRAM]) << 8,
                          threads / WAVE_THREADS);
}

static void call(Mi210State *s, Mi210Queue *q, const uint32_t *packet)
{
    unsigned vmid = extract32(packet[3], 24, 4);
    uint32_t size = extract32(packet[3], 0, 20);

    q->indirect = (Mi210Stream) {
        .page_table = mi210_page_table(s, MI210_GC_HUB, vmid),
        .vmid = vmid,
        .base = mi210_pair(packet + 1),
        .size = size,
        .end = size,
    };
}

static void map_queue(Mi210State *s, const uint32_t *packet)
{
    /* The numbers of the queue, its pipe and its microengine are adjacent. */
    Mi210Queue *q = &s->queues[extract32(packet[1], 13, 6)];

    mi210_deactivate(s, q);
    mi210_load_mqd(s, q, packet, 0);
}

static void unmap_queues(Mi210State *s, const uint32_t *packet)
{
    unsigned which = extract32(packet[1], 4, 2);

    if (which != UNMAP_BY_DOORBELL) {
        mi210_unmap_processes(s, which == UNMAP_BY_PASID ?
                                 extract32(packet[2], 0, 16) : 0);
        return;
    }
    for (Mi210Queue *q = s->queues; q < s->queues + MI210_HQDS; q++) {
        if (q->doorbell == extract32(packet[2], 2, 26)) {
            mi210_deactivate(s, q);
        }
    }
}

/* Return false for a packet that is not one of these. */
static bool run_privileged(Mi210State *s, Mi210Queue *q, const uint32_t *packet)
{
    switch (PM4_OPCODE(packet[0])) {
    case INDIRECT_BUFFER:
        call(s, q, packet);
        return true;
    case SET_RESOURCES:
        s->scheduled_vmids |= extract32(packet[1], 0, 16);
        return true;
    case MAP_QUEUES:
        map_queue(s, packet);
        return true;
    case UNMAP_QUEUES:
        unmap_queues(s, packet);
        return true;
    case QUERY_STATUS:
        mi210_store64(s, 0, mi210_pair(packet + 3), mi210_pair(packet + 5));
        return true;
    case RUN_LIST:
        mi210_run_list(s, packet);
        return true;
    default:
        return false;
    }
}

bool mi210_run_pm4(Mi210State *s, Mi210Queue *q)
{
    Mi210Stream *stream = mi210_stream(q);
    uint32_t packet[MAX_LENGTH] = { mi210_peek(s, stream, 0) };
    unsigned length = PM4_LENGTH(packet[0]);

    mi210_peek_packet(s, stream, packet, MIN(length, MAX_LENGTH));
    switch (PM4_OPCODE(packet[0])) {
    case NOP:
    case ACQUIRE_MEM:
    case INVALIDATE_TLBS:
        break;
    case WRITE_DATA:
        write_data(s, stream, packet);
        break;
    case WAIT_REG_MEM:
        if (!wait_is_over(s, stream, packet)) {
            return false;
        }
        break;
    case RELEASE_MEM:
        release_memory(s, q, stream, packet);
        break;
    case SET_SH_REG:
    case SET_UCONFIG_REG:
        set_registers(s, q, stream, packet);
        break;
    case DISPATCH_DIRECT:
        if (!dispatch(s, q, stream, packet)) {
            return false;
        }
        break;
    default:
        if (stream != &q->ring || stream->page_table ||
            !run_privileged(s, q, packet)) {
            qemu_log_mask(LOG_UNIMP, "mi210: PM4 packet 0x%08x\n", packet[0]);
        }
    }
    mi210_consume(stream, length);
    return true;
}
