/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a host trap and its two handlers do to a process's memory
 *
 * A trap is pending at first. The wave then enters amdkfd's first-level
 * handler, which passes it on to the process's own. That is taken to be ROCr's,
 * which claims an entry of its buffer at once, and fills it some time later.
 */

#include "qemu/osdep.h"
#include "qemu/atomic.h"
#include "gpu-pc.h"

/* The first-level handler's data: the code and the data of the second */
#define TRAP_CODE           0x00
#define TRAP_DATA           0x08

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
static uint64_t load(GpuPcState *s, GpuPcProcess *process, uint64_t address)
{
    void *word = address && !(address % 8) ? s->map(s, process, address) : NULL;

    return word ? ldq_le_p(word) : 0;
}

/*
 * Add 1 to a word in one step, as a PCIe atomic operation does: a CPU may be
 * changing it from another thread.
 */
#define INCREMENT(bits, word) ({                                        \
    typeof(word) p_ = (word);                                           \
    typeof(*p_) seen_, next_;                                           \
    do {                                                                \
        seen_ = qatomic_read(p_);                                       \
        next_ = cpu_to_le##bits(le##bits##_to_cpu(seen_) + 1);          \
    } while (qatomic_cmpxchg(p_, seen_, next_) != seen_);               \
    le##bits##_to_cpu(seen_);                                           \
})

static uint32_t *pending_count(GpuPcState *s, GpuPcWave *wave)
{
    return &s->pending[wave->place.engine][wave->place.array];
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
    uint32_t capacity = load(s, wave->process, buffer + BUFFER_CAPACITY);
    uint64_t next, half, index;
    uint64_t *word = s->map(s, wave->process, buffer + BUFFER_NEXT);

    if (!word) {
        return;
    }
    next = INCREMENT(64, word);
    half = extract64(next, 63, 1);
    index = extract64(next, 0, 63);
    if (index < capacity) {
        wave->sample_address = buffer + BUFFER_SAMPLES +
                               (half * capacity + index) * SAMPLE_SIZE;
        wave->count_address = buffer + BUFFER_DONE(half);
    }
}

/* Return 0 unless a process has a handler, whose data points to a buffer. */
static uint64_t sample_buffer(GpuPcState *s, GpuPcProcess *process)
{
    uint64_t buffer;

    if (!process || !process->trap_data ||
        !load(s, process, process->trap_data + TRAP_CODE)) {
        return 0;
    }
    buffer = load(s, process, load(s, process, process->trap_data + TRAP_DATA));
    return buffer % SAMPLE_SIZE ? 0 : buffer;
}

static void enter_handler(GpuPcState *s, GpuPcWave *wave)
{
    GpuPcProcess *process = wave->process;
    uint64_t buffer = sample_buffer(s, process);

    /* On silicon, ROCr's handler would fault on the missing buffer. */
    if (!buffer) {
        s->unprepared++;
        end_trap(s, wave);
        return;
    }
    --*pending_count(s, wave);
    s->in_handler++;
    s->handled++;

    wave->stage = GPU_PC_TRAP_HANDLER;
    wave->trapped_at = wave->stage_ends;
    wave->trapped_pc = wave->pc;
    wave->stage_ends += s->handler_ns;
    wave->handler_pc = load(s, process, process->trap_data + TRAP_CODE);
    wave->sample_address = 0;
    claim_entry(s, wave, buffer);
}

static void leave_handler(GpuPcState *s, GpuPcWave *wave)
{
    uint8_t *sample, *count;

    end_trap(s, wave);
    if (!wave->sample_address) {
        return;
    }
    sample = s->map(s, wave->process, wave->sample_address);
    count = s->map(s, wave->process, wave->count_address);
    if (!sample || !count) {
        return;
    }
    memset(sample, 0, SAMPLE_SIZE);
    stq_le_p(sample + SAMPLE_PC, wave->trapped_pc);
    stq_le_p(sample + SAMPLE_EXEC, UINT64_MAX);
    stl_le_p(sample + SAMPLE_WORKGROUP_X, wave->workgroup);
    stl_le_p(sample + SAMPLE_HW_ID, gpu_pc_hw_id(s, wave));
    stq_le_p(sample + SAMPLE_CLOCK, gpu_pc_clock(s, wave->trapped_at));
    INCREMENT(32, (uint32_t *)count);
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
        s->unprepared += !sample_buffer(s, wave->process);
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
