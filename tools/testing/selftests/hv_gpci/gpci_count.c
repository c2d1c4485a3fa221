// SPDX-License-Identifier: GPL-2.0
/*
 * Counts stay right when things go wrong. It needs two CPUs.
 */
#include "common.h"
#include "kselftest_harness.h"

#define FAILED_READS	PMU "interface/failed_reads"

FIXTURE(count) {};
FIXTURE_SETUP(count) {}
FIXTURE_TEARDOWN(count) { reset_model(); }

TEST_F(count, failure_adds_nothing_and_is_made_up_for)
{
	static const char * const faults[][2] = {
		{ "gpci.fail=authority", "gpci.fail=none" },
		{ "gpci.fail=hardware", "gpci.fail=none" },
		{ "gpci.reply=overcount", "gpci.reply=good" },
		{ "gpci.absent=1", "gpci.absent=65535" },
	};
	struct event event = open_on_cpu0(queuing(0), -1);

	for (int i = 0; i < ARRAY_SIZE(faults); i++) {
		long failures = read_number(FAILED_READS);
		struct watch watch = watch_start(&event);

		hwctl(faults[i][0]);
		busy_us(5000);
		EXPECT_EQ(event_count(&event), watch.count);
		EXPECT_EQ(read_number(FAILED_READS), failures + 1);
		hwctl(faults[i][1]);
		EXPECT_NEAR(watch_error(&watch, rate(1, 8)), 0, SLACK);
	}
}

TEST_F(count, failure_at_enable_does_not_inflate)
{
	struct perf_event_attr attr = queuing(0);
	struct { __u64 count, lost; } value;
	struct event event;

	attr.disabled = 1;
	attr.read_format = PERF_FORMAT_LOST;
	event = open_on_cpu0(attr, -1);
	hwctl("gpci.fail=hardware");
	event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0);
	hwctl("gpci.fail=none");
	ASSERT_EQ(read(event.fd, &value, sizeof(value)), sizeof(value));
	EXPECT_EQ(value.count, 0);
	EXPECT_EQ(value.lost, 1);
	busy_us(10000);
	ASSERT_EQ(read(event.fd, &value, sizeof(value)), sizeof(value));
	EXPECT_NEAR(value.count / rate(1, 8), 10000, SLACK);
}

TEST_F(count, group_read_fails)
{
	struct event events[QUEUING_EVENTS];
	__u64 values[QUEUING_EVENTS];

	open_queuing(events, true);
	event_ioctl(events, PERF_EVENT_IOC_ENABLE, 0);
	hwctl("gpci.fail=authority");
	EXPECT_EQ(read_group(events, values), EPERM);
	hwctl("gpci.fail=hardware");
	EXPECT_EQ(read_group(events, values), EIO);
	hwctl("gpci.fail=none");
	EXPECT_EQ(read_group(events, values), 0);
}

TEST_F(count, disabled_time_is_left_out)
{
	struct event event = open_on_cpu0(queuing(0), -1);

	for (int i = 0; i < 3; i++) {
		busy_us(10000);
		event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);
		busy_us(2000);
		event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0);
	}
	EXPECT_NEAR(event_count(&event) / rate(1, 8), 30000, 10 * SLACK);
}

TEST_F(count, gauge_is_a_level_on_request)
{
	struct perf_event_attr attr = field(0x91, 3, 20, 4);
	struct event growth = open_on_cpu0(attr, -1), level;

	attr.config2 = LEVEL;
	level = open_on_cpu0(attr, -1);
	EXPECT_EQ(event_count(&level), 3903);
	hwctl("gpci.value=0x91:3:20:2100");
	EXPECT_EQ(watch_start(&level).count, 2100);
	EXPECT_EQ(event_count(&growth), 0);
	hwctl("gpci.value=0x91:3:20:2150");
	EXPECT_EQ(watch_start(&growth).count, 50);
	EXPECT_EQ(event_count(&level), 2150);
	hwctl("gpci.fail=hardware");
	EXPECT_EQ(watch_start(&level).count, 0);
	hwctl("gpci.fail=none");
	EXPECT_EQ(event_count(&level), 2150);
}

TEST_F(count, narrow_field_wraps)
{
	/* The low three bytes wrap every 164 ms. */
	struct event event = open_on_cpu0(field(QUEUING, 1, 8 + 5, 3), -1);
	struct watch watch = watch_start(&event);

	for (int i = 0; i < 5; i++) {
		busy_us(90000);
		event_count(&event);
	}
	EXPECT_NEAR(watch_error(&watch, rate(1, 8)), 0, SLACK);
}

TEST_F_TIMEOUT(count, narrow_field_wraps_unread, 600)
{
	/* The low four bytes wrap every 42 s. */
	struct event event = open_on_cpu0(field(QUEUING, 1, 8 + 4, 4), -1);
	struct watch watch = watch_start(&event);

	sleep(100);
	EXPECT_NEAR(watch_error(&watch, rate(1, 8)), 0, SLACK);
}

