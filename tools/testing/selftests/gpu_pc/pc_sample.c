// SPDX-License-Identifier: GPL-2.0
/*
 * What the samples say, and what becomes of the probes that give none
 */
#include "common.h"
#include "kselftest_harness.h"

/* Two processes have their code in one 4 GiB, and the third has the first's low half. */
#define PROCESSES 3
static const __u64 starts[PROCESSES] = { CODE, CODE + CODE_SIZE, CODE + (1ULL << 32) };

static void run_for(struct event *event, int probes)
{
	event_ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
	sleep_ns(PROBES_NS(probes));
	event_ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
}

static struct event open_disabled(pid_t pid)
{
	struct perf_event_attr attr = sampling(BRISK_US);

	attr.disabled = 1;
	attr.config1 = pid;
	return open_on_gpu(attr);
}

FIXTURE(samples) {};
FIXTURE_SETUP(samples) { sleep_ns(SETTLE_NS); }
FIXTURE_TEARDOWN(samples) { pc_restore(); }

/* Compare two events' samples word by word, but for their ids and a jitter of their clocks. */
static void check_twins(struct __test_metadata *_metadata, struct event *events)
{
	__u64 ids[2], first[32];

	for (int i = 0; i < 2; i++)
		event_ioctl(&events[i], PERF_EVENT_IOC_ID, (unsigned long)&ids[i]);
	for (int count = 0; count < 10; count++) {
		const struct perf_event_header *record = event_record(&events[0]);
		const __u64 *second;

		ASSERT_NE(record, NULL);
		memcpy(first, record, record->size);
		record = event_record(&events[1]);
		ASSERT_NE(record, NULL);
		second = (const __u64 *)record;
		for (int i = 0; i < record->size / 8; i++) {
			bool is_time = llabs((long long)first[i] - raw_ns()) < 1000 * MS;
			__u64 wanted = first[i] == ids[0] ? ids[1] : first[i];

			EXPECT_NEAR(second[i], wanted, 100 * is_time);
		}
	}
}

/* The perf core has a short way of writing the usual fields, which wakeup_events rules out. */
GPU_TEST(samples, are_alike_by_either_way_of_writing_them)
{
	static const __u64 usual = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				   PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
				   PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW;

	process_at(CODE);
	srand(1);
	for (int round = 0; round < 40; round++) {
		struct perf_event_attr attr = sampling(BRISK_US);
		struct event events[2];

		attr.sample_type = round ? usual & rand() : usual;
		attr.disabled = 1;
		events[0] = open_on_gpu(attr);
		attr.disabled = 0;
		attr.wakeup_events = 1;
		events[1] = event_open_in(attr, -1, 0, events[0].fd);
		run_for(&events[0], 200);
		check_twins(_metadata, events);
		event_close(&events[1]);
		event_close(&events[0]);
	}
}

/* The model puts the place into the id registers, as the instruction set manuals have them. */
static void check_ids(struct __test_metadata *_metadata, const struct gpu_pc_wave *wave)
{
	if (wave->generation < GPU_PC_GFX10_3) {
		ASSERT_EQ(wave->hw_id & 0xf0ff3f, wave->vmid << 20 | wave->engine << 13 |
			  wave->array << 12 | wave->cu << 8 | wave->simd << 4 | wave->slot);
		ASSERT_EQ(wave->hw_id2, 0);
	} else {
		ASSERT_EQ(wave->hw_id, wave->engine << 18 | wave->array << 16 | wave->cu << 10 |
			  wave->simd << 8 | wave->slot);
		ASSERT_EQ(wave->hw_id2 >> 24, wave->vmid);
	}
}

