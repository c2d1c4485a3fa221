/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How the virt board wires and describes the PMUs of ARMv7 CPUs
 */

#include "qemu/osdep.h"
#include "hw/arm/fdt.h"
#include "hw/arm/virt.h"
#include "hw/or-irq.h"
#include "hw/qdev-properties.h"
#include "qapi/error.h"
#include "qemu/error-report.h"
#include "system/device_tree.h"
#include "target/arm/cpu.h"

/* Two runs of SPIs that the board does not use otherwise, one SPI per CPU */
#define FIRST_WIRED_SPI 80
#define FIRST_LOOSE_SPI 96
#define MAX_CPUS 16

static const QEnumLookup wirings = {
    .array = (const char *const[]) {
        [VIRT_PMU_IRQ_OK] = "ok",
        [VIRT_PMU_IRQ_NONE] = "none",
        [VIRT_PMU_IRQ_DEAD] = "dead",
        [VIRT_PMU_IRQ_SHARED] = "shared",
        [VIRT_PMU_IRQ_FIRST] = "first",
    },
    .size = VIRT_PMU_IRQ__MAX,
};

static int first_cluster_size(MachineState *ms)
{
    int cpus = ms->smp.cpus;

    return VIRT_MACHINE(ms)->v7pmu.second_cluster ? cpus / 2 : cpus;
}

Object *virt_new_cpu(MachineState *ms, int n, const char *type)
{
    const char *model = VIRT_MACHINE(ms)->v7pmu.second_cluster;
    g_autofree char *other = NULL;
    Object *cpu;

    if (n < first_cluster_size(ms)) {
        return object_new(type);
    }
    if (!n) {
        error_report("a second cluster needs at least two CPUs");
        exit(1);
    }
    other = g_strdup_printf(ARM_CPU_TYPE_NAME("%s"), model);
    cpu = object_new(other);
    /* Unlike CPUs must not share translated code. */
    CPU(cpu)->cluster_index = 1;
    return cpu;
}

static void wire(int cpu, qemu_irq line)
{
    qdev_connect_gpio_out_named(DEVICE(qemu_get_cpu(cpu)), "pmu-interrupt", 0,
                                line);
}

static void add_shared_spi(VirtMachineState *vms, const char *node,
                           int first, int count)
{
    DeviceState *gate = qdev_new(TYPE_OR_IRQ);
    int spi = FIRST_WIRED_SPI + first;

    object_property_add_child(OBJECT(vms), "pmu-irq[*]", OBJECT(gate));
    qdev_prop_set_uint16(gate, "num-lines", count);
    qdev_realize_and_unref(gate, NULL, &error_fatal);
    qdev_connect_gpio_out(gate, 0, qdev_get_gpio_in(vms->gic, spi));
    for (int i = 0; i < count; i++) {
        wire(first + i, qdev_get_gpio_in(gate, i));
    }
    qemu_fdt_setprop_cells(MACHINE(vms)->fdt, node, "interrupts",
                           GIC_FDT_IRQ_TYPE_SPI, spi,
                           GIC_FDT_IRQ_FLAGS_LEVEL_HI);
}

/* Wire an SPI to each CPU, and describe the SPIs from "told" on instead. */
static void add_own_spis(VirtMachineState *vms, const char *node,
                         int first, int count, int told)
{
    void *fdt = MACHINE(vms)->fdt;
    uint32_t interrupts[MAX_CPUS][3], affinity[MAX_CPUS];

    for (int i = 0; i < count; i++) {
        g_autofree char *cpu = g_strdup_printf("/cpus/cpu@%d", first + i);

        wire(first + i,
             qdev_get_gpio_in(vms->gic, FIRST_WIRED_SPI + first + i));
        interrupts[i][0] = cpu_to_be32(GIC_FDT_IRQ_TYPE_SPI);
        interrupts[i][1] = cpu_to_be32(told + first + i);
        interrupts[i][2] = cpu_to_be32(GIC_FDT_IRQ_FLAGS_LEVEL_HI);
        affinity[i] = cpu_to_be32(qemu_fdt_get_phandle(fdt, cpu));
    }
    qemu_fdt_setprop(fdt, node, "interrupts", interrupts,
                     count * sizeof(*interrupts));
    qemu_fdt_setprop(fdt, node, "interrupt-affinity", affinity,
                     count * sizeof(*affinity));
}

