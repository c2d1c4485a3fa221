// SPDX-License-Identifier: GPL-2.0
/*
 * Samples: whose they are, when, and how many
 */
#include <linux/bpf.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "common.h"
#include "kselftest_harness.h"

FIXTURE(sample) {};
FIXTURE_SETUP(sample) { keep_awake(); }

FIXTURE_TEARDOWN(sample)
{
	limit_sample_rate(USUAL_SAMPLE_RATE);
	restore_ctxsw();
}

static long long count_samples(struct event *event, long long *dropped)
{
	long long samples = 0;

	while (next_sample(event, dropped))
		samples++;
	return samples;
}

FIXTURE(timer) {};
FIXTURE_VARIANT(timer) { long hz; long long switches; };
FIXTURE_VARIANT_ADD(timer, nominal) { 31250000, 100000 };
FIXTURE_VARIANT_ADD(timer, slow_by_2_percent) { 30625000, 10000 };
FIXTURE_VARIANT_ADD(timer, as_on_gk20a) { 12000000, 10000 };

FIXTURE_SETUP(timer)
{
	set_key("timer", "%ld", variant->hz);
	keep_awake();
}

FIXTURE_TEARDOWN(timer) { restore_ctxsw(); }

GPU_TEST(timer, each_switch_has_its_owner_and_time)
{
	long long switches = variant->switches / slowdown() / 4 * 4, n = 0, worst = 0, start;
	struct sample *samples = calloc(switches + 1, sizeof(*samples));
	struct event event = open_on_gpu(sampling(SWITCHES));
	const struct sample *sample;
	struct client *clients[4];
	bool more;

	for (int i = 0; i < 4; i++)
		clients[i] = client_new(FAST_NS, switches / 4, QEMU_GPU_CTXSW_WFI);
	contexts_run();
	do {
		sleep_ns(10 * MS);
		more = clients_run_on();
		while (n <= switches && (sample = next_sample(&event, NULL)))
			samples[n++] = *sample;
	} while (more);
	ASSERT_EQ(n, switches);
	if (gpu_is_gp10b())
		sort_by_turn(clients, 4);

	/* The first switch is shorter than the rest, as it has nothing to save. */
	start = clients[0]->result.first_start_ns + clients[0]->offset;
	for (long long i = 0; i < switches; i++) {
		long long truth = start + i * FAST_NS + (i ? PREEMPT_NS(0) + SAVE_NS : 0);

		ASSERT_EQ(samples[i].pid, clients[i % 4]->pid);
		ASSERT_EQ(samples[i].tid, samples[i].pid);
		ASSERT_EQ(samples[i].addr, clients[i % 4]->pointer);
		/* The test device's instance blocks lie side by side. */
		if (!gpu_is_gp10b())
			ASSERT_EQ(samples[i].addr, samples[0].addr + i % 4);
		ASSERT_EQ(samples[i].header.misc, PERF_RECORD_MISC_USER);
		ASSERT_EQ(samples[i].period, 1);
		if (llabs((long long)samples[i].time - truth) > worst)
			worst = llabs((long long)samples[i].time - truth);
	}
	TH_LOG("the worst of %lld times is off by %lld ns", switches, worst);
	EXPECT_LT(worst, 10 * US);
}

GPU_TEST(sample, time_is_in_the_events_clock)
{
	struct perf_event_attr attr = sampling(SWITCHES);
	struct event raw = open_on_gpu(attr), real;
	struct timespec now = { .tv_sec = 1800000000 };
	long long offset = 0, time;

	clock_settime(CLOCK_REALTIME, &now);
	attr.clockid = CLOCK_REALTIME;
	real = open_on_gpu(attr);
	make_switches(2, MS);

	/* An interrupt between the two readings can only make their difference smaller. */
	for (int i = 0; i < 5; i++) {
		long long difference;

		clock_gettime(CLOCK_REALTIME, &now);
		difference = now.tv_sec * 1000 * MS + now.tv_nsec - raw_ns();
		if (difference > offset)
			offset = difference;
	}
	time = next_sample(&raw, NULL)->time;
	EXPECT_NEAR(next_sample(&real, NULL)->time, time + offset, 2 * US);
}