GPU_TEST(samples, have_pc_process_time_and_place)
{
	pid_t pid = process_at(CODE);
	struct event event = open_disabled(0);
	long long began = raw_ns(), ended, samples = 0, last = 0;
	const struct sample *sample;

	run_for(&event, 1000);
	ended = raw_ns();
	while ((sample = next_sample(&event, NULL))) {
		const struct gpu_pc_wave *wave = &sample->wave;

		ASSERT_TRUE(lies_at(sample, CODE));
		ASSERT_EQ(sample->header.misc, PERF_RECORD_MISC_USER);
		ASSERT_EQ(sample->pid, pid);
		ASSERT_GE(sample->time, began);
		ASSERT_LE(sample->time, ended);
		ASSERT_EQ(sample->size, sizeof(*wave));
		ASSERT_EQ(wave->method, GPU_PC_WAVE_READ);
		ASSERT_EQ(wave->flags & ~GPU_PC_WAVE_IN_BARRIER, 0);
		check_ids(_metadata, wave);
		ASSERT_EQ(sample->addr, (__u64)wave->die << 40 | (__u64)wave->engine << 32 |
			  wave->array << 24 | wave->cu << 16 | wave->simd << 8 | wave->slot);
		last = sample->time;
		samples++;
	}
	EXPECT_NEAR(last, ended, PROBES_NS(3 * STEP));
	EXPECT_NEAR(samples, 900, 40);
	EXPECT_EQ(session_number("misdirected"), 0);
}

/* Check that each sample is of the next unit and the next slot. Return how many there were. */
static int follow_cursor(struct __test_metadata *_metadata, struct event *event)
{
	int slots = read_number(PMU "caps/wave_slots"), samples = 0;
	const struct sample *sample;
	long long dropped = 0;
	__u64 before = 0;

	for (; (sample = next_sample(event, &dropped)); samples++) {
		int round = samples / cu_count(), unit = samples % cu_count();

		ASSERT_EQ(sample->wave.slot, (round + unit) % slots);
		ASSERT_EQ(sample->wave.simd, (round + unit) / slots % 4);
		/* So no compute unit comes twice, and none is left out. */
		if (unit)
			ASSERT_GT(sample->addr >> 16, before);
		before = sample->addr >> 16;
	}
	/* A step on another CPU may have been under way when the event was last disabled. */
	EXPECT_LE(dropped, STEP);
	return samples;
}

GPU_TEST(samples, round_robin_is_reset_by_the_last_stop_alone)
{
	struct event event = open_disabled(0), other = open_disabled(0);

	set_key("occupancy", "100");
	process_at(CODE);
	run_for(&event, 70 * cu_count());
	EXPECT_NEAR(follow_cursor(_metadata, &event), 70 * cu_count(), 2 * STEP);
	run_for(&event, 100);
	EXPECT_NEAR(follow_cursor(_metadata, &event), 100, 2 * STEP);

	event_ioctl(&other, PERF_EVENT_IOC_ENABLE, 0);
	run_for(&event, 100);
	run_for(&event, 100);
	event_ioctl(&other, PERF_EVENT_IOC_DISABLE, 0);
	EXPECT_GE(follow_cursor(_metadata, &other), 200 - 2 * STEP);
}

GPU_TEST(samples, of_a_round_are_spread_over_its_interval)
{
	long interval = read_number(PMU "caps/default_interval") * US;
	long long tenths[10] = {}, all = 0;
	const struct sample *sample;
	struct event event;

	process_at(CODE);
	event = open_on_gpu(sampling(0));
	sleep_ns(2000 * MS);
	for (; (sample = next_sample(&event, NULL)); all++)
		tenths[sample->time % interval * 10 / interval]++;
	for (int i = 0; i < 10; i++)
		EXPECT_NEAR(tenths[i], all / 10, all / 30);
}

/* Return the number of samples, which must all be their own process's. */
static long long check_owners(struct __test_metadata *_metadata, int probes)
{
	struct event event = open_disabled(0);
	long long samples[PROCESSES] = {}, all = 0;
	const struct sample *sample;
	pid_t pids[PROCESSES];
	int i;

	for (i = 0; i < PROCESSES; i++)
		pids[i] = process_at(starts[i]);
	run_for(&event, probes);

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
	EXPECT_GT(check_owners(_metadata, 10000), 3000);
	/* They now have to take turns. */
	set_key("vmids", "1");
	EXPECT_GT(check_owners(_metadata, 10000), 3000);
}

GPU_TEST(samples, junk_and_all_ones_never_get_in)
{
	set_key("junk", "30");
	set_key("ones", "5");
	EXPECT_GT(check_owners(_metadata, 10000), 500);
}

