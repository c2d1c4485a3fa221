/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * gpu-pc: what a host trap and its two handlers do to a process's memory
 *
 * A trap is pending at first. The wave then enters the first-level handler,
 * which lets it go unless its process has asked for samples. In the second it
 * claims an entry of the buffer at once, and fills it some time later.
 */

#include "qemu/osdep.h"
#include "qemu/atomic.h"
#include "gpu-pc.h"
#include "gpu-pc-regs.h"

/* The first-level handler's data */
#define TRAP_CODE           0x00
#define TRAP_DATA           0x08
#define TRAP_FLAGS          0x10
#define TRAP_FLAG_HOST      BIT(1)

/* ROCr's sample buffer */
#define BUFFER_NEXT         0x00
#define BUFFER_CAPACITY     0x08
#define BUFFER_DONE(half)   (0x10 + 0x10 * (half))
#define BUFFER_SAMPLES      0x40

#define SAMPLE_PC           0x00
#define SAMPLE_EXEC         0x08
#define SAMPLE_WORKGROUP_X  0x10
#define SAMPLE_HW_ID        0x20
#define SAMPLE_CLOCK        0x30
#define SAMPLE_SIZE         0x40

/* Return 0 for memory that cannot be read. */
static uint64_t load(GpuPcState *s, uint64_t address)
{
    uint64_t value;

    if (s->vanished || ldq_le_pci_dma(PCI_DEVICE(s), address, &value,
                                      MEMTXATTRS_UNSPECIFIED)) {
        return 0;
    }
    return value;
}

/*
 * Add 1 to a word in one step, as a PCIe atomic operation does: a CPU may be
 * changing it from another thread. Return false if it is not in RAM.
 */
static bool increment(GpuPcState *s, uint64_t address, unsigned size,
                      uint64_t *old)
{
    PCIDevice *pci = PCI_DEVICE(s);
    dma_addr_t length = size;
    void *word;

    if (s->vanished || address % size) {
        return false;
    }
    word = pci_dma_map(pci, address, &length, DMA_DIRECTION_FROM_DEVICE);
    if (!word) {
        return false;
    }
    if (length < size) {
        pci_dma_unmap(pci, word, length, DMA_DIRECTION_FROM_DEVICE, 0);
        return false;
    }

    if (size == 8) {
        uint64_t *p = word, seen;

        do {
            seen = qatomic_read(p);
            *old = le64_to_cpu(seen);
        } while (qatomic_cmpxchg(p, seen, cpu_to_le64(*old + 1)) != seen);
    } else {
        uint32_t *p = word, seen;

        do {
            seen = qatomic_read(p);
            *old = le32_to_cpu(seen);
        } while (qatomic_cmpxchg(p, seen, cpu_to_le32(*old + 1)) != seen);
    }
    pci_dma_unmap(pci, word, length, DMA_DIRECTION_FROM_DEVICE, length);
    return true;
}

bool gpu_pc_trap_flag(GpuPcState *s, GpuPcProcess *process)
{
    return s->trap_handler && process && process->trap_data &&
           load(s, process->trap_data + TRAP_FLAGS) & TRAP_FLAG_HOST;
}

static uint32_t *pending_count(GpuPcState *s, GpuPcWave *wave)
{
    unsigned engine = FIELD_EX32(wave->place, HW_ID, ENGINE);

    return &s->pending[engine][FIELD_EX32(wave->place, HW_ID, ARRAY)];
}

static void end_trap(GpuPcState *s, GpuPcWave *wave)
{
    if (wave->stage == GPU_PC_TRAP_PENDING) {
        --*pending_count(s, wave);
    } else {
        s->in_handler--;
    }
    wave->stage = GPU_PC_TRAP_NONE;
    QTAILQ_REMOVE(&s->traps, wave, in_flight);
}

static void claim_entry(GpuPcState *s, GpuPcWave *wave, uint64_t buffer)
{
    uint32_t capacity = load(s, buffer + BUFFER_CAPACITY);
    uint64_t next, half, index;

    if (!increment(s, buffer + BUFFER_NEXT, 8, &next)) {
        return;
    }
    half = extract64(next, 63, 1);
    index = extract64(next, 0, 63);
    if (index < capacity) {
        wave->sample_address = buffer + BUFFER_SAMPLES +
                               (half * capacity + index) * SAMPLE_SIZE;
        wave->count_address = buffer + BUFFER_DONE(half);
    }
}

