/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * MI210: the PCI device, its registers and its interrupts
 *
 * Most registers only hold what was written. The device is specified in
 * Documentation/pmukit/gpu-models.rst.
 */

#include "qemu/osdep.h"
#include "hw/pci/msi.h"
#include "hw/pci/pcie.h"
#include "qapi/error.h"
#include "gpu-pc-regs.h"
#include "mi210.h"

#define MI210_VENDOR_ID     0x1002
#define MI210_DEVICE_ID     0x740f
#define DOORBELL_BAR_SIZE   (2 * MiB)

/* Two windows on registers beyond the BAR, of which the model has none */
#define MM_DATA             0x00001
#define PCIE_DATA2          0x0000f
#define FIRMWARE_READY      0x16061

#define MEMORY_SIZE         (MI210_NBIO + 0x0c3)
#define IOV_FUNCTION        (MI210_NBIO + 0x0c5)
#define   IOV_ENABLED       BIT(31)
#define HDP_FLUSH_REQUEST   (MI210_NBIO + 0x106)
#define HDP_FLUSH_DONE      (MI210_NBIO + 0x107)
#define ATC_UPDATED         (MI210_ATHUB + 0x0b)
#define ATC_GC_MAPPING      (MI210_ATHUB + 0x0c)
#define ATC_MM_MAPPING      (MI210_ATHUB + 0x3d)

#define IH_CONTROL          (MI210_OSSSYS + 0x80)
#define   IH_ENABLE         BIT(0)
#define   IH_INTERRUPTS     BIT(17)
#define IH_BASE             (MI210_OSSSYS + 0x81)
#define IH_WRITE_POINTER    (MI210_OSSSYS + 0x84)
#define IH_WRITE_HIGH       (MI210_OSSSYS + 0x85)
#define IH_WRITE_LOW        (MI210_OSSSYS + 0x86)

#define GRBM_GFX_CNTL       (MI210_GC0 + 0x022)
#define INACTIVE_CUS        (MI210_GC0 + 0x26f)
#define SH_MEM_BASES        (MI210_GC0 + 0x30a)
#define SH_MEM_CONFIG       (MI210_GC0 + 0x30d)
#define SQ_SHADER_TBA_LO    (MI210_GC0 + 0x31c)
#define SQ_SHADER_TMA_HI    (MI210_GC0 + 0x31f)
#define TCP_WATCH_FIRST     (MI210_GC0 + 0x12a0)
#define TCP_WATCH_LAST      (MI210_GC0 + 0x12ab)
#define RLC_SAFE_MODE       (MI210_GC1 + 0x4c05)
#define RLC_CLOCK_LOW       (MI210_GC1 + 0x4c24)
#define RLC_CLOCK_HIGH      (MI210_GC1 + 0x4c25)
#define RLC_CLOCK_CAPTURE   (MI210_GC1 + 0x4c26)

/* The ring is taken never to overflow, since amdgpu's has 8,192 entries. */
void mi210_interrupt(Mi210State *s, unsigned client, unsigned source,
                     unsigned ring, GpuPcProcess *process, uint32_t data)
{
    uint32_t *registers = s->registers, control = registers[IH_CONTROL];
    /* In the model, a queue goes on while its process waits for a VMID. */
    unsigned vmid = process ? process->vmid ?: GPU_PC_COMPUTE_VMID : 0;
    uint32_t entry[8] = {
        [0] = cpu_to_le32(client | source << 8 | ring << 16 | vmid << 24),
        [3] = cpu_to_le32(process ? process->pasid : 0),
        [4] = cpu_to_le32(data),
    };
    uint32_t *offset = &registers[IH_WRITE_POINTER];
    PCIDevice *pci = PCI_DEVICE(s);

    if (!(control & IH_ENABLE)) {
        return;
    }
    pci_dma_write(pci, (mi210_pair(registers + IH_BASE) << 8) + *offset, entry,
                  sizeof(entry));
    *offset = (*offset + sizeof(entry)) % (4ULL << extract32(control, 1, 5));
    stl_le_pci_dma(pci, deposit64(registers[IH_WRITE_LOW], 32, 32,
                                  registers[IH_WRITE_HIGH]),
                   *offset, MEMTXATTRS_UNSPECIFIED);
    if (control & IH_INTERRUPTS && msi_enabled(pci)) {
        msi_notify(pci, 0);
    }
}

