// SPDX-License-Identifier: GPL-2.0
/*
 * The PMU's events for branches and instructions, against a loop whose every instruction is known.
 * Mispredicts are those of the model's predictor, so this is a test for the emulator alone.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "event.h"
#include "kselftest_harness.h"
#include "system.h"

#define TURNS	100000

enum {
	INST_RETIRED = 0x08,
	PC_WRITE_RETIRED = 0x0c,
	BR_MIS_PRED = 0x10,
	BR_RETIRED = 0x21,
	BR_MIS_PRED_RETIRED = 0x22,
	BRB_FILTRATE = 0x811f,
};

/* A turn has 8 instructions. Of its 5 branches 4 are taken, and the one forward is mispredicted. */
static void __attribute__((__noinline__)) loop(long turns, char *page, long stride)
{
	asm volatile("b 1f\n"
		     "3: ret\n"
		     "1: cbz %0, 2f\n"
		     "cbnz %0, 2f\n"
		     "nop\n"
		     "2: bl 3b\n"
		     "strb wzr, [%1]\n"
		     "add %1, %1, %2\n"
		     "subs %0, %0, 1\n"
		     "b.ne 1b\n"
		     : "+r"(turns), "+r"(page) : "r"(stride) : "x30", "cc", "memory");
}

static struct perf_event_attr user_event(int number, __u64 branches, __u64 period)
{
	struct perf_event_attr attr = event_attr(branches, period);

	attr.type = PERF_TYPE_RAW;
	attr.config = number;
	attr.exclude_kernel = 1;
	attr.exclude_hv = 1;
	return attr;
}

static __u64 count_loop(struct perf_event_attr attr, long turns, long stride)
{
	size_t size = turns * stride + 1;
	char *pages = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct event event = event_start(attr);
	__u64 count;

	loop(turns, pages, stride);
	event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);
	count = event_count(&event);
	event_close(&event);
	munmap(pages, size);
	return count;
}

/* Return what more turns add. The first run binds the library's functions. */
static __u64 count_turns(struct perf_event_attr attr, long turns, long stride)
{
	count_loop(attr, 1, stride);
	return count_loop(attr, turns + 1, stride) - count_loop(attr, 1, stride);
}

TEST(each_event_counts_its_share_of_a_turn)
{
	EXPECT_EQ(count_turns(user_event(BR_RETIRED, 0, 0), TURNS, 0), 5 * TURNS);
	EXPECT_EQ(count_turns(user_event(PC_WRITE_RETIRED, 0, 0), TURNS, 0), 4 * TURNS);
	/* An interrupt disturbs the predictor only if the kernel's branches are counted too. */
	EXPECT_EQ(count_turns(user_event(BR_MIS_PRED_RETIRED, 0, 0), TURNS, 0), TURNS);
	EXPECT_EQ(count_turns(user_event(BR_MIS_PRED, 0, 0), TURNS, 0), TURNS);
}

TEST(filtrate_counts_what_the_filter_lets_through)
{
	EXPECT_EQ(count_turns(user_event(BRB_FILTRATE, B(COND) | B(USER), 0), TURNS, 0), 2 * TURNS);
	EXPECT_EQ(count_turns(user_event(BRB_FILTRATE, B(CALL) | B(USER), 0), TURNS, 0), TURNS);
	EXPECT_EQ(count_turns(user_event(BRB_FILTRATE, 0, 0), TURNS, 0), 0);
}

TEST(instructions_are_counted)
{
	EXPECT_NEAR(count_turns(user_event(INST_RETIRED, 0, 0), TURNS, 0), 8 * TURNS, 10);
}

TEST(a_store_that_faults_counts_once)
{
	EXPECT_NEAR(count_turns(user_event(INST_RETIRED, 0, 0), 1000, getpagesize()), 8000, 10);
}

TEST(every_sample_ends_at_the_branch_that_overflowed)
{
	struct event event = event_start(user_event(PC_WRITE_RETIRED, B(ANY) | B(USER), 4 * 5000));
	struct sample first, sample;
	int count = 1;
	char byte;

	loop(TURNS + 2500, &byte, 0);
	event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);
	ASSERT_TRUE(event_next(&event, &first));
	for (; event_next(&event, &sample); count++) {
		EXPECT_TRUE(same_branch(&sample.entries[0], &first.entries[0]));
		EXPECT_EQ(sample.ip, first.ip);
	}
	EXPECT_EQ(count, TURNS / 5000);
}

int main(int argc, char **argv)
{
	system_prepare();
	return test_harness_run(argc, argv);
}
