// SPDX-License-Identifier: GPL-2.0
/*
 * What the samples say, and what becomes of the probes that give none
 */
#include "common.h"
#include "kselftest_harness.h"

/* Two processes have their code in one 4 GiB, and the third has the first's low half. */
#define PROCESSES 3
static const __u64 starts[PROCESSES] = { CODE, CODE + CODE_SIZE, CODE + (1ULL << 32) };

static void run_for(struct event *event, int rounds)
{
	event_ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
	sleep_ns(rounds * BRISK_NS + BRISK_NS / 2);
	event_ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
	/* The last traps are counted after the stop. */
	sleep_ns(BRISK_NS);
}

/* Those of the last round come too late to be written, and are reported lost. */
static long long late_samples(struct event *event)
{
	__u64 values[2];

	return read(event->fd, values, sizeof(values)) == sizeof(values) ? values[1] : -1;
}

static struct event open_disabled(__u64 method, pid_t pid)
{
	struct perf_event_attr attr = sampling(method, BRISK_US);

	attr.disabled = 1;
	attr.config1 = pid;
	attr.read_format = PERF_FORMAT_LOST;
	return open_on_gpu(attr);
}

FIXTURE(samples) {};
FIXTURE_VARIANT(samples) { __u64 method; };
FIXTURE_VARIANT_ADD(samples, wave_read) { WAVE_READ };
FIXTURE_VARIANT_ADD(samples, host_trap) { HOST_TRAP };
FIXTURE_SETUP(samples) { sleep_ns(SETTLE_NS); }
FIXTURE_TEARDOWN(samples) { restore_gpu(); }

GPU_TEST(samples, have_pc_process_time_and_place)
{
	pid_t pid = process_at(CODE);
	struct event event = open_disabled(variant->method, 0);
	long long began = raw_ns(), ended, samples = 0, last = 0;
	int late = variant->method == HOST_TRAP;
	const struct sample *sample;

	run_for(&event, 20);
	ended = raw_ns();
	while ((sample = next_sample(&event, NULL))) {
		const struct gpu_pc_wave *wave = &sample->wave;
		__u64 place[] = { wave->engine, wave->array, wave->cu, wave->simd, wave->slot };

		ASSERT_TRUE(lies_at(sample, CODE));
		ASSERT_EQ(sample->header.misc, PERF_RECORD_MISC_USER);
		ASSERT_EQ(sample->pid, pid);
		ASSERT_GE(sample->time, began + BRISK_NS);
		ASSERT_LE(sample->time, ended);
		ASSERT_EQ(METHOD(wave->method), variant->method);
		/* The model puts the place into HW_ID, in gfx9's layout. */
		ASSERT_EQ(wave->hw_id & 0xf0ff3f, wave->vmid << 20 | place[0] << 13 |
			  place[1] << 12 | place[2] << 8 | place[3] << 4 | place[4]);
		ASSERT_EQ(sample->addr, place[0] << 32 | place[1] << 24 | place[2] << 16 |
			  place[3] << 8 | place[4]);
		last = sample->time;
		samples++;
	}
	EXPECT_NEAR(last, began + (20 - late) * BRISK_NS, BRISK_NS / 2);
	EXPECT_LE(late_samples(&event), late * cu_count());
	EXPECT_NEAR(samples + late_samples(&event), 18 * cu_count(), cu_count());
	kill_process(pid);
}

/* Check that each round of samples is of the next slot. Return how many rounds there were. */
static int follow_cursor(struct __test_metadata *_metadata, struct event *event)
{
	int slots = read_number(PMU "caps/wave_slots"), samples = 0;
	const struct sample *sample;
	__u64 before = 0;

	for (; (sample = next_sample(event, NULL)); samples++) {
		int round = samples / cu_count();

		ASSERT_EQ(sample->wave.slot, round % slots);
		ASSERT_EQ(sample->wave.simd, round / slots % 4);
		/* So no compute unit comes twice, and none is left out. */
		if (samples % cu_count())
			ASSERT_GT(sample->addr, before);
		before = sample->addr;
	}
	EXPECT_EQ(samples % cu_count(), 0);
	return samples / cu_count();
}

