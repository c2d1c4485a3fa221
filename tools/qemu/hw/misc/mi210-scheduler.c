/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * MI210: the firmware's scheduler, which amdkfd gives a list of processes and
 * of their queues
 *
 * The shared wave model gives out the VMIDs, anew for each list, and makes the
 * processes take turns if there are too many.
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "mi210.h"

#define MAP_PROCESS     0xa1
#define MAP_QUEUES      0xa2
/* As much as is needed of the longer of those */
#define MAX_LENGTH      10

#define USER_QUEUES(s)  ((s)->queues + MI210_HQDS + MI210_SDMAS)

static GpuPcProcess *map_process(Mi210State *s, const uint32_t *packet)
{
    GpuPcProcess *process = gpu_pc_find_process(GPU_PC_BASE(s), 0);

    if (process) {
        process->pasid = extract32(packet[1], 0, 16);
        process->page_table = mi210_pair(packet + 2);
        process->trap_data = mi210_pair(packet + 8) << 8;
    }
    return process;
}

static void map_queue(Mi210State *s, GpuPcProcess *process,
                      const uint32_t *packet)
{
    /* These two fields are 0 for the command processor. */
    bool is_sdma = extract32(packet[1], 2, 2) || extract32(packet[1], 26, 3);
    Mi210Queue *q = USER_QUEUES(s);

    while (q < s->queues + MI210_QUEUES && q->format != MI210_INACTIVE) {
        q++;
    }
    if (!process || is_sdma || q == s->queues + MI210_QUEUES) {
        qemu_log_mask(LOG_UNIMP, "mi210: a process's queue is not run\n");
        return;
    }
    q->process = process;
    mi210_load_mqd(s, q, packet, process->page_table);
}

void mi210_run_list(Mi210State *s, const uint32_t *packet)
{
    uint32_t size = extract32(packet[3], 0, 20), entry[MAX_LENGTH];
    Mi210Stream list = { .base = mi210_pair(packet + 1), .size = size,
                         .end = size };
    GpuPcProcess *process = NULL;

    mi210_unmap_processes(s, 0);
    /* An oversubscribed list ends by calling itself, which is left out. */
    while (list.next < list.end) {
        mi210_peek_packet(s, &list, entry, MAX_LENGTH);
        if (PM4_OPCODE(entry[0]) == MAP_PROCESS) {
            process = map_process(s, entry);
        } else if (PM4_OPCODE(entry[0]) == MAP_QUEUES) {
            map_queue(s, process, entry);
        }
        mi210_consume(&list, PM4_LENGTH(entry[0]));
    }
    GPU_PC_BASE(s)->concurrent = extract32(packet[3], 24, 4);
    gpu_pc_fill_vmids(GPU_PC_BASE(s));
}

/* A PASID of 0 stands for all. */
void mi210_unmap_processes(Mi210State *s, uint32_t pasid)
{
    GpuPcState *gpu = GPU_PC_BASE(s);

    for (Mi210Queue *q = USER_QUEUES(s); q < s->queues + MI210_QUEUES; q++) {
        if (q->process && (!pasid || q->process->pasid == pasid)) {
            mi210_deactivate(s, q);
        }
    }
    for (unsigned i = 0; i < GPU_PC_MAX_PROCESSES; i++) {
        if (!pasid || gpu->processes[i].pasid == pasid) {
            gpu_pc_remove_process(gpu, &gpu->processes[i]);
        }
    }
}
