/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * gp10b: its nodes in the device tree
 *
 * On a Tegra, a system controller provides the GPU's clocks, reset line and
 * power domain. Here the clocks are fixed, and a node of our own has the rest.
 * Since Linux 7.3 nouveau also wants the Tegra's power management controller.
 */

#include "qemu/osdep.h"
#include "hw/arm/fdt.h"
#include "hw/misc/gp10b.h"
#include "system/device_tree.h"

#define CLOCK_NODE "/gpu-clock"

static uint32_t add_phandle(void *fdt, const char *node)
{
    uint32_t phandle = qemu_fdt_alloc_phandle(fdt);

    qemu_fdt_setprop_cell(fdt, node, "phandle", phandle);
    return phandle;
}

static void add_pmc(void *fdt, const char *parent, uint32_t base, uint32_t size)
{
    static const char names[] = "pmc\0wake\0aotag\0scratch";
    g_autofree char *node = g_strdup_printf("%s/pmc@%x", parent, base);
    uint32_t each = size / 4;

    qemu_fdt_add_subnode(fdt, node);
    qemu_fdt_setprop_string(fdt, node, "compatible", "nvidia,tegra186-pmc");
    qemu_fdt_setprop_cells(fdt, node, "reg", base, each, base + each, each,
                           base + 2 * each, each, base + 3 * each, each);
    qemu_fdt_setprop(fdt, node, "reg-names", names, sizeof(names));
}

void gp10b_add_fdt_nodes(void *fdt, const char *parent, PlatformBusDevice *bus,
                         int irq_start, SysBusDevice *gpu)
{
    static const char clock_names[] = "gpu\0pwr";
    uint32_t base[GP10B_WINDOWS], size[GP10B_WINDOWS], clock, board;
    g_autofree char *board_node = NULL;
    g_autofree char *node = NULL;

    for (int i = 0; i < GP10B_WINDOWS; i++) {
        base[i] = platform_bus_get_mmio_addr(bus, gpu, i);
        size[i] = memory_region_size(sysbus_mmio_get_region(gpu, i));
    }

    qemu_fdt_add_subnode(fdt, CLOCK_NODE);
    qemu_fdt_setprop_string(fdt, CLOCK_NODE, "compatible", "fixed-clock");
    qemu_fdt_setprop_cell(fdt, CLOCK_NODE, "#clock-cells", 0);
    qemu_fdt_setprop_cell(fdt, CLOCK_NODE, "clock-frequency", 204000000);
    clock = add_phandle(fdt, CLOCK_NODE);

    add_pmc(fdt, parent, base[GP10B_PMC], size[GP10B_PMC]);

    board_node = g_strdup_printf("%s/power-controller@%x", parent,
                                 base[GP10B_BOARD]);
    qemu_fdt_add_subnode(fdt, board_node);
    qemu_fdt_setprop_string(fdt, board_node, "compatible", "qemu,gp10b-board");
    qemu_fdt_setprop_cells(fdt, board_node, "reg", base[GP10B_BOARD],
                           size[GP10B_BOARD]);
    qemu_fdt_setprop_cell(fdt, board_node, "#power-domain-cells", 0);
    qemu_fdt_setprop_cell(fdt, board_node, "#reset-cells", 1);
    board = add_phandle(fdt, board_node);

    node = g_strdup_printf("%s/gpu@%x", parent, base[GP10B_BAR0]);
    qemu_fdt_add_subnode(fdt, node);
    qemu_fdt_setprop_string(fdt, node, "compatible", "nvidia,gp10b");
    qemu_fdt_setprop_cells(fdt, node, "reg", base[GP10B_BAR0], size[GP10B_BAR0],
                           base[GP10B_BAR1], size[GP10B_BAR1]);
    qemu_fdt_setprop_cells(fdt, node, "interrupts", GIC_FDT_IRQ_TYPE_SPI,
                           irq_start + platform_bus_get_irqn(bus, gpu, 0),
                           GIC_FDT_IRQ_FLAGS_LEVEL_HI);
    qemu_fdt_setprop_string(fdt, node, "interrupt-names", "stall");
    qemu_fdt_setprop_cells(fdt, node, "clocks", clock, clock);
    qemu_fdt_setprop(fdt, node, "clock-names", clock_names,
                     sizeof(clock_names));
    qemu_fdt_setprop_cells(fdt, node, "resets", board, 0);
    qemu_fdt_setprop_string(fdt, node, "reset-names", "gpu");
    qemu_fdt_setprop_cell(fdt, node, "power-domains", board);
}