GPU_TEST(samples, round_robin_is_reset_by_the_last_stop_alone)
{
	struct event event = open_disabled(variant->method, 0);
	struct event other = open_disabled(variant->method, 0);
	int late = variant->method == HOST_TRAP;

	set_key("occupancy", "100");
	waves_at(CODE);
	run_for(&event, 45);
	EXPECT_EQ(follow_cursor(_metadata, &event), 45 - late);
	EXPECT_EQ(late_samples(&event), late * cu_count());
	run_for(&event, 5);
	EXPECT_GE(follow_cursor(_metadata, &event), 5 - late);

	event_ioctl(&other, PERF_EVENT_IOC_ENABLE, 0);
	run_for(&event, 5);
	run_for(&event, 5);
	event_ioctl(&other, PERF_EVENT_IOC_DISABLE, 0);
	sleep_ns(BRISK_NS);
	EXPECT_GE(follow_cursor(_metadata, &other), 12);
}

/* Return the number of samples, which must all be their own process's. */
static long long check_owners(struct __test_metadata *_metadata, __u64 method, int rounds)
{
	struct event event = open_disabled(method, 0);
	long long samples[PROCESSES] = {}, all = 0;
	const struct sample *sample;
	pid_t pids[PROCESSES];
	int i;

	for (i = 0; i < PROCESSES; i++)
		pids[i] = process_at(starts[i]);
	run_for(&event, rounds);

	for (; (sample = next_sample(&event, NULL)); all++) {
		for (i = 0; i < PROCESSES && sample->pid != pids[i]; i++)
			;
		ASSERT_LT(i, PROCESSES);
		ASSERT_TRUE(lies_at(sample, starts[i]))
			TH_LOG("process %d has the PC %#llx", i, sample->ip);
		samples[i]++;
	}
	for (i = 0; i < PROCESSES; i++) {
		EXPECT_NEAR(samples[i], all / PROCESSES, all / 10);
		kill_process(pids[i]);
	}
	event_close(&event);
	return all;
}

GPU_TEST(samples, never_join_one_pid_to_anothers_pc)
{
	set_key("slot-reuse", "30");
	set_key("vmid-reuse", "30");
	EXPECT_GT(check_owners(_metadata, variant->method, 600), 200 * cu_count());
	/* They now have to take turns. */
	set_key("vmids", "1");
	EXPECT_GT(check_owners(_metadata, variant->method, 600), 200 * cu_count());
}

GPU_TEST(samples, graphics_vmids_have_owners_too)
{
	set_key("graphics", "on");
	set_key("vmid-reuse", "30");
	EXPECT_GT(check_owners(_metadata, variant->method, 300), 100 * cu_count());
}

GPU_TEST(samples, junk_and_all_ones_never_get_in)
{
	set_key("junk", "30");
	set_key("ones", "5");
	EXPECT_GT(check_owners(_metadata, variant->method, 600), 30 * cu_count());
}

GPU_TEST(samples, pid_filter_takes_one_process)
{
	pid_t wanted = process_at(CODE), other = process_at(starts[1]);
	struct event event = open_disabled(variant->method, wanted);
	const struct sample *sample;
	long long samples = 0;

	run_for(&event, 100);
	for (; (sample = next_sample(&event, NULL)); samples++)
		ASSERT_TRUE(sample->pid == wanted && lies_at(sample, CODE));
	EXPECT_NEAR(samples, 45 * cu_count(), 6 * cu_count());
	kill_process(wanted);
	kill_process(other);
}

FIXTURE(probes) {};
FIXTURE_VARIANT(probes) { __u64 method; };
FIXTURE_VARIANT_ADD(probes, wave_read) { WAVE_READ };
FIXTURE_VARIANT_ADD(probes, host_trap) { HOST_TRAP };
FIXTURE_SETUP(probes) { sleep_ns(SETTLE_NS); }
FIXTURE_TEARDOWN(probes) { restore_gpu(); }

GPU_TEST(probes, each_has_one_outcome)
{
	struct outcomes seen;

	set_key("occupancy", "70");
	waves_at(CODE);
	seen = watch(variant->method, BRISK_US, 300);
	/* That a trap found nothing is known only in the next round. */
	EXPECT_NEAR(seen.all, seen.due, variant->method == HOST_TRAP ? cu_count() : 0);
	EXPECT_NEAR(seen.of[SAMPLES], seen.due * 70 / 100, seen.due / 40);
	EXPECT_EQ(seen.of[SAMPLES] + seen.of[EMPTY], seen.all);
}

