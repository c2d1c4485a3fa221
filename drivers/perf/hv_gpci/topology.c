// SPDX-License-Identifier: GPL-2.0
/*
 * The files that list the machine's processors, chips and affinity domains
 */
#include <linux/mutex.h>
#include <linux/sched/signal.h>

#include <asm/reg.h>

#include "hv_gpci.h"

/**
 * struct gpci_cursor - Where the last read of a topology file has got to
 * @file: The open file. Only compared, never followed.
 * @query: What to ask next
 * @more: There is more to ask for
 * @start: The place in the file of @text
 * @size: The bytes in @text
 * @text: One reply. A byte takes two digits, and at worst has a line of its own.
 *
 * sysfs hands a file over a page at a time. With this, a reader who goes through
 * it in order makes each hypercall once, however large the machine is.
 */
struct gpci_cursor {
	struct file *file;
	struct gpci_query query;
	bool more;
	loff_t start;
	size_t size;
	char text[3 * GPCI_BUFFER_SIZE];
};

static struct gpci_cursor cursor;
static DEFINE_MUTEX(cursor_lock);

/**
 * gpci_topology_is_available() - Tell whether the topology files should exist
 *
 * Return: True on POWER10 and later, if the hypervisor knows all their requests.
 */
bool gpci_topology_is_available(void)
{
	static const u32 requests[] = {
		GPCI_BUS_TOPOLOGY, GPCI_PROCESSOR_CONFIG, GPCI_VCPU_AFFINITY,
		GPCI_DOMAIN_AFFINITY, GPCI_PARTITION_AFFINITY,
	};

	if (PVR_VER(mfspr(SPRN_PVR)) < PVR_POWER10)
		return false;
	for (int i = 0; i < ARRAY_SIZE(requests); i++) {
		if (gpci_probe_request(requests[i], 0) == -EIO)
			return false;
	}
	return true;
}

static int gpci_cursor_advance(void)
{
	/* It has to be a cleared one, because the hypervisor may skip an element's padding. */
	struct hv_gpci_request_buffer *buffer __free(kfree) = gpci_buffer_alloc();
	struct gpci_query asked = cursor.query;
	struct seq_buf text;
	int result;
	long code;

	if (!buffer)
		return -ENOMEM;
	seq_buf_init(&text, cursor.text, sizeof(cursor.text));
	result = gpci_call(buffer, &asked, &code);
	cursor.more = result == GPCI_PARTIAL;
	if (result < 0 || gpci_reply_print(buffer, cursor.more, &cursor.query, &text)) {
		gpci_log_failure(buffer, &asked, code);
		return result == -EPERM ? -EPERM : -EIO;
	}
	cursor.start += cursor.size;
	cursor.size = seq_buf_used(&text);
	return 0;
}

/**
 * gpci_topology_read() - Read a part of a topology file
 * @request: The request behind it
 * @file: The open file
 * @to: Where to put the text
 * @offset: Where in the file to start
 * @size: How much is wanted
 *
 * Return: The bytes read, or -EPERM, -EIO, -EINTR or -ENOMEM.
 */
ssize_t gpci_topology_read(u32 request, struct file *file, char *to, loff_t offset, size_t size)
{
	size_t done = 0;

	guard(mutex)(&cursor_lock);
	if (!offset || offset < cursor.start || file != cursor.file ||
	    request != cursor.query.request) {
		cursor.file = file;
		cursor.query = (struct gpci_query) { .request = request };
		cursor.more = true;
		cursor.start = 0;
		cursor.size = 0;
	}

	for (;;) {
		loff_t within = offset + done - cursor.start;
		int err;

		done += memory_read_from_buffer(to + done, size - done, &within, cursor.text,
						cursor.size);
		if (done == size || !cursor.more)
			return done;
		err = fatal_signal_pending(current) ? -EINTR : gpci_cursor_advance();
		if (err) {
			cursor.file = NULL;
			return err;
		}
		cond_resched();
	}
}
