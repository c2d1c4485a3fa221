// SPDX-License-Identifier: GPL-2.0
/*
 * bpf_get_branch_snapshot(): what it returns, and that samples never notice it.
 */
#include <string.h>
#include <sys/param.h>

#include "kselftest_harness.h"
#include "probe.h"
#include "system.h"
#include "workloads.h"

/* An interrupt spoils a run now and then, but not several in a row. */
#define ATTEMPTS	4

static __u64 entry_point, after_snapshot;
static int size;

static bool is_call_to_snapshot(const struct perf_branch_entry *entry)
{
	return entry->to == entry_point;
}

/* Whether a snapshot is full, whole, and reaches up to its own call */
static bool is_current(const struct snapshot *snapshot, int wanted)
{
	int count = MIN(size, wanted);

	return snapshot->result == count * ENTRY_SIZE && is_call_to_snapshot(snapshot->entries) &&
	       path_is_whole(snapshot->entries, count);
}

/* As is_current() for a new snapshot, allowing for an interrupt or a task switch */
static bool snapshot_works(int wanted)
{
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		probe_snapshot(wanted * ENTRY_SIZE, 0);
		if (is_current(&probe->bss->on_request, wanted))
			return true;
	}
	print_entries(probe->bss->on_request.entries, probe->bss->on_request.result / ENTRY_SIZE);
	return false;
}

TEST(needs_an_active_event)
{
	struct event plain = event_start(event_attr(0, 0));
	struct event event = event_open(event_attr(B_ALL, 0));

	EXPECT_EQ(probe_snapshot(32 * ENTRY_SIZE, 0), -ENOENT);
	event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0);
	EXPECT_TRUE(snapshot_works(32));
	event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);
	EXPECT_EQ(probe_snapshot(32 * ENTRY_SIZE, 0), -ENOENT);
	event_close(&plain);
}

TEST(works_with_a_sampling_event)
{
	struct perf_event_attr attr = event_attr(B_ALL, 4000);

	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	attr.freq = 1;
	event_start(attr);
	spin(5000000);
	EXPECT_TRUE(snapshot_works(32));
}

TEST(refuses_flags_and_an_empty_buffer)
{
	event_start(event_attr(B_ALL, 0));
	EXPECT_EQ(probe_snapshot(32 * ENTRY_SIZE, 1), -EINVAL);
	EXPECT_EQ(probe_snapshot(0, 0), -ENOENT);
	EXPECT_EQ(probe_snapshot(ENTRY_SIZE - 1, 0), -ENOENT);
}

TEST(fills_any_buffer_and_nothing_beyond)
{
	struct snapshot *snapshot = &probe->bss->on_request;
	struct perf_branch_entry untouched;

	event_start(event_attr(B_ALL, 0));
	memset(&untouched, 0x5a, sizeof(untouched));
	for (int wanted = 1; wanted < ARRAY_SIZE(snapshot->entries); wanted++) {
		memset(snapshot->entries, 0x5a, sizeof(snapshot->entries));
		ASSERT_TRUE(snapshot_works(wanted));
		for (int i = wanted; i < ARRAY_SIZE(snapshot->entries); i++)
			ASSERT_EQ(memcmp(&snapshot->entries[i], &untouched, ENTRY_SIZE), 0);
	}
}

TEST(shows_what_all_events_record)
{
	struct perf_branch_entry *entries = probe->bss->on_request.entries;
	int types = 0;

	event_start(event_attr(B(ANY_RETURN) | B(KERNEL) | B(NO_FLAGS), 0));
	event_start(event_attr(B(CALL) | B(KERNEL) | B(NO_FLAGS), 0));
	ASSERT_EQ(probe_snapshot(8 * ENTRY_SIZE, 0), 8 * ENTRY_SIZE);
	for (int i = 0; i < 8; i++) {
		types |= 1 << entries[i].type;
		EXPECT_EQ(entries[i].mispred + entries[i].predicted, 0);
	}
	EXPECT_EQ(types & ~(1 << PERF_BR_ERET), 1 << PERF_BR_CALL | 1 << PERF_BR_RET);
}

/* Perf stops and starts the PMU at each tick for an event that has a frequency. */
TEST(history_survives_the_tick)
{
	struct perf_event_attr attr = event_attr(0, 1);
	long turns = 10000000;

	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	attr.freq = 1;
	keep_the_cpu();
	event_start(attr);
	event_start(event_attr(B(CALL) | B(USER), 0));

	spin(MAX_RECORDS);
	asm volatile("1: subs %0, %0, #1; b.ne 1b" : "+r" (turns) : : "cc");
	EXPECT_EQ(probe_snapshot(size * ENTRY_SIZE, 0), size * ENTRY_SIZE);
}

