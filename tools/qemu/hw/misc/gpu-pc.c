/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * gpu-pc: a PCI device with the wave registers of an AMD gfx9 GPU
 *
 * This file has the registers and the properties. The device is specified in
 * Documentation/pmukit/gpu-models.rst.
 */

#include "qemu/osdep.h"
#include "hw/pci/msi.h"
#include "hw/qdev-properties.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "qemu/log.h"
#include "gpu-pc.h"
#include "gpu-pc-regs.h"

#define GPU_PC_DEVICE_ID    0x10f1
#define GPU_PC_SEED         0x10f1
/* A planned change comes within this many reads of a probe's start. */
#define PROBE_READS         8

#define SELECTED(s, field)  FIELD_EX32((s)->selector, GRBM_GFX_INDEX, field)

static void begin_probe(GpuPcState *s, GpuPcWave *wave, int64_t now)
{
    gpu_pc_wave_update(s, wave, now);
    s->probe = (GpuPcProbe) {
        .wave = wave,
        .in_handler = wave->stage == GPU_PC_TRAP_HANDLER,
    };
    if (!wave->valid) {
        return;
    }

    if (gpu_pc_chance(s, s->vmid_reuse)) {
        s->probe.change = gpu_pc_reuse_vmid;
    } else if (gpu_pc_chance(s, s->slot_reuse)) {
        s->probe.change = gpu_pc_reuse_slot;
    } else {
        return;
    }
    s->probe.countdown = 1 + gpu_pc_pick(s, PROBE_READS);
}

/* Waves advance between two reads. */
static void continue_probe(GpuPcState *s, int64_t now)
{
    GpuPcProbe *probe = &s->probe;

    if (!probe->wave) {
        return;
    }
    if (!probe->change) {
        probe->wave->pc = MIN(probe->wave->pc + 4, probe->wave->last_pc);
    } else if (probe->countdown && !--probe->countdown) {
        probe->change(s, probe->wave, now);
        probe->in_handler &= probe->wave->stage == GPU_PC_TRAP_HANDLER;
    }
}

static unsigned count_waves(GpuPcState *s, unsigned array, unsigned cu,
                            int64_t now)
{
    unsigned count = 0;

    for (unsigned i = 0; i < GPU_PC_SIMDS * s->slots; i++) {
        GpuPcWave *wave = gpu_pc_wave(s, SELECTED(s, ENGINE), array, cu,
                                      i / s->slots, i % s->slots);

        if (wave) {
            gpu_pc_wave_update(s, wave, now);
            count += wave->valid;
        }
    }
    return count;
}

static uint32_t read_global_status(GpuPcState *s, int64_t now)
{
    unsigned level[GPU_PC_MAX_ARRAYS] = { };

    for (unsigned i = 0; i < s->arrays * s->cus; i++) {
        level[i / s->cus] += count_waves(s, i / s->cus, i % s->cus, now);
    }
    return (level[0] || level[1]) << R_SQ_DEBUG_STS_GLOBAL_BUSY_SHIFT |
           level[0] << R_SQ_DEBUG_STS_GLOBAL_LEVEL_SH0_SHIFT |
           level[1] << R_SQ_DEBUG_STS_GLOBAL_LEVEL_SH1_SHIFT;
}

static uint32_t read_wave(GpuPcState *s, GpuPcWave *wave, unsigned index)
{
    uint64_t pc = s->probe.in_handler ? wave->handler_pc : wave->pc;
    uint32_t status = R_SQ_WAVE_STATUS_TRAP_ENABLED_MASK;

    switch (index) {
    case SQ_WAVE_STATUS:
        /* Every eighth instruction is a barrier, so the status changes too. */
        status = FIELD_DP32(status, SQ_WAVE_STATUS, IN_BARRIER, pc % 32 == 28);
        status = FIELD_DP32(status, SQ_WAVE_STATUS, PRIV, s->probe.in_handler);
        return FIELD_DP32(status, SQ_WAVE_STATUS, VALID, wave->valid);
    case SQ_WAVE_HW_ID:
        return wave->hw_id;
    case SQ_WAVE_PC_LO:
        return pc;
    case SQ_WAVE_PC_HI:
        return extract64(pc, 32, 16);
    case SQ_WAVE_EXEC_LO:
    case SQ_WAVE_EXEC_HI:
        return UINT32_MAX;
    default:
        return 0;
    }
}

