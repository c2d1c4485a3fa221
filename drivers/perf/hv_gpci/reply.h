/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Checking and parsing the hypervisor's replies, none of which is trusted
 */
#ifndef HV_GPCI_REPLY_H
#define HV_GPCI_REPLY_H

#include <linux/seq_buf.h>

#include <asm/hvcall.h>

#include "catalogue.h"

#define GPCI_BUFFER_SIZE	4096
#define GPCI_DATA_SIZE		(GPCI_BUFFER_SIZE - sizeof(struct hv_get_perf_counter_info_params))

/**
 * struct gpci_query - What goes into a hypercall
 * @request: The request's number
 * @index: The first unit wanted
 * @secondary: The virtual processor, for request 0xa0
 * @version: The counter_info_version asked for
 */
struct gpci_query {
	u32 request;
	u32 index;
	u16 secondary;
	u8 version;
};

/**
 * struct gpci_reading - A field at one time
 * @value: What it held
 * @unit: Which processor, chip or partition it was for
 * @valid: There is a value
 * @wraps: If it falls, it has wrapped
 */
struct gpci_reading {
	u64 value;
	u64 unit;
	bool valid;
	bool wraps;
};

int gpci_reply_field(const struct hv_gpci_request_buffer *reply, const struct gpci_query *query,
		     u32 offset, u8 length, struct gpci_reading *reading);
int gpci_reply_field_of_unit(const struct hv_gpci_request_buffer *reply,
			     const struct gpci_query *query, u32 offset, u8 length,
			     struct gpci_reading *reading);
bool gpci_reply_is_plausible(const struct hv_gpci_request_buffer *reply,
			     const struct gpci_request *request);
u64 gpci_reading_step(const struct gpci_reading *last, const struct gpci_reading *now, u8 length);
int gpci_reply_print(const struct hv_gpci_request_buffer *reply, bool partial,
		     struct gpci_query *query, struct seq_buf *text);

#endif
