/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * gp10b: the device, with its power, its interrupt and its two windows
 */

#include "qemu/osdep.h"
#include "qemu/units.h"
#include "exec/address-spaces.h"
#include "hw/irq.h"
#include "migration/vmstate.h"
#include "gp10b-state.h"

#define MC_IDENTITY         0x000000
#define MC_INT_STATUS       0x000100
#define MC_INT_ENABLE       0x000160
#define MC_INT_DISABLE      0x000180
#define   MC_INT_FIFO       BIT(8)
#define   MC_INT_PMU        BIT(24)
#define MC_UNITS_ENABLED    0x000200
#define   MC_UNIT_FIFO      BIT(8)
#define   MC_UNIT_GR        BIT(12)
#define   MC_UNIT_PMU       BIT(13)
#define BAR1_INSTANCE       0x001704
#define FAULT_BUFFER_SIZE   0x002a78
#define DEVICE_TABLE        0x022700
#define L2_INVALIDATE       0x070004
#define L2_WRITE_BACK       0x070010
#define MMU_CONTROL         0x100c80
#define   MMU_IS_READY      0x00ff8000
#define PROTECTED_REGION    0x100cd4
#define   REGION_LAST       3
#define L2_COUNT            0x12006c
#define L2_SLICES           0x17e280

/* Each word but the last has bit 31. GR is the only engine. */
static const uint32_t device_table[] = {
    /* Engine 0 on runlist 0, with bit 12 for its interrupt and its reset */
    BIT(31) | 12 << 15 | 12 << 9 | 0x3e,
    /* Its registers, and the number 0 for its faults */
    BIT(31) | 0x400000 | 0x05,
    /* Its type is 0. */
    0x03,
};

static uint32_t pending_interrupts(Gp10bState *g)
{
    return (gp10b_fifo_update(g) ? MC_INT_FIFO : 0) |
           (g->pmu.interrupts ? MC_INT_PMU : 0);
}

static void reset_units(Gp10bState *g, uint32_t units)
{
    if (units & MC_UNIT_FIFO) {
        g->fifo = (Gp10bFifo) {};
        g->engine.runlist_length = 0;
    }
    if (units & MC_UNIT_GR) {
        gp10b_gr_reset(g);
    }
    if (units & MC_UNIT_PMU) {
        memset(&g->pmu, 0, sizeof(g->pmu));
    }
}

static uint32_t read_register(Gp10bState *g, hwaddr offset)
{
    switch (offset) {
    case MC_IDENTITY:
        return 0x13b000a1;
    case MC_INT_STATUS:
        return pending_interrupts(g);
    case FAULT_BUFFER_SIZE:
        return 128;
    case PTIMER_TIME_0:
    case PTIMER_TIME_1:
    case FB_FLUSH:
        return ctxsw_fecs_read(&g->engine, offset);
    case DEVICE_TABLE ... DEVICE_TABLE + sizeof(device_table) - 1:
        return device_table[(offset - DEVICE_TABLE) / 4];
    case MMU_CONTROL:
        return gp10b_stored(g, offset) | MMU_IS_READY;
    case PROTECTED_REGION:
        /* The firmware is to go into the first MiB, but none is copied. */
        return gp10b_stored(g, offset) == REGION_LAST ? MiB >> 8 : 0;
    case L2_COUNT:
        return 1;
    case L2_SLICES:
        return 2 << 28;
    }

    if (offset >= 0x002000 && offset < 0x004000) {
        return gp10b_fifo_read(g, offset);
    }
    if (offset >= 0x10a000 && offset < 0x10b000) {
        return gp10b_pmu_read(g, offset);
    }
    if (offset >= 0x400000 && offset < 0x600000) {
        return gp10b_gr_read(g, offset);
    }
    return gp10b_stored(g, offset);
}

static void write_register(Gp10bState *g, hwaddr offset, uint32_t value)
{
    switch (offset) {
    case MC_INT_ENABLE:
        g->interrupt_mask |= value;
        break;
    case MC_INT_DISABLE:
        g->interrupt_mask &= ~value;
        break;
    case MC_UNITS_ENABLED:
        reset_units(g, gp10b_stored(g, offset) & ~value);
        gp10b_store(g, offset, value);
        break;
    case PTIMER_TIME_0:
        ctxsw_fecs_set_timer(&g->engine,
                             deposit64(value, 32, 32,
                                       gp10b_stored(g, PTIMER_TIME_1)));
        break;
    case FB_FLUSH:
        ctxsw_fecs_write(&g->engine, offset, value);
        break;
    case L2_INVALIDATE:
    case L2_WRITE_BACK:
        g->l2_operations++;
        break;
    case 0x002000 ... 0x003fff:
    case 0x800000 ... 0x80ffff:
        gp10b_fifo_write(g, offset, value);
        break;
    case 0x10a000 ... 0x10afff:
        gp10b_pmu_write(g, offset, value);
        break;
    case 0x400000 ... 0x5fffff:
        gp10b_gr_write(g, offset, value);
        break;
    default:
        gp10b_store(g, offset, value);
    }
}

/* On silicon, an access without power is a bus error or hangs the system. */
static bool access_begins(Gp10bState *g)
{
    ctxsw_enter(&g->engine);
    g->engine.accesses++;
    g->unpowered += !g->powered;
    return g->powered && !g->engine.vanish;
}

static uint64_t bar0_read(void *opaque, hwaddr offset, unsigned size)
{
    Gp10bState *g = opaque;
    uint32_t value = access_begins(g) ? read_register(g, offset) : ~0u;

    ctxsw_leave(&g->engine);
    return value;
}

