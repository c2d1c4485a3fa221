/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * H_GET_PERF_COUNTER_INFO: the requests, and what their elements hold
 */

#ifndef HW_PPC_SPAPR_GPCI_CATALOGUE_H
#define HW_PPC_SPAPR_GPCI_CATALOGUE_H

#define GPCI_CAPABILITIES 0x40
#define GPCI_PARTITION_AFFINITY 0xb1
#define GPCI_SET_MMCRH 0x80001000

/* What a request's index selects */
typedef enum GPCIKind {
    GPCI_SYSTEM,
    GPCI_PROCESSOR,
    GPCI_CHIP,
    GPCI_DOMAIN,
    GPCI_PARTITION,
    /* A partition, and with the secondary index one of its processors */
    GPCI_VCPU,
} GPCIKind;

typedef struct GPCIField {
    uint8_t offset;
    uint8_t size;
    enum {
        GPCI_END,
        /* n counters in a row */
        GPCI_COUNTERS,
        /* n plus the unit's number */
        GPCI_UNIT,
        /* The secondary index */
        GPCI_SECONDARY,
        /* Just n */
        GPCI_CONSTANT,
    } type;
    uint32_t n;
} GPCIField;

typedef struct GPCIRequest {
    uint32_t id;
    GPCIKind kind;
    /* Of an element, without 0xB1's entries */
    uint16_t size;
    uint8_t first_version;
    uint8_t last_version;
    GPCIField fields[12];
} GPCIRequest;

/* Return NULL for a request that no firmware has. */
const GPCIRequest *gpci_find_request(uint32_t id);

/* Return the field at an offset; a counter may be in the middle of it. */
const GPCIField *gpci_find_field(const GPCIRequest *request, unsigned offset);

/* Return a field's value once the machine has been up for so long. */
uint64_t gpci_field_value(const GPCIRequest *request, unsigned offset,
                          unsigned unit, unsigned secondary, uint64_t us);

#endif
