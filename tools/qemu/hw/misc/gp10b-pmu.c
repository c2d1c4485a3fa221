/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * gp10b: the power management unit, which is the falcon that boots the others
 *
 * The driver first runs a signed program on it, which checks all the firmware.
 * It then starts the PMU's own firmware, and talks to that through two queues
 * in the falcon's data memory. Neither program is executed here.
 */

#include "qemu/osdep.h"
#include "gp10b-state.h"

#define PMU_INT_CLEAR       0x10a004
#define PMU_INT_STATUS      0x10a008
#define PMU_INT_ROUTE       0x10a01c
#define   INT_MESSAGE       BIT(6)
#define PMU_MAILBOX0        0x10a040
#define PMU_BIND_ACK        0x10a058
#define PMU_CPU_CONTROL     0x10a100
#define   CPU_START         BIT(1)
#define   CPU_HALTED        BIT(4)
#define   CPU_USE_ALIAS     BIT(6)
#define PMU_MEMORY_SIZES    0x10a108
#define PMU_CPU_ALIAS       0x10a130
#define PMU_DMEM_ADDRESS    0x10a1c0
#define PMU_DMEM_DATA       0x10a1c4
#define PMU_BIND_STATE      0x10a20c
#define   BIND_AWAITS_ACK   (5 << 12)
#define PMU_BIND            0x10a480
#define PMU_COMMAND_HEAD    0x10a4a0
#define PMU_COMMAND_TAIL    0x10a4b0
#define PMU_MESSAGE_HEAD    0x10a4c8
#define PMU_MESSAGE_TAIL    0x10a4cc

/* The first of five queues takes urgent commands, and the last has messages. */
#define QUEUES              5
#define QUEUE_SIZE          0x100
#define QUEUE_START(n)      (0x1000 + QUEUE_SIZE * (n))
#define COMMANDS            QUEUE_START(0)
#define MESSAGES            QUEUE_START(QUEUES - 1)

/* Commands and messages begin with these bytes. */
enum { AT_UNIT, AT_SIZE, AT_FLAGS, AT_SEQUENCE, AT_TYPE };
enum { UNIT_REWIND = 0x00, UNIT_INIT = 0x07, UNIT_ACR = 0x0a };
enum { ACR_INIT_REGION = 0, ACR_LOAD_FALCONS = 3 };

static void send_message(Gp10bPmu *pmu, const uint8_t *message)
{
    uint32_t size = ROUND_UP(message[AT_SIZE], 4);

    if (pmu->message_head + size > MESSAGES + QUEUE_SIZE) {
        pmu->message_head = MESSAGES;
    }
    memcpy(pmu->dmem + pmu->message_head, message, message[AT_SIZE]);
    pmu->message_head += size;
    pmu->interrupts |= INT_MESSAGE;
}

/* The firmware's first message says where the queues are. */
static void start_firmware(Gp10bState *g)
{
    uint8_t message[42] = { [AT_UNIT] = UNIT_INIT, [AT_SIZE] = 42 };

    for (int i = 0; i < QUEUES; i++) {
        uint8_t *queue = message + 8 + 6 * i;

        stw_le_p(queue, QUEUE_SIZE);
        stw_le_p(queue + 2, QUEUE_START(i));
        queue[4] = i;
    }
    g->pmu.command_tail = COMMANDS;
    gp10b_store(g, PMU_COMMAND_HEAD, COMMANDS);
    g->pmu.message_head = MESSAGES;
    gp10b_store(g, PMU_MESSAGE_TAIL, MESSAGES);
    send_message(&g->pmu, message);
}

static void answer(Gp10bState *g, const uint8_t *command)
{
    uint8_t reply[12] = {
        [AT_UNIT] = UNIT_ACR,
        [AT_SIZE] = 12,
        [AT_SEQUENCE] = command[AT_SEQUENCE],
        [AT_TYPE] = command[AT_TYPE],
    };

    if (command[AT_UNIT] == UNIT_ACR && command[AT_TYPE] == ACR_LOAD_FALCONS) {
        g->loaded_falcons = ldl_le_p(command + 12);
        stl_le_p(reply + 8, g->loaded_falcons);
    } else if (command[AT_UNIT] != UNIT_ACR ||
               command[AT_TYPE] != ACR_INIT_REGION) {
        g->engine.misuses++;
        return;
    }
    send_message(&g->pmu, reply);
}

static void take_commands(Gp10bState *g, uint32_t head)
{
    Gp10bPmu *pmu = &g->pmu;

    /* The bound is for a head that no command ends at. */
    for (int i = 0; i < QUEUE_SIZE && pmu->command_tail != head; i++) {
        const uint8_t *command = pmu->dmem + pmu->command_tail;

        if (pmu->command_tail >= COMMANDS + QUEUE_SIZE ||
            command[AT_UNIT] == UNIT_REWIND) {
            pmu->command_tail = COMMANDS;
        } else {
            answer(g, command);
            pmu->command_tail += ROUND_UP(command[AT_SIZE], 4);
        }
    }
}

static uint8_t *next_dmem_word(Gp10bPmu *pmu)
{
    uint32_t address = pmu->dmem_address % GP10B_DMEM_SIZE & ~3;

    pmu->dmem_address += 4;
    return pmu->dmem + address;
}

uint32_t gp10b_pmu_read(Gp10bState *g, hwaddr offset)
{
    Gp10bPmu *pmu = &g->pmu;

    switch (offset) {
    case PMU_INT_STATUS:
        return pmu->interrupts;
    case PMU_INT_ROUTE:
        return INT_MESSAGE;
    case PMU_CPU_CONTROL:
        return pmu->verified ? CPU_HALTED | CPU_USE_ALIAS : 0;
    case PMU_MEMORY_SIZES:
        /* Data and code, in blocks of 256 bytes */
        return GP10B_DMEM_SIZE / 256 << 9 | 0x60;
    case PMU_DMEM_DATA:
        return ldl_le_p(next_dmem_word(pmu));
    case PMU_BIND_STATE:
        return pmu->bind_state;
    case PMU_COMMAND_TAIL:
        return pmu->command_tail;
    case PMU_MESSAGE_HEAD:
        return pmu->message_head;
    }
    return gp10b_stored(g, offset);
}

void gp10b_pmu_write(Gp10bState *g, hwaddr offset, uint32_t value)
{
    Gp10bPmu *pmu = &g->pmu;

    gp10b_store(g, offset, value);
    switch (offset) {
    case PMU_INT_CLEAR:
        pmu->interrupts &= ~value;
        break;
    case PMU_BIND:
        pmu->bind_state = BIND_AWAITS_ACK;
        break;
    case PMU_BIND_ACK:
        pmu->bind_state = 0;
        break;
    case PMU_CPU_CONTROL:
        if (value & CPU_START) {
            /* The signed program ends at once, with the status 0. */
            pmu->verified = true;
            gp10b_store(g, PMU_MAILBOX0, 0);
        }
        break;
    case PMU_CPU_ALIAS:
        if (value & CPU_START && pmu->verified) {
            start_firmware(g);
        }
        break;
    case PMU_DMEM_ADDRESS:
        pmu->dmem_address = extract32(value, 0, 16);
        break;
    case PMU_DMEM_DATA:
        stl_le_p(next_dmem_word(pmu), value);
        break;
    case PMU_COMMAND_HEAD:
        if (pmu->message_head) {
            take_commands(g, value);
        }
        break;
    }
}
