// SPDX-License-Identifier: GPL-2.0
/*
 * A program whose branches are known must show exactly those, in order, under
 * each filter. Nothing here is particular to our driver.
 *
 * The tour's system calls and faults take far more kernel branches than the
 * buffer holds. So it is run again and again with one sample each time, each
 * later than the last, and the samples have to walk along the expected list.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "event.h"
#include "kselftest_harness.h"
#include "system.h"
#include "workloads.h"

#define MAX_STEPS	64

/* An interrupt other than the tick spoils a run now and then, but not several in a row. */
#define ATTEMPTS	4

static const struct {
	__u8 type, new_type;
	__u64 chosen_by;
	bool needs_kernel;
} kinds[] = {
	[STEP_B]	  = { PERF_BR_UNCOND, 0, B(ANY), false },
	[STEP_ISB]	  = { PERF_BR_UNCOND, 0, B(ANY), false },
	[STEP_BR]	  = { PERF_BR_IND, 0, B(ANY) | B(IND_JUMP), false },
	[STEP_BL]	  = { PERF_BR_CALL, 0, B(ANY) | B(ANY_CALL) | B(CALL), false },
	[STEP_BLR]	  = { PERF_BR_IND_CALL, 0, B(ANY) | B(ANY_CALL) | B(IND_CALL), false },
	[STEP_RET]	  = { PERF_BR_RET, 0, B(ANY) | B(ANY_RETURN), false },
	[STEP_COND]	  = { PERF_BR_COND, 0, B(ANY) | B(COND), false },
	[STEP_ERET]	  = { PERF_BR_ERET, 0, B(ANY) | B(ANY_RETURN), true },
	[STEP_SVC]	  = { PERF_BR_SYSCALL, 0, B(ANY) | B(ANY_CALL), true },
	[STEP_TRAP]	  = { PERF_BR_IRQ, 0, B(ANY) | B(ANY_CALL), true },
	[STEP_DATA_FAULT] = { PERF_BR_EXTEND_ABI, PERF_BR_NEW_FAULT_DATA,
			      B(ANY) | B(ANY_CALL), true },
	[STEP_INSN_FAULT] = { PERF_BR_EXTEND_ABI, PERF_BR_NEW_FAULT_INST,
			      B(ANY) | B(ANY_CALL), true },
};

/* The part of the tour that a filter should show, and how much of it has been seen */
struct walk {
	__u64 filter;
	struct perf_branch_entry expected[MAX_STEPS];
	int count, seen;
	/* How far down the last sample the tour's newest entry was */
	int age;
	long kernel_entries;
};

static bool isb_is_recorded;
static void *absent_page;

static bool kind_is_chosen(int kind, __u64 filter)
{
	return (filter & kinds[kind].chosen_by) &&
	       (!kinds[kind].needs_kernel || (filter & B(KERNEL)));
}

static __u64 shown(__u64 address, __u64 filter)
{
	return filter & (in_kernel(address) ? B(KERNEL) : B(USER)) ? address : 0;
}

static void walk_begin(struct walk *walk, __u64 filter)
{
	*walk = (struct walk) { .filter = filter, .age = MAX_RECORDS };
	for (const struct step *step = tour_steps; step < tour_steps_end; step++) {
		struct perf_branch_entry entry = {
			.from = shown(step->from, filter),
			.to = shown(step->to, filter),
			.type = kinds[step->kind].type,
			.new_type = kinds[step->kind].new_type,
		};

		if (kind_is_chosen(step->kind, filter) && (entry.from || entry.to) &&
		    (step->kind != STEP_ISB || isb_is_recorded))
			walk->expected[walk->count++] = entry;
	}
}

