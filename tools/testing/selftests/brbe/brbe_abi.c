// SPDX-License-Identifier: GPL-2.0
/*
 * Errors, flags, cycle counts and caps/branches. Mainline's driver must pass too.
 */
#include <string.h>

#include "event.h"
#include "kselftest_harness.h"
#include "system.h"
#include "workloads.h"

FIXTURE(opening) {};
FIXTURE_SETUP(opening) {}
FIXTURE_TEARDOWN(opening) {}

FIXTURE_VARIANT(opening) {
	int error;
	__u64 branches;
	struct perf_event_attr attr;
};

FIXTURE_VARIANT_ADD(opening, sampling) { 0, B(ANY), { .sample_period = 10000 } };
FIXTURE_VARIANT_ADD(opening, frequency) { 0, B(ANY), { .sample_freq = 100, .freq = 1 } };
FIXTURE_VARIANT_ADD(opening, counting) { 0, B(ANY) };
FIXTURE_VARIANT_ADD(opening, saves) { 0, B(ANY) | B(TYPE_SAVE) | B(PRIV_SAVE) | B(HW_INDEX) };
FIXTURE_VARIANT_ADD(opening, hv) { 0, B(ANY) | B(HV) };
FIXTURE_VARIANT_ADD(opening, other_privilege) { 0, B(ANY) | B(KERNEL), { .exclude_kernel = 1 } };
FIXTURE_VARIANT_ADD(opening, exclude_guest) { 0, B(ANY), { .exclude_guest = 1 } };
FIXTURE_VARIANT_ADD(opening, exclude_hv) { 0, B(ANY), { .exclude_hv = 1 } };
FIXTURE_VARIANT_ADD(opening, abort_tx) { EOPNOTSUPP, B(ANY) | B(ABORT_TX) };
FIXTURE_VARIANT_ADD(opening, in_tx) { EOPNOTSUPP, B(ANY) | B(IN_TX) };
FIXTURE_VARIANT_ADD(opening, no_tx) { EOPNOTSUPP, B(ANY) | B(NO_TX) };
FIXTURE_VARIANT_ADD(opening, call_stack) { EOPNOTSUPP, B(CALL_STACK) | B(USER) };
FIXTURE_VARIANT_ADD(opening, counters) { EOPNOTSUPP, B(ANY) | B(COUNTERS) };
FIXTURE_VARIANT_ADD(opening, no_type) { EOPNOTSUPP, B(TYPE_SAVE) };
FIXTURE_VARIANT_ADD(opening, exclude_host) { EOPNOTSUPP, B(ANY), { .exclude_host = 1 } };
FIXTURE_VARIANT_ADD(opening, exclude_both) {
	EOPNOTSUPP, B(ANY), { .exclude_user = 1, .exclude_kernel = 1 }
};

FIXTURE_VARIANT_ADD(opening, software) { EOPNOTSUPP, B(ANY), { .type = PERF_TYPE_SOFTWARE } };
FIXTURE_VARIANT_ADD(opening, privilege_alone) { EINVAL, B(USER) };
FIXTURE_VARIANT_ADD(opening, unknown_bit) { EINVAL, B(ANY) | 1ULL << 50 };

TEST_F(opening, gives)
{
	struct perf_event_attr attr = variant->attr;

	attr.size = sizeof(attr);
	attr.branch_sample_type = variant->branches;
	attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	EXPECT_EQ(event_errno(attr, 0, -1), variant->error);
}

TEST(ordinary_user_cannot_ask_for_the_kernel)
{
	struct perf_event_attr attr = event_attr(B(ANY) | B(USER), 10000);

	become_nobody();
	attr.exclude_kernel = 1;
	EXPECT_EQ(event_errno(attr, 0, -1), 0);
	attr.branch_sample_type = B(ANY) | B(KERNEL);
	EXPECT_EQ(event_errno(attr, 0, -1), EACCES);
	attr.branch_sample_type = B(ANY) | B(HV);
	EXPECT_EQ(event_errno(attr, 0, -1), EACCES);
}

