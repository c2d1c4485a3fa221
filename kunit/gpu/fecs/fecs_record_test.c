// SPDX-License-Identifier: GPL-2.0
/*
 * Decoding FECS records
 */
#include <kunit/test.h>
#include <linux/prandom.h>
#include <linux/unaligned.h>

#include "../clock.h"
#include "../record.h"

/* With this clock, PTIMER's 0 is the CPU's 1000. */
static const struct fecs_clock clock = {
	.now = { .gpu = 64000, .cpu = 65000 },
	.rate = FECS_RATE_ONE,
};

#define STAMP(tag, ptimer)	((u64)(tag) << 56 | (ptimer) >> 5)
#define WHOLE(ack)		{ STAMP(1, 320), STAMP(ack, 640), STAMP(3, 1600), \
				  STAMP(4, 1632), STAMP(5, 3200) }

static const struct record_case {
	const char *name;
	u32 magic, prev, next;
	u64 stamps[13];
	bool valid;
	u8 ack, unknown_tags;
	u64 first, last, preempt, save, restore;
} record_cases[] = {
	{ "whole", 0x600dbeef, 7, 9, WHOLE(0x0d), true, 0x0d, 0, 1320, 4200, 320, 960, 1568 },
	{ "no mode", 0x600dbeef, 7, 9, WHOLE(0x02), true, 0x02, 0, 1320, 4200, 320, 960, 1568 },
	{ "stamps anywhere", 0x600dbeef, 7, 9,
	  { STAMP(0xff, 32), 0, STAMP(5, 3200), [7] = STAMP(4, 1632), [12] = STAMP(1, 320) },
	  true, 0, 0, 1320, 4200, 0, 0, 1568 },
	{ "from idle", 0x600dbeef, 0, 9, { STAMP(4, 32), STAMP(5, 96) },
	  true, 0, 0, 1032, 1096, 0, 0, 64 },
	{ "to idle", 0x600dbeef, 7, 0, { STAMP(1, 32), STAMP(0x0a, 96), STAMP(3, 128) },
	  true, 0x0a, 0, 1032, 1128, 64, 32, 0 },
	{ "the mode outranks a plain acknowledgment", 0x600dbeef, 7, 0,
	  { STAMP(0x0b, 96), STAMP(0x02, 96) }, true, 0x0b, 0, 1096, 1096 },
	{ "unknown tags are passed over", 0x600dbeef, 0, 9,
	  { STAMP(0x06, 999999), STAMP(5, 96), STAMP(0xfe, 0) }, true, 0, 2, 1096, 1096 },
	{ "an acknowledgment after the save is no time", 0x600dbeef, 7, 0,
	  { STAMP(1, 32), STAMP(0x0c, 320), STAMP(3, 128) }, true, 0x0c, 0, 1032, 1320, 288 },
	{ "stamped at the instant of the clock", 0x600dbeef, 0, 9, { STAMP(5, 64000) },
	  true, 0, 0, 65000, 65000 },
	{ "zeroed magic", 0, 7, 9, WHOLE(0x0a) },
	{ "the image's magic", 0x600dc0de, 7, 9, WHOLE(0x0a) },
	{ "no context", 0x600dbeef, 0, 0, WHOLE(0x0a) },
	{ "no stamp", 0x600dbeef, 7, 9, { STAMP(0xff, 32) } },
	{ "from the future", 0x600dbeef, 0, 9, { STAMP(5, 64032) } },
	{ "saved before it was asked", 0x600dbeef, 7, 0, { STAMP(1, 96), STAMP(3, 64) } },
	{ "running before it was restored", 0x600dbeef, 0, 9, { STAMP(4, 96), STAMP(5, 64) } },
};

KUNIT_ARRAY_PARAM_DESC(record, record_cases, name);