/* Whether an entry's type, level and flags agree with its addresses and the filter */
static bool is_consistent(const struct perf_branch_entry *e, __u64 filter)
{
	int priv = in_kernel(e->to) ? PERF_BR_PRIV_KERNEL : PERF_BR_PRIV_USER;
	bool chosen = false;

	for (int kind = 0; kind < ARRAY_SIZE(kinds); kind++)
		chosen |= kinds[kind].type == e->type && kind_is_chosen(kind, filter);

	return chosen && shown(e->from, filter) == e->from && shown(e->to, filter) == e->to &&
	       (!e->to || e->priv == priv) && (!e->from || e->mispred != e->predicted) &&
	       !e->spec && !e->in_tx && !e->abort && !e->reserved;
}

/* Advance by one sample. Fail if it shows anything but the next part of the tour. */
static bool walk_on(struct walk *walk, const struct sample *sample)
{
	struct perf_branch_entry ours[MAX_RECORDS];
	int count = 0, age = MAX_RECORDS, first_end;

	for (int i = sample->nr - 1; i >= 0; i--) {
		struct perf_branch_entry entry = sample->entries[i];

		if (!is_consistent(&entry, walk->filter))
			return false;
		if (in_kernel(entry.from) && in_kernel(entry.to)) {
			walk->kernel_entries++;
			continue;
		}
		entry.from = in_kernel(entry.from) ? STEP_KERNEL : entry.from;
		entry.to = in_kernel(entry.to) ? STEP_KERNEL : entry.to;
		ours[count++] = entry;
		age = i;
	}

	/* Half records can look alike, but an entry only ever moves down the stack. */
	first_end = walk->seen + (age < walk->age);

	/* It may overlap what has been seen, but must not leave a step out. */
	for (int end = first_end; end <= walk->seen + count && end <= walk->count; end++) {
		int matched = 0;

		while (end >= count && matched < count &&
		       same_branch(&ours[matched], &walk->expected[end - count + matched]))
			matched++;
		if (matched == count) {
			walk->seen = end;
			walk->age = age;
			return true;
		}
	}
	return false;
}

/* Return false if the tour ended before the period did. */
static bool sample_tour(struct event *event, __u64 period, struct sample *sample)
{
	bool sampled;
	long tick;

	do {
		event_set_period(event, period);
		madvise(absent_page, 1, MADV_DONTNEED);
		madvise((void *)tour_far_page, 1, MADV_DONTNEED);
		tick = last_tick();
		tour(event->fd, absent_page);
		sampled = event_next(event, sample);
	} while (tick != last_tick());
	return sampled;
}

/* Sample the tour at ever later points. Return the period whose sample does not fit, or 0. */
static __u64 walk_tour(struct __test_metadata *_metadata, struct event *event, struct walk *walk,
		       struct sample *sample)
{
	/* No two records take less than an instruction, so these samples overlap. */
	int stride = buffer_size() / 2;

	for (__u64 period = stride, attempt = 1; sample_tour(event, period, sample); ) {
		ASSERT_EQ(sample->hw_idx, 0);
		if (walk_on(walk, sample)) {
			period += stride;
			attempt = 1;
		} else if (attempt++ == ATTEMPTS) {
			return period;
		}
	}
	return 0;
}

static void follow_tour(struct __test_metadata *_metadata, __u64 filter, __u64 recorded)
{
	struct perf_event_attr attr = event_attr(filter, 1);
	struct sample sample;
	struct event event;
	struct walk walk;

	/* Count just the instructions that can push a record out, and that can freeze. */
	attr.exclude_kernel = !(recorded & B(KERNEL));
	attr.exclude_user = !(recorded & B(USER));
	event = event_open(attr);
	keep_the_cpu();
	tour(-1, absent_page);

	/*
	 * The kernel's share of the tour is not always equally long. A run that is shorter than
	 * usual puts the walk ahead of all later ones, so it has to begin again.
	 */
	for (int attempt = 1; ; attempt++) {
		__u64 period;

		walk_begin(&walk, filter);
		period = walk_tour(_metadata, &event, &walk, &sample);
		if (!period)
			break;
		ASSERT_LT(attempt, ATTEMPTS) {
			TH_LOG("after step %d and %llu instructions, got:", walk.seen, period);
			print_entries(sample.entries, sample.nr);
			TH_LOG("expected part of this, oldest first:");
			print_entries(walk.expected, walk.count);
		}
	}

	EXPECT_EQ(walk.seen, walk.count);
	EXPECT_EQ(walk.kernel_entries > 0, !!(filter & B(KERNEL)));
	event_close(&event);
}

