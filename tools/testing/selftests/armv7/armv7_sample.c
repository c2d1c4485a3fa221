// SPDX-License-Identifier: GPL-2.0
/*
 * Every period has its sample, in the right place, whatever the interrupt does.
 */
#include <err.h>
#include <sched.h>
#include <sys/random.h>

#include "common.h"
#include "kselftest_harness.h"

#define PERIOD	100003

FIXTURE(sampled) {};
FIXTURE_SETUP(sampled) {}
FIXTURE_TEARDOWN(sampled) {}

FIXTURE_VARIANT(sampled) {
	int code;
	enum modes modes;
	bool by_frequency;
};

FIXTURE_VARIANT_ADD(sampled, cycles) { CYCLES, ALL };
FIXTURE_VARIANT_ADD(sampled, cycles_by_frequency) { CYCLES, ALL, true };
FIXTURE_VARIANT_ADD(sampled, user_instructions) { INSTRUCTIONS, USER };
FIXTURE_VARIANT_ADD(sampled, user_instructions_by_frequency) { INSTRUCTIONS, USER, true };

TEST_F(sampled, profile_is_70_to_30_and_sums_to_the_count)
{
	struct perf_event_attr attr = raw_event(variant->code, variant->modes, PERIOD);
	struct profile profile;
	struct event event;

	attr.freq = variant->by_frequency;
	if (attr.freq)
		attr.sample_freq = 4000;
	event = event_start(attr);
	spin_70_to_30();
	event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);

	profile = take_profile(&event);
	ASSERT_GT(profile.samples, 3000);
	EXPECT_NEAR(profile.in_spin * 1000 / profile.events, 700, 30);
	EXPECT_NEAR(profile.elsewhere * 1000 / profile.events, 300, 30);
	EXPECT_NEAR(profile.events, event_count(&event), profile.events / 1000);
	if (attr.freq)
		EXPECT_NEAR(profile.samples, 4000, 400);
	else
		EXPECT_EQ(profile.events, profile.samples * PERIOD);
}

/*
 * A timer's samples wait until it finds the task in their mode, which in mixed
 * work is a matter of luck. Stay in that mode for two of its longest waits.
 */
static void collect_late_samples(enum modes modes)
{
	/* A random byte takes the kernel about 30 instructions. */
	static char bytes[64 << 10];

	if (modes == USER)
		spin(2000);
	else if (getrandom(bytes, sizeof(bytes), GRND_INSECURE) != sizeof(bytes))
		err(1, "getrandom");
}

static struct profile profile_of_system_calls(enum modes modes, __u64 *count)
{
	struct event event = event_start(raw_event(INSTRUCTIONS, modes, 10007));

	for (int i = 0; i < 200000; i++) {
		getppid();
		/* With the same work in each round, samples could keep to a few places in it. */
		if (rand() % 16 == 0)
			getpgid(0);
		if (i % 4 == 0)
			spin(1);
	}
	collect_late_samples(modes);
	event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);
	*count = event_count(&event);
	return take_profile(&event);
}

TEST(user_samples_have_no_kernel_address)
{
	__u64 count;
	struct profile profile = profile_of_system_calls(USER, &count);

	EXPECT_EQ(profile.in_kernel, 0);
	EXPECT_NEAR(profile.events, count, count / 100);
}

TEST(kernel_samples_are_in_the_kernel)
{
	__u64 count;
	struct profile profile = profile_of_system_calls(KERNEL, &count);

	if (kernel_logged("sampling by timer")) {
		EXPECT_EQ(profile.in_kernel, profile.events);
	} else {
		/*
		 * An overflow on the way out of the kernel interrupts at the next user
		 * instruction. That is in spin(), half of the work, only after a tick.
		 */
		EXPECT_GT(profile.in_kernel, profile.events * 7 / 10);
		EXPECT_LT(profile.in_spin, profile.events / 100);
	}
	EXPECT_NEAR(profile.events, count, count / 100);
}