GPU_TEST(probes, a_busy_cpu_costs_no_round)
{
	struct event lost;

	waves_at(CODE);
	lost = open_on_gpu(every(variant->method | LOST, BRISK_US));
	time_to_spin(100 * MS);
	EXPECT_EQ(event_count(&lost), 0);
}

static void expect_only(struct __test_metadata *_metadata, __u64 method, int outcome)
{
	struct outcomes seen = watch(method, BRISK_US, 20);

	EXPECT_NEAR(seen.all, seen.due, cu_count());
	EXPECT_EQ(seen.of[outcome], seen.all) TH_LOG("outcome %d", outcome);
}

GPU_TEST(probes, idle_is_told_from_broken)
{
	expect_only(_metadata, variant->method, EMPTY);
	set_key("reset", "on");
	expect_only(_metadata, variant->method, LOST);
	set_key("reset", "off");
	set_key("vanish", "on");
	expect_only(_metadata, variant->method, JUNK);
	set_key("vanish", "off");
	set_key("junk", "100");
	expect_only(_metadata, variant->method, JUNK);
}

GPU_TEST(probes, sampling_goes_on_after_a_reset)
{
	struct event event = open_on_gpu(every(variant->method, BRISK_US));

	waves_at(CODE);
	set_key_later(10 * BRISK_NS, 10 * BRISK_NS, "pc.reset=on");
	sleep_ns(30 * BRISK_NS);
	event_ioctl(&event, PERF_EVENT_IOC_RESET, 0);
	sleep_ns(10 * BRISK_NS);
	EXPECT_EQ(event_count(&event), 0);
	waves_at(CODE);
	sleep_ns(10 * BRISK_NS);
	EXPECT_GT(event_count(&event), 6 * cu_count());
}

FIXTURE(wave_read) {};
FIXTURE_SETUP(wave_read) { sleep_ns(SETTLE_NS); }
FIXTURE_TEARDOWN(wave_read) { restore_gpu(); }

GPU_TEST(wave_read, torn_and_ownerless_are_counted)
{
	pid_t other = process_at(starts[1]);
	struct outcomes seen;

	waves_at(CODE);
	set_key("occupancy", "100");
	set_key("ownerless", "25");
	seen = watch(WAVE_READ, BRISK_US, 300);
	EXPECT_NEAR(seen.of[OWNERLESS], seen.due / 4, seen.due / 40);
	EXPECT_EQ(seen.of[SAMPLES] + seen.of[OWNERLESS], seen.due);

	/* A new VMID shows only if it comes between the two reads of the mapping: 4 gaps in 8. */
	set_key("ownerless", "0");
	set_key("vmid-reuse", "100");
	seen = watch(WAVE_READ, BRISK_US, 300);
	EXPECT_NEAR(seen.of[TORN], seen.due / 2, seen.due / 20);
	EXPECT_EQ(seen.all, seen.due);
	kill_process(other);
}

GPU_TEST(wave_read, sends_no_command_and_reads_little)
{
	long long commands = hwctl_number("pc.commands"), reads;
	struct outcomes seen;

	waves_at(CODE);
	reads = hwctl_number("pc.reads");
	seen = watch(WAVE_READ, BRISK_US, 100);
	EXPECT_GT(seen.of[EMPTY], 0);
	EXPECT_LE(hwctl_number("pc.reads") - reads, 10 * seen.of[SAMPLES] + seen.of[EMPTY]);
	EXPECT_EQ(hwctl_number("pc.commands"), commands);
	EXPECT_EQ(hwctl_number("pc.selector"), BROADCAST);
}

/* Under icount, time is a count of instructions. */
GPU_TEST(wave_read, keeps_to_its_share_of_the_cpu)
{
	long least = read_number(PMU "caps/min_interval");
	long long alone = time_to_spin(300 * MS), shared;
	struct event event, lost;

	waves_at(CODE);
	event = open_on_gpu(sampling(WAVE_READ, least));
	lost = count(LOST);
	overwrite_ring(&event);
	shared = time_to_spin(300 * MS);

	/* What it is not charged for is the timer's interrupt, and the switch to it. */
	EXPECT_LT(100 * (shared - alone) / shared, read_number(PMU "caps/max_cpu_percent") + 8);
	EXPECT_GT(event_count(&lost), 0);
	EXPECT_GT(event_count(&event), 0);
}

int main(int argc, char **argv)
{
	system_prepare();
	return test_harness_run(argc, argv);
}
