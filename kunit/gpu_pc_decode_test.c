// SPDX-License-Identifier: GPL-2.0
/*
 * What GPU PC sampling makes of registers and buffer entries
 */
#include <kunit/test.h>

#include "../gpu/pc/decode.h"

/* VMID 9, engine 5, array 1, CU 13, SIMD 2, slot 7 */
#define HW_ID	0x4090bd27
#define GUARD	{ .status = 0x10040, .hw_id = HW_ID, .mapping = 0x80001234, .pc_hi = 0x7e00 }
#define AT(word) offsetof(struct gpu_pc_reading, word)

static const struct gpu_pc_reading good_reading = { GUARD, 0x1a04, GUARD };

static enum gpu_pc_outcome decode(const struct gpu_pc_reading *reading, struct gpu_pc_hit *hit)
{
	*hit = (struct gpu_pc_hit) { .wave = { .simd = 2, .slot = 7 } };
	return gpu_pc_decode_reading(reading, hit);
}

static const struct change_case {
	const char *name;
	size_t offset;
	u32 flipped;
	enum gpu_pc_outcome outcome;
} change_cases[] = {
	{ "the wave reaches a barrier", AT(after.status), BIT(12), GPU_PC_SAMPLE },
	{ "it ends", AT(after.status), BIT(16), GPU_PC_TORN },
	{ "it enters a trap handler", AT(after.status), BIT(5), GPU_PC_TORN },
	{ "another workgroup has the slot", AT(after.hw_id), BIT(16), GPU_PC_TORN },
	{ "another process has the VMID", AT(after.mapping), BIT(0), GPU_PC_TORN },
	{ "the PC crosses a 4 GiB line", AT(after.pc_hi), BIT(0), GPU_PC_TORN },
	{ "the PC is not aligned", AT(pc_lo), BIT(1), GPU_PC_JUNK },
};

KUNIT_ARRAY_PARAM_DESC(change, change_cases, name);

static void one_word_changes(struct kunit *test)
{
	const struct change_case *c = test->param_value;
	struct gpu_pc_reading reading = good_reading;
	struct gpu_pc_hit hit;

	*(u32 *)((void *)&reading + c->offset) ^= c->flipped;
	KUNIT_EXPECT_EQ(test, decode(&reading, &hit), c->outcome);
}

static void junk_in_any_word(struct kunit *test)
{
	struct gpu_pc_hit hit;

	for (size_t i = 0; i < 2 * sizeof(good_reading) / sizeof(u32); i++) {
		struct gpu_pc_reading reading = good_reading;

		((u32 *)&reading)[i / 2] = i % 2 ? 0xbebebeef : 0xffffffff;
		KUNIT_EXPECT_EQ_MSG(test, decode(&reading, &hit), GPU_PC_JUNK, "word %zu", i / 2);
	}
}

static void the_id_must_be_that_of_the_slot(struct kunit *test)
{
	struct gpu_pc_hit hit = { .wave = { .simd = 2, .slot = 6 } };

	KUNIT_EXPECT_EQ(test, gpu_pc_decode_reading(&good_reading, &hit), GPU_PC_JUNK);
	hit.wave = (struct gpu_pc_wave) { .simd = 3, .slot = 7 };
	KUNIT_EXPECT_EQ(test, gpu_pc_decode_reading(&good_reading, &hit), GPU_PC_JUNK);
}

static void a_reading_gives_its_fields(struct kunit *test)
{
	struct gpu_pc_reading reading = good_reading;
	struct gpu_pc_hit hit;

	KUNIT_ASSERT_EQ(test, decode(&reading, &hit), GPU_PC_SAMPLE);
	KUNIT_EXPECT_EQ(test, hit.pc, 0x7e0000001a04ULL);
	KUNIT_EXPECT_EQ(test, hit.wave.vmid, 9);
	KUNIT_EXPECT_EQ(test, hit.wave.flags, 0);

	reading.before.status |= BIT(5) | BIT(13);
	reading.after.status |= BIT(5);
	KUNIT_ASSERT_EQ(test, decode(&reading, &hit), GPU_PC_SAMPLE);
	KUNIT_EXPECT_EQ(test, hit.wave.flags, GPU_PC_WAVE_IN_TRAP | GPU_PC_WAVE_HALTED);
}

