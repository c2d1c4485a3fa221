// SPDX-License-Identifier: GPL-2.0
/*
 * The requests of H_GET_PERF_COUNTER_INFO, and their fields. The counters' names
 * are ABI, mc0_write included. Documentation/admin-guide/perf/hv-gpci.rst tells
 * which layouts are unconfirmed.
 */
#include <linux/limits.h>
#include <linux/log2.h>
#include <linux/sizes.h>
#include <linux/stddef.h>

#include "catalogue.h"

#define FIRST_LAB_REQUEST	0x80000000
#define READ_HPMCS		0x80002000

#define NOW					U8_MAX
#define COUNTER(offset, name)			{ #name, offset, 8 }
#define LEVEL(offset, length, name, unit)	{ #name, offset, length, true, unit }
#define UNCONFIRMED(offset, length, name, unit, test) { #name, offset, length, true, unit, test }

static bool gpci_is_megahertz(u64 value)
{
	return value >= 500 && value <= 10000;
}

static bool gpci_is_power_mode(u64 value)
{
	return value <= 3 || value == 15;
}

static bool gpci_is_block_size(u64 value)
{
	return value >= SZ_16M && value <= SZ_16G && is_power_of_2(value);
}

const struct gpci_request gpci_catalogue[] = {
	{ 0x10, GPCI_PROCESSOR, .size = 48, .first_version = 0, .last_version = NOW,
	  .unit_offset = 0x2c, .unit_length = 4, .name = "dispatch_timebase_by_processor",
	  .fields = (const struct gpci_field []) {
		COUNTER(0x00, processor_time_in_timebase_cycles),
		LEVEL(0x0c, 2, owning_part_id, NULL),
		LEVEL(0x0e, 1, processor_state, NULL),
		{}
	} },
	{ 0x20, GPCI_SIBLING, .size = 48, .first_version = 0, .last_version = NOW,
	  .unit_length = 8,
	  .name = "entitled_capped_uncapped_donated_idle_timebase_by_partition",
	  .fields = (const struct gpci_field []) {
		COUNTER(0x08, entitled_cycles),
		COUNTER(0x10, consumed_capped_cycles),
		COUNTER(0x18, consumed_uncapped_cycles),
		COUNTER(0x20, cycles_donated),
		COUNTER(0x28, purr_idle_cycles),
		{}
	} },
	{ 0x30, GPCI_SIBLING, .size = 24, .first_version = 0, .last_version = 7,
	  .unit_length = 8, .name = "run_instructions_run_cycles_by_partition",
	  .fields = (const struct gpci_field []) {
		COUNTER(0x08, instructions_completed),
		COUNTER(0x10, cycles),
		{}
	} },
	{ 0x40, GPCI_SYSTEM, .size = 16, .first_version = 0, .last_version = NOW },
	{ 0x50, GPCI_CHIP, .size = 80, .first_version = 3, .last_version = 7,
	  .unit_length = 4, .name = "processor_bus_utilization_abc_links",
	  .fields = (const struct gpci_field []) {
		COUNTER(0x10, total_link_cycles),
		COUNTER(0x18, idle_cycles_for_a_link),
		COUNTER(0x20, idle_cycles_for_b_link),
		COUNTER(0x28, idle_cycles_for_c_link),
		{}
	} },
	{ 0x60, GPCI_CHIP, .size = 96, .first_version = 3, .last_version = 7,
	  .unit_length = 4, .name = "processor_bus_utilization_wxyz_links",
	  .fields = (const struct gpci_field []) {
		COUNTER(0x10, total_link_cycles),
		COUNTER(0x18, idle_cycles_for_w_link),
		COUNTER(0x20, idle_cycles_for_x_link),
		COUNTER(0x28, idle_cycles_for_y_link),
		COUNTER(0x30, idle_cycles_for_z_link),
		{}
	} },
	{ 0x70, GPCI_CHIP, .size = 176, .first_version = 3, .last_version = 7,
	  .unit_length = 4, .name = "processor_bus_utilization_gx_links",
	  .fields = (const struct gpci_field []) {
		COUNTER(0x10, gx0_in_address_cycles),
		COUNTER(0x18, gx0_in_data_cycles),
		COUNTER(0x20, gx0_in_retries),
		COUNTER(0x28, gx0_in_bus_cycles),
		COUNTER(0x30, gx0_in_cycles_total),
		COUNTER(0x38, gx0_out_address_cycles),
		COUNTER(0x40, gx0_out_data_cycles),
		COUNTER(0x48, gx0_out_retries),
		COUNTER(0x50, gx0_out_bus_cycles),
		COUNTER(0x58, gx0_out_cycles_total),
		COUNTER(0x60, gx1_in_address_cycles),
		COUNTER(0x68, gx1_in_data_cycles),
		COUNTER(0x70, gx1_in_retries),
		COUNTER(0x78, gx1_in_bus_cycles),
		COUNTER(0x80, gx1_in_cycles_total),
		COUNTER(0x88, gx1_out_address_cycles),
		COUNTER(0x90, gx1_out_data_cycles),
		COUNTER(0x98, gx1_out_retries),
		COUNTER(0xa0, gx1_out_bus_cycles),
		COUNTER(0xa8, gx1_out_cycles_total),
		{}
	} },
	{ 0x80, GPCI_CHIP, .size = 80, .first_version = 3, .last_version = 7,
	  .unit_length = 4, .name = "processor_bus_utilization_mc_links",
	  .fields = (const struct gpci_field []) {
		COUNTER(0x10, mc0_frames),
		COUNTER(0x18, mc0_reads),
		COUNTER(0x20, mc0_write),
		COUNTER(0x28, mc0_total_cycles),
		COUNTER(0x30, mc1_frames),
		COUNTER(0x38, mc1_reads),
		COUNTER(0x40, mc1_writes),
		COUNTER(0x48, mc1_total_cycles),
		{}
	} },
	{ 0x90, GPCI_PROCESSOR, .size = 40, .first_version = 3, .last_version = NOW,
	  .unit_length = 4 },
	{ 0x91, GPCI_PROCESSOR, .size = 32, .first_version = 3, .last_version = NOW,
	  .unit_length = 4, .name = "processor_frequency",
	  .fields = (const struct gpci_field []) {
		UNCONFIRMED(0x10, 4, nominal, "MHz", gpci_is_megahertz),
		UNCONFIRMED(0x14, 4, current, "MHz", gpci_is_megahertz),
		{}
	} },
	{ 0x94, GPCI_PROCESSOR, .size = 48, .first_version = 3, .last_version = 7,
	  .unit_length = 4, .name = "processor_core_utilization",
	  .fields = (const struct gpci_field []) {
		COUNTER(0x08, cycles_across_any_thread),
		COUNTER(0x10, timebase_at_collection),
		COUNTER(0x18, purr_cycles),
		COUNTER(0x20, sum_of_cycles_across_all_threads),
		COUNTER(0x28, instructions_completed),
		{}
	} },
	{ 0x95, GPCI_PARTITION, .size = 16, .first_version = 3, .last_version = NOW,
	  .unit_length = 2, .name = "core_power",
	  .fields = (const struct gpci_field []) {
		UNCONFIRMED(0x08, 2, mode, NULL, gpci_is_power_mode),
		{}
	} },
	{ 0xa0, GPCI_PARTITION, .size = 32, .first_version = 3, .last_version = NOW,
	  .unit_length = 4 },
	{ 0xb0, GPCI_DOMAIN, .size = 48, .first_version = 3, .last_version = NOW,
	  .unit_length = 2 },
	{ 0xb1, GPCI_PARTITION, .size = 16, .first_version = 5, .last_version = NOW,
	  .unit_length = 2, .name = "partition_affinity",
	  .fields = (const struct gpci_field []) {
		LEVEL(0x0b, 1, score, NULL),
		{}
	} },
	{ 0xc0, GPCI_SYSTEM, .size = 32, .first_version = 3, .last_version = NOW,
	  .name = "physical_memory",
	  .fields = (const struct gpci_field []) {
		UNCONFIRMED(0x00, 8, block_size, "Bytes", gpci_is_block_size),
		{}
	} },
	{ 0xd0, GPCI_CHIP, .size = 32, .first_version = 3, .last_version = NOW,
	  .unit_length = 4 },
	{ 0xe0, GPCI_PARTITION, .size = 80, .first_version = 5, .last_version = NOW,
	  .unit_length = 2, .name = "partition_hypervisor_queuing_times",
	  .fields = (const struct gpci_field []) {
		COUNTER(0x08, time_waiting_for_entitlement),
		COUNTER(0x10, times_waited_for_entitlement),
		COUNTER(0x18, time_waiting_for_phys_processor),
		COUNTER(0x20, times_waited_for_phys_processor),
		COUNTER(0x28, dispatches_on_home_core),
		COUNTER(0x30, dispatches_on_home_primary_affinity_domain),
		COUNTER(0x38, dispatches_on_home_secondary_affinity_domain),
		COUNTER(0x40, dispatches_off_home_secondary_affinity_domain),
		COUNTER(0x48, dispatches_on_dedicated_processor_donating_cycles),
		{}
	} },
	{ 0xf0, GPCI_SYSTEM, .size = 32, .first_version = 5, .last_version = NOW,
	  .name = "system_hypervisor_times",
	  .fields = (const struct gpci_field []) {
		COUNTER(0x00, time_spent_to_dispatch_virtual_processors),
		COUNTER(0x08, time_spent_processing_virtual_processor_timers),
		COUNTER(0x10, time_spent_managing_partitions_over_entitlement),
		COUNTER(0x18, time_spent_on_system_management),
		{}
	} },
	{ 0xf4, GPCI_SYSTEM, .size = 16, .first_version = 6, .last_version = NOW,
	  .name = "system_tlbie_count_and_time",
	  .fields = (const struct gpci_field []) {
		COUNTER(0x00, tlbie_instructions_issued),
		COUNTER(0x08, time_spent_issuing_tlbies),
		{}
	} },
	{ 0x100, GPCI_PARTITION, .size = 24, .first_version = 8, .last_version = NOW,
	  .unit_length = 2, .name = "partition_instruction_count_and_time",
	  .fields = (const struct gpci_field []) {
		COUNTER(0x08, instructions_performed),
		COUNTER(0x10, time_collected),
		{}
	} },
	{}
};