static void decoding(struct kunit *test)
{
	const struct record_case *c = test->param_value;
	u8 bytes[128] __aligned(8) = {};
	struct fecs_switch s;

	put_unaligned_le32(0x12345678, bytes + 0x00);
	put_unaligned_le32(c->magic, bytes + 0x04);
	put_unaligned_le32(c->prev, bytes + 0x0c);
	put_unaligned_le32(c->next, bytes + 0x14);
	for (int i = 0; i < 13; i++)
		put_unaligned_le64(c->stamps[i], bytes + 0x18 + 8 * i);

	KUNIT_ASSERT_EQ(test, fecs_decode((void *)bytes, &clock, &s), c->valid);
	if (!c->valid)
		return;
	KUNIT_EXPECT_EQ(test, s.prev, c->prev);
	KUNIT_EXPECT_EQ(test, s.next, c->next);
	KUNIT_EXPECT_EQ(test, s.ack, c->ack);
	KUNIT_EXPECT_EQ(test, s.unknown_tags, c->unknown_tags);
	KUNIT_EXPECT_EQ(test, s.first, c->first);
	KUNIT_EXPECT_EQ(test, s.last, c->last);
	KUNIT_EXPECT_EQ(test, fecs_span(&s, FECS_REQUEST, FECS_ACK), c->preempt);
	KUNIT_EXPECT_EQ(test, fecs_span(&s, FECS_ACK, FECS_SAVE_END), c->save);
	KUNIT_EXPECT_EQ(test, fecs_span(&s, FECS_RESTORE_START, FECS_CONTEXT_START), c->restore);
}

static const struct side_case {
	const char *name;
	u64 stamps[5];
	u32 prev, next;
	bool unfinished;
} side_cases[] = {
	{ "whole", WHOLE(0x0a), 7, 9 },
	{ "only asked", { STAMP(1, 32) }, 7, 0, true },
	{ "only stopped", { STAMP(1, 32), STAMP(0x0a, 64) }, 7, 0, true },
	{ "nothing comes", { STAMP(1, 32), STAMP(0x0a, 64), STAMP(3, 96) }, 7, 0 },
	{ "not yet started", { STAMP(1, 32), STAMP(3, 96), STAMP(4, 128) }, 7, 9, true },
	{ "nothing leaves", { STAMP(4, 32), STAMP(5, 96) }, 0, 9 },
};

KUNIT_ARRAY_PARAM_DESC(side, side_cases, name);

static void stamps_decide_the_sides(struct kunit *test)
{
	const struct side_case *c = test->param_value;
	struct fecs_record record = {
		.magic_hi = cpu_to_le32(0x600dbeef),
		.prev = cpu_to_le32(7),
		.next = cpu_to_le32(9),
	};
	struct fecs_switch s;

	for (int i = 0; i < ARRAY_SIZE(c->stamps); i++)
		record.stamps[i] = cpu_to_le64(c->stamps[i]);
	KUNIT_ASSERT_TRUE(test, fecs_decode(&record, &clock, &s));
	KUNIT_EXPECT_EQ(test, s.prev, c->prev);
	KUNIT_EXPECT_EQ(test, s.next, c->next);
	KUNIT_EXPECT_EQ(test, fecs_is_unfinished(&s), c->unfinished);
}

static void noise_never_makes_a_time_to_come(struct kunit *test)
{
	struct fecs_record record = {
		.magic_hi = cpu_to_le32(0x600dbeef),
		.prev = cpu_to_le32(2),
		.next = cpu_to_le32(1),
	};
	unsigned int valid = 0;
	struct rnd_state random;
	struct fecs_switch s;

	prandom_seed_state(&random, 6);
	for (int round = 0; round < 2000; round++) {
		for (int i = 0; i < FECS_STAMPS; i++) {
			u32 bits = prandom_u32_state(&random);

			record.stamps[i] = cpu_to_le64(STAMP(bits % 32, bits >> 16));
		}
		if (!fecs_decode(&record, &clock, &s))
			continue;
		valid++;
		KUNIT_ASSERT_LE(test, s.first, s.last);
		KUNIT_ASSERT_LE(test, s.last, clock.now.cpu);
	}
	KUNIT_EXPECT_GT(test, valid, 1000);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(decoding, record_gen_params),
	KUNIT_CASE_PARAM(stamps_decide_the_sides, side_gen_params),
	KUNIT_CASE(noise_never_makes_a_time_to_come),
	{}
};

static struct kunit_suite suite = {
	.name = "fecs_record",
	.test_cases = cases,
};

kunit_test_suite(suite);