GPU_TEST(sample, tag_chooses_the_step_and_its_side)
{
	static const struct { int tag, client, ns; } steps[] = {
		{ 0x01, 0, 0 },
		{ 0x0b, 0, PREEMPT_NS(1) },
		{ 0x03, 0, PREEMPT_NS(1) + SAVE_NS },
		{ 0x04, 1, PREEMPT_NS(1) + SAVE_NS + BETWEEN_NS },
		{ 0x05, 1, PREEMPT_NS(1) + SAVE_NS + BETWEEN_NS + RESTORE_NS },
	};
	struct client *clients[] = { client_new(MS, 1, QEMU_GPU_CTXSW_GFXP),
				     client_new(MS, 1, QEMU_GPU_CTXSW_WFI) };
	struct event events[5];
	long long start = 0;

	for (int i = 0; i < 5; i++)
		events[i] = open_on_gpu(sampling(TAG(steps[i].tag)));
	contexts_run();
	clients_wait();

	for (int i = 0; i < 5; i++) {
		const struct sample *sample = next_sample(&events[i], NULL);

		/* Pass over the first client's own load. */
		if (steps[i].client)
			sample = next_sample(&events[i], NULL);
		ASSERT_NE(sample, NULL);
		start = start ?: sample->time;
		EXPECT_EQ(sample->pid, clients[steps[i].client]->pid);
		EXPECT_NEAR(sample->time - start, steps[i].ns, 100 * slowdown());
	}
}

/* For a BPF program, the perf core fills in the raw data that a sample lacks, as NULL. */
GPU_TEST(sample, bpf_program_can_pass_one_without_raw_data)
{
	static const struct bpf_insn return_1[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = 1 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	static union bpf_attr load = { .prog_type = BPF_PROG_TYPE_PERF_EVENT, .insn_cnt = 2 };
	struct perf_event_attr attr = sampling(RESIDENCY);
	const struct sample *sample;
	struct client *client;
	struct event event;

	load.insns = (unsigned long)return_1;
	load.license = (unsigned long)"GPL";
	attr.sample_type |= PERF_SAMPLE_RAW;
	attr.sample_period = MS;
	event = open_on_gpu(attr);
	event_ioctl(&event, PERF_EVENT_IOC_SET_BPF,
		    syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load)));

	client = client_new(10 * MS, 1, QEMU_GPU_CTXSW_WFI);
	contexts_run();
	clients_wait();
	settled(&event);
	sample = next_sample(&event, NULL);
	ASSERT_NE(sample, NULL);
	EXPECT_EQ(sample->pid, client->pid);
	EXPECT_EQ(sample->header.size, sizeof(*sample) + 8);
}

GPU_TEST(sample, period_and_frequency)
{
	struct perf_event_attr attr = sampling(SWITCHES);
	long long samples = 0, sum = 0;
	struct event sevenths, paced;
	const struct sample *sample;

	attr.sample_period = 7;
	sevenths = open_on_gpu(attr);
	attr.freq = 1;
	attr.sample_freq = 500;
	paced = open_on_gpu(attr);
	make_switches(2000, 100 * US);

	EXPECT_EQ(next_sample(&sevenths, NULL)->period, 7);
	EXPECT_EQ(1 + count_samples(&sevenths, NULL), 2000 / 7);
	for (; (sample = next_sample(&paced, NULL)); samples++)
		sum += sample->period;
	EXPECT_NEAR(samples, 100, 2);
	EXPECT_NEAR(sum, 2000 - 10, 10);
	EXPECT_EQ(settled(&paced), 2000);
}

GPU_TEST(sample, excess_over_the_rate_limit_is_reported)
{
	struct perf_event_attr attr = sampling(SWITCHES);
	struct event by_record = open_on_gpu(attr), by_count;
	long long samples, dropped = 0;
	__u64 values[2];

	attr.read_format = PERF_FORMAT_LOST;
	by_count = open_on_gpu(attr);
	limit_sample_rate("2000");
	make_switches(2000, 100 * US);
	event_ioctl(&by_record, PERF_EVENT_IOC_DISABLE, 0);

	samples = count_samples(&by_record, &dropped);
	EXPECT_NEAR(samples, 400, 25);
	EXPECT_EQ(samples + dropped, 2000);
	ASSERT_EQ(read(by_count.fd, values, sizeof(values)), sizeof(values));
	EXPECT_EQ(values[0], 2000);
	EXPECT_EQ(count_samples(&by_count, NULL) + values[1], 2000);
}

GPU_TEST(sample, each_period_of_residency_is_sampled_or_reported_lost)
{
	struct perf_event_attr attr = sampling(RESIDENCY);
	long long samples, dropped = 0;
	struct event event;

	attr.sample_type &= ~PERF_SAMPLE_PERIOD;
	attr.sample_period = US;
	event = open_on_gpu(attr);
	make_switches(4, 10 * MS);
	settled(&event);
	event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);

	samples = count_samples(&event, &dropped);
	EXPECT_GT(samples, 0);
	/* The last context stays loaded while its process exits. */
	EXPECT_GT(samples + dropped, 39 * MS / US);
	EXPECT_EQ(samples + dropped, event_count(&event) / US);
}

GPU_TEST(sample, limit_below_one_sample_a_tick_is_kept)
{
	struct event event = open_on_gpu(sampling(SWITCHES));
	long long samples, dropped = 0;

	limit_sample_rate("50");
	make_switches(2000, 100 * US);
	event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);
	samples = count_samples(&event, &dropped);
	EXPECT_NEAR(samples, 10, 1);
	EXPECT_EQ(samples + dropped, 2000);
}

