// SPDX-License-Identifier: GPL-2.0
/*
 * Checks and parses the hypervisor's replies. Only the header is cleared before an
 * event's hypercall, so whatever lies past the elements that it announces is stale.
 */
#include <linux/errno.h>

#include "reply.h"

/* From this version on, the header has the size of an element. */
#define VERSION_WITH_SIZE	3

/* An element of request 0xb1 is followed by entries; their number and size are here. */
#define ENTRY_COUNT_OFFSET	12
#define ENTRY_SIZE_OFFSET	14
#define ENTRY_HEADER_SIZE	16

/**
 * struct gpci_element - A position in a reply
 * @request: What the reply is to, or NULL if it is not in the catalogue
 * @data: The reply, after its header
 * @left: How many elements come after this one
 * @start: Where this one starts
 * @size: The size of an element, without its entries
 * @entries: How many entries this one has
 * @entry_size: The size of each
 * @end: Where the next one starts
 */
struct gpci_element {
	const struct gpci_request *request;
	const u8 *data;
	u32 left, start, size, entries, entry_size, end;
};

static u64 gpci_load_be(const u8 *bytes, u8 length)
{
	u64 value = 0;

	while (length--)
		value = value << 8 | *bytes++;
	return value;
}

static bool gpci_has_entries(const struct gpci_element *e)
{
	return e->request && e->request->id == GPCI_PARTITION_AFFINITY;
}

/* Position @e before the first element. Return false if the header is invalid. */
static bool gpci_parse_header(struct gpci_element *e, const struct hv_gpci_request_buffer *reply,
			      u32 request)
{
	*e = (struct gpci_element) {
		.request = gpci_request_find(request),
		.data = reply->bytes,
		.left = be16_to_cpu(reply->params.returned_values),
		.size = be16_to_cpu(reply->params.cv_element_size),
	};
	if (!e->left)
		return true;
	if (!e->size && e->request && reply->params.counter_info_version_out < VERSION_WITH_SIZE)
		e->size = e->request->size;
	if (e->request && e->size < e->request->unit_offset + e->request->unit_length)
		return false;
	return e->size >= (gpci_has_entries(e) ? ENTRY_HEADER_SIZE : 1) &&
	       e->left * e->size <= GPCI_DATA_SIZE;
}

/* Step to the next element, without its entries. Return false if it overruns. */
static bool gpci_next_element(struct gpci_element *e)
{
	e->left--;
	e->start = e->end;
	e->end += e->size;
	return e->end <= GPCI_DATA_SIZE;
}

static bool gpci_parse_entries(struct gpci_element *e)
{
	if (!gpci_has_entries(e))
		return true;
	e->entries = gpci_load_be(e->data + e->start + ENTRY_COUNT_OFFSET, 2);
	e->entry_size = gpci_load_be(e->data + e->start + ENTRY_SIZE_OFFSET, 2);
	if (e->entries * e->entry_size > GPCI_DATA_SIZE - e->end || (e->entries && !e->entry_size))
		return false;
	e->end += e->entries * e->entry_size;
	return true;
}

static u64 gpci_element_unit(const struct gpci_element *e)
{
	return gpci_load_be(e->data + e->start + e->request->unit_offset, e->request->unit_length);
}

/* If the unit that was asked for is absent, the hypervisor starts from the next one. */
static bool gpci_reply_matches_query(const struct hv_get_perf_counter_info_params *header,
				     const struct gpci_query *query, const struct gpci_element *e)
{
	if (query->index == GPCI_OWN_UNIT || (e->request && e->request->kind == GPCI_SYSTEM))
		return true;
	return be32_to_cpu(header->starting_index) == query->index &&
	       (query->request != GPCI_VCPU_AFFINITY ||
		be16_to_cpu(header->secondary_index) == query->secondary);
}

static void gpci_load_field(const struct gpci_element *e, u32 request, u32 offset, u8 length,
			    struct gpci_reading *reading)
{
	reading->value = gpci_load_be(e->data + offset, length);
	reading->wraps = !e->request || gpci_request_counts_at(e->request, offset - e->start);
	/* A link that is not in use reads as all ones. */
	reading->valid = request != GPCI_WXYZ_LINKS || reading->value != U64_MAX;
}

/**
 * gpci_reply_field() - Read a field from a reply
 * @reply: The reply
 * @query: What it is a reply to
 * @offset: From the start of the data, so maybe in a later element
 * @length: From 1 to 8
 * @reading: Where to put the result
 *
 * Return: 0; -ENXIO if the unit or the field is not there; -EIO if the reply is malformed.
 */
int gpci_reply_field(const struct hv_gpci_request_buffer *reply, const struct gpci_query *query,
		     u32 offset, u8 length, struct gpci_reading *reading)
{
	struct gpci_element e;

	if (!gpci_parse_header(&e, reply, query->request))
		return -EIO;
	if (!gpci_reply_matches_query(&reply->params, query, &e))
		return -ENXIO;

	while (e.end < (u64)offset + length) {
		if (!e.left)
			return -ENXIO;
		if (!gpci_next_element(&e) || !gpci_parse_entries(&e))
			return -EIO;
	}

	gpci_load_field(&e, query->request, offset, length, reading);
	reading->unit = e.request ? gpci_element_unit(&e) :
				    be32_to_cpu(reply->params.starting_index);
	return 0;
}