/**
 * gpci_request_find() - Look up a request
 * @id: Its number
 *
 * Return: The request, or NULL for one that only newer firmware might know.
 */
const struct gpci_request *gpci_request_find(u32 id)
{
	for (const struct gpci_request *request = gpci_catalogue; request->id; request++) {
		if (request->id == id)
			return request;
	}
	return NULL;
}

/**
 * gpci_request_is_unconfirmed() - Tell whether a request's layout is known only from a draft
 * @request: The request
 *
 * Return: True if its fields have to be found plausible before they are offered.
 */
bool gpci_request_is_unconfirmed(const struct gpci_request *request)
{
	return request->fields && request->fields->is_plausible;
}

/**
 * gpci_request_only_reads() - Tell whether an event may make a request
 * @id: Its number
 *
 * Return: False for the laboratory requests, but for the one that is known to
 * be harmless. Another writes a register on every processor of the machine.
 */
bool gpci_request_only_reads(u32 id)
{
	return id < FIRST_LAB_REQUEST || id == READ_HPMCS;
}

/**
 * gpci_request_counts_at() - Tell whether a byte of an element is part of a counter
 * @request: The request
 * @offset: The byte
 *
 * Return: False for gauges, identifiers and padding.
 */
bool gpci_request_counts_at(const struct gpci_request *request, u32 offset)
{
	for (const struct gpci_field *field = request->fields; field && field->name; field++) {
		if (offset - field->offset < field->length)
			return !field->is_level;
	}
	return false;
}