/* Here the counter wraps in kernel mode, as if it had skidded there. */
TEST(overflow_in_the_kernel_is_blamed_on_the_caller)
{
	struct event event = event_start(raw_event(SW_INCR, USER, 10));
	struct profile profile;

	increment_by_file("100");
	spin(3000);
	profile = take_profile(&event);
	EXPECT_EQ(profile.samples, 10);
	EXPECT_EQ(profile.in_kernel, 0);
}

/* Most of this runs with interrupts masked, so most overflows meet a switch-out. */
TEST(no_sample_is_lost_at_a_switch)
{
	pid_t partner = start_partner();
	struct event event = event_start(raw_event(CYCLES, ALL, 30011));
	__u64 periods;

	for (int i = 0; i < 20000; i++)
		sched_yield();
	spin(100);
	event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);
	stop_task(partner);

	periods = event_count(&event) / 30011;
	EXPECT_GT(periods, 200);
	EXPECT_NEAR(take_profile(&event).samples, periods, 1);
}

TEST(period_longer_than_a_counter)
{
	struct event event = event_open(raw_event(INSTRUCTIONS, USER, 5000000000));

	count_spin(&event, 4990000);
	EXPECT_EQ(take_profile(&event).samples, 0);
	count_spin(&event, 20000);
	EXPECT_EQ(take_profile(&event).in_spin, 5000000000);
}

TEST(each_counter_has_its_own_period)
{
	static const int periods[] = { 50021, 70001, 300007 };
	struct event events[ARRAY_SIZE(periods)];

	for (int i = 0; i < ARRAY_SIZE(periods); i++)
		events[i] = event_start(raw_event(INSTRUCTIONS, USER, periods[i]));
	spin(30000);
	for (int i = 0; i < ARRAY_SIZE(periods); i++)
		EXPECT_NEAR(take_profile(&events[i]).samples, 30000000 / periods[i], 2);
}

TEST(new_period_applies_at_once)
{
	struct event event = event_start(raw_event(CYCLES, USER, 1000000000));
	struct profile profile;

	spin(1000);
	event_set_period(&event, PERIOD);
	spin(10050);
	profile = take_profile(&event);
	EXPECT_EQ(profile.samples, 100);
	EXPECT_EQ(profile.events, 100 * PERIOD);
}

TEST(refresh_gives_that_many_samples)
{
	struct event event = event_open(raw_event(CYCLES, USER, PERIOD));

	event_ioctl(&event, PERF_EVENT_IOC_REFRESH, 3);
	spin(10000);
	EXPECT_EQ(take_profile(&event).samples, 3);
	EXPECT_NEAR(event_count(&event), 3 * PERIOD, PERIOD);
}

TEST(group_is_read_at_one_instant)
{
	struct perf_event_attr attr = raw_event(INSTRUCTIONS, ALL, PERIOD);
	const struct perf_event_header *header;
	struct event leader;
	int samples = 0;

	attr.sample_type = PERF_SAMPLE_READ;
	attr.read_format = PERF_FORMAT_GROUP;
	leader = event_open(attr);
	open_sibling(&leader, CYCLES, ALL);
	open_sibling(&leader, INSTRUCTIONS, ALL);
	event_ioctl(&leader, PERF_EVENT_IOC_ENABLE, 0);
	spin(20000);
	event_ioctl(&leader, PERF_EVENT_IOC_DISABLE, 0);

	while ((header = event_record(&leader))) {
		const __u64 *values = (const __u64 *)(header + 1);

		ASSERT_EQ(values[0], 3);
		ASSERT_EQ(values[2], values[1]);
		ASSERT_EQ(values[3], values[1]);
		samples++;
	}
	EXPECT_GE(samples, 199);
}

TEST(what_the_throttle_takes_is_reported)
{
	struct event event = event_start(raw_event(CYCLES, ALL, 50));
	struct profile profile;

	spin(100000);
	event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);

	profile = take_profile(&event);
	EXPECT_GT(profile.throttles, 5);
	EXPECT_GT(profile.lost, 0);
	EXPECT_EQ(profile.samples + profile.lost, event_count(&event) / 50);
}

int main(int argc, char **argv)
{
	system_prepare();
	return test_harness_run(argc, argv);
}
