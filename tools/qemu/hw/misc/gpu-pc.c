/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * gpu-pc: a small PCI device with the wave registers of any of AMD's GPUs
 *
 * A few registers of our own stand in for the firmware tables and the command
 * processor. The device is specified in Documentation/pmukit/gpu-models.rst.
 */

#include "qemu/osdep.h"
#include "hw/pci/msi.h"
#include "hw/qdev-properties.h"
#include "qemu/log.h"
#include "gpu-pc.h"
#include "gpu-pc-regs.h"

#define TYPE_GPU_PC "gpu-pc"
OBJECT_DECLARE_SIMPLE_TYPE(GpuPcDevice, GPU_PC)

#define GPU_PC_DEVICE_ID    0x10f1
#define ADDRESS_LIMIT       (1ULL << 48)

REG32(SLOTS, 0x00)
REG32(GENERATION, 0x04)
REG32(STATE, 0x08)
    FIELD(STATE, IN_RESET, 0, 1)
REG32(DIES, 0x0c)
REG32(WORK_LO, 0x18)
REG32(WORK_HI, 0x1c)
REG32(SUBMIT, 0x20)
REG32(CU_MASK, 0x40)

/* What SUBMIT reads, little-endian. Its ranges follow it. */
typedef struct GpuPcWork {
    uint32_t pasid;
    uint32_t count;
} GpuPcWork;

struct GpuPcDevice {
    GpuPcState parent_obj;

    MemoryRegion bar;
    bool harvest;
    bool in_reset;
    uint64_t work_address;
    uint32_t work_result;
};

static bool read_work(GpuPcState *s, uint64_t address, GpuPcProcess *process)
{
    PCIDevice *pci = PCI_DEVICE(s);
    GpuPcWork work;
    uint32_t count;

    if (pci_dma_read(pci, address, &work, sizeof(work))) {
        return false;
    }
    process->pasid = le32_to_cpu(work.pasid);
    count = le32_to_cpu(work.count);
    if (!process->pasid || process->pasid > UINT16_MAX ||
        count > GPU_PC_MAX_RANGES ||
        pci_dma_read(pci, address + sizeof(work), process->ranges,
                     count * sizeof(GpuPcRange))) {
        return false;
    }

    for (GpuPcRange *r = process->ranges; r < process->ranges + count; r++) {
        le64_to_cpus(&r->start);
        le32_to_cpus(&r->size);
        le32_to_cpus(&r->weight);
        if (!r->size || !r->weight || (r->start | r->size) % 4 ||
            r->start > ADDRESS_LIMIT - r->size) {
            return false;
        }
        process->total_weight += r->weight;
    }
    return true;
}

/* Replace the work of an address space. With no ranges, it has none. */
static bool submit(GpuPcState *s, uint64_t address)
{
    g_autofree GpuPcProcess *wanted = g_new0(GpuPcProcess, 1);
    GpuPcProcess *process;

    if (!read_work(s, address, wanted)) {
        qemu_log_mask(LOG_GUEST_ERROR, "gpu-pc: malformed work\n");
        return false;
    }

    process = gpu_pc_find_process(s, wanted->pasid);
    if (process) {
        gpu_pc_remove_process(s, process);
    }
    if (wanted->total_weight) {
        process = gpu_pc_find_process(s, 0);
        if (!process) {
            return false;
        }
        *process = *wanted;
    }
    gpu_pc_fill_vmids(s);
    return true;
}

static uint64_t bar_read(void *opaque, hwaddr offset, unsigned size)
{
    GpuPcDevice *device = opaque;
    GpuPcState *s = opaque;
    unsigned array;

    s->accesses++;
    s->reads++;
    if (s->vanished) {
        return UINT32_MAX;
    }

    switch (offset) {
    case A_SLOTS:
        return s->slots;
    case A_GENERATION:
        return s->generation;
    case A_STATE:
        return FIELD_DP32(0, STATE, IN_RESET, device->in_reset);
    case A_DIES:
        return s->dies;
    case A_SUBMIT:
        return device->work_result;
    case A_CU_MASK ... A_CU_MASK + 4 * 15:
        array = (offset - A_CU_MASK) / 4;
        return gpu_pc_cu_mask(s, array / GPU_PC_MAX_ARRAYS,
                              array % GPU_PC_MAX_ARRAYS);
    }

    if (!gpu_pc_has_register(s, offset)) {
        qemu_log_mask(LOG_UNIMP, "gpu-pc: read of 0x%" HWADDR_PRIx "\n",
                      offset);
    } else if (!device->in_reset) {
        return gpu_pc_read(s, offset, qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL));
    }
    return 0;
}