GPU_TEST(sample, first_after_a_full_ring_is_still_the_gpus)
{
	struct perf_event_attr attr = sampling(SWITCHES);
	const struct sample *sample;
	long long dropped = 0;
	struct client *client;
	struct event event;

	attr.sample_id_all = 1;
	event = open_on_gpu(attr);
	shrink_ring(&event);
	make_switches(2000, 100 * US);
	count_samples(&event, NULL);

	client = client_new(20 * MS, 1, QEMU_GPU_CTXSW_WFI);
	contexts_run();
	clients_wait();
	sample = next_sample(&event, &dropped);
	ASSERT_NE(sample, NULL);
	EXPECT_GT(dropped, 0);
	EXPECT_EQ(sample->pid, client->pid);
	EXPECT_NEAR(sample->time, client->result.first_start_ns + client->offset, 10 * US);
}

GPU_TEST(sample, refresh_stops_within_a_batch)
{
	struct perf_event_attr attr = sampling(SWITCHES);
	struct event event;

	attr.disabled = 1;
	event = open_on_gpu(attr);
	event_ioctl(&event, PERF_EVENT_IOC_REFRESH, 3);
	make_switches(100, FAST_NS);
	EXPECT_EQ(count_samples(&event, NULL), 3);
	event_ioctl(&event, PERF_EVENT_IOC_REFRESH, 2);
	make_switches(100, FAST_NS);
	EXPECT_EQ(count_samples(&event, NULL), 2);
}

GPU_TEST(sample, nothing_describes_the_cpu)
{
	struct perf_event_attr attr = sampling(SWITCHES);
	const struct perf_event_header *record;
	struct event event;

	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN |
			   PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_INTR |
			   PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE;
	attr.sample_regs_user = 3;
	attr.sample_regs_intr = 3;
	attr.sample_stack_user = 512;
	event = open_on_gpu(attr);
	make_switches(2, MS);

	record = event_record(&event);
	ASSERT_NE(record, NULL);
	ASSERT_EQ(record->size, sizeof(*record) + 8 * sizeof(__u64));
	for (int i = 0; i < 8; i++)
		EXPECT_EQ(((const __u64 *)(record + 1))[i], i == 1);
}

GPU_TEST(sample, pids_are_the_readers)
{
	int status, outsider = context_new(MS, 1, QEMU_GPU_CTXSW_WFI);

	if (!fork()) {
		struct event event;
		pid_t insider;

		if (unshare(CLONE_NEWPID))
			_exit(1);
		if (fork()) {
			wait(&status);
			_exit(!!status);
		}
		event = open_on_gpu(sampling(SWITCHES));
		insider = client_new(MS, 1, QEMU_GPU_CTXSW_WFI)->pid;
		contexts_run();
		clients_wait();
		_exit(insider != 2 || next_sample(&event, NULL)->pid != 0 ||
		      next_sample(&event, NULL)->pid != 2);
	}
	wait(&status);
	EXPECT_EQ(status, 0);
	EXPECT_EQ(context_result(outsider).loads, 1);
}

GPU_TEST(sample, arrives_within_a_poll_interval)
{
	int fd = context_new(FAST_NS * 5, 1000000, QEMU_GPU_CTXSW_WFI);
	struct event event = open_on_gpu(sampling(SWITCHES));
	long long samples = 0;

	contexts_run();
	for (int i = 0; i < 50; i++) {
		long long loads = context_result(fd).loads;

		sleep_ns(4 * MS + 370 * US * slowdown());
		samples += count_samples(&event, NULL);
		ASSERT_GE(samples, loads);
	}
	EXPECT_GT(samples, 50);
}

/* Perf may have read the record of the exit by then, and forgotten the name. */
GPU_TEST(sample, of_an_exiting_process_comes_after_its_name)
{
	struct perf_event_attr attr = sampling(SWITCHES);
	const struct perf_event_header *record;
	struct event event;
	pid_t child;

	attr.sample_id_all = 1;
	event = open_on_gpu(attr);
	/* This keeps the poll from taking the record before the exit does. */
	keep_the_cpu();
	child = fork();
	if (!child) {
		int fd = context_new(100 * US, 1, QEMU_GPU_CTXSW_WFI);

		prctl(PR_SET_NAME, "leaving");
		contexts_run();
		while (!context_result(fd).loads)
			;
		_exit(0);
	}
	waitpid(child, NULL, 0);

	record = event_record(&event);
	ASSERT_NE(record, NULL);
	ASSERT_EQ(record->type, PERF_RECORD_COMM);
	EXPECT_EQ(*(const pid_t *)(record + 1), child);
	EXPECT_STREQ((const char *)(record + 2), "leaving");
	EXPECT_EQ(next_sample(&event, NULL)->pid, child);
}

int main(int argc, char **argv)
{
	ctxsw_prepare();
	return test_harness_run(argc, argv);
}