TEST_F_TIMEOUT(count, failure_at_the_end_loses_only_seconds, 600)
{
	struct event event = open_on_cpu0(queuing(0), -1);
	long long start = now_ns(), counted_ms;

	sleep(100);
	hwctl("gpci.fail=hardware");
	event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);
	counted_ms = event_count(&event) / rate(1, 8) / 1000;
	EXPECT_GT(counted_ms, 100000 - 3300);
	EXPECT_LT(counted_ms, (now_ns() - start) / 1000000);
	/* That is H_HARDWARE. */
	EXPECT_TRUE(kernel_logged("hv-gpci: request 0xe0, index 0x1 failed: hypervisor code -1,"));
}

TEST_F(count, second_cpu_is_refused)
{
	struct event event = event_open_in(queuing(0), -1, 1, -1);

	EXPECT_EQ(event_errno(queuing(0), -1, 0), EEXIST);
	EXPECT_EQ(event_errno(queuing(0), -1, 1), 0);
	EXPECT_EQ(event_errno(queuing(1), -1, 0), 0);
	event_close(&event);
	EXPECT_EQ(event_errno(queuing(0), -1, 0), 0);
}

static void migrate(void)
{
	write_text("/sys/kernel/mobility/migration", "1");
}

TEST_F(count, migration_adds_no_jump)
{
	static const char * const destinations[] = {
		"gpci.next-uptime=5", "gpci.next-uptime=900000000",
	};
	struct event event = open_on_cpu0(queuing(0), -1), other = open_on_cpu0(queuing(1), -1);

	hwctl("gpci.next-version=8");
	for (int i = 0; i < ARRAY_SIZE(destinations); i++) {
		struct watch watch, other_watch;
		long long ns;

		hwctl(destinations[i]);
		other_watch = watch_start(&other);
		watch = watch_start(&event);
		sleep(3);
		ns = -now_ns();
		migrate();
		ns += now_ns();
		sleep(3);
		/* Only the time of the migration itself may be missing. */
		EXPECT_LT(ns, 2500000000);
		EXPECT_NEAR(watch_error(&watch, rate(1, 8)), -ns / 2000, ns / 2000 + SLACK);
		EXPECT_NEAR(watch_error(&other_watch, rate(1, 16)), -ns / 2000, ns / 2000 + SLACK);
	}
}

TEST_F(count, backward_step_is_never_added)
{
	struct event event = open_on_cpu0(queuing(0), -1);
	struct watch watch = watch_start(&event);

	hwctl("gpci.uptime=5");
	EXPECT_EQ(event_count(&event), watch.count);
	watch = watch_start(&event);
	busy_us(10000);
	EXPECT_NEAR(watch_error(&watch, rate(1, 8)), 0, SLACK);
}

TEST_F(count, events_are_listed_anew)
{
	const char *retired = PMU "events/processor_core_utilization_purr_cycles";
	const char *recent = PMU "events/partition_instruction_count_and_time_time_collected";

	hwctl("gpci.next-version=6");
	migrate();
	EXPECT_EQ(access(retired, R_OK), 0);
	EXPECT_NE(access(recent, R_OK), 0);
	migrate();
	EXPECT_NE(access(retired, R_OK), 0);
	EXPECT_EQ(access(recent, R_OK), 0);
}

TEST_F(count, hotplug_loses_nothing)
{
	struct event on_0 = open_on_cpu0(queuing(0), -1);
	struct event on_1 = event_open_in(queuing(1), -1, 1, -1);
	struct watch watch_0 = watch_start(&on_0), watch_1 = watch_start(&on_1);

	EXPECT_EQ(read_number(PMU "cpumask"), 0);
	set_cpu_online(1, false);
	set_cpu_online(1, true);
	set_cpu_online(0, false);
	EXPECT_EQ(read_number(PMU "cpumask"), 1);
	set_cpu_online(0, true);
	set_cpu_online(1, false);
	EXPECT_EQ(read_number(PMU "cpumask"), 0);
	set_cpu_online(1, true);
	run_on_cpu(0);
	busy_us(10000);
	EXPECT_NEAR(watch_error(&watch_0, rate(1, 8)), 0, SLACK);
	EXPECT_NEAR(watch_error(&watch_1, rate(1, 16)), 0, SLACK);
}

TEST_F(count, own_processor_is_the_one_at_open)
{
	struct event event;
	struct watch watch;

	hwctl("gpci.processor=2");
	event = open_on_cpu0(field(0x10, OWN, 0, 8), -1);
	watch = watch_start(&event);
	hwctl("gpci.processor=7");
	EXPECT_NEAR(watch_error(&watch, rate(2, 0)), 0, SLACK);
}

TEST_F(count, without_privilege_a_change_of_processor_is_skipped)
{
	struct event event;
	struct watch watch;

	hwctl("gpci.privileged=off");
	event = open_on_cpu0(field(0x10, OWN, 0, 8), -1);
	watch = watch_start(&event);
	hwctl("gpci.processor=7");
	EXPECT_EQ(event_count(&event), watch.count);
	watch = watch_start(&event);
	busy_us(10000);
	EXPECT_NEAR(watch_error(&watch, rate(7, 0)), 0, SLACK);
}

int main(int argc, char **argv)
{
	system_prepare();
	return test_harness_run(argc, argv);
}