/* Return NULL if GRBM_GFX_CNTL names no queue of the two microengines. */
static Mi210Queue *selected_queue(Mi210State *s)
{
    uint32_t control = s->registers[GRBM_GFX_CNTL];
    /* The number of the microengine, from 1, is just above that of the pipe. */
    unsigned pipe = extract32(control, 0, 4) - 4;

    return pipe < 8 ? &s->queues[8 * pipe + extract32(control, 8, 3)] : NULL;
}

static void write_hqd(Mi210State *s, unsigned reg, uint32_t value)
{
    Mi210Queue *q = selected_queue(s);

    if (!q) {
        return;
    }
    q->hqd[reg] = value;
    if (reg == HQD_ACTIVE || (reg == HQD_DEQUEUE && value)) {
        mi210_deactivate(s, q);
    }
    if (reg == HQD_ACTIVE && value & 1) {
        unsigned vmid = q->hqd[HQD_VMID] % GPU_PC_VMIDS;

        mi210_activate(s, q, mi210_page_table(s, MI210_GC_HUB, vmid));
        s->next_event = s->now;
    }
}

/* The wave model keeps the PASIDs only of the scheduler's VMIDs. */
static bool is_in_wave_model(Mi210State *s, uint32_t reg)
{
    uint32_t vmid = MIN(reg - R_ATC_VMID_PASID_MAPPING, reg - R_IH_VMID_LUT);

    return gpu_pc_has_register(GPU_PC_BASE(s), 4 * reg) &&
           (vmid >= GPU_PC_VMIDS || s->scheduled_vmids & BIT(vmid));
}

uint32_t mi210_read(Mi210State *s, uint32_t reg)
{
    GpuPcState *gpu = GPU_PC_BASE(s);
    uint32_t selector = gpu->selector[0];

    switch (reg) {
    case MI210_REGISTERS ... UINT32_MAX:
    case MM_DATA:
    case PCIE_DATA2:
        return 0;
    case INACTIVE_CUS:
        return ~gpu_pc_cu_mask(gpu,
                               FIELD_EX32(selector, GRBM_GFX_INDEX, ENGINE),
                               FIELD_EX32(selector, GRBM_GFX_INDEX, ARRAY))
               << 16;
    case MI210_HQD ... MI210_HQD + HQD_REGISTERS - 1:
        return selected_queue(s) ? selected_queue(s)->hqd[reg - MI210_HQD] : 0;
    }
    return is_in_wave_model(s, reg) ? gpu_pc_read(gpu, 4 * reg, s->now) :
                                      s->registers[reg];
}

/* Count a write that is meant for every compute unit, and misses some. */
static bool reaches_all_units(Mi210State *s)
{
    uint32_t selector = GPU_PC_BASE(s)->selector[0];
    bool all = !(~selector & GRBM_GFX_INDEX_BROADCAST);

    s->misdirected += !all;
    return all;
}

static void kill_waves(Mi210State *s, uint32_t command)
{
    for (Mi210Queue *q = s->queues; q < s->queues + MI210_QUEUES; q++) {
        if (q->wave_owner &&
            (!FIELD_EX32(command, SQ_CMD, CHECK_VMID) ||
             FIELD_EX32(command, SQ_CMD, VMID) == q->wave_owner->vmid)) {
            s->next_event = q->dispatch_ends = s->now;
        }
    }
}

/* Return false for a register that only holds its value. */
static bool write_special(Mi210State *s, uint32_t reg, uint32_t value)
{
    uint64_t clock = gpu_pc_clock(GPU_PC_BASE(s), s->now);
    uint32_t *registers = s->registers;

    switch (reg) {
    case MI210_HQD ... MI210_HQD + HQD_REGISTERS - 1:
        write_hqd(s, reg - MI210_HQD, value);
        return true;
    case ATC_UPDATED:
        registers[reg] &= ~value;
        return true;
    case RLC_SAFE_MODE:
        /* The firmware clears the lowest bit when it has done as asked. */
        registers[reg] = value & ~1;
        return true;
    case R_SQ_CMD:
        if (FIELD_EX32(value, SQ_CMD, COMMAND) != SQ_CMD_KILL) {
            return false;
        }
        if (reaches_all_units(s)) {
            kill_waves(s, value);
        }
        return true;
    case SH_MEM_BASES:
    case SH_MEM_CONFIG:
    case SQ_SHADER_TBA_LO ... SQ_SHADER_TMA_HI:
    case TCP_WATCH_FIRST ... TCP_WATCH_LAST:
        return !reaches_all_units(s);
    case ATC_GC_MAPPING ... ATC_GC_MAPPING + GPU_PC_VMIDS - 1:
        registers[ATC_UPDATED] |= BIT(reg - ATC_GC_MAPPING);
        return false;
    case ATC_MM_MAPPING ... ATC_MM_MAPPING + GPU_PC_VMIDS - 1:
        registers[ATC_UPDATED] |= BIT(reg - ATC_MM_MAPPING + GPU_PC_VMIDS);
        return false;
    case HDP_FLUSH_REQUEST:
        registers[HDP_FLUSH_DONE] |= value;
        return false;
    case RLC_CLOCK_CAPTURE:
        registers[RLC_CLOCK_LOW] = clock;
        registers[RLC_CLOCK_HIGH] = clock >> 32;
        return false;
    default:
        return false;
    }
}

