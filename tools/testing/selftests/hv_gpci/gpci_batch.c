// SPDX-License-Identifier: GPL-2.0
/*
 * How many hypercalls are made, and how old a shared reply may be
 */
#include "common.h"
#include "kselftest_harness.h"

FIXTURE(batch) {};
FIXTURE_SETUP(batch) {}
FIXTURE_TEARDOWN(batch) { reset_model(); }

TEST_F(batch, group_costs_one_call_and_shows_one_instant)
{
	struct event events[QUEUING_EVENTS];
	__u64 values[QUEUING_EVENTS];

	new_calls();
	open_queuing(events, true);
	EXPECT_EQ(new_calls(), 1);
	event_ioctl(events, PERF_EVENT_IOC_ENABLE, 0);
	EXPECT_EQ(new_calls(), 1);
	for (int i = 0; i < 3; i++)
		ASSERT_EQ(read_group(events, values), 0);
	EXPECT_EQ(new_calls(), 3);
	event_ioctl(events, PERF_EVENT_IOC_DISABLE, 0);
	ASSERT_EQ(read_group(events, values), 0);
	EXPECT_EQ(new_calls(), 1);

	EXPECT_GT(values[0], 0);
	for (int i = 0; i < QUEUING_EVENTS; i++)
		EXPECT_EQ(values[i] * rate(1, 8), values[0] * rate(1, 8 + 8 * i));
}

TEST_F(batch, mixed_group_costs_one_call_for_each_request)
{
	struct perf_event_attr software = {
		.size = sizeof(software),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.read_format = PERF_FORMAT_GROUP,
		.disabled = 1,
	};
	struct event leader = open_on_cpu0(software, -1);
	__u64 values[7];

	for (int offset = 8; offset <= 16; offset += 8) {
		open_on_cpu0(field(QUEUING, 1, offset, 8), leader.fd);
		open_on_cpu0(field(QUEUING, 2, offset, 8), leader.fd);
		open_on_cpu0(field(0xf0, OWN, offset, 8), leader.fd);
	}
	new_calls();
	event_ioctl(&leader, PERF_EVENT_IOC_ENABLE, 0);
	busy_us(10000);
	ASSERT_EQ(read_group(&leader, values), 0);
	EXPECT_EQ(new_calls(), 2 * 2);
	EXPECT_NEAR(values[0] / 1000, 10000, 2 * SLACK);
	EXPECT_NEAR(values[5] / rate(2, 16), 10000, 2 * SLACK);
}

TEST_F(batch, ungrouped_events_share_a_reply)
{
	struct event events[QUEUING_EVENTS];

	open_queuing(events, false);
	new_calls();
	for (int i = 0; i < QUEUING_EVENTS; i++)
		event_ioctl(&events[i], PERF_EVENT_IOC_ENABLE, 0);
	EXPECT_EQ(new_calls(), 1);
	/* Back to back: each round is fresh all the same. */
	for (int round = 0; round < 3; round++) {
		for (int i = 0; i < QUEUING_EVENTS; i++)
			event_count(&events[i]);
	}
	EXPECT_EQ(new_calls(), 3);
}

/* A reply has 50 elements of 80 bytes. The second reading leaves some partitions out. */
TEST_F(batch, consecutive_units_share_a_reply)
{
	static struct event events[300];
	static __u64 before[300];
	long long began;

	hwctl("gpci.partitions=300");
	for (int i = 0; i < 300; i++)
		events[i] = open_on_cpu0(field(QUEUING, 1 + i, 16, 8), -1);
	busy_us(6000);
	began = now_ns();
	for (int i = 0; i < 300; i++)
		before[i] = event_count(&events[i]);
	busy_us(2000000 - (now_ns() - began) / 1000);

	new_calls();
	/* Neighbours' rates differ by at least 0.3%, which is 6,000 microseconds here. */
	for (int i = 0; i < 300; i += 1 + i % 2)
		EXPECT_NEAR((event_count(&events[i]) - before[i]) / rate(1 + i, 16), 2000000,
			    2000 * slowdown());
	EXPECT_LE(new_calls(), 7 * slowdown());
}