static void bar_write(void *opaque, hwaddr offset, uint64_t value,
                      unsigned size)
{
    GpuPcDevice *device = opaque;
    GpuPcState *s = opaque;

    s->accesses++;
    if (s->vanished || device->in_reset) {
        return;
    }

    if (offset == A_WORK_LO || offset == A_WORK_HI) {
        device->work_address = deposit64(device->work_address,
                                         8 * (offset - A_WORK_LO), 32, value);
    } else if (offset == A_SUBMIT) {
        device->work_result = submit(s, device->work_address);
    } else if (gpu_pc_has_register(s, offset)) {
        gpu_pc_write(s, offset, value, qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL));
    } else {
        qemu_log_mask(LOG_UNIMP, "gpu-pc: write to 0x%" HWADDR_PRIx "\n",
                      offset);
    }
}

static const MemoryRegionOps bar_ops = {
    .read = bar_read,
    .write = bar_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 4, .max_access_size = 4 },
};

static void reset_hold(Object *obj, ResetType type)
{
    GpuPcDevice *device = GPU_PC(obj);

    gpu_pc_reset(GPU_PC_BASE(obj));
    device->work_address = 0;
    device->work_result = 0;
}

static void notify(GpuPcState *s)
{
    if (!s->vanished && msi_enabled(PCI_DEVICE(s))) {
        msi_notify(PCI_DEVICE(s), 0);
    }
}

static void vanished_changed(GpuPcState *s)
{
    /* Registers hold junk after a loss of power. */
    reset_hold(OBJECT(s), RESET_TYPE_COLD);
    notify(s);
}

static bool get_reset(Object *obj, Error **errp)
{
    return GPU_PC(obj)->in_reset;
}

static void set_reset(Object *obj, bool on, Error **errp)
{
    bool changed = GPU_PC(obj)->in_reset != on;

    GPU_PC(obj)->in_reset = on;
    if (changed && DEVICE(obj)->realized) {
        if (on) {
            reset_hold(obj, RESET_TYPE_COLD);
        }
        notify(GPU_PC_BASE(obj));
    }
}

static void realize(PCIDevice *pci, Error **errp)
{
    GpuPcDevice *device = GPU_PC(pci);
    GpuPcState *s = GPU_PC_BASE(pci);

    s->harvested = device->harvest ? UINT32_MAX : 0;
    s->vanished_changed = vanished_changed;
    if (!gpu_pc_realize(s, errp)) {
        return;
    }
    memory_region_init_io(&device->bar, OBJECT(s), &bar_ops, s, TYPE_GPU_PC,
                          GPU_PC_MAX_DIES * GPU_PC_DIE_STRIDE);
    pci_register_bar(pci, 0, PCI_BASE_ADDRESS_SPACE_MEMORY, &device->bar);
}

static const Property properties[] = {
    DEFINE_PROP_UINT32("generation", GpuPcState, generation, GPU_PC_GFX9),
    DEFINE_PROP_UINT32("dies", GpuPcState, dies, 1),
    DEFINE_PROP_UINT32("engines", GpuPcState, engines, 4),
    DEFINE_PROP_UINT32("arrays", GpuPcState, arrays, 1),
    DEFINE_PROP_UINT32("cus", GpuPcState, cus, 4),
    DEFINE_PROP_UINT32("slots", GpuPcState, slots, 8),
    DEFINE_PROP_BOOL("harvest", GpuPcDevice, harvest, false),
};

static void class_init(ObjectClass *oc, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(oc);
    PCIDeviceClass *pc = PCI_DEVICE_CLASS(oc);

    pc->realize = realize;
    pc->exit = gpu_pc_exit;
    pc->vendor_id = PCI_VENDOR_ID_REDHAT_QUMRANET;
    pc->device_id = GPU_PC_DEVICE_ID;
    pc->class_id = PCI_CLASS_PROCESSOR_CO;
    RESETTABLE_CLASS(oc)->phases.hold = reset_hold;
    dc->desc = "The wave registers of an AMD GPU";
    device_class_set_props(dc, properties);
    object_class_property_add_bool(oc, "reset", get_reset, set_reset);
}

static const TypeInfo gpu_pc_types[] = {
    {
        .name = TYPE_GPU_PC,
        .parent = TYPE_GPU_PC_BASE,
        .instance_size = sizeof(GpuPcDevice),
        .class_init = class_init,
        .interfaces = (InterfaceInfo[]) {
            { INTERFACE_CONVENTIONAL_PCI_DEVICE },
            { }
        },
    },
};

DEFINE_TYPES(gpu_pc_types)
