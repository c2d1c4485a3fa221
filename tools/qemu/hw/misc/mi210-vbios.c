/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * MI210: a video BIOS with the few ATOM tables that amdgpu reads, and no code
 *
 * Linux's atomfirmware.h has the layout of the tables.
 */

#include "qemu/osdep.h"
#include "mi210.h"

/* Where the parts are in the ROM */
#define PCI_DATA        0x0c0
#define ATOM_HEADER     0x100
#define COMMAND_LIST    0x140
#define DATA_LIST       0x200
#define INIT_COMMAND    0x260
#define FIRMWARE_INFO   0x280
#define SMU_INFO        0x300
#define GFX_INFO        0x340

#define COMMAND_END     91
#define BIOS_SCRATCH    0x4c
/* Clocks are given in units of 10 kHz. */
#define MHZ(count)      (100 * (count))

static uint8_t *table(uint8_t *rom, unsigned offset, unsigned size,
                      unsigned major, unsigned minor)
{
    stw_le_p(rom + offset, size);
    rom[offset + 2] = major;
    rom[offset + 3] = minor;
    return rom + offset;
}

static void make_headers(GpuPcState *gpu, uint8_t *rom)
{
    uint8_t *atom = table(rom, ATOM_HEADER, 0x28, 2, 2);

    stw_le_p(rom, 0xaa55);
    rom[2] = MI210_ROM_SIZE / 512;
    stw_le_p(rom + 0x18, PCI_DATA);
    strcpy((char *)rom + 0x30, " 761295520");
    stw_le_p(rom + 0x48, ATOM_HEADER);
    strcpy((char *)rom + 0x50, "01/01/00 00:00");
    strcpy((char *)rom + 0x80, "QEMU-MI210");

    memcpy(rom + PCI_DATA, "PCIR", 4);
    memcpy(rom + PCI_DATA + 4, PCI_DEVICE(gpu)->config + PCI_VENDOR_ID, 4);
    stw_le_p(rom + PCI_DATA + 0x0a, 0x18);
    stw_le_p(rom + PCI_DATA + 0x10, MI210_ROM_SIZE / 512);
    /* This is the last image, and its code is for no CPU. */
    rom[PCI_DATA + 0x14] = 0xff;
    rom[PCI_DATA + 0x15] = 0x80;

    memcpy(atom + 4, "ATOM", 4);
    /* The name of the configuration file, here empty */
    stw_le_p(atom + 0x0c, ATOM_HEADER);
    stw_le_p(atom + 0x1e, COMMAND_LIST);
    stw_le_p(atom + 0x20, DATA_LIST);
}

static void make_gfx_info(GpuPcState *gpu, uint8_t *rom)
{
    uint8_t *info = table(rom, GFX_INFO, 112, 2, 7);

    info[6] = gpu->engines;
    info[8] = gpu->cus;
    info[9] = gpu->arrays;
    /* Texture caches, the timer, vector registers and the threads of a wave */
    info[11] = 16;
    stl_le_p(info + 40, MHZ(1000 / GPU_PC_TICK_NS));
    stw_le_p(info + 48, 256);
    stw_le_p(info + 54, 64);
    stw_le_p(info + 56, gpu->slots);
    /* KiB of local data share, and scratch slots, in a compute unit */
    stw_le_p(info + 58, 64);
    info[63] = GPU_PC_SIMDS * gpu->slots;
}

void mi210_make_vbios(GpuPcState *gpu, uint8_t *rom)
{
    uint8_t *commands = table(rom, COMMAND_LIST, 166, 2, 1) + 4;
    uint8_t *data = table(rom, DATA_LIST, 74, 2, 1) + 4;
    uint8_t *firmware = table(rom, FIRMWARE_INFO, 72, 3, 1);

    make_headers(gpu, rom);

    stw_le_p(commands, INIT_COMMAND);
    table(rom, INIT_COMMAND, 7, 2, 1)[6] = COMMAND_END;

    stw_le_p(data + 8, FIRMWARE_INFO);
    stl_le_p(firmware + 8, MHZ(1700));
    stl_le_p(firmware + 12, MHZ(1600));
    stl_le_p(firmware + 24, BIOS_SCRATCH);

    stw_le_p(data + 16, SMU_INFO);
    stl_le_p(table(rom, SMU_INFO, 28, 3, 1) + 16, MHZ(1000 / GPU_PC_TICK_NS));

    stw_le_p(data + 28, GFX_INFO);
    make_gfx_info(gpu, rom);
}
