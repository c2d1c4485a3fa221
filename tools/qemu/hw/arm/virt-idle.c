/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The virt board's power-down idle state, in the device tree
 */

#include "qemu/osdep.h"
#include "hw/arm/virt.h"
#include "system/device_tree.h"

#define STATES "/cpus/idle-states"
#define STATE STATES "/cpu-powerdown"

/* StateType in the original format of CPU_SUSPEND's power_state */
#define PSCI_POWERDOWN (1 << 16)

void virt_fdt_add_idle_state(const MachineState *ms)
{
    void *fdt = ms->fdt;

    qemu_fdt_add_subnode(fdt, STATES);
    qemu_fdt_setprop_string(fdt, STATES, "entry-method", "psci");

    qemu_fdt_add_subnode(fdt, STATE);
    qemu_fdt_setprop_string(fdt, STATE, "compatible", "arm,idle-state");
    qemu_fdt_setprop_cell(fdt, STATE, "arm,psci-suspend-param", PSCI_POWERDOWN);
    qemu_fdt_setprop_cell(fdt, STATE, "entry-latency-us", 10);
    qemu_fdt_setprop_cell(fdt, STATE, "exit-latency-us", 10);
    qemu_fdt_setprop_cell(fdt, STATE, "min-residency-us", 500);
    qemu_fdt_setprop_cell(fdt, STATE, "phandle", qemu_fdt_alloc_phandle(fdt));

    for (int cpu = 0; cpu < ms->smp.cpus; cpu++) {
        g_autofree char *node = g_strdup_printf("/cpus/cpu@%d", cpu);

        /* The board leaves this out with one CPU, but idle needs it. */
        qemu_fdt_setprop_string(fdt, node, "enable-method", "psci");
        qemu_fdt_setprop_phandle(fdt, node, "cpu-idle-states", STATE);
    }
}