TEST_F(batch, absent_unit_is_not_taken_from_a_neighbour)
{
	struct event first = open_on_cpu0(field(QUEUING, 1, 8, 8), -1);
	struct event second = open_on_cpu0(field(QUEUING, 2, 8, 8), -1);
	__u64 last = event_count(&second);

	/* The first's reply then has the third partition in the second's place. */
	hwctl("gpci.absent=2");
	for (int round = 0; round < 3; round++) {
		busy_us(6000);
		event_count(&first);
		EXPECT_EQ(event_count(&second), last);
	}

	open_on_cpu0(field(QUEUING, 4, 8, 8), -1);
	EXPECT_EQ(event_errno(field(QUEUING, 5, 8, 8), -1, 0), EINVAL);
}

TEST_F(batch, shared_reply_is_at_most_5_ms_old)
{
	struct event first = open_on_cpu0(queuing(0), -1), second = open_on_cpu0(queuing(0), -1);

	for (int us = 4000; us <= 6000; us += 2000) {
		long long lead = -watch_start(&first).count;

		lead += event_count(&second);
		event_count(&first);
		busy_us(us);
		lead = (long long)event_count(&second) - lead;
		/* That is the first's count at the time of the second's reply. */
		lead = (long long)watch_start(&first).count - lead;
		EXPECT_NEAR(lead / (long long)rate(1, 8), us < 5000 ? us : 0, 2 * SLACK);
	}
}

TEST_F(batch, grouped_and_ungrouped_readers_interleave)
{
	struct event group[QUEUING_EVENTS], a = open_on_cpu0(queuing(0), -1);
	struct event b = open_on_cpu0(queuing(0), -1);
	__u64 values[QUEUING_EVENTS], last[3] = {};
	long long group_read_at = 0;
	int group_reads = 0;

	open_queuing(group, true);
	event_ioctl(group, PERF_EVENT_IOC_ENABLE, 0);
	new_calls();
	srand(6);
	for (int i = 0; i < 600; i++) {
		int who = rand() % 3;
		long long now;

		busy_us(20 + rand() % 1000);
		now = now_ns();
		if (who)
			values[0] = event_count(who == 1 ? &a : &b);
		else
			ASSERT_EQ(read_group(group, values), 0);
		ASSERT_GT(values[0], last[who]);
		if (!who && group_reads++)
			ASSERT_LE(llabs((long long)((values[0] - last[0]) / rate(1, 8)) -
					(now - group_read_at) / 1000), 2 * SLACK);
		if (!who)
			group_read_at = now;
		last[who] = values[0];
	}
	EXPECT_LT(new_calls(), 500);
}

TEST_F(batch, failures_are_not_shared)
{
	struct event first = open_on_cpu0(queuing(0), -1), second = open_on_cpu0(queuing(1), -1);

	hwctl("gpci.fail=hardware");
	busy_us(6000);
	new_calls();
	event_count(&first);
	event_count(&second);
	EXPECT_EQ(new_calls(), 2);
}

TEST_F_TIMEOUT(batch, unread_events_share_one_call_in_three_seconds, 600)
{
	struct event events[QUEUING_EVENTS];

	open_queuing(events, false);
	for (int i = 0; i < QUEUING_EVENTS; i++)
		event_ioctl(&events[i], PERF_EVENT_IOC_ENABLE, 0);
	new_calls();
	sleep(32);
	EXPECT_EQ(new_calls(), 10);

	write_text(PMU "interface/poll_ms", "0");
	sleep(32);
	write_text(PMU "interface/poll_ms", "3000");
	EXPECT_LE(new_calls(), 1);
}

int main(int argc, char **argv)
{
	system_prepare();
	return test_harness_run(argc, argv);
}