/* The broadcast bits are for writes. A read goes by the numbers alone. */
static uint32_t read_indirect(GpuPcState *s, int64_t now)
{
    uint32_t request = s->indirect_index;
    unsigned index = FIELD_EX32(request, SQ_IND_INDEX, INDEX);
    GpuPcWave *wave = gpu_pc_wave(s, SELECTED(s, ENGINE), SELECTED(s, ARRAY),
                                  SELECTED(s, CU),
                                  FIELD_EX32(request, SQ_IND_INDEX, SIMD),
                                  FIELD_EX32(request, SQ_IND_INDEX, SLOT));

    if (FIELD_EX32(request, SQ_IND_INDEX, AUTO_INCREMENT)) {
        s->indirect_index += 1 << R_SQ_IND_INDEX_INDEX_SHIFT;
    }
    if (!wave || !FIELD_EX32(request, SQ_IND_INDEX, FORCE_READ)) {
        return SQ_JUNK;
    }
    if (index == SQ_DEBUG_STS_LOCAL) {
        unsigned level;

        level = count_waves(s, SELECTED(s, ARRAY), SELECTED(s, CU), now);
        return FIELD_DP32(level > 0, SQ_DEBUG_STS_LOCAL, LEVEL, level);
    }
    if (wave != s->probe.wave) {
        begin_probe(s, wave, now);
    }
    return read_wave(s, wave, index);
}

static uint32_t read_trap_status(GpuPcState *s)
{
    unsigned engine = SELECTED(s, ENGINE), array = SELECTED(s, ARRAY);

    if (engine >= s->engines || array >= s->arrays) {
        return SQ_JUNK;
    }
    if (s->overridden[engine][array]) {
        return R_SQ_HOSTTRAP_STATUS_OVERRIDE_MASK | 1;
    }
    return MIN(s->pending[engine][array], R_SQ_HOSTTRAP_STATUS_PENDING_MASK);
}

static uint32_t pasid_of(GpuPcState *s, unsigned vmid)
{
    return s->vmid_owner[vmid] ? s->vmid_owner[vmid]->pasid : 0;
}

static uint32_t read_mapping(GpuPcState *s, unsigned vmid)
{
    if (vmid < GPU_PC_COMPUTE_VMID || !s->vmid_owner[vmid]) {
        return 0;
    }
    return R_ATC_VMID_PASID_MAPPING_VALID_MASK | pasid_of(s, vmid);
}

static uint32_t spoil(GpuPcState *s, uint32_t value)
{
    return gpu_pc_chance(s, s->junk) ? SQ_JUNK : value;
}

static uint32_t read_gfx9(GpuPcState *s, hwaddr offset, int64_t now)
{
    switch (offset) {
    case A_GRBM_GFX_INDEX:
        return s->selector;
    case A_SQ_IND_INDEX:
        return s->indirect_index;
    case A_SQ_IND_DATA:
        return spoil(s, read_indirect(s, now));
    case A_SQ_HOSTTRAP_STATUS:
        return spoil(s, read_trap_status(s));
    case A_SQ_DEBUG_STS_GLOBAL:
        return spoil(s, read_global_status(s, now));
    case A_ATC_VMID_PASID_MAPPING ... A_ATC_VMID_PASID_MAPPING + 4 * 15:
        return read_mapping(s, (offset - A_ATC_VMID_PASID_MAPPING) / 4);
    case A_IH_VMID_LUT ... A_IH_VMID_LUT + 4 * 15:
        return pasid_of(s, (offset - A_IH_VMID_LUT) / 4);
    default:
        qemu_log_mask(LOG_UNIMP, "gpu-pc: read of 0x%" HWADDR_PRIx "\n",
                      offset);
        return 0;
    }
}

