// SPDX-License-Identifier: GPL-2.0
/*
 * Parsing of H_GET_PERF_COUNTER_INFO's replies. They are spelled out in bytes,
 * so the cases mean the same on either endianness.
 */
#include <kunit/test.h>
#include <linux/mm.h>
#include <linux/prandom.h>
#include <linux/unaligned.h>
#include <linux/vmalloc.h>

#include "../reply.h"

#define TEXT_SIZE	16384

/* The reply ends where its mapping does, so reading past it faults. */
struct bench {
	void *page;
	struct hv_gpci_request_buffer *reply;
	struct seq_buf text;
};

static int set_up(struct kunit *test)
{
	struct bench *b = kunit_kzalloc(test, sizeof(*b), GFP_KERNEL);
	char *text = kunit_kzalloc(test, TEXT_SIZE, GFP_KERNEL);

	if (!b || !text)
		return -ENOMEM;
	b->page = vzalloc(PAGE_SIZE);
	if (!b->page)
		return -ENOMEM;
	b->reply = b->page + PAGE_SIZE - GPCI_BUFFER_SIZE;
	seq_buf_init(&b->text, text, TEXT_SIZE);
	test->priv = b;
	return 0;
}

static void tear_down(struct kunit *test)
{
	struct bench *b = test->priv;

	if (b)
		vfree(b->page);
}

/* Start a reply of version 8, and return its data. */
static u8 *reply(struct kunit *test, u32 index, u16 count, u16 size)
{
	struct bench *b = test->priv;
	u8 *bytes = (u8 *)b->reply;

	put_unaligned_be32(index, bytes + 4);
	put_unaligned_be16(count, bytes + 10);
	put_unaligned_be16(size, bytes + 16);
	bytes[19] = 8;
	seq_buf_clear(&b->text);
	return bytes + 32;
}

static int field(struct kunit *test, u32 request, u32 index, u32 offset, u8 length,
		 struct gpci_reading *reading)
{
	struct gpci_query query = { .request = request, .index = index };
	struct bench *b = test->priv;

	return gpci_reply_field(b->reply, &query, offset, length, reading);
}

static void values_are_big_endian(struct kunit *test)
{
	struct gpci_reading r;

	memcpy(reply(test, 0, 1, 16), "\0\0\0\0\0\0\1\0\x81\2\3\4\5\6\7\x88", 16);
	KUNIT_ASSERT_EQ(test, field(test, 0xf4, ~0, 0, 8, &r), 0);
	KUNIT_EXPECT_EQ(test, r.value, 256);
	KUNIT_ASSERT_EQ(test, field(test, 0xf4, ~0, 8, 8, &r), 0);
	KUNIT_EXPECT_EQ(test, r.value, 0x8102030405060788);
	KUNIT_ASSERT_EQ(test, field(test, 0xf4, ~0, 9, 3, &r), 0);
	KUNIT_EXPECT_EQ(test, r.value, 0x020304);
}

static void field_has_to_be_in_the_reply(struct kunit *test)
{
	struct gpci_reading r;
	u8 *data = reply(test, 3, 2, 80);

	data[81] = 7;
	KUNIT_ASSERT_EQ(test, field(test, 0xe0, 3, 152, 8, &r), 0);
	KUNIT_EXPECT_EQ(test, r.unit, 7);
	KUNIT_EXPECT_TRUE(test, r.wraps);
	KUNIT_EXPECT_EQ(test, field(test, 0xe0, 3, 153, 8, &r), -ENXIO);
	KUNIT_EXPECT_EQ(test, field(test, 0xe0, 3, 0xfffffffc, 8, &r), -ENXIO);
	KUNIT_EXPECT_EQ(test, field(test, 0xe0, 2, 8, 8, &r), -ENXIO);
	reply(test, 3, 0, 80);
	KUNIT_EXPECT_EQ(test, field(test, 0xe0, 3, 8, 8, &r), -ENXIO);
	reply(test, 3, 51, 80);
	KUNIT_EXPECT_EQ(test, field(test, 0xe0, 3, 8, 8, &r), -EIO);
}

