/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * MI210: from the GPU's addresses to VRAM and system memory
 *
 * There is no TLB, so a change to a page table takes effect at once.
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "qemu/rcu.h"
#include "mi210.h"

#define PAGE_BITS       12
#define PAGE_BYTES      (1 << PAGE_BITS)
#define LEVEL_BITS      9
#define TOP_LEVEL       3

#define ENTRY_VALID     BIT_ULL(0)
#define ENTRY_SYSTEM    BIT_ULL(1)
#define ENTRY_TABLE     MAKE_64BIT_MASK(6, 42)
#define ENTRY_PAGE      MAKE_64BIT_MASK(12, 36)
/* An entry of the upper two levels with this maps memory itself. */
#define ENTRY_IS_PAGE   BIT_ULL(54)
/* One of the level below them does so without this. */
#define ENTRY_FURTHER   BIT_ULL(56)

static void *map_vram(Mi210State *s, uint64_t offset)
{
    uint8_t *vram = memory_region_get_ram_ptr(&s->vram);

    return offset < MI210_VRAM_SIZE ? vram + offset : NULL;
}

static void *map_system(Mi210State *s, uint64_t address)
{
    hwaddr offset, length = 1;
    MemoryRegion *region;

    RCU_READ_LOCK_GUARD();
    region = address_space_translate(pci_get_address_space(PCI_DEVICE(s)),
                                     address, &offset, &length, true,
                                     MEMTXATTRS_UNSPECIFIED);
    if (!memory_region_is_ram(region) || memory_region_is_rom(region)) {
        return NULL;
    }
    return (uint8_t *)memory_region_get_ram_ptr(region) + offset;
}

/* Map an address in the memory that an entry points into. */
static void *map_through(Mi210State *s, uint64_t entry, uint64_t address)
{
    if (!(entry & ENTRY_VALID)) {
        return NULL;
    }
    return entry & ENTRY_SYSTEM ? map_system(s, address) : map_vram(s, address);
}

static uint64_t read_entry(Mi210State *s, uint64_t table, uint64_t index)
{
    void *entry = map_through(s, table, (table & ENTRY_TABLE) + 8 * index);

    return entry ? ldq_le_p(entry) : 0;
}

/* VMID 0 has a window on VRAM, and one flat table, the GART, for the rest. */
static void *map_kernel(Mi210State *s, uint64_t address)
{
    const uint32_t *hub = &s->registers[MI210_GC_HUB];
    uint64_t page = extract64(address, PAGE_BITS, 48 - PAGE_BITS);
    uint64_t first = mi210_pair(hub + HUB_FIRST_PAGE), entry;

    if (address - MI210_VRAM_ADDRESS < MI210_VRAM_SIZE) {
        return map_vram(s, address - MI210_VRAM_ADDRESS);
    }
    if (page < first || page > mi210_pair(hub + HUB_LAST_PAGE)) {
        return NULL;
    }
    entry = read_entry(s, mi210_pair(hub + HUB_PAGE_TABLE), page - first);
    return map_through(s, entry, (entry & ENTRY_PAGE) + address % PAGE_BYTES);
}

static void *map_process(Mi210State *s, uint64_t entry, uint64_t address)
{
    for (unsigned level = TOP_LEVEL;; level--) {
        unsigned shift = PAGE_BITS + LEVEL_BITS * level;

        entry = read_entry(s, entry, extract64(address, shift, LEVEL_BITS));
        if (level > 1 ? entry & ENTRY_IS_PAGE :
                        !level || !(entry & ENTRY_FURTHER)) {
            return map_through(s, entry, (entry & ENTRY_PAGE) +
                                         extract64(address, 0, shift));
        }
    }
}

uint64_t mi210_page_table(Mi210State *s, uint32_t hub, unsigned vmid)
{
    uint32_t reg = hub + HUB_PAGE_TABLE + 2 * vmid;

    /* An unused bit keeps a VMID that was never set up out of the kernel's. */
    return vmid ? mi210_pair(&s->registers[reg]) | BIT_ULL(63) : 0;
}

/* The result is good up to the end of its page, until the guest runs again. */
void *mi210_map(Mi210State *s, uint64_t page_table, uint64_t address)
{
    void *data = page_table ? map_process(s, page_table, address) :
                              map_kernel(s, address);

    if (!data) {
        s->faults++;
        qemu_log_mask(LOG_GUEST_ERROR, "mi210: fault at 0x%" PRIx64
                      " under page table 0x%" PRIx64 "\n", address, page_table);
    }
    return data;
}

static bool transfer(Mi210State *s, uint64_t page_table, uint64_t address,
                     uint8_t *data, size_t size, bool store)
{
    while (size) {
        size_t part = MIN(size, PAGE_BYTES - address % PAGE_BYTES);
        void *memory = mi210_map(s, page_table, address);

        if (!memory) {
            return false;
        }
        memcpy(store ? memory : data, store ? data : memory, part);
        address += part;
        data += part;
        size -= part;
    }
    return true;
}

bool mi210_load(Mi210State *s, uint64_t page_table, uint64_t address,
                void *data, size_t size)
{
    memset(data, 0, size);
    return transfer(s, page_table, address, data, size, false);
}

bool mi210_store(Mi210State *s, uint64_t page_table, uint64_t address,
                 const void *data, size_t size)
{
    return transfer(s, page_table, address, (void *)data, size, true);
}

/* A CPU may be using these words from another thread, so they are atomic. */
uint32_t mi210_load32(Mi210State *s, uint64_t page_table, uint64_t address)
{
    uint32_t *word = mi210_map(s, page_table, ROUND_DOWN(address, 4));

    return word ? le32_to_cpu(qatomic_load_acquire(word)) : 0;
}

uint64_t mi210_load64(Mi210State *s, uint64_t page_table, uint64_t address)
{
    uint64_t *word = mi210_map(s, page_table, ROUND_DOWN(address, 8));

    return word ? le64_to_cpu(qatomic_load_acquire(word)) : 0;
}

void mi210_store32(Mi210State *s, uint64_t page_table, uint64_t address,
                   uint32_t value)
{
    uint32_t *word = mi210_map(s, page_table, ROUND_DOWN(address, 4));

    if (word) {
        qatomic_store_release(word, cpu_to_le32(value));
    }
}

void mi210_store64(Mi210State *s, uint64_t page_table, uint64_t address,
                   uint64_t value)
{
    uint64_t *word;

    if (address % 8) {
        mi210_store32(s, page_table, address, value);
        mi210_store32(s, page_table, address + 4, value >> 32);
        return;
    }
    word = mi210_map(s, page_table, address);
    if (word) {
        qatomic_store_release(word, cpu_to_le64(value));
    }
}
