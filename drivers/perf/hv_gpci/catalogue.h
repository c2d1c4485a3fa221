/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The requests of H_GET_PERF_COUNTER_INFO, and their fields
 */
#ifndef HV_GPCI_CATALOGUE_H
#define HV_GPCI_CATALOGUE_H

#include <linux/types.h>

/* The counter_info_version that named events ask for */
#define GPCI_VERSION		8

/* The index that stands for the caller's own unit */
#define GPCI_OWN_UNIT		0xffffffffU

#define GPCI_CAPABILITIES	0x40
#define GPCI_WXYZ_LINKS		0x60
#define GPCI_PROCESSOR_CONFIG	0x90
#define GPCI_VCPU_AFFINITY	0xa0
#define GPCI_DOMAIN_AFFINITY	0xb0
#define GPCI_PARTITION_AFFINITY	0xb1
#define GPCI_BUS_TOPOLOGY	0xd0

/* What a request's index selects */
enum gpci_kind {
	GPCI_SYSTEM,
	GPCI_PROCESSOR,
	GPCI_CHIP,
	GPCI_PARTITION,
	/* Also a partition, under the name that the older requests use */
	GPCI_SIBLING,
	GPCI_DOMAIN,
};

/**
 * struct gpci_field - A field that has a named event
 * @name: The end of the event's name
 * @offset: Its place in an element
 * @length: Its bytes
 * @is_level: It is a gauge, and not a counter
 * @unit: What a gauge is measured in, if that is known
 * @is_plausible: Only for a field whose place is unconfirmed: whether it could hold a value
 */
struct gpci_field {
	const char *name;
	u8 offset;
	u8 length;
	bool is_level;
	const char *unit;
	bool (*is_plausible)(u64 value);
};

/**
 * struct gpci_request - A request
 * @id: Its number
 * @kind: What its index selects
 * @size: The bytes of an element, for firmware that is too old to say
 * @first_version: The first counter_info_version that should have it
 * @last_version: The last that has it
 * @unit_offset: Where an element tells which unit it is for
 * @unit_length: In how many bytes. Those of 0xa0 include the secondary index.
 * @name: The start of its events' names
 * @fields: Ends with one that has no name
 */
struct gpci_request {
	u32 id;
	enum gpci_kind kind;
	u8 size;
	u8 first_version;
	u8 last_version;
	u8 unit_offset;
	u8 unit_length;
	const char *name;
	const struct gpci_field *fields;
};

/* Ends with a request whose id is 0 */
extern const struct gpci_request gpci_catalogue[];

const struct gpci_request *gpci_request_find(u32 id);
bool gpci_request_is_unconfirmed(const struct gpci_request *request);
bool gpci_request_only_reads(u32 id);
bool gpci_request_counts_at(const struct gpci_request *request, u32 offset);

#endif