static void only_old_firmware_may_omit_the_size(struct kunit *test)
{
	struct gpci_reading r;
	u8 *data = reply(test, 1, 1, 0);

	KUNIT_EXPECT_EQ(test, field(test, 0x20, 1, 40, 8, &r), -EIO);
	data[19 - 32] = 0;
	KUNIT_EXPECT_EQ(test, field(test, 0x20, 1, 40, 8, &r), 0);
	KUNIT_EXPECT_EQ(test, field(test, 0x20, 1, 48, 8, &r), -ENXIO);
}

static void idle_link_has_no_value(struct kunit *test)
{
	struct gpci_reading r;

	memset(reply(test, 0, 1, 96) + 24, 0xff, 8);
	KUNIT_ASSERT_EQ(test, field(test, 0x60, 0, 24, 8, &r), 0);
	KUNIT_EXPECT_FALSE(test, r.valid);
	KUNIT_ASSERT_EQ(test, field(test, 0x50, 0, 24, 8, &r), 0);
	KUNIT_EXPECT_TRUE(test, r.valid);
}

static const struct step_case {
	const char *name;
	struct gpci_reading last, now;
	u8 length;
	u64 step;
} step_cases[] = {
	{ "growth", { 5, 1, true }, { 12, 1, true, true }, 8, 7 },
	{ "no baseline", { 5, 1, false }, { 12, 1, true, true }, 8, 0 },
	{ "no value", { 5, 1, true }, { 12, 1, false, true }, 8, 0 },
	{ "another unit", { 5, 1, true }, { 12, 2, true, true }, 8, 0 },
	{ "a reset", { 1000, 1, true }, { 12, 1, true, true }, 8, 0 },
	{ "a wrap of 8 bytes", { U64_MAX, 1, true }, { 12, 1, true, true }, 8, 13 },
	{ "a wrap of 4", { 0xfffffff0, 1, true }, { 0xe0000000, 1, true, true }, 4, 0xe0000010 },
	{ "a wrap of 1", { 0xff, 1, true }, { 0, 1, true, true }, 1, 1 },
	{ "a gauge that falls", { 3900, 1, true }, { 2000, 1, true, false }, 4, 0 },
};

KUNIT_ARRAY_PARAM_DESC(step, step_cases, name);

static void steps(struct kunit *test)
{
	const struct step_case *c = test->param_value;

	KUNIT_EXPECT_EQ(test, gpci_reading_step(&c->last, &c->now, c->length), c->step);
}

static void pages_follow_the_last_unit(struct kunit *test)
{
	struct gpci_query query = { .request = 0xa0 };
	struct bench *b = test->priv;

	memcpy(reply(test, 1, 2, 4), "\0\1\0\0\1\2\0\xff", 8);
	KUNIT_ASSERT_EQ(test, gpci_reply_print(b->reply, true, &query, &b->text), 0);
	KUNIT_EXPECT_STREQ(test, seq_buf_str(&b->text), "00010000\n010200ff\n");
	KUNIT_EXPECT_EQ(test, query.index, 0x102);
	KUNIT_EXPECT_EQ(test, query.secondary, 0x100);

	/* The same again, nothing at all, and a page that leads to "my own unit" */
	KUNIT_EXPECT_EQ(test, gpci_reply_print(b->reply, true, &query, &b->text), -EIO);
	reply(test, 1, 0, 4);
	KUNIT_EXPECT_EQ(test, gpci_reply_print(b->reply, true, &query, &b->text), -EIO);
	query = (struct gpci_query) { .request = 0x90 };
	put_unaligned_be32(0xfffffffe, reply(test, 1, 1, 4));
	KUNIT_EXPECT_EQ(test, gpci_reply_print(b->reply, true, &query, &b->text), -EIO);
}

static void partitions_have_entries(struct kunit *test)
{
	struct gpci_query query = { .request = 0xb1 };
	struct bench *b = test->priv;
	u8 *data = reply(test, 1, 2, 16);

	/* Two entries of two bytes, and then a partition whose entries overrun */
	memcpy(data, "\0\1\0\0\0\0\0\0\0\0\0\x57\0\2\0\2", 16);
	memcpy(data + 16, "\1\0\2\0", 4);
	memcpy(data + 20, "\0\5\0\0\0\0\0\0\0\0\0\0\1\0\0\x1c", 16);
	KUNIT_ASSERT_EQ(test, gpci_reply_print(b->reply, true, &query, &b->text), 0);
	KUNIT_EXPECT_STREQ(test, seq_buf_str(&b->text),
			   "00010000000000000000005700020002\n0100\n0200\n\n");
	KUNIT_EXPECT_EQ(test, query.index, 5);
	query.index = 0;
	KUNIT_EXPECT_EQ(test, gpci_reply_print(b->reply, false, &query, &b->text), -EIO);
}

