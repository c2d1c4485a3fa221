/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * MI210: the waves that a dispatch makes
 *
 * No instruction is executed. The waves are spread over the code from the
 * kernel's entry to its first s_endpgm, for as long as that many waves would
 * fill the GPU. Dispatches that overlap share the slots, and take no longer.
 */

#include "qemu/osdep.h"
#include "mi210.h"

#define S_ENDPGM        0xbf810000
#define MAX_KERNEL_SIZE MiB
/* Over thirty years, and yet far from an overflow */
#define MAX_DISPATCH_NS 1e18

static uint32_t kernel_size(Mi210State *s, uint64_t page_table, uint64_t entry)
{
    uint32_t size = 0, word = 0;

    /* Memory that was never written holds no kernel, so stop there too. */
    for (unsigned zeros = 0; word != S_ENDPGM && zeros < 4 &&
                             size < MAX_KERNEL_SIZE; size += 4) {
        word = mi210_load32(s, page_table, entry + size);
        zeros = word ? 0 : zeros + 1;
    }
    return size;
}

static void update_waves(Mi210State *s, GpuPcProcess *owner)
{
    gpu_pc_end_waves(GPU_PC_BASE(s), owner);
    owner->total_weight = 0;
    for (Mi210Queue *q = s->queues; q < s->queues + MI210_QUEUES; q++) {
        if (q->wave_owner == owner) {
            owner->ranges[owner->total_weight++] = q->code;
        }
    }
    if (owner == &s->pinned[owner->vmid]) {
        GPU_PC_BASE(s)->vmid_owner[owner->vmid] =
            owner->total_weight ? owner : NULL;
    }
}

void mi210_end_dispatch(Mi210State *s, Mi210Queue *q)
{
    GpuPcProcess *owner = q->wave_owner;

    q->wave_owner = NULL;
    update_waves(s, owner);
}

/* Begin the dispatch of a queue's next packet, or tell whether it has ended. */
bool mi210_dispatch(Mi210State *s, Mi210Queue *q, Mi210Stream *stream,
                    uint64_t entry, double waves)
{
    GpuPcState *gpu = GPU_PC_BASE(s);
    double time = GPU_PC_WAVE_LIFE_NS * waves /
                  (gpu->units * GPU_PC_SIMDS * gpu->slots);

    if (q->wave_owner) {
        if (s->now < q->dispatch_ends) {
            return false;
        }
        mi210_end_dispatch(s, q);
        return true;
    }

    q->wave_owner = q->process;
    if (!q->process) {
        q->wave_owner = &s->pinned[stream->vmid];
        q->wave_owner->vmid = stream->vmid;
        q->wave_owner->page_table = stream->page_table;
    }
    entry = extract64(entry, 2, 46) << 2;
    q->code = (GpuPcRange) {
        entry, kernel_size(s, stream->page_table, entry), 1
    };
    q->dispatch_ends = s->now + (q->time_left ?:
                                 (int64_t)CLAMP(time, 1, MAX_DISPATCH_NS));
    q->time_left = 0;
    update_waves(s, q->wave_owner);
    return false;
}
