// SPDX-License-Identifier: GPL-2.0
/*
 * What can be opened, by whom, and how sessions share a GPU
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "common.h"
#include "kselftest_harness.h"

FIXTURE(abi) {};
FIXTURE_SETUP(abi) { sleep_ns(SETTLE_NS); }
FIXTURE_TEARDOWN(abi) { pc_restore(); }

GPU_TEST(abi, caps_describe_the_gpu)
{
	EXPECT_EQ(cu_count(), hwctl_number("pc.units"));
	EXPECT_EQ(read_number(PMU "caps/wave_slots"), hwctl_number("pc.slots"));
	EXPECT_STREQ(first_line(PMU "caps/generation"), strtok(hwctl("pc.generation"), "\n"));
	EXPECT_STREQ(first_line(PMU "caps/methods"), "wave_read");
	EXPECT_EQ(refusal(counting(METHOD(GPU_PC_HOST_TRAP))), EOPNOTSUPP);
	EXPECT_EQ(refusal(counting(METHOD(GPU_PC_WAVE_READ))), 0);
}

GPU_TEST(abi, bad_encodings_are_refused)
{
	static const __u64 bad[] = { OUTCOMES, 15, METHOD(2), METHOD(15), 1 << 8, 1 << 15 };
	struct perf_event_attr attr = counting(SAMPLES);

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(refusal(counting(bad[i])), EINVAL)
			TH_LOG("config %#llx", bad[i]);
	}
	EXPECT_EQ(event_errno(attr, 0, -1), EINVAL);
	attr.config1 = 1ULL << 32;
	EXPECT_EQ(refusal(attr), EINVAL);
	attr.config1 = 30000;
	EXPECT_EQ(refusal(attr), ESRCH);
	EXPECT_EQ(refusal(counting(SAMPLES | NO_CGROUP)), ESRCH);

	/* A probe that came to nothing has no process and no PC. */
	EXPECT_EQ(refusal(counting(EMPTY | ROOT_CGROUP)), EINVAL);
	attr = counting(EMPTY);
	attr.config1 = getpid();
	EXPECT_EQ(refusal(attr), EINVAL);
	attr = sampling(0);
	attr.config = JUNK;
	EXPECT_EQ(refusal(attr), EINVAL);
}

/* Perf locks the leader's context, which kthreadd needs to start the sampler's thread. */
GPU_TEST(abi, a_group_on_kthreadd_is_refused_without_a_deadlock)
{
	struct perf_event_attr dummy = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
	};
	struct event leader = event_open_in(dummy, 2, 0, -1);

	EXPECT_EQ(event_errno_in(counting(SAMPLES), -1, 0, leader.fd), EINVAL);
}

GPU_TEST(abi, an_ordinary_user_is_refused)
{
	EXPECT_EQ(refusal_to_nobody(sampling(0), "1"), EACCES);
	EXPECT_EQ(refusal_to_nobody(sampling(0), "0"), 0);
}

FIXTURE(session) {};
FIXTURE_SETUP(session) { sleep_ns(SETTLE_NS); }
FIXTURE_TEARDOWN(session) { pc_restore(); }

GPU_TEST(session, interval_0_is_the_default)
{
	long usual = read_number(PMU "caps/default_interval");
	long long reads = hwctl_number("pc.reads");
	struct perf_event_attr attr = every(SAMPLES, 0);
	struct event event;

	attr.disabled = 1;
	event = open_on_gpu(attr);
	EXPECT_EQ(session_number("interval"), usual);
	event_ioctl(&event, PERF_EVENT_IOC_ENABLE, 0);
	sleep_ns(1000 * MS);
	event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);

	/* An idle GPU takes one read for a probe. */
	EXPECT_NEAR(hwctl_number("pc.reads") - reads, 8000, STEP);
}

GPU_TEST(session, interval_is_honoured_or_refused)
{
	__u64 least = read_number(PMU "caps/min_interval");
	__u64 most = read_number(PMU "caps/max_interval");
	const __u64 bad[] = { 1, least - 1, most + 1, (1ULL << 63) + least, -1ULL };
	const __u64 vast[] = { 1ULL << 32, (1ULL << 32) + least, most };

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(refusal(every(SAMPLES, bad[i])), EINVAL);
	EXPECT_EQ(refusal(every(SAMPLES, least)), 0);
	EXPECT_EQ(session_number("users"), 0);

	process_at(CODE);
	for (size_t i = 0; i < ARRAY_SIZE(vast); i++) {
		long long accesses = hwctl_number("pc.accesses");
		struct event event = open_on_gpu(every(SAMPLES, vast[i]));

		EXPECT_EQ(session_number("interval"), vast[i]);
		sleep_ns(100 * MS);
		EXPECT_EQ(event_count(&event), 0);
		EXPECT_EQ(hwctl_number("pc.accesses"), accesses);
		event_close(&event);
	}
}

GPU_TEST(session, the_first_fixes_the_interval)
{
	struct event first = open_on_gpu(every(SAMPLES, 5000)), second;

	EXPECT_EQ(refusal(every(SAMPLES, 5001)), EBUSY);
	EXPECT_EQ(refusal(every(SAMPLES, (1ULL << 32) + 5000)), EBUSY);
	EXPECT_EQ(refusal(every(JUNK, 5000)), 0);
	EXPECT_EQ(session_number("users"), 1);

	second = count(SAMPLES);
	event_close(&first);
	EXPECT_EQ(session_number("interval"), 5000);
	event_close(&second);
	EXPECT_EQ(session_number("interval"), 0);
	EXPECT_EQ(refusal(every(SAMPLES, 5001)), 0);
}

GPU_TEST(session, users_and_active_are_counted)
{
	struct perf_event_attr attr = counting(SAMPLES);
	long long accesses = hwctl_number("pc.accesses");
	struct event events[2];

	attr.disabled = 1;
	for (int i = 0; i < 2; i++)
		events[i] = open_on_gpu(attr);
	sleep_ns(50 * MS);
	EXPECT_EQ(session_number("users"), 2);
	EXPECT_EQ(session_number("active"), 0);
	EXPECT_EQ(hwctl_number("pc.accesses"), accesses);

	/* A second start or stop changes nothing. */
	for (int i = 0; i < 4; i++) {
		event_ioctl(&events[i / 2], PERF_EVENT_IOC_ENABLE, 0);
		EXPECT_EQ(session_number("active"), i / 2 + 1);
	}
	for (int i = 0; i < 2; i++) {
		event_ioctl(&events[0], PERF_EVENT_IOC_DISABLE, 0);
		EXPECT_EQ(session_number("active"), 1);
	}
	event_close(&events[1]);
	EXPECT_EQ(session_number("users"), 1);
	EXPECT_EQ(session_number("active"), 0);
}

GPU_TEST(session, a_killed_user_leaves_nothing)
{
	long long accesses;

	process_at(CODE);
	if (!fork()) {
		open_on_gpu(sampling(BRISK_US));
		sleep_ns(10 * BRISK_NS);
		raise(SIGKILL);
	}
	wait(NULL);

	accesses = hwctl_number("pc.accesses");
	sleep_ns(50 * MS);
	EXPECT_EQ(hwctl_number("pc.accesses"), accesses);
	EXPECT_EQ(session_number("users"), 0);
	EXPECT_EQ(session_number("active"), 0);
}

int main(int argc, char **argv)
{
	pc_prepare();
	return test_harness_run(argc, argv);
}