static void enter_handler(GpuPcState *s, GpuPcWave *wave)
{
    uint64_t data;

    if (!gpu_pc_trap_flag(s, wave->process)) {
        end_trap(s, wave);
        return;
    }
    --*pending_count(s, wave);
    s->in_handler++;
    s->handled++;

    data = wave->process->trap_data;
    wave->stage = GPU_PC_TRAP_HANDLER;
    wave->trapped_at = wave->stage_ends;
    wave->trapped_pc = wave->pc;
    wave->stage_ends += s->handler_ns;
    wave->handler_pc = load(s, data + TRAP_CODE);
    wave->sample_address = 0;
    claim_entry(s, wave, load(s, load(s, data + TRAP_DATA)));
}

static void leave_handler(GpuPcState *s, GpuPcWave *wave)
{
    uint8_t sample[SAMPLE_SIZE] = { };
    uint64_t done;

    end_trap(s, wave);
    if (!wave->sample_address || s->vanished) {
        return;
    }
    stq_le_p(sample + SAMPLE_PC, wave->trapped_pc);
    stq_le_p(sample + SAMPLE_EXEC, UINT64_MAX);
    stl_le_p(sample + SAMPLE_WORKGROUP_X,
             FIELD_EX32(wave->hw_id, HW_ID, WORKGROUP));
    stl_le_p(sample + SAMPLE_HW_ID, wave->hw_id);
    stq_le_p(sample + SAMPLE_CLOCK, gpu_pc_clock(s, wave->trapped_at));
    pci_dma_write(PCI_DEVICE(s), wave->sample_address, sample, sizeof(sample));
    increment(s, wave->count_address, 4, &done);
}

/* Run all steps that are due. Without icount, the timer alone would be late. */
void gpu_pc_traps_advance(GpuPcState *s, int64_t now)
{
    GpuPcWave *wave, *next;

    if (now < s->next_trap) {
        return;
    }
    s->next_trap = INT64_MAX;
    QTAILQ_FOREACH_SAFE(wave, &s->traps, in_flight, next) {
        if (wave->stage == GPU_PC_TRAP_PENDING && now >= wave->stage_ends) {
            enter_handler(s, wave);
        }
        if (wave->stage == GPU_PC_TRAP_HANDLER && now >= wave->stage_ends) {
            leave_handler(s, wave);
        }
        if (wave->stage != GPU_PC_TRAP_NONE) {
            s->next_trap = MIN(s->next_trap, wave->stage_ends);
        }
    }
    if (!QTAILQ_EMPTY(&s->traps)) {
        timer_mod(s->trap_timer, s->next_trap);
    }
}

void gpu_pc_trap(GpuPcState *s, GpuPcWave *wave, int64_t now)
{
    if (!wave->valid || wave->stage != GPU_PC_TRAP_NONE) {
        return;
    }
    wave->stage = GPU_PC_TRAP_PENDING;
    wave->stage_ends = now + s->trap_ns;
    ++*pending_count(s, wave);
    QTAILQ_INSERT_TAIL(&s->traps, wave, in_flight);
    if (wave->stage_ends < s->next_trap) {
        s->next_trap = wave->stage_ends;
        timer_mod(s->trap_timer, s->next_trap);
    }
}

/* A wave cannot be taken off the GPU inside a handler, so it finishes that. */
void gpu_pc_trap_preempt(GpuPcState *s, GpuPcWave *wave)
{
    if (wave->stage == GPU_PC_TRAP_HANDLER) {
        leave_handler(s, wave);
    } else if (wave->stage == GPU_PC_TRAP_PENDING) {
        end_trap(s, wave);
    }
}

/* Entries that have been claimed are never filled. */
void gpu_pc_traps_reset(GpuPcState *s)
{
    while (!QTAILQ_EMPTY(&s->traps)) {
        end_trap(s, QTAILQ_FIRST(&s->traps));
    }
    memset(s->overridden, 0, sizeof(s->overridden));
    s->next_trap = INT64_MAX;
    timer_del(s->trap_timer);
}

static void trap_timer_expired(void *opaque)
{
    gpu_pc_traps_advance(opaque, qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL));
}

void gpu_pc_traps_init(GpuPcState *s)
{
    QTAILQ_INIT(&s->traps);
    s->next_trap = INT64_MAX;
    s->trap_timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, trap_timer_expired, s);
}
