// SPDX-License-Identifier: GPL-2.0
/*
 * What only the test device can be made to do
 */
#include "common.h"
#include "kselftest_harness.h"

FIXTURE(device) {};
FIXTURE_SETUP(device) { sleep_ns(SETTLE_NS); }
FIXTURE_TEARDOWN(device) { pc_restore(); }

GPU_TEST(device, bad_work_is_refused_and_changes_nothing)
{
	static const struct qemu_gpu_pc_range bad[] = {
		{ 2, 4, 1 }, { 0, 0, 1 }, { 0, 6, 1 }, { 0, 4, 0 }, { (1ULL << 48) - 4, 8, 1 },
		{ -4ULL, 8, 1 },
	};
	int fd = device_waves_at(CODE);

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		struct qemu_gpu_pc_work work = { (unsigned long)&bad[i], 1 };

		EXPECT_EQ(ioctl(fd, QEMU_GPU_PC_RUN, &work) ? errno : 0, EINVAL);
	}
	EXPECT_GT(watch(32).of[SAMPLES], 0);
}

GPU_TEST(device, graphics_vmids_have_owners_too)
{
	const struct sample *sample;
	long long samples = 0;
	struct event event;
	pid_t pids[2];

	set_key("graphics", "on");
	set_key("vmid-reuse", "30");
	for (int i = 0; i < 2; i++)
		pids[i] = process_at(CODE + i * CODE_SIZE);
	event = open_on_gpu(sampling(BRISK_US));
	sleep_ns(PROBES_NS(5000));
	for (; (sample = next_sample(&event, NULL)); samples++) {
		ASSERT_LT(sample->wave.vmid, 3);
		ASSERT_EQ(sample->pid, pids[!lies_at(sample, CODE)]);
	}
	EXPECT_GT(samples, 2500);
}

GPU_TEST(device, a_reset_is_told_from_a_loss_of_the_device)
{
	struct outcomes seen;

	set_key("reset", "on");
	seen = watch(320);
	EXPECT_NEAR(seen.all, seen.due, 2 * STEP);
	EXPECT_EQ(seen.of[LOST], seen.all);
	set_key("reset", "off");
	set_key("vanish", "on");
	seen = watch(320);
	EXPECT_NEAR(seen.all, seen.due, 2 * STEP);
	EXPECT_EQ(seen.of[JUNK], seen.all);
}

GPU_TEST(device, sampling_goes_on_after_a_reset)
{
	struct event event = open_on_gpu(every(SAMPLES, BRISK_US));

	device_waves_at(CODE);
	set_key_later(10 * BRISK_NS, 10 * BRISK_NS, "pc.reset=on");
	sleep_ns(30 * BRISK_NS);
	event_ioctl(&event, PERF_EVENT_IOC_RESET, 0);
	sleep_ns(10 * BRISK_NS);
	EXPECT_EQ(event_count(&event), 0);
	device_waves_at(CODE);
	sleep_ns(10 * BRISK_NS);
	EXPECT_GT(event_count(&event), 6 * cu_count());
}

FIXTURE(going) {};
FIXTURE_VARIANT(going) { void (*go)(void); void (*come)(void); bool with_waves; };
FIXTURE_VARIANT_ADD(going, unbind) { unbind, bind_again, true };
FIXTURE_VARIANT_ADD(going, unplug) { unplug, plug, true };
FIXTURE_VARIANT_ADD(going, vanish) { fall_off, reappear, true };
FIXTURE_VARIANT_ADD(going, rmmod) { unload, load, false };
FIXTURE_SETUP(going) {}
FIXTURE_TEARDOWN(going) { pc_restore(); }

GPU_TEST(going, counts_freeze_and_the_name_stays)
{
	struct event old = count(SAMPLES);
	long type = read_number(PMU "type");
	int fd = device_waves_at(CODE);
	long long frozen, accesses;

	sleep_ns(20 * MS);
	if (!variant->with_waves)
		close(fd);
	variant->go();

	accesses = hwctl_number("pc.accesses");
	frozen = event_count(&old);
	EXPECT_GT(frozen, 0);
	event_ioctl(&old, PERF_EVENT_IOC_DISABLE, 0);
	event_ioctl(&old, PERF_EVENT_IOC_ENABLE, 0);
	EXPECT_EQ(event_errno(counting(SAMPLES), -1, 0), ENODEV);
	sleep_ns(20 * MS);
	EXPECT_EQ(hwctl_number("pc.accesses"), accesses);
	if (variant->with_waves)
		EXPECT_EQ(ioctl(fd, QEMU_GPU_PC_STOP) ? errno : 0, ENODEV);

	/* The old event no longer fixes the interval. */
	variant->come();
	EXPECT_EQ(read_number(PMU "type"), type);
	device_waves_at(CODE);
	EXPECT_GT(watch(160).of[SAMPLES], 0);
	EXPECT_EQ(event_count(&old), frozen);
	event_close(&old);
	EXPECT_EQ(session_number("users"), 0);
}

int main(int argc, char **argv)
{
	pc_prepare();
	return test_harness_run(argc, argv);
}
