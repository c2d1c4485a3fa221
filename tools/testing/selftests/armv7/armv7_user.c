// SPDX-License-Identifier: GPL-2.0
/*
 * Reading counters from user space
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>

#include "armv7_counter.h"
#include "common.h"
#include "kselftest_harness.h"

#define MRC(reg) ({							\
	unsigned int __value;						\
	asm volatile("mrc p15, 0, %0, c9, " reg : "=r" (__value));	\
	__value;							\
})
#define MCR(reg, value)	({ asm volatile("mcr p15, 0, %0, c9, " reg "\nisb" : : "r" (value)); })

#define PMCR		"c12, 0"
#define PMCNTENCLR	"c12, 2"
#define PMOVSR		"c12, 3"
#define PMSELR		"c12, 5"
#define PMCCNTR		"c13, 0"
#define PMXEVTYPER	"c13, 1"
#define PMXEVCNTR	"c13, 2"
#define PMUSERENR	"c14, 0"
#define PMOVSSET	"c14, 3"

static sigjmp_buf on_sigill;

static void leap(int signal)
{
	siglongjmp(on_sigill, 1);
}

#define IS_ILLEGAL(access) ({					\
	bool __illegal = true;					\
	signal(SIGILL, leap);					\
	if (!sigsetjmp(on_sigill, 1)) {				\
		access;						\
		__illegal = false;				\
	}							\
	signal(SIGILL, SIG_DFL);				\
	__illegal;						\
})

static bool has_hardware(void)
{
	return MRC(PMUSERENR) & 1;
}

static struct armv7_counter open_counter(int code, enum modes modes, __u64 period)
{
	struct perf_event_attr attr = raw_event(code, modes, period);
	struct armv7_counter counter;

	attr.disabled = 0;
	if (armv7_counter_open(&counter, &attr, -1))
		ksft_exit_fail_perror("armv7_counter_open");
	return counter;
}

static __u64 value_of(struct armv7_counter *counter)
{
	uint64_t value;

	if (armv7_counter_read(counter, &value))
		ksft_exit_fail_perror("armv7_counter_read");
	return value;
}

static __u64 by_system_call(struct armv7_counter *counter)
{
	return event_count(&(struct event) { .fd = counter->fd });
}

static struct event start_cpu_wide(int code)
{
	struct event event = event_open_in(raw_event(code, USER, 0), -1, 0, -1);

	event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0);
	return event;
}

TEST(off_by_default)
{
	struct armv7_counter counter = open_counter(CYCLES, USER, 0);

	ASSERT_EQ(read_number(USER_ACCESS), 0);
	spin(100);
	EXPECT_EQ(counter.page->index, 0);
	EXPECT_FALSE(has_hardware());
	EXPECT_NEAR(value_of(&counter), 100000, 10000);
}

FIXTURE(reader) {
	struct armv7_counter cycles, instructions;
};

FIXTURE_SETUP(reader)
{
	write_text(USER_ACCESS, "1");
	self->cycles = open_counter(CYCLES, ALL, 0);
	self->instructions = open_counter(INSTRUCTIONS, USER, 0);
	ASSERT_TRUE(has_hardware());
}

FIXTURE_TEARDOWN_PARENT(reader)
{
	write_text(USER_ACCESS, "0");
}

TEST_F(reader, page_describes_the_counters)
{
	EXPECT_EQ(self->cycles.page->index, 32);
	EXPECT_EQ(self->instructions.page->index, 1);
	EXPECT_TRUE(!!self->cycles.page->cap_user_rdpmc);
	EXPECT_EQ(self->cycles.page->pmc_width, 32);
}

TEST_F(reader, agrees_with_the_kernel_across_wraps)
{
	struct armv7_counter sampled = open_counter(INSTRUCTIONS, USER, 1000003);
	struct armv7_counter *all[] = { &self->cycles, &self->instructions, &sampled };

	keep_the_cpu();
	for (int round = 0; round < 130; round++) {
		spin(70001);
		for (int i = 0; i < ARRAY_SIZE(all); i++) {
			__u64 before = value_of(all[i]), kernel = by_system_call(all[i]);
			__u64 after = value_of(all[i]);

			ASSERT_NE(all[i]->page->index, 0);
			ASSERT_LT(before, kernel);
			ASSERT_LT(kernel, after);
			ASSERT_LT(after - before, 1000000);
		}
	}
	EXPECT_NEAR(value_of(&self->instructions), 130 * 70001000ULL, 300000);
}

TEST_F(reader, has_to_be_privileged_and_on_itself)
{
	struct perf_event_attr attr = raw_event(CYCLES, USER, 0), inherited;

	attr.config1 = ARMV7_COUNTER_RDPMC;
	inherited = attr;
	inherited.inherit = 1;
	EXPECT_EQ(event_errno(attr, -1, 0), EINVAL);
	EXPECT_EQ(event_errno(attr, getppid(), -1), EINVAL);
	EXPECT_EQ(event_errno(inherited, 0, -1), EINVAL);
	become_nobody();
	EXPECT_EQ(event_errno(attr, 0, -1), EACCES);
	attr.config1 = 0;
	EXPECT_EQ(event_errno(attr, 0, -1), 0);
}

static void *try_without_asking(void *unused)
{
	return (void *)(IS_ILLEGAL(MRC(PMCCNTR)) && IS_ILLEGAL(MCR(PMSELR, 0)) &&
			IS_ILLEGAL(armv7_counter_increment()));
}

TEST_F(reader, others_get_sigill)
{
	pthread_t thread;
	void *refused;
	int status;

	ASSERT_EQ(pthread_create(&thread, NULL, try_without_asking, NULL), 0);
	pthread_join(thread, &refused);
	EXPECT_NE(refused, NULL);

	if (!fork())
		_exit(!try_without_asking(NULL));
	wait(&status);
	EXPECT_EQ(status, 0);

	armv7_counter_close(&self->cycles);
	armv7_counter_close(&self->instructions);
	EXPECT_NE(try_without_asking(NULL), NULL);
}

TEST_F(reader, access_does_not_outlive_an_exec)
{
	int status;

	if (!fork()) {
		fcntl(open_counter(CYCLES, ALL, 0).fd, F_SETFD, 0);
		execl("/proc/self/exe", "armv7_user", "--unasked", NULL);
		_exit(2);
	}
	wait(&status);
	EXPECT_EQ(status, 0);
}

TEST_F(reader, steps_back_for_other_users)
{
	struct event other = start_cpu_wide(CPU_CYCLES);
	int ready[2], status;
	__u64 before;
	pid_t pid;

	EXPECT_FALSE(has_hardware());
	EXPECT_EQ(self->cycles.page->index, 0);
	before = value_of(&self->instructions);
	spin(100);
	EXPECT_NEAR(value_of(&self->instructions) - before, 100000, 2000);
	event_close(&other);
	EXPECT_TRUE(has_hardware());
	EXPECT_NE(self->cycles.page->index, 0);

	/* A profiler's event is on this task, but is not its own. */
	ASSERT_EQ(pipe(ready), 0);
	pid = fork();
	if (!pid) {
		other = event_open_in(raw_event(CPU_CYCLES, ALL, 0), getppid(), -1, -1);
		event_ioctl(&other, PERF_EVENT_IOC_ENABLE, 0);
		_exit(write(ready[1], "", 1) != 1 || pause());
	}
	ASSERT_EQ(read(ready[0], &status, 1), 1);
	EXPECT_FALSE(has_hardware());
	stop_task(pid);
	EXPECT_TRUE(has_hardware());

	write_text(USER_ACCESS, "0");
	EXPECT_FALSE(has_hardware());
	EXPECT_EQ(self->cycles.page->index, 0);
}