static void check_random_field(struct kunit *test, const struct gpci_query *query,
			       u32 offset, u8 length, int *successes)
{
	struct bench *b = test->priv;
	const u8 *bytes = (const u8 *)b->reply;
	struct gpci_reading r;
	int err = gpci_reply_field(b->reply, query, offset, length, &r);
	u8 value[8];

	if (err) {
		KUNIT_ASSERT_TRUE(test, err == -EIO || err == -ENXIO);
		return;
	}
	++*successes;
	put_unaligned_be64(r.value, value);
	KUNIT_ASSERT_EQ(test, memcmp(value + 8 - length, bytes + 32 + offset, length), 0);
	if (query->request != 0xb1)
		KUNIT_ASSERT_LE(test, offset + length,
				get_unaligned_be16(bytes + 10) * get_unaligned_be16(bytes + 16));
}

static void random_replies(struct kunit *test)
{
	static const u32 requests[] = { 0x90, 0xa0, 0xb0, 0xb1, 0xb1, 0xd0, 0x10, 0xe0, 0x777 };
	int fields = 0, pages = 0, overflows = 0;
	struct bench *b = test->priv;
	struct rnd_state random;

/* Small numbers are likelier, or nearly every reply would fail at its header. */
#define SOME(bits) (prandom_u32_state(&random) >> (31 - prandom_u32_state(&random) % (bits)))

	prandom_seed_state(&random, 5);
	for (int i = 0; i < 6000; i++) {
		struct gpci_query query = { .request = requests[i % ARRAY_SIZE(requests)] };
		u32 room = 1 + SOME(13);
		u8 *data;
		int err;

		if (i % 16 == 0)
			prandom_bytes_state(&random, b->reply, GPCI_BUFFER_SIZE);
		data = reply(test, SOME(2), SOME(i % 2 ? 6 : 16), i % 3 ? 16 + SOME(7) : SOME(16));
		for (int j = 0; j < 64; j++)
			put_unaligned_be16(SOME(10), data + 2 * SOME(8));
		check_random_field(test, &query, SOME(i % 8 ? 12 : 32), 1 + i / 8 % 8, &fields);

		if (!gpci_request_find(query.request))
			continue;
		b->text.size = room;
		b->text.buffer[room] = '!';
		err = gpci_reply_print(b->reply, true, &query, &b->text);
		KUNIT_ASSERT_EQ(test, b->text.buffer[room], '!');
		KUNIT_ASSERT_TRUE(test, !err || err == -EIO || err == -EFBIG);
		/* What makes the loop over the pages end */
		if (!err) {
			KUNIT_ASSERT_TRUE(test, query.index || query.secondary);
			KUNIT_ASSERT_GT(test, seq_buf_used(&b->text), 0);
		}
		pages += !err;
		overflows += err == -EFBIG;
	}
	KUNIT_EXPECT_GT(test, fields, 100);
	KUNIT_EXPECT_GT(test, pages, 100);
	KUNIT_EXPECT_GT(test, overflows, 100);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(values_are_big_endian),
	KUNIT_CASE(field_has_to_be_in_the_reply),
	KUNIT_CASE(only_old_firmware_may_omit_the_size),
	KUNIT_CASE(idle_link_has_no_value),
	KUNIT_CASE_PARAM(steps, step_gen_params),
	KUNIT_CASE(pages_follow_the_last_unit),
	KUNIT_CASE(partitions_have_entries),
	KUNIT_CASE(random_replies),
	{}
};

static struct kunit_suite suite = {
	.name = "hv_gpci_reply",
	.init = set_up,
	.exit = tear_down,
	.test_cases = cases,
};

kunit_test_suite(suite);