FIXTURE(tour) {};
FIXTURE_SETUP(tour) {}
FIXTURE_TEARDOWN(tour) {}

FIXTURE_VARIANT(tour) {
	__u64 filter;
};

FIXTURE_VARIANT_ADD(tour, any_u) { B(ANY) | B(USER) };
FIXTURE_VARIANT_ADD(tour, any_k) { B(ANY) | B(KERNEL) };
FIXTURE_VARIANT_ADD(tour, any_uk) { B(ANY) | B(USER) | B(KERNEL) };
FIXTURE_VARIANT_ADD(tour, any_call_u) { B(ANY_CALL) | B(USER) };
FIXTURE_VARIANT_ADD(tour, any_call_k) { B(ANY_CALL) | B(KERNEL) };
FIXTURE_VARIANT_ADD(tour, any_call_uk) { B(ANY_CALL) | B(USER) | B(KERNEL) };
FIXTURE_VARIANT_ADD(tour, any_ret_u) { B(ANY_RETURN) | B(USER) };
FIXTURE_VARIANT_ADD(tour, any_ret_k) { B(ANY_RETURN) | B(KERNEL) };
FIXTURE_VARIANT_ADD(tour, any_ret_uk) { B(ANY_RETURN) | B(USER) | B(KERNEL) };
FIXTURE_VARIANT_ADD(tour, call_u) { B(CALL) | B(USER) };
FIXTURE_VARIANT_ADD(tour, call_k) { B(CALL) | B(KERNEL) };
FIXTURE_VARIANT_ADD(tour, call_uk) { B(CALL) | B(USER) | B(KERNEL) };
FIXTURE_VARIANT_ADD(tour, ind_call_u) { B(IND_CALL) | B(USER) };
FIXTURE_VARIANT_ADD(tour, ind_call_k) { B(IND_CALL) | B(KERNEL) };
FIXTURE_VARIANT_ADD(tour, ind_call_uk) { B(IND_CALL) | B(USER) | B(KERNEL) };
FIXTURE_VARIANT_ADD(tour, cond_u) { B(COND) | B(USER) };
FIXTURE_VARIANT_ADD(tour, cond_k) { B(COND) | B(KERNEL) };
FIXTURE_VARIANT_ADD(tour, cond_uk) { B(COND) | B(USER) | B(KERNEL) };
FIXTURE_VARIANT_ADD(tour, ind_jmp_u) { B(IND_JUMP) | B(USER) };
FIXTURE_VARIANT_ADD(tour, ind_jmp_k) { B(IND_JUMP) | B(KERNEL) };
FIXTURE_VARIANT_ADD(tour, ind_jmp_uk) { B(IND_JUMP) | B(USER) | B(KERNEL) };
FIXTURE_VARIANT_ADD(tour, mixed_u) { B(CALL) | B(COND) | B(ANY_RETURN) | B(USER) };
FIXTURE_VARIANT_ADD(tour, mixed_k) { B(CALL) | B(COND) | B(ANY_RETURN) | B(KERNEL) };
FIXTURE_VARIANT_ADD(tour, mixed_uk) { B(CALL) | B(COND) | B(ANY_RETURN) | B(USER) | B(KERNEL) };

TEST_F(tour, alone)
{
	follow_tour(_metadata, variant->filter, variant->filter);
}

/* The hardware now records everything, and software has to do all the filtering. */
TEST_F(tour, beside_a_wider_event)
{
	struct event wide = event_start(event_attr(B_ALL, 0));

	follow_tour(_metadata, variant->filter, B_ALL);
	event_close(&wide);
}

int main(int argc, char **argv)
{
	system_prepare();
	isb_is_recorded = !strcmp(hwctl("brbe.isb"), "on\n");
	absent_page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return test_harness_run(argc, argv);
}
