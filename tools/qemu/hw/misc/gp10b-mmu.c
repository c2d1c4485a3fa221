/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * gp10b: memory, and Pascal's page tables
 *
 * All memory is the system's, whatever an entry's aperture says. There is no
 * TLB, and no cache.
 */

#include "qemu/osdep.h"
#include "gp10b-state.h"

#define INSTANCE_PAGE_DIRECTORY 0x200
#define PTE_VALID               BIT(0)
/* A directory entry is valid if it has an aperture. */
#define PDE_APERTURE            (3 << 1)

uint32_t gp10b_load(Gp10bState *g, hwaddr address)
{
    return address_space_ldl_le(g->engine.memory, address,
                                MEMTXATTRS_UNSPECIFIED, NULL);
}

uint64_t gp10b_load_64(Gp10bState *g, hwaddr address)
{
    return address_space_ldq_le(g->engine.memory, address,
                                MEMTXATTRS_UNSPECIFIED, NULL);
}

void gp10b_put(Gp10bState *g, hwaddr address, uint32_t value)
{
    address_space_stl_le(g->engine.memory, address, value,
                         MEMTXATTRS_UNSPECIFIED, NULL);
}

/* An entry holds an address shifted right by 4, with flags in the low bits. */
static hwaddr target_of(uint64_t entry, int alignment)
{
    return (entry << 4) & MAKE_64BIT_MASK(alignment, 40 - alignment);
}

/* Return the entry for an address in a table of 2 MiB's pages, or 0. */
static uint64_t page_entry(Gp10bState *g, uint64_t pde, uint64_t address,
                           int page_bits)
{
    uint64_t index = extract64(address, page_bits, 21 - page_bits);

    /* A table of big pages takes only 256 bytes. */
    return pde & PDE_APERTURE ? gp10b_load_64(g, target_of(pde, 8) + 8 * index)
                              : 0;
}

static hwaddr walk(Gp10bState *g, hwaddr table, uint64_t address)
{
    uint64_t big, small, pte;
    int page_bits = 21;

    for (int shift = 47; shift >= 29; shift -= 9) {
        uint64_t pde = gp10b_load_64(g, table +
                                     8 * extract64(address, shift, 9));

        if (!(pde & PDE_APERTURE)) {
            return GP10B_NOT_MAPPED;
        }
        table = target_of(pde, 12);
    }

    /* The last directory has a page of 2 MiB, or a table for each size. */
    table += 16 * extract64(address, 21, 8);
    big = gp10b_load_64(g, table);
    small = gp10b_load_64(g, table + 8);
    pte = big;
    if (!(pte & PTE_VALID)) {
        page_bits = 16;
        pte = page_entry(g, big, address, page_bits);
    }
    if (!(pte & PTE_VALID)) {
        page_bits = 12;
        pte = page_entry(g, small, address, page_bits);
    }
    return pte & PTE_VALID ?
           target_of(pte, 12) + extract64(address, 0, page_bits) :
           GP10B_NOT_MAPPED;
}

/* Translate an address of an instance block's address space. */
hwaddr gp10b_translate(Gp10bState *g, hwaddr instance, uint64_t address)
{
    hwaddr root = gp10b_load_64(g, instance + INSTANCE_PAGE_DIRECTORY);
    hwaddr result = walk(g, root & MAKE_64BIT_MASK(12, 28),
                         extract64(address, 0, 49));

    g->engine.misuses += result == GP10B_NOT_MAPPED;
    return result;
}