/* A task switch gives the register a new value, and shows in the page's lock. */
static unsigned int growth_in_spin(const struct armv7_counter *counter, bool is_cycles)
{
	unsigned int lock, growth;

	do {
		lock = counter->page->lock;
		growth = -(is_cycles ? MRC(PMCCNTR) : MRC(PMXEVCNTR));
		spin(100);
		growth += is_cycles ? MRC(PMCCNTR) : MRC(PMXEVCNTR);
		asm volatile("" : : : "memory");
	} while (lock != counter->page->lock);
	return growth;
}

TEST_F(reader, read_under_way_is_emulated)
{
	struct event other = start_cpu_wide(CPU_CYCLES);

	ASSERT_FALSE(has_hardware());
	EXPECT_EQ(select_in_arm(2, true), 2);
	EXPECT_EQ(select_in_thumb(3, true), 3);
	EXPECT_EQ(select_in_arm(4, false), 99);
	EXPECT_EQ(select_in_thumb(4, false), 99);
	EXPECT_EQ(MRC(PMSELR), 3);

	EXPECT_NEAR(growth_in_spin(&self->cycles, true), 110000, 10000);

	/* The thread's event is pinned, so it has counter 0, and the other has 1. */
	MCR(PMSELR, 1);
	EXPECT_EQ(MRC(PMXEVCNTR), 0);
	MCR(PMSELR, 0);
	EXPECT_NEAR(growth_in_spin(&self->instructions, false), 100000, 100);

	EXPECT_TRUE(IS_ILLEGAL(MCR(PMCR, 0)));
	EXPECT_TRUE(IS_ILLEGAL(MCR(PMCCNTR, 0)));
	event_close(&other);
	EXPECT_EQ(MRC(PMSELR), 0);
}