/* The limit is that of the kernel's own test. A debugging kernel cannot keep it. */
TEST(wastes_fewer_than_ten_entries)
{
	struct perf_branch_entry *entries = probe->bss->at_exit.entries;
	long tick;
	int newer;

	event_start(event_attr(B_ALL, 0));
	probe_attach(probe->progs.exit_32);
	keep_the_cpu();
	do {
		tick = last_tick();
		getppid();
	} while (tick != last_tick());
	ASSERT_TRUE(is_current(&probe->bss->at_exit, 32));

	newer = entries_since_getppid(entries, 32);
	EXPECT_EQ((int)entries[newer - 1].type, PERF_BR_RET);
	EXPECT_LT(newer, 10);
}

/*
 * Read brbe_snapshot() as the CPU does. Before the pause there may only be the test
 * for an event; after it, only the way out that directly follows an unpause.
 */
TEST(has_no_branch_to_take_while_paused)
{
	const __u32 msr_brbfcr = 0xd5119020, isb = 0xd5033fdf, b_ls = 0x54000009;
	const __u32 *code = read_code(entry_point, 1024);
	int writes = 0, before = 0, during = 0, reads = 0;

	ASSERT_NE(code, NULL);
	for (int i = 0; writes < 3; i++) {
		ASSERT_LT(i, 1023);
		ASSERT_FALSE(is_unconditional_branch(code[i]));
		if ((code[i] & ~0x1f) == msr_brbfcr) {
			EXPECT_EQ(code[i + 1], isb);
			writes++;
		}
		reads += (code[i] & 0xfffff000) == 0xd5318000;
		if (!is_conditional_branch(code[i]))
			continue;

		before += !writes;
		during += !!writes;
		if (writes) {
			EXPECT_EQ(code[i] & 0xff00001f, b_ls);
			EXPECT_EQ(code[i - 2] & ~0x1f, msr_brbfcr);
		}
	}
	EXPECT_EQ(before, 1);
	EXPECT_EQ(during, 1);
	EXPECT_EQ(reads, 3 * MAX_RECORDS);
}

FIXTURE(profiler) {};
FIXTURE_SETUP(profiler) {}
FIXTURE_TEARDOWN(profiler) {}

FIXTURE_VARIANT(profiler) {
	__u64 levels;
};

FIXTURE_VARIANT_ADD(profiler, user) { B(USER) };
FIXTURE_VARIANT_ADD(profiler, kernel) { B(KERNEL) };
FIXTURE_VARIANT_ADD(profiler, both) { B(USER) | B(KERNEL) };

TEST_F(profiler, keeps_full_depth_and_has_no_gap)
{
	bool user_only = variant->levels == B(USER);
	struct perf_event_attr attr = event_attr(B(ANY) | variant->levels,
						 user_only ? 401 : 5003 * slowdown());
	int samples = 0, spanning = 0;
	struct sample sample;
	struct event event;

	attr.exclude_kernel = user_only;
	probe_attach(probe->progs.exit_32);
	probe->bss->at_exit.succeeded = 0;
	keep_the_cpu();
	spin(2);
	getppid();

	event = event_open(attr);
	/* On a debug kernel few samples land just after a snapshot, so it takes more. */
	for (int batch = 1; batch <= slowdown() && !spanning; batch++) {
		event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0);
		while (event.ring->data_head < batch * 300 * size * ENTRY_SIZE) {
			spin(2);
			getppid();
		}
		event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);

		for (; event_next(&event, &sample); samples++) {
			ASSERT_EQ(sample.nr, size);
			ASSERT_TRUE(path_is_whole(sample.entries, sample.nr))
				print_entries(sample.entries, sample.nr);
			spanning += user_only ||
				    sample_touches(&sample, (void *)entry_point,
						   (void *)entry_point + 4);
		}
	}
	EXPECT_GT(probe->bss->at_exit.succeeded, samples / 8);
	EXPECT_GT(spanning, 0);
}

FIXTURE(sweep) {};
FIXTURE_SETUP(sweep) {}
FIXTURE_TEARDOWN(sweep) {}

FIXTURE_VARIANT(sweep) {
	int wanted;
	bool nested;
};

FIXTURE_VARIANT_ADD(sweep, one_bank) { 32, false };
FIXTURE_VARIANT_ADD(sweep, two_banks) { 64, false };
FIXTURE_VARIANT_ADD(sweep, snapshot_in_the_handler_too) { 64, true };

/* Overflow once, after so many instructions of a run that takes a snapshot. */
static bool __overflow_at(struct event *event, __u64 period, struct sample *sample)
{
	bool sampled;
	long tick;

	do {
		tick = last_tick();
		event_set_period(event, period);
		event_ioctl(event, PERF_EVENT_IOC_REFRESH, 1);
		getppid();
		spin(2000);
		event_ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
		sampled = event_next(event, sample);
	} while (tick != last_tick());
	return sampled;
}

