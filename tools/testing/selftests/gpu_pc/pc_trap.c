// SPDX-License-Identifier: GPL-2.0
/*
 * The method host_trap, with traps that are slow or go wrong
 */
#include "common.h"
#include "kselftest_harness.h"

FIXTURE(trap) {};
FIXTURE_SETUP(trap) { sleep_ns(SETTLE_NS); }
FIXTURE_TEARDOWN(trap) { restore_gpu(); }

GPU_TEST(trap, only_wanted_processes_are_flagged)
{
	pid_t wanted = process_at(CODE), other = process_at(CODE), late;
	struct event one = count_for(HOST_TRAP, wanted), all;

	sleep_ns(MS);
	EXPECT_EQ(hwctl_number("pc.flagged"), 1);
	all = count(HOST_TRAP);
	late = process_at(CODE);
	sleep_ns(MS);
	EXPECT_EQ(hwctl_number("pc.flagged"), 3);

	/* This stop is not the last. */
	event_ioctl(&all, PERF_EVENT_IOC_DISABLE, 0);
	sleep_ns(MS);
	EXPECT_EQ(hwctl_number("pc.flagged"), 1);
	event_ioctl(&one, PERF_EVENT_IOC_DISABLE, 0);
	sleep_ns(MS);
	EXPECT_EQ(hwctl_number("pc.flagged"), 0);
	kill_process(wanted);
	kill_process(other);
	kill_process(late);
}

GPU_TEST(trap, no_command_while_one_is_pending)
{
	long long commands = hwctl_number("pc.commands");
	struct outcomes seen;

	set_key("occupancy", "100");
	set_key("trap-ns", "%lld", BRISK_NS * 7 / 2);
	waves_at(CODE);
	seen = watch(HOST_TRAP, BRISK_US, 100);
	EXPECT_EQ(hwctl_number("pc.commands") - commands, 25);
	EXPECT_EQ(seen.of[LOST], 75 * cu_count());
	EXPECT_NEAR(seen.of[SAMPLES], 25 * cu_count(), cu_count());
}

GPU_TEST(trap, override_is_cleared_and_is_no_obstacle)
{
	long long commands = hwctl_number("pc.commands");
	struct outcomes seen;

	set_key("override", "100");
	waves_at(CODE);
	seen = watch(HOST_TRAP, BRISK_US, 20);
	EXPECT_EQ(seen.of[LOST], 0);
	EXPECT_EQ(hwctl_number("pc.commands") - commands, 20);

	/* An override that was left standing would hide these pending traps. */
	set_key("override", "0");
	set_key("trap-ns", "%lld", BRISK_NS * 3 / 2);
	EXPECT_EQ(watch(HOST_TRAP, BRISK_US, 20).of[LOST], 10 * cu_count());
}

GPU_TEST(trap, slow_handlers_lose_no_sample)
{
	struct event event = open_on_gpu(sampling(HOST_TRAP, BRISK_US));
	long long handled, samples = 0;
	const struct sample *sample;

	set_key("handler-ns", "%lld", BRISK_NS * 9 / 2);
	handled = hwctl_number("pc.handled");
	waves_at(CODE);
	sleep_ns(100 * BRISK_NS + BRISK_NS / 2);
	event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);
	sleep_ns(10 * BRISK_NS);

	for (; (sample = next_sample(&event, NULL)); samples++)
		ASSERT_TRUE(lies_at(sample, CODE));
	EXPECT_GT(samples, 80 * cu_count());
	/* Those that were in flight at the stop are counted, but can no longer be written. */
	EXPECT_EQ(event_count(&event), hwctl_number("pc.handled") - handled);
	EXPECT_LE(event_count(&event) - samples, 11 * cu_count());
}

GPU_TEST(trap, stop_waits_for_traps_in_flight)
{
	struct event event;
	long long began;

	set_key("handler-ns", "%lld", 500 * MS);
	waves_at(CODE);
	began = raw_ns();
	event = open_on_gpu(every(HOST_TRAP, BRISK_US));
	sleep_ns(3 * BRISK_NS);
	event_close(&event);
	EXPECT_GT(raw_ns() - began, 500 * MS);
	EXPECT_EQ(hwctl_number("pc.in-handler"), 0);
}

GPU_TEST(trap, an_exit_takes_the_last_samples_along)
{
	struct event event = open_on_gpu(every(HOST_TRAP, BRISK_US));
	long long handled = hwctl_number("pc.handled");
	pid_t pid = process_at(CODE);

	sleep_ns(5 * BRISK_NS);
	kill_process(pid);
	EXPECT_GT(event_count(&event), 0);
	EXPECT_EQ(event_count(&event), hwctl_number("pc.handled") - handled);
}

GPU_TEST(trap, waves_killed_in_the_handler_are_reported_lost)
{
	struct qemu_gpu_pc_range range = { CODE, CODE_SIZE, 1 };
	struct qemu_gpu_pc_work work = { (unsigned long)&range, 1 };
	long long handled = hwctl_number("pc.handled"), samples = 0, dropped = 0;
	struct event event;
	int fd;

	set_key("handler-ns", "%lld", 5 * BRISK_NS);
	fd = waves_at(CODE);
	set_key_later(30 * BRISK_NS + 20 * MS, BRISK_NS, "pc.reset=on");
	event = open_on_gpu(sampling(HOST_TRAP, BRISK_US));
	sleep_ns(40 * BRISK_NS + 300 * MS);

	/* The same buffer has to serve again. */
	ASSERT_EQ(ioctl(fd, QEMU_GPU_PC_RUN, &work), 0);
	sleep_ns(20 * BRISK_NS);
	close(fd);
	event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);
	while (next_sample(&event, &dropped))
		samples++;
	EXPECT_GT(dropped, 0);
	EXPECT_LE(dropped, 11 * cu_count());
	EXPECT_EQ(samples + dropped, hwctl_number("pc.handled") - handled);
}

GPU_TEST(trap, wave_read_marks_waves_in_the_handler)
{
	long long marked = 0, samples = 0;
	const struct sample *sample;
	struct event event;

	set_key("handler-ns", "%lld", 10 * BRISK_NS);
	waves_at(CODE);
	open_on_gpu(every(HOST_TRAP, BRISK_US));
	event = open_on_gpu(sampling(WAVE_READ, 2 * BRISK_US));
	sleep_ns(128 * BRISK_NS);
	for (; (sample = next_sample(&event, NULL)); samples++) {
		bool in_trap = sample->wave.flags & GPU_PC_WAVE_IN_TRAP;

		ASSERT_NE(in_trap, lies_at(sample, CODE));
		marked += in_trap;
	}
	EXPECT_GT(marked, 0);
	EXPECT_LT(marked, samples);
}

int main(int argc, char **argv)
{
	system_prepare();
	return test_harness_run(argc, argv);
}
