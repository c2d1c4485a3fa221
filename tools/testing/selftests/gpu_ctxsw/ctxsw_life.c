// SPDX-License-Identifier: GPL-2.0
/*
 * Events that outlive their GPU, its driver or their CPU. This needs two of each.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "common.h"
#include "kselftest_harness.h"

#define OTHER_PMU	"/sys/bus/event_source/devices/gpu_ctxsw_1/"

FIXTURE(going) {};
FIXTURE_VARIANT(going) { void (*go)(void); void (*come)(void); bool with_context; };
FIXTURE_VARIANT_ADD(going, unbind) { unbind, bind_again, true };
FIXTURE_VARIANT_ADD(going, unplug) { unplug, plug, true };
FIXTURE_VARIANT_ADD(going, vanish) { fall_off, reappear, true };
FIXTURE_VARIANT_ADD(going, rmmod) { unload, load, false };
FIXTURE_SETUP(going) {}
FIXTURE_TEARDOWN(going) { restore_ctxsw(); }

GPU_TEST(going, counts_freeze_and_the_name_stays)
{
	struct event old = open_on_gpu(sampling(SWITCHES)), residency = count(RESIDENCY), new;
	int fd, ring = open(DEBUGFS "ctxsw_trace_ring", O_RDONLY);
	char *name = strdup(first_line(PMU "gpu")), byte;
	long type = read_number(PMU "type");
	/* nouveau itself does not survive an unbind while it has a client. */
	bool with_context = variant->with_context && !gpu_is_gp10b();
	long long frozen;

	fd = context_new(100 * US, 30, QEMU_GPU_CTXSW_WFI);
	contexts_run();
	context_wait(fd);
	/* Otherwise it is the driver that has to take these records, before the GPU goes. */
	if (variant->go == fall_off)
		settled(&old);
	if (!with_context)
		context_close(fd);
	variant->go();

	EXPECT_EQ(event_count(&old), 30);
	frozen = event_count(&residency);
	EXPECT_GT(frozen, 0);
	EXPECT_EQ(read_number(PMU "present"), 0);
	EXPECT_STREQ(first_line(PMU "state"), "gone");
	EXPECT_EQ(event_errno(counting(SWITCHES), -1, 0), ENODEV);
	EXPECT_EQ(read(ring, &byte, 1), -1);
	EXPECT_NE(access(DEBUGFS, F_OK), 0);
	event_ioctl(&old, PERF_EVENT_IOC_DISABLE, 0);
	event_ioctl(&old, PERF_EVENT_IOC_ENABLE, 0);
	if (with_context)
		EXPECT_EQ(context_finish(fd) ? errno : 0, ENODEV);

	variant->come();
	EXPECT_STREQ(first_line(PMU "gpu"), name);
	EXPECT_EQ(read_number(PMU "type"), type);
	new = count(SWITCHES);
	make_switches(10, MS);
	EXPECT_EQ(settled(&new), 10);
	EXPECT_EQ(event_count(&old), 30);
	EXPECT_EQ(event_count(&residency), frozen);

	/* Closing the old events must not stop the trace for the new one. */
	event_close(&old);
	event_close(&residency);
	make_switches(10, MS);
	EXPECT_EQ(settled(&new), 20);
}

FIXTURE(life) { long long misuses; };
FIXTURE_SETUP(life) { self->misuses = misuse_count(); }

FIXTURE_TEARDOWN(life)
{
	restore_ctxsw();
	EXPECT_EQ(misuse_count(), self->misuses);
}

GPU_TEST(life, each_gpu_has_its_own_pmu)
{
	struct perf_event_attr attr = counting(SWITCHES);
	struct event first, second;
	char *name = strdup(first_line(OTHER_PMU "gpu"));

	/* Though they come back in the other order */
	write_text(DRIVER "unbind", name);
	unbind();
	write_text(DRIVER "bind", name);
	bind_again();
	EXPECT_STREQ(first_line(OTHER_PMU "gpu"), name);
	EXPECT_STRNE(first_line(PMU "gpu"), name);

	first = count(SWITCHES);
	attr.type = read_number(OTHER_PMU "type");
	second = open_on_gpu(attr);
	make_switches(10, MS);
	ASSERT_EQ(system("gpuload switch --gpu 1 --switches 20 >/dev/null"), 0);
	EXPECT_EQ(settled(&first), 10);
	EXPECT_EQ(settled(&second), 20);
}

GPU_TEST(life, events_follow_to_another_cpu)
{
	struct event switches = open_on_gpu(sampling(SWITCHES)), residency = count(RESIDENCY);
	struct client *client = client_new(MS, 3000, QEMU_GPU_CTXSW_WFI);
	long long samples = 0, dropped = 0;

	contexts_run();
	for (int cpu = can_go_offline(0) ? 0 : 1; cpu < 2; cpu++) {
		sleep_ns(100 * MS);
		set_cpu_online(cpu, false);
		EXPECT_EQ(read_number(PMU "cpumask"), !cpu);
		sleep_ns(100 * MS);
		set_cpu_online(cpu, true);
	}
	ASSERT_TRUE(clients_run_on());
	clients_wait();

	EXPECT_EQ(settled(&switches), 3000);
	EXPECT_NEAR(settled(&residency), client->result.resident_ns,
		    client->result.resident_ns / 100);
	while (next_sample(&switches, &dropped))
		samples++;
	EXPECT_EQ(samples + dropped, 3000);
	EXPECT_GT(samples, 2700);
}

static void open_for_ever(void)
{
	struct perf_event_attr attr = sampling(SWITCHES);

	attr.sample_id_all = 1;
	run_on_cpu(1);
	for (;;) {
		int error = event_errno(attr, -1, 0);

		if (error && error != ENODEV)
			_exit(error);
		sleep_ns(300 * US);
	}
}

GPU_TEST(life, opening_races_with_unbinding)
{
	pid_t opener = fork();
	int status;

	if (!opener)
		open_for_ever();
	for (int i = 0; i < 20; i++) {
		int fd = context_new(FAST_NS, 1000000, QEMU_GPU_CTXSW_WFI);

		contexts_run();
		sleep_ns(MS + 130 * US * i);
		context_close_channels();
		rebind();
		if (!gpu_is_gp10b())
			context_close(fd);
	}
	kill(opener, SIGKILL);
	wait(&status);
	EXPECT_EQ(status, SIGKILL);
	EXPECT_STREQ(first_line(PMU "state"), gpu_is_gp10b() ? "asleep" : "off");
}

/* perf stat -C 0,1 would add up two copies of one count. */
TEST(second_cpu_is_refused)
{
	struct event event = event_open_in(counting(SWITCHES), -1, 1, -1);

	EXPECT_EQ(event_errno(counting(SWITCHES), -1, 0), EEXIST);
	EXPECT_EQ(event_errno(counting(SWITCHES), -1, 1), 0);
	EXPECT_EQ(event_errno(counting(RESIDENCY), -1, 0), 0);
	event_close(&event);
	EXPECT_EQ(event_errno(counting(SWITCHES), -1, 0), 0);
}

int main(int argc, char **argv)
{
	ctxsw_prepare();
	return test_harness_run(argc, argv);
}