TEST_F(reader, selector_is_preserved)
{
	pid_t partner = start_partner();
	struct event theirs = event_open_in(raw_event(CPU_CYCLES, ALL, 0), partner, -1, -1);
	struct event sampler = event_start(raw_event(INSTRUCTIONS, USER, 100003));

	event_ioctl(&theirs, PERF_EVENT_IOC_ENABLE, 0);
	ASSERT_TRUE(has_hardware());
	MCR(PMSELR, 3);
	by_system_call(&self->instructions);
	EXPECT_EQ(MRC(PMSELR), 3);
	sched_yield();
	EXPECT_EQ(MRC(PMSELR), 3);
	stop_task(partner);
	spin(300000);
	EXPECT_EQ(MRC(PMSELR), 3);
	EXPECT_GT(take_profile(&sampler).samples, 2900);
}

static void scribble(void)
{
	MCR(PMSELR, 0);
	MCR(PMXEVTYPER, SW_INCR);
	MCR(PMCNTENCLR, ~0);
	/* Count every 64th cycle */
	MCR(PMCR, 0x9);
}

TEST_F(reader, scribbling_harms_no_later_user)
{
	struct event cycles, instructions;
	__u64 before[3];

	/* Here the same counters are wanted afterwards, so nothing else calls for a write. */
	scribble();
	usleep(100);
	before[2] = value_of(&self->instructions);
	spin(1000);
	EXPECT_NEAR(value_of(&self->instructions) - before[2], 1000000, 2000);

	scribble();
	cycles = start_cpu_wide(CYCLES);
	instructions = start_cpu_wide(INSTRUCTIONS);
	before[0] = event_count(&cycles);
	before[1] = event_count(&instructions);
	before[2] = value_of(&self->instructions);
	spin(1000);
	EXPECT_NEAR(event_count(&cycles) - before[0], 1000000, 30000);
	EXPECT_NEAR(event_count(&instructions) - before[1], 1000000, 30000);
	EXPECT_NEAR(value_of(&self->instructions) - before[2], 1000000, 30000);
}

/* This checks the machine: the driver leaves a flag pending when it stops the PMU. */
TEST(interrupt_follows_the_enable_bit)
{
	write_text(USER_ACCESS, "1");
	open_counter(CYCLES, USER, 1000000000);
	MCR(PMCR, 0);
	MCR(PMOVSSET, 1 << 31);
	EXPECT_EQ(MRC(PMOVSR) >> 31, 1);
	MCR(PMCR, 1);
	spin(10);
	/* The handler clears it, if there is one. */
	EXPECT_EQ(MRC(PMOVSR) >> 31, !kernel_logged("sampling by interrupt"));
	write_text(USER_ACCESS, "0");
}

TEST_F(reader, increments_with_and_without_the_hardware)
{
	struct armv7_counter own = open_counter(SW_INCR, USER, 0);
	struct event other;

	armv7_counter_increment();
	armv7_counter_increment();
	EXPECT_EQ(value_of(&own), 2);
	other = start_cpu_wide(SW_INCR);
	armv7_counter_increment();
	EXPECT_EQ(value_of(&own), 3);
	EXPECT_EQ(event_count(&other), 0);
}

/* A rival preempts the reader at every point of its read. */
TEST_F(reader, survives_losing_the_hardware_anywhere)
{
	__u64 last = value_of(&self->instructions), direct = 0, reads = 0;
	pid_t rival = fork();
	int status;

	if (!rival) {
		struct event other = start_cpu_wide(INSTRUCTIONS);

		keep_the_cpu();
		for (int i = 0; i < 4000 / slowdown(); i++) {
			struct timespec nap = { .tv_nsec = (20000 + i) * slowdown() * slowdown() };

			event_ioctl(&other, i % 2 ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
				    0);
			nanosleep(&nap, NULL);
		}
		_exit(0);
	}
	while (++reads % 1024 || !waitpid(rival, &status, WNOHANG)) {
		__u64 value = value_of(&self->instructions);

		ASSERT_GT(value, last);
		ASSERT_LT(value - last, 20000);
		last = value;
		direct += !!self->instructions.page->index;
	}
	EXPECT_EQ(status, 0);
	EXPECT_GT(direct, 1000);
	EXPECT_GT(reads - direct, 1000);
}

/* Read until the standard input ends, and print how often the way of reading changed. */
static int read_until_told(void)
{
	struct armv7_counter counter = open_counter(CPU_CYCLES, USER, 0);
	__u64 last = 0, changes = 0;
	bool direct = true;
	char byte;

	fcntl(0, F_SETFL, O_NONBLOCK);
	for (unsigned int i = 0; i % 4096 || read(0, &byte, 1); i++) {
		__u64 value = value_of(&counter);

		if (value < last || value - last > 1000000000)
			ksft_exit_fail_msg("the count went from %llu to %llu\n", last, value);
		last = value;
		changes += direct != !!counter.page->index;
		direct = counter.page->index;
	}
	printf("%llu changes\n", changes);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "--unasked"))
		return !try_without_asking(NULL);
	if (argc > 1 && !strcmp(argv[1], "--read"))
		return read_until_told();
	system_prepare();
	return test_harness_run(argc, argv);
}
