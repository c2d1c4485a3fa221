/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * gpu-ctxsw: the test device, with NVIDIA's registers in BAR 0 and the
 * scheduler's in BAR 2
 */

#include "qemu/osdep.h"
#include "qemu/units.h"
#include "hw/pci/pci_device.h"
#include "migration/vmstate.h"
#include "gpu-ctxsw.h"

#define TYPE_GPU_CTXSW "gpu-ctxsw"
OBJECT_DECLARE_SIMPLE_TYPE(CtxswPCIState, GPU_CTXSW)

struct CtxswPCIState {
    PCIDevice parent_obj;

    MemoryRegion fecs_bar;
    CtxswState engine;
};

static bool access_begins(CtxswState *s)
{
    ctxsw_enter(s);
    s->accesses++;
    s->misuses += !s->powered;
    return s->powered && !s->vanish;
}

static uint64_t fecs_read(void *opaque, hwaddr offset, unsigned size)
{
    CtxswState *s = opaque;
    uint32_t value = access_begins(s) ? ctxsw_fecs_read(s, offset) : ~0u;

    ctxsw_leave(s);
    return value;
}

static void fecs_write(void *opaque, hwaddr offset, uint64_t value,
                       unsigned size)
{
    CtxswState *s = opaque;

    if (access_begins(s)) {
        ctxsw_fecs_write(s, offset, value);
    }
    ctxsw_leave(s);
}

static const MemoryRegionOps fecs_ops = {
    .read = fecs_read,
    .write = fecs_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid.min_access_size = 4,
    .valid.max_access_size = 4,
};

static void ctxsw_pci_update(CtxswState *s)
{
    pci_set_irq(&container_of(s, CtxswPCIState, engine)->parent_obj,
                s->events && !s->vanish);
}

static void ctxsw_pci_power(CtxswState *s, bool on)
{
    if (!on) {
        ctxsw_sched_reset(s);
        return;
    }
    /* Drivers load PTIMER at each start, so its offset does not last. */
    ctxsw_fecs_set_timer(s, 0x1234ffc0000000ULL + 3 * s->now);
    s->powered = true;
}

static const CtxswOps ctxsw_pci_ops = {
    .update = ctxsw_pci_update,
    .power = ctxsw_pci_power,
};

static void ctxsw_pci_reset(Object *obj, ResetType type)
{
    ctxsw_sched_reset(&GPU_CTXSW(obj)->engine);
}

static void ctxsw_pci_realize(PCIDevice *pci, Error **errp)
{
    CtxswPCIState *d = GPU_CTXSW(pci);
    uint8_t slots[CTXSW_SLOTS];

    ctxsw_realize(&d->engine, pci_get_address_space(pci));
    for (int slot = 0; slot < CTXSW_SLOTS; slot++) {
        slots[slot] = slot;
    }
    ctxsw_sched_set_runlist(&d->engine, slots, CTXSW_SLOTS);

    memory_region_init_io(&d->fecs_bar, OBJECT(d), &fecs_ops, &d->engine,
                          "gpu-ctxsw-fecs", 8 * MiB);
    pci_register_bar(pci, 0, PCI_BASE_ADDRESS_SPACE_MEMORY, &d->fecs_bar);
    pci_register_bar(pci, 2, PCI_BASE_ADDRESS_SPACE_MEMORY,
                     &d->engine.sched_bar);
    pci_config_set_interrupt_pin(pci->config, 1);
}

static void ctxsw_pci_exit(PCIDevice *pci)
{
    CtxswState *s = &GPU_CTXSW(pci)->engine;

    ctxsw_sched_reset(s);
    timer_free(s->timer);
}

static void ctxsw_pci_init(Object *obj)
{
    ctxsw_init(&GPU_CTXSW(obj)->engine, obj, &ctxsw_pci_ops);
}

static const VMStateDescription ctxsw_pci_vmstate = {
    .name = TYPE_GPU_CTXSW,
    .unmigratable = true,
};

static void ctxsw_pci_class_init(ObjectClass *oc, void *data)
{
    PCIDeviceClass *pc = PCI_DEVICE_CLASS(oc);
    DeviceClass *dc = DEVICE_CLASS(oc);

    pc->realize = ctxsw_pci_realize;
    pc->exit = ctxsw_pci_exit;
    /* From the range that is set aside for experiments */
    pc->vendor_id = PCI_VENDOR_ID_REDHAT_QUMRANET;
    pc->device_id = 0x10f0;
    pc->class_id = PCI_CLASS_PROCESSOR_CO;
    dc->desc = "A GPU that logs its context switches as NVIDIA's FECS does";
    dc->vmsd = &ctxsw_pci_vmstate;
    set_bit(DEVICE_CATEGORY_MISC, dc->categories);
    RESETTABLE_CLASS(oc)->phases.hold = ctxsw_pci_reset;
}

static const TypeInfo ctxsw_pci_types[] = {
    {
        .name = TYPE_GPU_CTXSW,
        .parent = TYPE_PCI_DEVICE,
        .instance_size = sizeof(CtxswPCIState),
        .instance_init = ctxsw_pci_init,
        .class_init = ctxsw_pci_class_init,
        .interfaces = (InterfaceInfo[]) {
            { INTERFACE_CONVENTIONAL_PCI_DEVICE },
            { },
        },
    },
};

DEFINE_TYPES(ctxsw_pci_types)