GPU_TEST(samples, pid_filter_takes_one_process)
{
	pid_t wanted = process_at(CODE), other = process_at(starts[1]);
	struct event event = open_disabled(wanted);
	const struct sample *sample;
	long long samples = 0;

	run_for(&event, 2000);
	for (; (sample = next_sample(&event, NULL)); samples++)
		ASSERT_TRUE(sample->pid == wanted && lies_at(sample, CODE));
	EXPECT_NEAR(samples, 900, 100);
	kill_process(wanted);
	kill_process(other);
}

FIXTURE(probes) {};
FIXTURE_SETUP(probes) { sleep_ns(SETTLE_NS); }
FIXTURE_TEARDOWN(probes) { pc_restore(); }

GPU_TEST(probes, each_has_one_outcome)
{
	struct outcomes seen;

	set_key("occupancy", "70");
	process_at(CODE);
	seen = watch(4800);
	EXPECT_NEAR(seen.all, seen.due, 2 * STEP);
	EXPECT_NEAR(seen.of[SAMPLES], seen.due * 70 / 100, seen.due / 40);
	EXPECT_EQ(seen.of[SAMPLES] + seen.of[EMPTY], seen.all);
}

GPU_TEST(probes, a_busy_cpu_costs_no_round)
{
	struct event lost;

	process_at(CODE);
	lost = open_on_gpu(every(LOST, BRISK_US));
	time_to_spin(100 * MS);
	EXPECT_EQ(event_count(&lost), 0);
}

GPU_TEST(probes, idle_is_told_from_broken)
{
	struct outcomes seen = watch(320);

	EXPECT_NEAR(seen.all, seen.due, 2 * STEP);
	EXPECT_EQ(seen.of[EMPTY], seen.all);
	set_key("junk", "100");
	seen = watch(320);
	EXPECT_NEAR(seen.all, seen.due, 2 * STEP);
	EXPECT_EQ(seen.of[JUNK], seen.all);
}

FIXTURE(wave_read) {};
FIXTURE_SETUP(wave_read) { sleep_ns(SETTLE_NS); }
FIXTURE_TEARDOWN(wave_read) { pc_restore(); }

GPU_TEST(wave_read, torn_and_ownerless_are_counted)
{
	pid_t other = process_at(starts[1]);
	struct outcomes seen;

	process_at(CODE);
	set_key("occupancy", "100");
	set_key("ownerless", "25");
	seen = watch(4800);
	EXPECT_NEAR(seen.of[OWNERLESS], seen.due / 4, seen.due / 40);
	EXPECT_EQ(seen.of[SAMPLES] + seen.of[OWNERLESS], seen.all);

	/* A new VMID shows only if it comes between the two reads of the mapping. */
	set_key("ownerless", "0");
	set_key("vmid-reuse", "100");
	seen = watch(4800);
	EXPECT_NEAR(seen.of[TORN], seen.due / 2, seen.due / 6);
	EXPECT_NEAR(seen.all, seen.due, 2 * STEP);
	kill_process(other);
}

GPU_TEST(wave_read, sends_no_command_and_reads_little)
{
	long long commands = hwctl_number("pc.commands"), reads;
	struct outcomes seen;

	process_at(CODE);
	reads = hwctl_number("pc.reads");
	seen = watch(1600);
	EXPECT_GT(seen.of[EMPTY], 0);
	EXPECT_LE(hwctl_number("pc.reads") - reads, 12 * seen.of[SAMPLES] + seen.of[EMPTY]);
	EXPECT_EQ(hwctl_number("pc.commands"), commands);
	EXPECT_EQ(hwctl_number("pc.selector"), BROADCAST);
}

/* Under icount, time is a count of instructions. */
GPU_TEST(wave_read, keeps_to_its_share_of_the_cpu)
{
	long least = read_number(PMU "caps/min_interval");
	long long alone = time_to_spin(300 * MS), shared;
	struct event event, lost;

	process_at(CODE);
	event = open_on_gpu(sampling(least));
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
	pc_prepare();
	return test_harness_run(argc, argv);
}