static void add_cluster(VirtMachineState *vms, const char *node,
                        int first, int count, uint32_t ppi_flags)
{
    const VirtV7PMU *pmu = &vms->v7pmu;
    void *fdt = MACHINE(vms)->fdt;
    g_autofree char *own =
        g_strconcat(ARM_CPU(qemu_get_cpu(first))->dtb_compatible, "-pmu", NULL);

    qemu_fdt_add_subnode(fdt, node);
    qemu_fdt_setprop_string(fdt, node, "compatible",
                            pmu->compatible && !first ? pmu->compatible : own);
    if (pmu->sder) {
        qemu_fdt_setprop(fdt, node, "secure-reg-access", NULL, 0);
    }

    if (pmu->wiring == VIRT_PMU_IRQ_NONE) {
        for (int i = 0; i < count; i++) {
            wire(first + i, NULL);
        }
    } else if (pmu->wiring == VIRT_PMU_IRQ_SHARED) {
        add_shared_spi(vms, node, first, count);
    } else if (pmu->wiring == VIRT_PMU_IRQ_FIRST) {
        /* As on i.MX7 Dual, whose node was written for a chip with one CPU */
        g_autofree char *cpu = g_strdup_printf("/cpus/cpu@%d", first);

        add_shared_spi(vms, node, first, count);
        qemu_fdt_setprop_phandle(fdt, node, "interrupt-affinity", cpu);
    } else if (pmu->wiring == VIRT_PMU_IRQ_DEAD) {
        add_own_spis(vms, node, first, count, FIRST_LOOSE_SPI);
    } else if (pmu->second_cluster) {
        /* A GICv2 cannot divide a PPI between two nodes. */
        add_own_spis(vms, node, first, count, FIRST_WIRED_SPI);
    } else {
        qemu_fdt_setprop_cells(fdt, node, "interrupts", GIC_FDT_IRQ_TYPE_PPI,
                               INTID_TO_PPI(VIRTUAL_PMU_IRQ), ppi_flags);
    }
}

void virt_v7pmu_create(MachineState *ms, uint32_t ppi_flags)
{
    VirtMachineState *vms = VIRT_MACHINE(ms);
    int size = first_cluster_size(ms);

    if (ms->smp.cpus > MAX_CPUS) {
        error_report("ARMv7 PMUs can be wired for at most %d CPUs", MAX_CPUS);
        exit(1);
    }
    add_cluster(vms, "/pmu", 0, size, ppi_flags);
    if (size < ms->smp.cpus) {
        add_cluster(vms, "/pmu-2", size, ms->smp.cpus - size, ppi_flags);
    }
}

static int get_wiring(Object *obj, Error **errp)
{
    return VIRT_MACHINE(obj)->v7pmu.wiring;
}

static void set_wiring(Object *obj, int value, Error **errp)
{
    VIRT_MACHINE(obj)->v7pmu.wiring = value;
}

static void set_compatible(Object *obj, const char *value, Error **errp)
{
    VirtV7PMU *pmu = &VIRT_MACHINE(obj)->v7pmu;

    g_free(pmu->compatible);
    pmu->compatible = g_strdup(value);
}

static void set_sder(Object *obj, bool value, Error **errp)
{
    VIRT_MACHINE(obj)->v7pmu.sder = value;
}

static void set_second_cluster(Object *obj, const char *value, Error **errp)
{
    VirtV7PMU *pmu = &VIRT_MACHINE(obj)->v7pmu;

    if (strcmp(value, "cortex-a7") && strcmp(value, "cortex-a15")) {
        error_setg(errp, "second-cluster must be cortex-a7 or cortex-a15");
        return;
    }
    g_free(pmu->second_cluster);
    pmu->second_cluster = g_strdup(value);
}

void virt_v7pmu_class_init(ObjectClass *oc)
{
    object_class_property_add_enum(oc, "pmu-irq", "VirtPMUWiring", &wirings,
                                   get_wiring, set_wiring);
    object_class_property_set_description(oc, "pmu-irq",
        "The interrupt of ARMv7 PMUs: ok, none, dead, shared or first");

    object_class_property_add_str(oc, "pmu-compatible", NULL, set_compatible);
    object_class_property_set_description(oc, "pmu-compatible",
        "What the device tree calls the first cluster's ARMv7 PMU");

    object_class_property_add_bool(oc, "pmu-sder", NULL, set_sder);
    object_class_property_set_description(oc, "pmu-sder",
        "Set on to give ARMv7 PMUs the property secure-reg-access");

    object_class_property_add_str(oc, "second-cluster", NULL,
                                  set_second_cluster);
    object_class_property_set_description(oc, "second-cluster",
        "The ARMv7 model of the upper half of the CPUs");
}