TEST(caps_give_the_size_of_the_buffer)
{
	EXPECT_EQ(buffer_size(), hwctl_number("brbe.records"));
}

/* Otherwise a run could pass without trying what it is planned for. */
TEST(kernel_runs_as_the_machine_was_set_up)
{
	const char *level = hwctl("el");

	EXPECT_EQ(kernel_logged("using NMIs"), !strcmp(hwctl("pmu.nmi"), "on\n"));
	EXPECT_EQ(kernel_logged("started at EL1"), !strcmp(level, "el1\n"));
	EXPECT_EQ(kernel_logged(": VHE mode initialized"), !strcmp(level, "vhe\n"));
	EXPECT_EQ(kernel_logged("Protected KVM"), !strcmp(level, "protected\n"));
}

/* On the cycle counter there would be no freeze, and the stack would be the interrupt's. */
TEST(cycles_event_shows_the_program_at_full_depth)
{
	struct perf_event_attr attr = event_attr(B_ALL, 100003);
	int size = buffer_size(), samples = 0, good = 0;
	struct sample sample;
	struct event event;

	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	keep_the_cpu();
	event = event_start(attr);
	/* Silicon takes fewer cycles for this than the emulator. */
	while (event_count(&event) < 35 * attr.sample_period)
		spin(1000000);
	event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);

	while (event_next(&event, &sample)) {
		bool full = sample.nr == size;

		sample.nr = 1;
		good += full && sample_touches(&sample, spin, spin_end);
		samples++;
	}
	ASSERT_GE(samples, 30);
	EXPECT_GE(good, samples * 3 / 4);
}

FIXTURE(paced) {};
FIXTURE_SETUP(paced) {}
FIXTURE_TEARDOWN(paced) {}

FIXTURE_VARIANT(paced) {
	__u64 without;
};

FIXTURE_VARIANT_ADD(paced, with_all) { 0 };
FIXTURE_VARIANT_ADD(paced, no_cycles) { B(NO_CYCLES) };
FIXTURE_VARIANT_ADD(paced, no_flags) { B(NO_FLAGS) };

/* This holds for the emulator: a cycle is an instruction, and its predictor is known. */
TEST_F(paced, cycles_and_mispredicts)
{
	static const struct {
		int cycles;
		bool mispredicted;
	} expected[] = {
		{ 3, true }, { 2, false }, { 65535, false }, { 1000, false },
		{ 256, false }, { 255, false }, { 9, true }, { 1, false },
	};
	struct perf_event_attr attr = event_attr(B(ANY) | B(USER) | variant->without, 80000);
	bool flags = !(variant->without & B(NO_FLAGS));
	struct sample sample;
	struct event event;
	int wrong = 1;

	attr.exclude_kernel = 1;
	keep_the_cpu();
	paced();

	/* After an interrupt, the next count is unknown. */
	for (int attempt = 0; attempt < 4 && wrong; attempt++) {
		event = event_start(attr);
		paced();
		ASSERT_TRUE(event_next(&event, &sample));
		event_close(&event);
		ASSERT_GE(sample.nr, ARRAY_SIZE(expected));
		ASSERT_EQ(sample.entries[0].to, (__u64)paced_end);

		wrong = 0;
		for (int i = 0; i < ARRAY_SIZE(expected); i++) {
			struct perf_branch_entry *e = &sample.entries[i];
			int cycles = variant->without & B(NO_CYCLES) ? 0 : expected[i].cycles;

			wrong += e->cycles != cycles ||
				 e->mispred != (flags && expected[i].mispredicted) ||
				 e->predicted != (flags && !expected[i].mispredicted);
		}
	}
	EXPECT_EQ(wrong, 0)
		print_entries(sample.entries, ARRAY_SIZE(expected));
}

int main(int argc, char **argv)
{
	system_prepare();
	return test_harness_run(argc, argv);
}
