// SPDX-License-Identifier: GPL-2.0
/*
 * What GPU PC sampling makes of the registers of each generation
 */
#include <kunit/test.h>

#include "../decode.h"

/* A wave of VMID 9 in that place, as gfx9 shows it */
#define PLACE	{ .engine = 5, .array = 1, .cu = 13, .simd = 2, .slot = 7 }
#define HW_ID	0x4090bd27
#define GUARD	{ .status = 0x10040, .hw_id = HW_ID, .mapping = 0x80001234, .pc_hi = 0x7e00 }
#define AT(word) offsetof(struct gpu_pc_reading, word)

static const struct gpu_pc_reading good_reading = { GUARD, 0x1a04, 0, GUARD };

static enum gpu_pc_outcome decode(const struct gpu_pc_reading *reading, struct gpu_pc_hit *hit)
{
	*hit = (struct gpu_pc_hit) { .wave = PLACE };
	return gpu_pc_decode_reading(&gpu_pc_gfx9, reading, hit);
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
	{ "RDNA's second id changes", AT(after.hw_id2), BIT(24), GPU_PC_TORN },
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

	KUNIT_EXPECT_EQ(test, gpu_pc_decode_reading(&gpu_pc_gfx9, &good_reading, &hit),
			GPU_PC_JUNK);
	hit.wave = (struct gpu_pc_wave) { .simd = 3, .slot = 7 };
	KUNIT_EXPECT_EQ(test, gpu_pc_decode_reading(&gpu_pc_gfx9, &good_reading, &hit),
			GPU_PC_JUNK);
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
	KUNIT_EXPECT_EQ(test, gpu_pc_decode_pasid(0xffffffff, true), 0);
}

static void a_wave_of_another_unit_is_marked_and_put_there(struct kunit *test)
{
	static const struct gpu_pc_wave selected[] = {
		{ .engine = 4, .array = 1, .cu = 13, .simd = 2, .slot = 7 },
		{ .engine = 5, .array = 0, .cu = 13, .simd = 2, .slot = 7 },
		{ .engine = 5, .array = 1, .cu = 12, .simd = 2, .slot = 7 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(selected); i++) {
		struct gpu_pc_hit hit = { .wave = selected[i] };

		KUNIT_ASSERT_EQ(test, gpu_pc_decode_reading(&gpu_pc_gfx9, &good_reading, &hit),
				GPU_PC_SAMPLE);
		KUNIT_EXPECT_EQ(test, hit.wave.flags, GPU_PC_WAVE_MISDIRECTED);
		KUNIT_EXPECT_EQ(test, gpu_pc_location(&hit.wave), 0x05010d0207ULL);
	}
}

/* That wave in engine 1, halted, and with the bit that once meant a barrier */
static const struct generation_case {
	const char *name;
	const struct gpu_pc_layout *layout;
	u32 status, state, hw_id, hw_id2;
	u8 flags;
} generation_cases[] = {
	{ "MI300", &gpu_pc_gfx9_4_3, 0x13000, 0, 0x903d27, 0, GPU_PC_WAVE_IN_BARRIER },
	{ "RDNA 2", &gpu_pc_gfx10_3, 0x13000, 0, 0x53607, 0x9000000, GPU_PC_WAVE_IN_BARRIER },
	{ "RDNA 3", &gpu_pc_gfx11, 0x13000, 0, 0x53607, 0x9000000, GPU_PC_WAVE_IN_BARRIER },
	{ "RDNA 4", &gpu_pc_gfx12, 0x11000, 0x4000, 0x53607, 0x9000000, 0 },
};

KUNIT_ARRAY_PARAM_DESC(generation, generation_cases, name);

static void a_halted_wave(struct kunit *test)
{
	const struct generation_case *c = test->param_value;
	struct gpu_pc_guard guard = { c->status, c->hw_id, c->hw_id2, 0x1234, 0x7e00 };
	struct gpu_pc_reading reading = { guard, 0x1a04, c->state, guard };
	struct gpu_pc_hit hit = { .wave = PLACE };

	hit.wave.die = 6;
	hit.wave.engine = 1;
	KUNIT_ASSERT_EQ(test, gpu_pc_decode_reading(c->layout, &reading, &hit), GPU_PC_SAMPLE);
	KUNIT_EXPECT_EQ(test, hit.wave.vmid, 9);
	KUNIT_EXPECT_EQ(test, hit.wave.flags, GPU_PC_WAVE_HALTED | c->flags);
	KUNIT_EXPECT_EQ(test, gpu_pc_location(&hit.wave), 0x0601010d0207ULL);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(one_word_changes, change_gen_params),
	KUNIT_CASE(junk_in_any_word),
	KUNIT_CASE(the_id_must_be_that_of_the_slot),
	KUNIT_CASE(a_reading_gives_its_fields),
	KUNIT_CASE(only_the_atc_has_a_valid_bit),
	KUNIT_CASE(a_wave_of_another_unit_is_marked_and_put_there),
	KUNIT_CASE_PARAM(a_halted_wave, generation_gen_params),
	{}
};

static struct kunit_suite suite = {
	.name = "gpu_pc_decode",
	.test_cases = cases,
};

kunit_test_suite(suite);
