/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An AMD Instinct MI210, as far as Linux's amdgpu and ROCm need one: what the
 * model's files share
 *
 * Documentation/pmukit/gpu-models.rst specifies the device. Register numbers
 * here count dwords from the start of the register BAR.
 */
#ifndef HW_MISC_MI210_H
#define HW_MISC_MI210_H

#include "qemu/units.h"
#include "gpu-pc.h"

#define TYPE_MI210 "mi210"
OBJECT_DECLARE_SIMPLE_TYPE(Mi210State, MI210)

#define MI210_REGISTERS     0x20000
#define MI210_VRAM_SIZE     GiB
#define MI210_VRAM_ADDRESS  (512 * GiB)
#define MI210_ROM_SIZE      (2 * KiB)

/* The bases of the blocks */
#define MI210_NBIO          0x00d20
#define MI210_ATHUB         0x00c20
#define MI210_OSSSYS        0x010a0
#define MI210_GC0           0x02000
#define MI210_GC1           0x0a000

/* GC and the other engines each have a hub that translates addresses. */
#define MI210_GC_HUB        0x02880
#define MI210_MM_HUB        0x1abc0
#define   HUB_INVALIDATE_REQUEST    0x23
#define   HUB_INVALIDATE_ACK        0x35
#define   HUB_INVALIDATE_ENGINES    18
#define   HUB_PAGE_TABLE            0x6b
#define   HUB_FIRST_PAGE            0x8b
#define   HUB_LAST_PAGE             0xab
#define   HUB_VRAM_BASE             0x100
#define   HUB_VRAM_TOP              0x101

/*
 * The registers of a hardware queue descriptor (HQD). Its image in memory, the
 * MQD, has them in the same order.
 */
#define MI210_HQD           (MI210_GC0 + 0x1245)
#define   HQD_ACTIVE                2
#define   HQD_VMID                  3
#define   HQD_BASE                  8
#define   HQD_READ_POINTER          10
#define   HQD_READ_ADDRESS          11
#define   HQD_WRITE_ADDRESS         13
#define   HQD_DOORBELL              15
#define   HQD_CONTROL               17
#define   HQD_DEQUEUE               24
#define   HQD_AQL_CONTROL           53
#define   HQD_REGISTERS             56

/* Two microengines have four pipes of eight each. */
#define MI210_HQDS          64
#define MI210_SDMAS         5
#define MI210_USER_QUEUES   128
#define MI210_QUEUES        (MI210_HQDS + MI210_SDMAS + MI210_USER_QUEUES)

typedef enum Mi210Format {
    MI210_INACTIVE,
    MI210_PM4,
    MI210_AQL,
    MI210_SDMA,
} Mi210Format;

/* Packets in GPU memory: a ring, or an indirect buffer */
typedef struct Mi210Stream {
    /* The root of its page tables, or 0 for the kernel's address space */
    uint64_t page_table;
    unsigned vmid;
    uint64_t base;
    /* In dwords. Only in a ring do the last two wrap. */
    uint64_t size, next, end;
} Mi210Stream;

typedef struct Mi210Queue {
    Mi210Format format;
    uint32_t hqd[HQD_REGISTERS];
    /* Its MQD, if it was mapped from one */
    uint64_t mqd;
    /* In dwords from the start of the doorbell BAR */
    uint32_t doorbell;
    uint64_t read_address;
    Mi210Stream ring, indirect;
    /* Whose it is, if the firmware's scheduler has mapped it */
    GpuPcProcess *process;

    /* A dispatch is running if it has an owner. */
    GpuPcProcess *wave_owner;
    GpuPcRange code;
    int64_t dispatch_ends;
    /* What was left of the first dispatch when it was preempted, or 0 */
    int64_t time_left;
    /* Only for PM4: the registers that describe a dispatch */
    uint32_t compute[16];
} Mi210Queue;

struct Mi210State {
    GpuPcState parent_obj;

    MemoryRegion vram, doorbells, mmio, rom;
    uint32_t registers[MI210_REGISTERS];

