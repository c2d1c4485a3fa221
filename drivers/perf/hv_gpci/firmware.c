// SPDX-License-Identifier: GPL-2.0
/*
 * The hypercall, and what the hypervisor says that it has
 */
#include <linux/io.h>

#include "hv_gpci.h"

#define DETAIL_BUFFER_TOO_SMALL	0x1b

#define CAPABILITY_GA		BIT(7)
#define CAPABILITY_EXPANDED	BIT(6)
#define CAPABILITY_LAB		BIT(5)
#define LAST_GA_REQUEST		0x60

/**
 * gpci_call() - Make the hypercall
 * @buffer: From gpci_buffer_alloc(), for the reply
 * @query: What to ask
 *
 * Return: 0, GPCI_PARTIAL, -EPERM if the partition may not collect performance
 * information, -EINVAL if the hypervisor objects to the query, or -EIO.
 */
int gpci_call(struct hv_gpci_request_buffer *buffer, const struct gpci_query *query)
{
	struct hv_get_perf_counter_info_params *header = &buffer->params;

	memset(header, 0, sizeof(*header));
	header->counter_request = cpu_to_be32(query->request);
	header->starting_index = cpu_to_be32(query->index);
	header->secondary_index = cpu_to_be16(query->secondary);
	header->counter_info_version_in = query->version;

	switch (plpar_hcall_norets(H_GET_PERF_COUNTER_INFO, virt_to_phys(buffer),
				   GPCI_BUFFER_SIZE)) {
	case H_SUCCESS:
		return 0;
	case H_PARAMETER:
		return header->detail_rc == cpu_to_be32(DETAIL_BUFFER_TOO_SMALL) ? GPCI_PARTIAL :
										   -EINVAL;
	case H_AUTHORITY:
		return -EPERM;
	default:
		return -EIO;
	}
}

/**
 * gpci_try() - Make a request only to see how it ends
 * @request: Its number
 * @index: The first unit wanted
 *
 * Return: As for gpci_call(), or -ENOMEM.
 */
int gpci_try(u32 request, u32 index)
{
	struct hv_gpci_request_buffer *buffer __free(kfree) = gpci_buffer_alloc();
	struct gpci_query query = { .request = request, .index = index };

	return buffer ? gpci_call(buffer, &query) : -ENOMEM;
}

/**
 * gpci_get_capabilities() - Ask what is on offer now
 * @capabilities: Where to put the answer
 *
 * Return: 0, -EIO or -ENOMEM.
 */
int gpci_get_capabilities(struct gpci_capabilities *capabilities)
{
	static const struct gpci_query query = { GPCI_CAPABILITIES, GPCI_OWN_UNIT };
	struct hv_gpci_request_buffer *buffer __free(kfree) = gpci_buffer_alloc();
	struct gpci_reading flags;

	if (!buffer)
		return -ENOMEM;
	if (gpci_call(buffer, &query) || gpci_reply_field(buffer, &query, 0, 2, &flags))
		return -EIO;

	*capabilities = (struct gpci_capabilities) {
		.version = buffer->params.counter_info_version_out,
		.privileged = flags.value >> 8,
		.ga = flags.value & CAPABILITY_GA,
		.expanded = flags.value & CAPABILITY_EXPANDED,
		.lab = flags.value & CAPABILITY_LAB,
	};
	return 0;
}

/**
 * gpci_is_offered() - Tell whether a request's events should be listed
 * @request: The request
 * @capabilities: The hypervisor's
 *
 * Neither the first versions nor the split between the capabilities is
 * confirmed. Where they speak against a request, the hypervisor has the last word.
 *
 * Return: True if they should.
 */
bool gpci_is_offered(const struct gpci_request *request,
		     const struct gpci_capabilities *capabilities)
{
	bool capable = request->id <= LAST_GA_REQUEST ? capabilities->ga : capabilities->expanded;
	bool new_enough = capabilities->version >= request->first_version;
	int result;

	if (capabilities->version > request->last_version)
		return false;
	if (capable && new_enough)
		return true;
	result = gpci_try(request->id, GPCI_OWN_UNIT);
	/* Permission can be given at any time. */
	return result >= 0 || (result == -EPERM && new_enough);
}
