// SPDX-License-Identifier: GPL-2.0
/*
 * The hypercall, and the probes for what the hypervisor supports
 */
#include <linux/io.h>
#include <linux/ratelimit.h>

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
 * @code: Where to put the hypervisor's return code
 *
 * Return: 0, GPCI_PARTIAL, -EPERM if the partition may not collect performance
 * information, -EINVAL if the hypervisor objects to the query, or -EIO.
 */
int gpci_call(struct hv_gpci_request_buffer *buffer, const struct gpci_query *query, long *code)
{
	struct hv_get_perf_counter_info_params *header = &buffer->params;

	memset(header, 0, sizeof(*header));
	header->counter_request = cpu_to_be32(query->request);
	header->starting_index = cpu_to_be32(query->index);
	header->secondary_index = cpu_to_be16(query->secondary);
	header->counter_info_version_in = query->version;

	*code = plpar_hcall_norets(H_GET_PERF_COUNTER_INFO, virt_to_phys(buffer), GPCI_BUFFER_SIZE);
	switch (*code) {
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
 * gpci_log_failure() - Log a hypercall that failed, or whose reply was of no use
 * @reply: The reply
 * @query: What was asked
 * @code: The hypervisor's return code
 *
 * Context: Any. The perf core may hold a runqueue's lock, so the output is deferred.
 */
void gpci_log_failure(const struct hv_gpci_request_buffer *reply, const struct gpci_query *query,
		      long code)
{
	static DEFINE_RATELIMIT_STATE(limit, DEFAULT_RATELIMIT_INTERVAL, DEFAULT_RATELIMIT_BURST);
	const struct hv_get_perf_counter_info_params *header = &reply->params;

	if (__ratelimit(&limit))
		printk_deferred("hv-gpci: request %#x, index %#x failed: hypervisor code %ld, detail %#x, %u elements of %u bytes from index %#x\n",
				query->request, query->index, code, be32_to_cpu(header->detail_rc),
				be16_to_cpu(header->returned_values),
				be16_to_cpu(header->cv_element_size),
				be32_to_cpu(header->starting_index));
}

/**
 * gpci_probe_request() - Make a request, and discard the reply
 * @request: Its number
 * @index: The first unit wanted
 *
 * Return: As for gpci_call(), or -ENOMEM.
 */
int gpci_probe_request(u32 request, u32 index)
{
	struct hv_gpci_request_buffer *buffer __free(kfree) = gpci_buffer_alloc();
	struct gpci_query query = { .request = request, .index = index };
	long code;

	return buffer ? gpci_call(buffer, &query, &code) : -ENOMEM;
}

/**
 * gpci_get_capabilities() - Read the hypervisor's present capabilities
 * @capabilities: Where to put the answer
 *
 * Return: 0, -EIO or -ENOMEM.
 */
int gpci_get_capabilities(struct gpci_capabilities *capabilities)
{
	static const struct gpci_query query = { GPCI_CAPABILITIES, GPCI_OWN_UNIT };
	struct hv_gpci_request_buffer *buffer __free(kfree) = gpci_buffer_alloc();
	long code;

	if (!buffer)
		return -ENOMEM;
	/* The whole PMU depends on this reply, so its count and size are not insisted on. */
	if (gpci_call(buffer, &query, &code) < 0) {
		gpci_log_failure(buffer, &query, code);
		return -EIO;
	}

	*capabilities = (struct gpci_capabilities) {
		.version = buffer->params.counter_info_version_out,
		.privileged = buffer->bytes[0],
		.ga = buffer->bytes[1] & CAPABILITY_GA,
		.expanded = buffer->bytes[1] & CAPABILITY_EXPANDED,
		.lab = buffer->bytes[1] & CAPABILITY_LAB,
	};
	return 0;
}

static bool gpci_answers_plausibly(const struct gpci_request *request)
{
	struct hv_gpci_request_buffer *buffer __free(kfree) = gpci_buffer_alloc();
	struct gpci_query query = { request->id, GPCI_OWN_UNIT, .version = GPCI_VERSION };
	long code;

	if (!buffer || gpci_call(buffer, &query, &code) < 0)
		return false;
	if (gpci_reply_is_plausible(buffer, request))
		return true;
	pr_info("hv-gpci: the reply to request %#x has an unknown layout, so %s_* is not listed\n",
		request->id, request->name);
	return false;
}

/**
 * gpci_request_is_available() - Tell whether a request's events should be listed
 * @request: The request
 * @capabilities: The hypervisor's
 *
 * Neither the first versions nor the split between the capabilities is
 * confirmed. Where they speak against a request, the hypervisor has the last word.
 *
 * Return: True if they should.
 */
bool gpci_request_is_available(const struct gpci_request *request,
			       const struct gpci_capabilities *capabilities)
{
	bool capable = request->id <= LAST_GA_REQUEST ? capabilities->ga : capabilities->expanded;
	bool new_enough = capabilities->version >= request->first_version;
	int result;

	if (capabilities->version > request->last_version)
		return false;
	if (gpci_request_is_unconfirmed(request))
		return gpci_answers_plausibly(request);
	if (capable && new_enough)
		return true;
	result = gpci_probe_request(request->id, GPCI_OWN_UNIT);
	/* List a request that is only forbidden, since permission can be given at any time. */
	return result >= 0 || (result == -EPERM && new_enough);
}