/**
 * gpci_reply_field_of_unit() - Read a field from a reply that starts at an earlier unit
 * @reply: The reply
 * @query: What would have been asked for the field. Only its index is not that of @reply.
 * @offset: From the start of the unit's element
 * @length: From 1 to 8
 * @reading: Where to put the result
 *
 * Return: 0, or -ENXIO if the reply does not have the field beyond doubt.
 */
int gpci_reply_field_of_unit(const struct hv_gpci_request_buffer *reply,
			     const struct gpci_query *query, u32 offset, u8 length,
			     struct gpci_reading *reading)
{
	u32 first = be32_to_cpu(reply->params.starting_index), low = 0;
	struct gpci_element e;

	/* The first element shows whether this firmware's elements are named by their indexes. */
	if (!gpci_parse_header(&e, reply, query->request) || !e.left || !e.request ||
	    e.request->kind == GPCI_SYSTEM || query->request == GPCI_VCPU_AFFINITY ||
	    gpci_has_entries(&e) || query->index == GPCI_OWN_UNIT ||
	    (u64)offset + length > e.size || gpci_element_unit(&e) != first)
		return -ENXIO;

	for (u32 high = e.left; low < high;) {
		u32 middle = (low + high) / 2;

		e.start = middle * e.size;
		reading->unit = gpci_element_unit(&e);
		if (reading->unit == query->index) {
			gpci_load_field(&e, query->request, e.start + offset, length, reading);
			return 0;
		}
		if (reading->unit < query->index)
			low = middle + 1;
		else
			high = middle;
	}
	return -ENXIO;
}

/**
 * gpci_reply_is_plausible() - Tell whether a reply fits an unconfirmed layout
 * @reply: The reply to a query for the caller's own unit
 * @request: A request for which gpci_request_is_unconfirmed() holds
 *
 * Return: True if the element names the unit that the header does, and each
 * field has a value that it could have.
 */
bool gpci_reply_is_plausible(const struct hv_gpci_request_buffer *reply,
			     const struct gpci_request *request)
{
	const struct gpci_query query = { .request = request->id, .index = GPCI_OWN_UNIT };
	u32 unit = be32_to_cpu(reply->params.starting_index);
	struct gpci_reading reading;

	for (const struct gpci_field *field = request->fields; field->name; field++) {
		if (gpci_reply_field(reply, &query, field->offset, field->length, &reading) ||
		    (request->kind != GPCI_SYSTEM && reading.unit != unit) ||
		    !field->is_plausible(reading.value))
			return false;
	}
	return true;
}

/**
 * gpci_reading_step() - Tell how far a field has advanced
 * @last: An earlier reading
 * @now: A later one
 * @length: The field's bytes
 *
 * Return: The step, or 0 if the readings cannot be compared or it went backwards.
 */
u64 gpci_reading_step(const struct gpci_reading *last, const struct gpci_reading *now, u8 length)
{
	u64 step = (now->value - last->value) & (U64_MAX >> (64 - 8 * length));

	if (!last->valid || !now->valid || last->unit != now->unit)
		return 0;
	/* No counter advances by 2^63 between two reads, so such a step is a reset. */
	if ((s64)step < 0 || (!now->wraps && now->value < last->value))
		return 0;
	return step;
}

static void gpci_print_line(struct seq_buf *text, const u8 *bytes, u32 size)
{
	while (size-- && !seq_buf_has_overflowed(text))
		seq_buf_printf(text, "%02x", *bytes++);
	seq_buf_putc(text, '\n');
}

static void gpci_print_element(struct seq_buf *text, const struct gpci_element *e)
{
	const u8 *bytes = e->data + e->start;

	gpci_print_line(text, bytes, e->size);
	if (!gpci_has_entries(e))
		return;
	for (u32 i = 0; i < e->entries; i++)
		gpci_print_line(text, bytes + e->size + i * e->entry_size, e->entry_size);
	seq_buf_putc(text, '\n');
}

/**
 * gpci_reply_print() - Add a reply to a topology file, in hexadecimal
 * @reply: The reply
 * @partial: The hypervisor has more
 * @query: What it is a reply to, which has to be in the catalogue. If @partial,
 *	it is advanced to the next page.
 * @text: The file so far
 *
 * Return: 0; -EFBIG if @text is full; -EIO if the reply is malformed or leads nowhere.
 */
int gpci_reply_print(const struct hv_gpci_request_buffer *reply, bool partial,
		     struct gpci_query *query, struct seq_buf *text)
{
	u32 shift = query->request == GPCI_VCPU_AFFINITY ? 16 : 0;
	u64 asked = (u64)query->index << shift | query->secondary, next = asked;
	struct gpci_element e;

	if (!gpci_parse_header(&e, reply, query->request))
		return -EIO;

	while (e.left) {
		if (!gpci_next_element(&e) || gpci_element_unit(&e) < asked)
			return -EIO;
		/*
		 * The last element's entries may be cut short, so ask for it again if it is not
		 * alone.
		 */
		if (partial && !e.left && gpci_has_entries(&e) && e.start) {
			next = gpci_element_unit(&e);
			break;
		}
		if (!gpci_parse_entries(&e))
			return -EIO;
		gpci_print_element(text, &e);
		next = gpci_element_unit(&e) + 1;
	}

	if (seq_buf_has_overflowed(text))
		return -EFBIG;
	if (!partial)
		return 0;
	if (next <= asked || next >> shift >= GPCI_OWN_UNIT)
		return -EIO;
	query->index = next >> shift;
	query->secondary = shift ? (u16)next : 0;
	return 0;
}