void mi210_write(Mi210State *s, uint32_t reg, uint32_t value)
{
    uint32_t engine = MIN(reg - MI210_GC_HUB, reg - MI210_MM_HUB) -
                      HUB_INVALIDATE_REQUEST;

    if (reg >= MI210_REGISTERS || write_special(s, reg, value)) {
        return;
    }
    if (is_in_wave_model(s, reg)) {
        gpu_pc_write(GPU_PC_BASE(s), 4 * reg, value, s->now);
        return;
    }

    s->registers[reg] = value;
    if (engine < HUB_INVALIDATE_ENGINES) {
        /* The answer has a bit for each VMID whose TLB has been flushed. */
        s->registers[reg - HUB_INVALIDATE_REQUEST + HUB_INVALIDATE_ACK] =
            extract32(value, 0, GPU_PC_VMIDS);
    }
    mi210_sdma_written(s, reg);
}

static void catch_up(Mi210State *s)
{
    s->now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
    if (s->now >= s->next_event) {
        mi210_run(s);
    }
}

static uint64_t mmio_read(void *opaque, hwaddr offset, unsigned size)
{
    GpuPcState *gpu = opaque;

    if (gpu_pc_has_register(gpu, offset)) {
        gpu->accesses++;
        gpu->reads++;
    }
    if (gpu->vanished) {
        return UINT32_MAX;
    }
    catch_up(opaque);
    return mi210_read(opaque, offset / 4);
}

static void mmio_write(void *opaque, hwaddr offset, uint64_t value,
                       unsigned size)
{
    GpuPcState *gpu = opaque;

    gpu->accesses += gpu_pc_has_register(gpu, offset);
    if (!gpu->vanished) {
        catch_up(opaque);
        mi210_write(opaque, offset / 4, value);
        catch_up(opaque);
    }
}

static const MemoryRegionOps mmio_ops = {
    .read = mmio_read,
    .write = mmio_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 4, .max_access_size = 4 },
};

static uint64_t doorbell_read(void *opaque, hwaddr offset, unsigned size)
{
    return 0;
}

static void doorbell_write(void *opaque, hwaddr offset, uint64_t value,
                           unsigned size)
{
    catch_up(opaque);
    mi210_ring_doorbell(opaque, offset / 4, value);
}

static const MemoryRegionOps doorbell_ops = {
    .read = doorbell_read,
    .write = doorbell_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 4, .max_access_size = 8 },
    .impl = { .min_access_size = 4, .max_access_size = 8 },
};

/* VRAM keeps its contents. */
static void mi210_reset_hold(Object *obj, ResetType type)
{
    static const uint32_t hubs[] = { MI210_GC_HUB, MI210_MM_HUB };
    Mi210State *s = MI210(obj);

    gpu_pc_reset(GPU_PC_BASE(s));
    memset(s->queues, 0, sizeof(s->queues));
    memset(s->pinned, 0, sizeof(s->pinned));
    s->scheduled_vmids = 0;
    s->next_event = INT64_MAX;
    timer_del(s->timer);

    memset(s->registers, 0, sizeof(s->registers));
    s->registers[FIRMWARE_READY] = BIT(31);
    /*
     * This is the physical function of a card that has SR-IOV turned on.
     * amdgpu would take any other in a virtual machine to be passed through,
     * and call on the power controller, which the model lacks.
     */
    s->registers[IOV_FUNCTION] = IOV_ENABLED;
    s->registers[MEMORY_SIZE] = MI210_VRAM_SIZE / MiB;
    for (unsigned i = 0; i < ARRAY_SIZE(hubs); i++) {
        s->registers[hubs[i] + HUB_VRAM_BASE] = MI210_VRAM_ADDRESS >> 24;
        s->registers[hubs[i] + HUB_VRAM_TOP] =
            (MI210_VRAM_ADDRESS + MI210_VRAM_SIZE - 1) >> 24;
    }
}