static uint64_t gpu_pc_read(void *opaque, hwaddr offset, unsigned size)
{
    int64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
    GpuPcState *s = opaque;
    uint32_t value;

    s->accesses++;
    s->reads++;
    if (s->vanished) {
        return UINT32_MAX;
    }
    gpu_pc_traps_advance(s, now);

    switch (offset) {
    case A_SLOTS:
        return s->slots;
    case A_FEATURES:
        return FIELD_DP32(0, FEATURES, TRAP_HANDLER, s->trap_handler);
    case A_STATE:
        return FIELD_DP32(0, STATE, IN_RESET, s->in_reset);
    case A_IN_HANDLER:
        return s->in_handler;
    case A_CLOCK_LO:
        s->clock_high = gpu_pc_clock(s, now) >> 32;
        return (uint32_t)gpu_pc_clock(s, now);
    case A_CLOCK_HI:
        return s->clock_high;
    case A_SUBMIT:
        return s->work_result;
    case A_CU_MASK ... A_CU_MASK + 4 * 15:
        value = (offset - A_CU_MASK) / 4;
        return gpu_pc_cu_mask(s, value / GPU_PC_MAX_ARRAYS,
                              value % GPU_PC_MAX_ARRAYS);
    }

    if (s->in_reset) {
        return 0;
    }
    value = read_gfx9(s, offset, now);
    continue_probe(s, now);
    return gpu_pc_chance(s, s->ones) ? UINT32_MAX : value;
}

static bool array_is_selected(GpuPcState *s, unsigned engine, unsigned array)
{
    return (SELECTED(s, ALL_ENGINES) || SELECTED(s, ENGINE) == engine) &&
           (SELECTED(s, ALL_ARRAYS) || SELECTED(s, ARRAY) == array);
}

static void trap_array(GpuPcState *s, unsigned engine, unsigned array,
                       uint32_t command, int64_t now)
{
    for (unsigned cu = 0; cu < s->cus; cu++) {
        GpuPcWave *wave = gpu_pc_wave(s, engine, array, cu,
                                      FIELD_EX32(command, SQ_CMD, SIMD),
                                      FIELD_EX32(command, SQ_CMD, SLOT));

        if (!wave || (!SELECTED(s, ALL_CUS) && SELECTED(s, CU) != cu)) {
            continue;
        }
        gpu_pc_wave_update(s, wave, now);
        if (!FIELD_EX32(command, SQ_CMD, CHECK_VMID) ||
            FIELD_EX32(command, SQ_CMD, VMID) ==
            FIELD_EX32(wave->hw_id, HW_ID, VMID)) {
            gpu_pc_trap(s, wave, now);
        }
    }
    s->overridden[engine][array] |= gpu_pc_chance(s, s->override);
}

static void write_command(GpuPcState *s, uint32_t command, int64_t now)
{
    s->commands++;
    /* The second-level handler samples only if the trap has an id. */
    if (FIELD_EX32(command, SQ_CMD, COMMAND) != SQ_CMD_TRAP ||
        FIELD_EX32(command, SQ_CMD, MODE) != SQ_CMD_MODE_SINGLE ||
        !FIELD_EX32(command, SQ_CMD, DATA)) {
        qemu_log_mask(LOG_UNIMP, "gpu-pc: SQ_CMD 0x%x\n", command);
        return;
    }
    for (unsigned i = 0; i < s->engines * s->arrays; i++) {
        if (array_is_selected(s, i / s->arrays, i % s->arrays)) {
            trap_array(s, i / s->arrays, i % s->arrays, command, now);
        }
    }
}