static void bar0_write(void *opaque, hwaddr offset, uint64_t value,
                       unsigned size)
{
    Gp10bState *g = opaque;

    if (access_begins(g)) {
        write_register(g, offset, value);
    }
    ctxsw_leave(&g->engine);
}

/* BAR 1 shows an address space of the GPU, which has each channel's USERD. */
static hwaddr bar1_access_begins(Gp10bState *g, hwaddr offset)
{
    hwaddr instance = gp10b_pointer(gp10b_stored(g, BAR1_INSTANCE));

    return access_begins(g) ? gp10b_translate(g, instance, offset)
                            : GP10B_NOT_MAPPED;
}

static uint64_t bar1_read(void *opaque, hwaddr offset, unsigned size)
{
    Gp10bState *g = opaque;
    hwaddr address = bar1_access_begins(g, offset);

    ctxsw_leave(&g->engine);
    return address == GP10B_NOT_MAPPED ? ~0u : gp10b_load(g, address);
}

static void bar1_write(void *opaque, hwaddr offset, uint64_t value,
                       unsigned size)
{
    Gp10bState *g = opaque;
    hwaddr address = bar1_access_begins(g, offset);

    if (address != GP10B_NOT_MAPPED) {
        gp10b_put(g, address, value);
        g->fifo.rung = true;
    }
    ctxsw_leave(&g->engine);
}

static const MemoryRegionOps bar0_ops = {
    .read = bar0_read,
    .write = bar0_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid.min_access_size = 4,
    .valid.max_access_size = 4,
};

static const MemoryRegionOps bar1_ops = {
    .read = bar1_read,
    .write = bar1_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid.min_access_size = 4,
    .valid.max_access_size = 4,
};

/* With a power domain, nouveau makes no use of the controller. */
static uint64_t pmc_read(void *opaque, hwaddr offset, unsigned size)
{
    return 0;
}

static void pmc_write(void *opaque, hwaddr offset, uint64_t value,
                      unsigned size)
{
}

static const MemoryRegionOps pmc_ops = {
    .read = pmc_read,
    .write = pmc_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
};

static void gp10b_update(CtxswState *s)
{
    Gp10bState *g = container_of(s, Gp10bState, engine);

    qemu_set_irq(g->irq,
                 (pending_interrupts(g) & g->interrupt_mask) && !s->vanish);
}

static void gp10b_power(CtxswState *s, bool on)
{
    Gp10bState *g = container_of(s, Gp10bState, engine);

    if (on && !g->powered) {
        ctxsw_fecs_set_timer(s, 0);
    } else if (!on) {
        reset_units(g, UINT32_MAX);
        ctxsw_sched_reset(s);
        g_hash_table_remove_all(g->registers);
        g->interrupt_mask = 0;
    }
    g->powered = on;
}

static const CtxswOps gp10b_ops = {
    .update = gp10b_update,
    .power = gp10b_power,
};

static void gp10b_reset(Object *obj, ResetType type)
{
    gp10b_power(&GP10B(obj)->engine, false);
}

static void gp10b_realize(DeviceState *dev, Error **errp)
{
    ctxsw_realize(&GP10B(dev)->engine, &address_space_memory);
}

static void gp10b_init(Object *obj)
{
    SysBusDevice *device = SYS_BUS_DEVICE(obj);
    Gp10bState *g = GP10B(obj);

    g->registers = g_hash_table_new(NULL, NULL);
    ctxsw_init(&g->engine, obj, &gp10b_ops);
    object_property_add_uint64_ptr(obj, "l2-operations", &g->l2_operations,
                                   OBJ_PROP_FLAG_READ);
    object_property_add_uint64_ptr(obj, "unpowered", &g->unpowered,
                                   OBJ_PROP_FLAG_READ);

    /* BAR 1 has half its real size, so that virt's platform bus holds all. */
    memory_region_init_io(&g->bar0, obj, &bar0_ops, g, "gp10b-bar0", 16 * MiB);
    memory_region_init_io(&g->bar1, obj, &bar1_ops, g, "gp10b-bar1", 8 * MiB);
    memory_region_init_io(&g->pmc, obj, &pmc_ops, g, "gp10b-pmc", 256 * KiB);
    sysbus_init_mmio(device, &g->bar0);
    sysbus_init_mmio(device, &g->bar1);
    sysbus_init_mmio(device, &g->engine.sched_bar);
    sysbus_init_mmio(device, &g->pmc);
    sysbus_init_irq(device, &g->irq);
}

static void gp10b_finalize(Object *obj)
{
    g_hash_table_destroy(GP10B(obj)->registers);
}

static const VMStateDescription gp10b_vmstate = {
    .name = TYPE_GP10B,
    .unmigratable = true,
};

static void gp10b_class_init(ObjectClass *oc, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->realize = gp10b_realize;
    dc->desc = "NVIDIA's GP10B, which switches contexts and runs no code";
    dc->vmsd = &gp10b_vmstate;
    set_bit(DEVICE_CATEGORY_MISC, dc->categories);
    RESETTABLE_CLASS(oc)->phases.hold = gp10b_reset;
}

static const TypeInfo gp10b_types[] = {
    {
        .name = TYPE_GP10B,
        .parent = TYPE_DYNAMIC_SYS_BUS_DEVICE,
        .instance_size = sizeof(Gp10bState),
        .instance_init = gp10b_init,
        .instance_finalize = gp10b_finalize,
        .class_init = gp10b_class_init,
    },
};

DEFINE_TYPES(gp10b_types)
