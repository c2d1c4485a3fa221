/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * H_GET_PERF_COUNTER_INFO: the requests, and what their elements hold
 */

#include "qemu/osdep.h"
#include "spapr_gpci_catalogue.h"

#define COUNTERS(offset, n)       { offset, 8, GPCI_COUNTERS, n }
#define UNIT(offset, size, plus)  { offset, size, GPCI_UNIT, plus }
#define IS(offset, size, value)   { offset, size, GPCI_CONSTANT, value }

#define LATEST 0xff
#define PVR_POWER10 0x00800200
#define SHARED 4
#define NO_OWNER 0xffff

static const GPCIRequest catalogue[] = {
    { 0x10, GPCI_PROCESSOR, 48, 0, LATEST, {
        COUNTERS(0, 1), UNIT(8, 4, 0x100), IS(12, 2, NO_OWNER),
        IS(14, 1, SHARED), UNIT(16, 4, 0), IS(32, 4, PVR_POWER10),
        UNIT(36, 2, 0), UNIT(40, 4, 0x200), UNIT(44, 4, 0) } },
    { 0x20, GPCI_PARTITION, 48, 0, LATEST, { UNIT(0, 8, 0), COUNTERS(8, 5) } },
    { 0x30, GPCI_PARTITION, 24, 0, 6, { UNIT(0, 8, 0), COUNTERS(8, 2) } },
    { GPCI_CAPABILITIES, GPCI_SYSTEM, 16, 0, LATEST },
    { 0x50, GPCI_CHIP, 80, 3, 6, { UNIT(0, 4, 0), COUNTERS(16, 4) } },
    { 0x60, GPCI_CHIP, 96, 3, 6, { UNIT(0, 4, 0), COUNTERS(16, 5) } },
    { 0x70, GPCI_CHIP, 176, 3, 6, { UNIT(0, 4, 0), COUNTERS(16, 20) } },
    { 0x80, GPCI_CHIP, 80, 3, 6, { UNIT(0, 4, 0), COUNTERS(16, 8) } },
    { 0x90, GPCI_PROCESSOR, 40, 3, LATEST, {
        UNIT(0, 4, 0), UNIT(16, 4, 0), UNIT(20, 4, 0x100), UNIT(24, 4, 0x200),
        IS(28, 1, SHARED), IS(30, 2, NO_OWNER), IS(32, 4, PVR_POWER10) } },
    { 0x91, GPCI_PROCESSOR, 32, 3, LATEST, {
        UNIT(0, 4, 0), UNIT(4, 4, 0x100), IS(16, 4, 3500),
        UNIT(20, 4, 3900) } },
    { 0x94, GPCI_PROCESSOR, 48, 3, 6, {
        UNIT(0, 4, 0), UNIT(4, 4, 0x100), COUNTERS(8, 5) } },
    { 0x95, GPCI_PARTITION, 16, 3, LATEST, { UNIT(0, 2, 0), IS(8, 2, 2) } },
    { 0xa0, GPCI_VCPU, 32, 3, LATEST, {
        UNIT(0, 2, 0), { 2, 2, GPCI_SECONDARY }, UNIT(16, 2, 0),
        IS(18, 2, 1) } },
    { 0xb0, GPCI_DOMAIN, 48, 3, LATEST, {
        UNIT(0, 2, 0), IS(4, 4, 800), IS(8, 4, 200), UNIT(12, 4, 100),
        IS(16, 4, 1024), UNIT(20, 4, 256), IS(24, 4, 2) } },
    { GPCI_PARTITION_AFFINITY, GPCI_PARTITION, 16, 3, LATEST, {
        UNIT(0, 2, 0), UNIT(8, 2, 0), IS(10, 1, 1), IS(11, 1, 87) } },
    { 0xc0, GPCI_SYSTEM, 32, 3, LATEST, { IS(0, 8, 256 << 20) } },
    { 0xd0, GPCI_CHIP, 32, 3, LATEST, {
        UNIT(0, 4, 0), UNIT(8, 4, 0x10), IS(16, 4, 0xf) } },
    { 0xe0, GPCI_PARTITION, 80, 5, LATEST, { UNIT(0, 2, 0), COUNTERS(8, 9) } },
    { 0xf0, GPCI_SYSTEM, 32, 5, LATEST, { COUNTERS(0, 4) } },
    { 0xf4, GPCI_SYSTEM, 16, 6, LATEST, { COUNTERS(0, 2) } },
    { 0x100, GPCI_PARTITION, 24, 8, LATEST, { UNIT(0, 2, 0), COUNTERS(8, 2) } },
    { GPCI_SET_MMCRH, GPCI_SYSTEM, 8, 0, 6 },
    { 0x80002000, GPCI_PROCESSOR, 72, 0, 6, { UNIT(0, 4, 0), COUNTERS(8, 8) } },
};

const GPCIRequest *gpci_find_request(uint32_t id)
{
    for (int i = 0; i < ARRAY_SIZE(catalogue); i++) {
        if (catalogue[i].id == id) {
            return &catalogue[i];
        }
    }
    return NULL;
}

const GPCIField *gpci_find_field(const GPCIRequest *request, unsigned offset)
{
    for (const GPCIField *f = request->fields; f->type != GPCI_END; f++) {
        unsigned count = f->type == GPCI_COUNTERS ? f->n : 1;

        if (offset >= f->offset && offset < f->offset + count * f->size &&
            (offset - f->offset) % f->size == 0) {
            return f;
        }
    }
    return NULL;
}

uint64_t gpci_field_value(const GPCIRequest *request, unsigned offset,
                          unsigned unit, unsigned secondary, uint64_t us)
{
    const GPCIField *field = gpci_find_field(request, offset);

    switch (field->type) {
    case GPCI_COUNTERS:
        /* The rate tells a test whose counter it got, and which. */
        return us * (100 * unit + offset / 8 + 1);
    case GPCI_UNIT:
        return field->n + unit;
    case GPCI_SECONDARY:
        return secondary;
    default:
        return field->n;
    }
}