static void only_the_atc_has_a_valid_bit(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, gpu_pc_decode_pasid(0x80008001, true), 0x8001);
	KUNIT_EXPECT_EQ(test, gpu_pc_decode_pasid(0x00008001, true), 0);
	KUNIT_EXPECT_EQ(test, gpu_pc_decode_pasid(0x00008001, false), 0x8001);
}

static void the_clock_moves_by_the_least_that_fits(struct kunit *test)
{
	struct gpu_pc_clock clock = { .offset = 5000 };

	gpu_pc_clock_adjust(&clock, 5500, 1000, 9000);
	KUNIT_EXPECT_EQ(test, clock.offset, 5000);
	gpu_pc_clock_adjust(&clock, 7010, 2000, 7100);
	KUNIT_EXPECT_EQ(test, clock.offset, 5010);
	/* The GPU's clock may be the one that is ahead. */
	gpu_pc_clock_adjust(&clock, 8000, 10000, 8100);
	KUNIT_EXPECT_EQ(test, clock.offset, (u64)-1900);
}

#define SECOND	1000000000ULL

static const struct entry_case {
	const char *name;
	u64 pc, ticks;
	u32 hw_id;
	/* 0 for junk */
	u64 time;
} entry_cases[] = {
	{ "good", 0x1a04, 150000000, HW_ID, 2 * SECOND + SECOND / 2 },
	{ "a little late", 0x1a04, 200000100, HW_ID, 3 * SECOND },
	{ "from the future", 0x1a04, 300000000, HW_ID },
	{ "never written", 0, 0, 0 },
	{ "a kernel address", 0xffff800000001000, 150000000, HW_ID },
	{ "no wave's id", 0x1a04, 150000000, 0xffffffff },
};

KUNIT_ARRAY_PARAM_DESC(entry, entry_cases, name);

static void entries(struct kunit *test)
{
	const struct gpu_pc_clock clock = { .tick_ns = 10, .offset = SECOND };
	const struct entry_case *c = test->param_value;
	struct gpu_pc_entry entry = {
		.pc = cpu_to_le64(c->pc),
		.hw_id = cpu_to_le32(c->hw_id),
		.clock = cpu_to_le64(c->ticks),
	};
	struct gpu_pc_hit hit;

	KUNIT_ASSERT_EQ(test, gpu_pc_decode_entry(&entry, &clock, 2 * SECOND, 3 * SECOND, &hit),
			c->time ? GPU_PC_SAMPLE : GPU_PC_JUNK);
	if (!c->time)
		return;
	KUNIT_EXPECT_EQ(test, hit.time, c->time);
	KUNIT_EXPECT_EQ(test, hit.pc, c->pc);
	KUNIT_EXPECT_EQ(test, hit.wave.vmid, 9);
	KUNIT_EXPECT_EQ(test, gpu_pc_location(&hit.wave), 0x05010d0207ULL);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(one_word_changes, change_gen_params),
	KUNIT_CASE(junk_in_any_word),
	KUNIT_CASE(the_id_must_be_that_of_the_slot),
	KUNIT_CASE(a_reading_gives_its_fields),
	KUNIT_CASE(only_the_atc_has_a_valid_bit),
	KUNIT_CASE(the_clock_moves_by_the_least_that_fits),
	KUNIT_CASE_PARAM(entries, entry_gen_params),
	{}
};

static struct kunit_suite suite = {
	.name = "pmukit_gpu_pc_decode",
	.test_cases = cases,
};

kunit_test_suite(suite);