static void vanished_changed(GpuPcState *gpu)
{
    mi210_reset_hold(OBJECT(gpu), RESET_TYPE_COLD);
}

static void *map_for_handler(GpuPcState *gpu, GpuPcProcess *process,
                             uint64_t address)
{
    return mi210_map(MI210(gpu), process->page_table, address);
}

static void queue_timer_expired(void *opaque)
{
    mi210_run(opaque);
}

static void mi210_realize(PCIDevice *pci, Error **errp)
{
    const uint8_t wide = PCI_BASE_ADDRESS_MEM_TYPE_64 |
                         PCI_BASE_ADDRESS_MEM_PREFETCH;
    GpuPcState *gpu = GPU_PC_BASE(pci);
    Mi210State *s = MI210(pci);
    Object *obj = OBJECT(s);

    /* That makes 110 compute units, the most that this die is sold with. */
    gpu->generation = GPU_PC_GFX9;
    gpu->dies = gpu->arrays = 1;
    gpu->engines = gpu->slots = 8;
    gpu->cus = 14;
    gpu->harvested = BIT(2) | BIT(5);
    gpu->map = map_for_handler;
    gpu->vanished_changed = vanished_changed;
    if (!gpu_pc_realize(gpu, errp)) {
        return;
    }
    pcie_endpoint_cap_init(pci, 0);
    pcie_cap_flr_init(pci);
    s->timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, queue_timer_expired, s);

    memory_region_init_ram(&s->vram, obj, "mi210.vram", MI210_VRAM_SIZE,
                           &error_fatal);
    memory_region_init_io(&s->doorbells, obj, &doorbell_ops, s,
                          "mi210.doorbells", DOORBELL_BAR_SIZE);
    memory_region_init_io(&s->mmio, obj, &mmio_ops, s, "mi210.registers",
                          4 * MI210_REGISTERS);
    memory_region_init_rom(&s->rom, obj, "mi210.rom", MI210_ROM_SIZE,
                           &error_fatal);
    mi210_make_vbios(gpu, memory_region_get_ram_ptr(&s->rom));

    pci_register_bar(pci, 0, wide, &s->vram);
    pci_register_bar(pci, 2, wide, &s->doorbells);
    pci_register_bar(pci, 5, PCI_BASE_ADDRESS_SPACE_MEMORY, &s->mmio);
    pci_register_bar(pci, PCI_ROM_SLOT, 0, &s->rom);
}

static void mi210_exit(PCIDevice *pci)
{
    timer_free(MI210(pci)->timer);
    pcie_cap_exit(pci);
    gpu_pc_exit(pci);
}

static void mi210_write_config(PCIDevice *pci, uint32_t address, uint32_t value,
                               int length)
{
    pci_default_write_config(pci, address, value, length);
    pcie_cap_flr_write_config(pci, address, value, length);
}

static void mi210_instance_init(Object *obj)
{
    Mi210State *s = MI210(obj);

    object_property_add_uint64_ptr(obj, "misdirected", &s->misdirected,
                                   OBJ_PROP_FLAG_READ);
    object_property_add_uint64_ptr(obj, "faults", &s->faults,
                                   OBJ_PROP_FLAG_READ);
}

static void mi210_class_init(ObjectClass *oc, void *data)
{
    PCIDeviceClass *pc = PCI_DEVICE_CLASS(oc);

    pc->realize = mi210_realize;
    pc->exit = mi210_exit;
    pc->config_write = mi210_write_config;
    pc->vendor_id = MI210_VENDOR_ID;
    pc->device_id = MI210_DEVICE_ID;
    pc->class_id = PCI_CLASS_DISPLAY_OTHER;
    RESETTABLE_CLASS(oc)->phases.hold = mi210_reset_hold;
    DEVICE_CLASS(oc)->desc = "An AMD Instinct MI210 that executes no code";
}

static const TypeInfo mi210_types[] = {
    {
        .name = TYPE_MI210,
        .parent = TYPE_GPU_PC_BASE,
        .instance_size = sizeof(Mi210State),
        .instance_init = mi210_instance_init,
        .class_init = mi210_class_init,
        .interfaces = (InterfaceInfo[]) {
            { INTERFACE_PCIE_DEVICE },
            { }
        },
    },
};

DEFINE_TYPES(mi210_types)