static void write_trap_status(GpuPcState *s, uint32_t value)
{
    for (unsigned i = 0; i < s->engines * s->arrays; i++) {
        if (array_is_selected(s, i / s->arrays, i % s->arrays) &&
            FIELD_EX32(value, SQ_HOSTTRAP_STATUS, OVERRIDE)) {
            s->overridden[i / s->arrays][i % s->arrays] = false;
        }
    }
}

static void gpu_pc_write(void *opaque, hwaddr offset, uint64_t value,
                         unsigned size)
{
    int64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
    GpuPcState *s = opaque;

    s->accesses++;
    if (s->vanished || s->in_reset) {
        return;
    }
    gpu_pc_traps_advance(s, now);
    if (offset != A_SQ_IND_INDEX) {
        s->probe.wave = NULL;
    }

    switch (offset) {
    case A_WORK_LO:
    case A_WORK_HI:
        s->work_address = deposit64(s->work_address, 8 * (offset - A_WORK_LO),
                                    32, value);
        break;
    case A_SUBMIT:
        s->work_result = gpu_pc_submit(s, s->work_address);
        break;
    case A_GRBM_GFX_INDEX:
        s->selector = value;
        break;
    case A_SQ_IND_INDEX:
        s->indirect_index = value;
        break;
    case A_SQ_CMD:
        write_command(s, value, now);
        break;
    case A_SQ_HOSTTRAP_STATUS:
        write_trap_status(s, value);
        break;
    default:
        qemu_log_mask(LOG_UNIMP, "gpu-pc: write to 0x%" HWADDR_PRIx "\n",
                      offset);
    }
}

static const MemoryRegionOps gpu_pc_ops = {
    .read = gpu_pc_read,
    .write = gpu_pc_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 4, .max_access_size = 4 },
};

static void gpu_pc_reset_hold(Object *obj, ResetType type)
{
    GpuPcState *s = GPU_PC(obj);

    gpu_pc_traps_reset(s);
    gpu_pc_waves_reset(s);
    s->probe.wave = NULL;
    s->selector = GRBM_GFX_INDEX_BROADCAST;
    s->indirect_index = g_rand_int(s->dice);
    s->work_address = 0;
    s->work_result = 0;
    s->clock_zero = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

static void notify(GpuPcState *s)
{
    if (!s->vanished && msi_enabled(PCI_DEVICE(s))) {
        msi_notify(PCI_DEVICE(s), 0);
    }
}

static void reset_changed(GpuPcState *s)
{
    if (s->in_reset) {
        gpu_pc_reset_hold(OBJECT(s), RESET_TYPE_COLD);
    }
    notify(s);
}

static void vanished_changed(GpuPcState *s)
{
    /* Registers hold junk after a loss of power. */
    gpu_pc_reset_hold(OBJECT(s), RESET_TYPE_COLD);
    notify(s);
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
    LIVE("reset", in_reset, .changed = reset_changed),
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
        property->changed(GPU_PC(obj));
    }
}

static void get_flagged(Object *obj, Visitor *v, const char *name,
                        void *opaque, Error **errp)
{
    GpuPcState *s = GPU_PC(obj);
    uint32_t count = 0;

    for (unsigned i = 0; i < GPU_PC_MAX_PROCESSES; i++) {
        count += s->processes[i].pasid && gpu_pc_trap_flag(s, &s->processes[i]);
    }
    visit_type_uint32(v, name, &count, errp);
}

static void gpu_pc_instance_init(Object *obj)
{
    const ObjectPropertyFlags flags = OBJ_PROP_FLAG_READ;
    GpuPcState *s = GPU_PC(obj);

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
    object_property_add_uint32_ptr(obj, "in-handler", &s->in_handler, flags);
    object_property_add_uint32_ptr(obj, "selector", &s->selector, flags);
    object_property_add(obj, "flagged", "uint32", get_flagged, NULL, NULL,
                        NULL);
}

