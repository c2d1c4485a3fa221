/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the GPUs that run waves have in common as devices: their properties,
 * their set-up and their reset
 */

#include "qemu/osdep.h"
#include "hw/pci/msi.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "gpu-pc.h"
#include "gpu-pc-regs.h"

#define GPU_PC_SEED 0x10f1

void gpu_pc_reset(GpuPcState *s)
{
    gpu_pc_traps_reset(s);
    gpu_pc_waves_reset(s);
    s->probe.wave = NULL;
    for (unsigned die = 0; die < s->dies; die++) {
        s->selector[die] = GRBM_GFX_INDEX_BROADCAST;
        s->indirect_index[die] = g_rand_int(s->dice);
    }
    s->mapping_bank = 0;
    s->clock_zero = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

static void vanished_changed(GpuPcState *s)
{
    s->vanished_changed(s);
}

static void vmids_changed(GpuPcState *s)
{
    s->probe.wave = NULL;
    gpu_pc_deal_vmids(s);
}

/* A property that can change while the guest runs; a bool if it has no limit */
typedef struct LiveProperty {
    const char *name;
    size_t offset;
    uint32_t initial, least, most;
    void (*changed)(GpuPcState *s);
} LiveProperty;

#define LIVE(name, member, ...) \
    { name, offsetof(GpuPcState, member), __VA_ARGS__ }

static const LiveProperty live_properties[] = {
    LIVE("vmids", vmids, 13, 1, 13, vmids_changed),
    LIVE("occupancy", occupancy, 90, 0, 100),
    LIVE("ownerless", ownerless, 0, 0, 100),
    LIVE("junk", junk, 0, 0, 100),
    LIVE("ones", ones, 0, 0, 100),
    LIVE("slot-reuse", slot_reuse, 0, 0, 100),
    LIVE("vmid-reuse", vmid_reuse, 0, 0, 100),
    LIVE("override", override, 0, 0, 100),
    LIVE("trap-ns", trap_ns, 1000, 0, NANOSECONDS_PER_SECOND),
    LIVE("handler-ns", handler_ns, 2000, 0, NANOSECONDS_PER_SECOND),
    LIVE("graphics", graphics, .changed = vmids_changed),
    LIVE("vanish", vanished, .changed = vanished_changed),
};

static void get_live(Object *obj, Visitor *v, const char *name, void *opaque,
                     Error **errp)
{
    const LiveProperty *property = opaque;
    void *member = (char *)obj + property->offset;

    if (property->most) {
        visit_type_uint32(v, name, member, errp);
    } else {
        visit_type_bool(v, name, member, errp);
    }
}

static void set_live(Object *obj, Visitor *v, const char *name, void *opaque,
                     Error **errp)
{
    const LiveProperty *property = opaque;
    void *member = (char *)obj + property->offset;
    uint32_t number;
    bool flag;

    if (property->most) {
        if (!visit_type_uint32(v, name, &number, errp)) {
            return;
        }
        if (number < property->least || number > property->most) {
            error_setg(errp, "%s must be from %u to %u", name, property->least,
                       property->most);
            return;
        }
        if (number == *(uint32_t *)member) {
            return;
        }
        *(uint32_t *)member = number;
    } else {
        if (!visit_type_bool(v, name, &flag, errp) || flag == *(bool *)member) {
            return;
        }
        *(bool *)member = flag;
    }
    if (property->changed && DEVICE(obj)->realized) {
        property->changed(GPU_PC_BASE(obj));
    }
}

/* The result is at broadcast only if the selectors of all dies are. */
static void get_selector(Object *obj, Visitor *v, const char *name,
                         void *opaque, Error **errp)
{
    GpuPcState *s = GPU_PC_BASE(obj);
    uint32_t selector = s->selector[0];

    for (unsigned die = 1; die < s->dies; die++) {
        selector = MIN(selector, s->selector[die]);
    }
    visit_type_uint32(v, name, &selector, errp);
}

static void gpu_pc_instance_init(Object *obj)
{
    const ObjectPropertyFlags flags = OBJ_PROP_FLAG_READ;
    GpuPcState *s = GPU_PC_BASE(obj);

    for (unsigned i = 0; i < ARRAY_SIZE(live_properties); i++) {
        const LiveProperty *property = &live_properties[i];

        object_property_add(obj, property->name,
                            property->most ? "uint32" : "bool", get_live,
                            set_live, NULL, (void *)property);
        if (property->most) {
            object_property_set_uint(obj, property->name, property->initial,
                                     &error_abort);
        }
    }
    object_property_add_uint64_ptr(obj, "reads", &s->reads, flags);
    object_property_add_uint64_ptr(obj, "accesses", &s->accesses, flags);
    object_property_add_uint64_ptr(obj, "commands", &s->commands, flags);
    object_property_add_uint64_ptr(obj, "handled", &s->handled, flags);
    object_property_add_uint64_ptr(obj, "unprepared", &s->unprepared, flags);
    object_property_add_uint32_ptr(obj, "in-handler", &s->in_handler, flags);
    object_property_add_uint32_ptr(obj, "units", &s->units, flags);
    object_property_add(obj, "selector", "uint32", get_selector, NULL, NULL,
                        NULL);
}

static bool check_count(const char *name, uint32_t count, uint32_t most,
                        Error **errp)
{
    if (!count || count > most) {
        error_setg(errp, "this GPU can have from 1 to %u %s", most, name);
        return false;
    }
    return true;
}

bool gpu_pc_realize(GpuPcState *s, Error **errp)
{
    /* RDNA 2 has two bits for the number of an engine. */
    unsigned engines = s->generation == GPU_PC_GFX10_3 ? 4 : GPU_PC_MAX_ENGINES;
    unsigned dies = s->generation == GPU_PC_GFX9_4_3 ? GPU_PC_MAX_DIES : 1;

    if (s->generation > GPU_PC_GFX12) {
        error_setg(errp, "there is no generation %u", s->generation);
        return false;
    }
    if (s->harvested && s->cus == 1) {
        error_setg(errp, "harvest would leave no CU");
        return false;
    }
    if (!check_count("dies", s->dies, dies, errp) ||
        !check_count("engines", s->engines, engines, errp) ||
        !check_count("arrays", s->arrays, GPU_PC_MAX_ARRAYS, errp) ||
        !check_count("CUs", s->cus, GPU_PC_MAX_CUS, errp) ||
        !check_count("slots", s->slots, GPU_PC_MAX_SLOTS, errp) ||
        msi_init(PCI_DEVICE(s), 0, 1, true, false, errp)) {
        return false;
    }

    s->dice = g_rand_new_with_seed(GPU_PC_SEED);
    gpu_pc_waves_init(s);
    gpu_pc_traps_init(s);
    return true;
}

void gpu_pc_exit(PCIDevice *pci)
{
    GpuPcState *s = GPU_PC_BASE(pci);

    timer_free(s->trap_timer);
    g_free(s->waves);
    g_rand_free(s->dice);
    msi_uninit(pci);
}

static const VMStateDescription gpu_pc_vmstate = {
    .name = TYPE_GPU_PC_BASE,
    .unmigratable = true,
};

static void gpu_pc_class_init(ObjectClass *oc, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->vmsd = &gpu_pc_vmstate;
    set_bit(DEVICE_CATEGORY_MISC, dc->categories);
}

static const TypeInfo gpu_pc_base_types[] = {
    {
        .name = TYPE_GPU_PC_BASE,
        .parent = TYPE_PCI_DEVICE,
        .abstract = true,
        .instance_size = sizeof(GpuPcState),
        .instance_init = gpu_pc_instance_init,
        .class_init = gpu_pc_class_init,
    },
};

DEFINE_TYPES(gpu_pc_base_types)
