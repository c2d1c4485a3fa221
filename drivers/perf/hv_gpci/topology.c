// SPDX-License-Identifier: GPL-2.0
/*
 * The files that list the machine's processors, chips and affinity domains
 */
#include <linux/sched.h>

#include <asm/reg.h>

#include "hv_gpci.h"

/**
 * gpci_topology_is_offered() - Tell whether the topology files should exist
 *
 * Return: True on POWER10 and later, if the hypervisor knows all their requests.
 */
bool gpci_topology_is_offered(void)
{
	static const u32 requests[] = {
		GPCI_BUS_TOPOLOGY, GPCI_PROCESSOR_CONFIG, GPCI_VCPU_AFFINITY,
		GPCI_DOMAIN_AFFINITY, GPCI_PARTITION_AFFINITY,
	};

	if (PVR_VER(mfspr(SPRN_PVR)) < PVR_POWER10)
		return false;
	for (int i = 0; i < ARRAY_SIZE(requests); i++) {
		if (gpci_try(requests[i], 0) == -EIO)
			return false;
	}
	return true;
}

/**
 * gpci_topology_show() - Fill a topology file
 * @request: The request behind it
 * @page: From sysfs
 *
 * Return: Its size, -EPERM, -EFBIG, -EIO or -ENOMEM.
 */
ssize_t gpci_topology_show(u32 request, char *page)
{
	struct hv_gpci_request_buffer *buffer __free(kfree) = gpci_buffer_alloc();
	struct gpci_query query = { .request = request };
	struct seq_buf text;
	int result, err;

	if (!buffer)
		return -ENOMEM;
	seq_buf_init(&text, page, PAGE_SIZE);

	/* Each page adds text, so even a hypervisor that never ends cannot hold us. */
	do {
		result = gpci_call(buffer, &query);
		if (result < 0)
			return result == -EPERM ? -EPERM : -EIO;
		err = gpci_reply_print(buffer, result == GPCI_PARTIAL, &query, &text);
		if (err)
			return err;
		cond_resched();
	} while (result == GPCI_PARTIAL);

	return seq_buf_used(&text) < PAGE_SIZE ? seq_buf_used(&text) : -EFBIG;
}