static void gpu_pc_realize(PCIDevice *pci, Error **errp)
{
    GpuPcState *s = GPU_PC(pci);

    if (!s->engines || s->engines > GPU_PC_MAX_ENGINES ||
        !s->arrays || s->arrays > GPU_PC_MAX_ARRAYS ||
        !s->cus || s->cus > GPU_PC_MAX_CUS ||
        !s->slots || s->slots > GPU_PC_MAX_SLOTS) {
        error_setg(errp, "there can be 1 to %d engines, of 1 to %d arrays, of "
                   "1 to %d CUs, with 1 to %d slots", GPU_PC_MAX_ENGINES,
                   GPU_PC_MAX_ARRAYS, GPU_PC_MAX_CUS, GPU_PC_MAX_SLOTS);
        return;
    }
    if (s->harvest && s->cus == 1) {
        error_setg(errp, "harvest would leave no CU");
        return;
    }
    if (msi_init(pci, 0, 1, true, false, errp)) {
        return;
    }

    s->dice = g_rand_new_with_seed(GPU_PC_SEED);
    gpu_pc_waves_init(s);
    gpu_pc_traps_init(s);
    memory_region_init_io(&s->bar, OBJECT(s), &gpu_pc_ops, s, TYPE_GPU_PC,
                          GPU_PC_BAR_SIZE);
    pci_register_bar(pci, 0, PCI_BASE_ADDRESS_SPACE_MEMORY, &s->bar);
}

static void gpu_pc_exit(PCIDevice *pci)
{
    GpuPcState *s = GPU_PC(pci);

    timer_free(s->trap_timer);
    g_free(s->waves);
    g_rand_free(s->dice);
    msi_uninit(pci);
}

static const Property gpu_pc_properties[] = {
    DEFINE_PROP_UINT32("engines", GpuPcState, engines, 4),
    DEFINE_PROP_UINT32("arrays", GpuPcState, arrays, 1),
    DEFINE_PROP_UINT32("cus", GpuPcState, cus, 4),
    DEFINE_PROP_UINT32("slots", GpuPcState, slots, 8),
    DEFINE_PROP_BOOL("harvest", GpuPcState, harvest, false),
    DEFINE_PROP_BOOL("trap-handler", GpuPcState, trap_handler, true),
};

static const VMStateDescription gpu_pc_vmstate = {
    .name = TYPE_GPU_PC,
    .unmigratable = true,
};

static void gpu_pc_class_init(ObjectClass *oc, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(oc);
    PCIDeviceClass *pc = PCI_DEVICE_CLASS(oc);

    pc->realize = gpu_pc_realize;
    pc->exit = gpu_pc_exit;
    pc->vendor_id = PCI_VENDOR_ID_REDHAT_QUMRANET;
    pc->device_id = GPU_PC_DEVICE_ID;
    pc->class_id = PCI_CLASS_PROCESSOR_CO;
    RESETTABLE_CLASS(oc)->phases.hold = gpu_pc_reset_hold;
    dc->desc = "The wave registers of an AMD gfx9 GPU";
    dc->vmsd = &gpu_pc_vmstate;
    device_class_set_props(dc, gpu_pc_properties);
    set_bit(DEVICE_CATEGORY_MISC, dc->categories);
}

static const TypeInfo gpu_pc_types[] = {
    {
        .name = TYPE_GPU_PC,
        .parent = TYPE_PCI_DEVICE,
        .instance_size = sizeof(GpuPcState),
        .instance_init = gpu_pc_instance_init,
        .class_init = gpu_pc_class_init,
        .interfaces = (InterfaceInfo[]) {
            { INTERFACE_CONVENTIONAL_PCI_DEVICE },
            { }
        },
    },
};

DEFINE_TYPES(gpu_pc_types)