/* Called through this, it cannot be inlined, and every run has the same addresses. */
bool (*overflow_at)(struct event *event, __u64 period, struct sample *sample) = __overflow_at;

/* Whether @next is @last, with at most one more branch on top */
static bool is_one_instruction_later(const struct sample *last, const struct sample *next)
{
	for (int added = 0; added <= 1 && next->nr == size; added++) {
		int i = added;

		while (i < size && same_branch(&next->entries[i], &last->entries[i - added]))
			i++;
		if (i == size)
			return true;
	}
	return false;
}

static bool has_left_the_snapshot(const struct sample *sample)
{
	return sample_touches(sample, (void *)after_snapshot, (void *)after_snapshot + 4);
}

/*
 * Let the counter overflow on each instruction of the snapshot in turn. A lost
 * freeze, a gap or an invalidation would make some sample jump from the last.
 */
TEST_F(sweep, overflow_on_every_instruction)
{
	struct event event = event_open(event_attr(B_ALL, 1));
	struct snapshot *outer = &probe->bss->at_exit, *inner = &probe->bss->in_handler;
	int inside = 0, after = 0;
	struct sample last, next;
	__u64 period = 0;

	probe_attach(variant->wanted == 32 ? probe->progs.exit_32 : probe->progs.exit_64);
	if (variant->nested)
		event_ioctl(&event, PERF_EVENT_IOC_SET_BPF, bpf_program__fd(probe->progs.overflow));
	keep_the_cpu();

	/* Find brbe_snapshot(), and start a little before it. */
	do {
		period += 50;
		ASSERT_TRUE(overflow_at(&event, period, &last));
	} while (!sample_touches(&last, (void *)entry_point, (void *)entry_point + 4));
	period -= 60;

	while (after < 100) {
		for (int attempt = 1; ; attempt++) {
			ASSERT_TRUE(overflow_at(&event, period, &last));
			ASSERT_TRUE(overflow_at(&event, period + 1, &next));
			if (is_one_instruction_later(&last, &next))
				break;
			ASSERT_LT(attempt, ATTEMPTS) {
				print_entries(last.entries, last.nr);
				print_entries(next.entries, next.nr);
			}
		}
		ASSERT_TRUE(path_is_whole(next.entries, next.nr));

		/* The buffer is frozen for the handler, so its snapshot is the sample. */
		if (variant->nested) {
			ASSERT_EQ(inner->result, size * ENTRY_SIZE);
			ASSERT_EQ(memcmp(inner->entries, next.entries, inner->result), 0);
		}

		/* Once the snapshot has looked for a freeze, no overflow may spoil it. */
		if (inside > 12)
			ASSERT_TRUE(is_current(outer, variant->wanted));

		after += after || has_left_the_snapshot(&next);
		inside += !after && (inside || is_call_to_snapshot(next.entries));
		period++;
	}
	/* It takes three instructions just to read a record. */
	EXPECT_GT(inside, 3 * MIN(size, variant->wanted));
}

TEST(buffer_that_froze_earlier_gives_nothing)
{
	struct snapshot *snapshot = &probe->bss->at_signal;
	struct event event = event_open(event_attr(B_ALL, 1));
	bool masked = !kernel_logged("using NMIs");
	struct sample sample;
	int empty = 0;

	probe_attach(probe->progs.signal_sent);
	keep_the_cpu();
	for (int period = 100; period < 5000 * slowdown(); period += 23 * slowdown()) {
		event_set_period(&event, period + 20000 * slowdown());
		event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0);
		spin(5000 * slowdown());
		kill(getpid(), SIGURG);
		event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);
		while (event_next(&event, &sample))
			;
		if (snapshot->result == -ENOENT)
			empty++;
		else
			ASSERT_TRUE(is_call_to_snapshot(snapshot->entries));
	}
	EXPECT_GE(empty, masked);
}

/* Stopping a counter cancels its interrupt, but the freeze has already happened. */
TEST(cancelled_overflow_does_not_leave_the_buffer_frozen)
{
	struct event other = event_open(event_attr(0, 1));
	struct sample sample;
	__u64 period = 0;

	event_start(event_attr(B_ALL, 1ULL << 30));
	keep_the_cpu();
	do {
		period += 20;
		event_set_period(&other, period);
		event_ioctl(&other, PERF_EVENT_IOC_REFRESH, 1);
		event_ioctl(&other, PERF_EVENT_IOC_DISABLE, 0);
		ASSERT_TRUE(snapshot_works(8));
	} while (event_next(&other, &sample));
	EXPECT_GT(period, 100);
}

int main(int argc, char **argv)
{
	system_prepare();
	probe_load();
	size = buffer_size();
	entry_point = kernel_symbol("brbe_snapshot");
	after_snapshot = kernel_symbol("brbe_records_decode_all");
	return test_harness_run(argc, argv);
}