    Mi210Queue queues[MI210_QUEUES];
    QEMUTimer *timer;
    /* When a queue can next go on without a doorbell */
    int64_t next_event;
    /* The time at which packets are being run, which may lie in the past */
    int64_t now;

    /* The work of VMIDs that the guest has given out itself */
    GpuPcProcess pinned[GPU_PC_VMIDS];
    /* The VMIDs that the firmware's scheduler has, if it runs */
    uint32_t scheduled_vmids;

    /* Properties */
    uint64_t misdirected, faults;
};

static inline uint64_t mi210_pair(const uint32_t *low)
{
    return (uint64_t)low[1] << 32 | low[0];
}

/* mi210.c */
uint32_t mi210_read(Mi210State *s, uint32_t reg);
void mi210_write(Mi210State *s, uint32_t reg, uint32_t value);
void mi210_interrupt(Mi210State *s, unsigned client, unsigned source,
                     unsigned ring, GpuPcProcess *process, uint32_t data);

/* mi210-memory.c. A fault is counted, reads as zeros, and returns false. */
uint64_t mi210_page_table(Mi210State *s, uint32_t hub, unsigned vmid);
void *mi210_map(Mi210State *s, uint64_t page_table, uint64_t address);
bool mi210_load(Mi210State *s, uint64_t page_table, uint64_t address,
                void *data, size_t size);
bool mi210_store(Mi210State *s, uint64_t page_table, uint64_t address,
                 const void *data, size_t size);
uint32_t mi210_load32(Mi210State *s, uint64_t page_table, uint64_t address);
uint64_t mi210_load64(Mi210State *s, uint64_t page_table, uint64_t address);
void mi210_store32(Mi210State *s, uint64_t page_table, uint64_t address,
                   uint32_t value);
void mi210_store64(Mi210State *s, uint64_t page_table, uint64_t address,
                   uint64_t value);

/* mi210-queues.c */
void mi210_run(Mi210State *s);
void mi210_ring_doorbell(Mi210State *s, uint32_t doorbell, uint64_t value);
void mi210_activate(Mi210State *s, Mi210Queue *q, uint64_t page_table);
void mi210_load_mqd(Mi210State *s, Mi210Queue *q, const uint32_t *packet,
                    uint64_t page_table);
void mi210_deactivate(Mi210State *s, Mi210Queue *q);
Mi210Stream *mi210_stream(Mi210Queue *q);
uint32_t mi210_peek(Mi210State *s, Mi210Stream *stream, unsigned index);
void mi210_peek_packet(Mi210State *s, Mi210Stream *stream, uint32_t *packet,
                       unsigned length);
void mi210_consume(Mi210Stream *stream, unsigned length);
bool mi210_compare(unsigned function, uint32_t value, uint32_t reference);

/* mi210-dispatch.c */
bool mi210_dispatch(Mi210State *s, Mi210Queue *q, Mi210Stream *stream,
                    uint64_t entry, double waves);
void mi210_end_dispatch(Mi210State *s, Mi210Queue *q);

/* Each runs a queue's next packet, and returns false if that has to wait. */
bool mi210_run_pm4(Mi210State *s, Mi210Queue *q);
bool mi210_run_aql(Mi210State *s, Mi210Queue *q);
bool mi210_run_sdma(Mi210State *s, Mi210Queue *q);

/* mi210-sdma.c */
void mi210_sdma_written(Mi210State *s, uint32_t reg);

/* mi210-scheduler.c */
void mi210_run_list(Mi210State *s, const uint32_t *packet);
void mi210_unmap_processes(Mi210State *s, uint32_t pasid);

/* mi210-vbios.c */
void mi210_make_vbios(GpuPcState *gpu, uint8_t *rom);

#define MI210_CLIENT_CP             0x14
#define MI210_SOURCE_END_OF_PIPE    181

#define PM4_OPCODE(header)  extract32(header, 8, 8)
/* The largest count stands for a packet that is only its header. */
#define PM4_LENGTH(header)  (((extract32(header, 16, 14) + 1) & 0x3fff) + 1)

#endif
