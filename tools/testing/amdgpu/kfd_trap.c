// SPDX-License-Identifier: GPL-2.0
/*
 * Host traps, as a process's own handler gets them. This needs two CPUs.
 */
#include <signal.h>
#include <sys/wait.h>

#include "client.h"
#include "kselftest_harness.h"

#define OTHER_CODE	(CODE + (1ULL << 32))
#define SPANS		1000

static struct client client;

FIXTURE(trap) { long long unprepared; };

FIXTURE_SETUP(trap)
{
	await_trap_number("users", 0);
	self->unprepared = hwctl_number("pc.unprepared");
	client_open(&client);
	client_run(&client, CODE);
	client_create_session(&client);
}

FIXTURE_TEARDOWN(trap)
{
	hsaKmtPcSamplingDestroy(client.gpu.node, client.session);
	kfd_queue_destroy(&client.queue);
	pc_restore();
	EXPECT_EQ(hwctl_number("pc.unprepared"), self->unprepared);
	EXPECT_EQ(hwctl_number("pc.selector"), BROADCAST);
}

/* A fork() makes amdkfd take the caller's queues off the GPU for about 100 ms. */
static void await_own_waves(void)
{
	struct event own = count_for(SAMPLES, getpid());

	while (!event_count(&own))
		sleep_ns(10 * MS);
	event_close(&own);
}

/* Sample for some time, and return the number of samples, which must be whole and our own. */
static long sample_for(struct __test_metadata *_metadata, long long time)
{
	struct trap_buffer *buffer = client.buffer;

	client_start(&client);
	sleep_ns(time);
	client_stop(&client);

	ASSERT_EQ(buffer->done, buffer->claimed);
	for (int i = 0; i < buffer->done; i++)
		ASSERT_LT(buffer->samples[i].pc - CODE, CODE_SIZE);
	return buffer->done;
}

GPU_TEST(trap, the_round_robin_is_reset_by_the_last_stop)
{
	set_key("occupancy", "100");
	for (int run = 0; run < 2; run++) {
		long samples = sample_for(_metadata, 45 * TRAP_INTERVAL_NS);

		EXPECT_NEAR(samples, 45 * cu_count(), 2 * cu_count());
		for (int i = 0; i < samples; i++) {
			int round = i / cu_count();

			ASSERT_EQ(client.buffer->samples[i].hw_id & 0x3f,
				  round / 8 % 4 << 4 | round % 8);
		}
	}
}

GPU_TEST(trap, a_stop_that_is_not_the_last_leaves_the_round_robin)
{
	int restarts = 0;

	start_helper("session", OTHER_CODE);
	await_own_waves();
	for (int run = 0; run < 10; run++) {
		ASSERT_GT(sample_for(_metadata, 3 * TRAP_INTERVAL_NS), 0);
		restarts += !(client.buffer->samples[0].hw_id & 0x3f);
	}
	EXPECT_LT(restarts, 4);
}

GPU_TEST(trap, no_trap_is_sent_while_one_is_pending)
{
	long long commands = hwctl_number("pc.commands"), skipped = trap_number("skipped");

	set_key("trap-ns", "%lld", 4 * TRAP_INTERVAL_NS);
	sample_for(_metadata, 100 * TRAP_INTERVAL_NS);
	commands = hwctl_number("pc.commands") - commands;
	EXPECT_NEAR(commands, 22, 4);
	EXPECT_NEAR(commands + trap_number("skipped") - skipped, 100, 2);
}

GPU_TEST(trap, the_override_bit_is_cleared_and_is_no_obstacle)
{
	long long commands = hwctl_number("pc.commands");

	set_key("override", "100");
	sample_for(_metadata, 20 * TRAP_INTERVAL_NS);
	EXPECT_NEAR(hwctl_number("pc.commands") - commands, 20, 2);

	/* An override that was left standing would hide these pending traps. */
	set_key("override", "0");
	set_key("trap-ns", "%lld", 4 * TRAP_INTERVAL_NS);
	commands = hwctl_number("pc.commands");
	sample_for(_metadata, 20 * TRAP_INTERVAL_NS);
	EXPECT_LE(hwctl_number("pc.commands") - commands, 6);
}

GPU_TEST(trap, a_stop_waits_for_pending_traps_and_for_handlers)
{
	set_key("occupancy", "100");
	set_key("trap-ns", "%lld", 50 * MS);
	set_key("handler-ns", "%lld", 500 * MS);
	EXPECT_EQ(sample_for(_metadata, 3 * TRAP_INTERVAL_NS), cu_count());
	EXPECT_EQ(hwctl_number("pc.in-handler"), 0);
}

GPU_TEST(trap, other_processes_are_not_trapped)
{
	process_at(OTHER_CODE);
	start_helper("job", OTHER_CODE);
	await_own_waves();
	EXPECT_NEAR(sample_for(_metadata, 100 * TRAP_INTERVAL_NS), 30 * cu_count(), 5 * cu_count());
	/* The job ends only when it times out. */
	sleep_ns(2000 * MS);
}

GPU_TEST(trap, perf_marks_the_waves_in_the_handler)
{
	struct event event = open_on_gpu(sampling(BRISK_US));
	long long marked = 0, samples = 0;
	const struct sample *sample;

	set_key("handler-ns", "%lld", 10 * TRAP_INTERVAL_NS);
	sample_for(_metadata, 100 * TRAP_INTERVAL_NS);
	for (; (sample = next_sample(&event, NULL)); samples++) {
		bool in_trap = sample->wave.flags & GPU_PC_WAVE_IN_TRAP;

		ASSERT_NE(in_trap, lies_at(sample, CODE));
		marked += in_trap;
	}
	EXPECT_GT(marked, 0);
	EXPECT_LT(marked, samples);
}

GPU_TEST(trap, a_thousand_starts_beside_a_client_that_is_killed_and_a_bystander)
{
	pid_t other = start_helper("toggle", OTHER_CODE), third = 0;
	long long samples = 0, accesses;
	int status;

	/* So some traps are in flight at most stops. */
	set_key("trap-ns", "%lld", TRAP_INTERVAL_NS / 8);
	set_key("handler-ns", "%lld", TRAP_INTERVAL_NS / 4);
	for (int i = 0; i < SPANS; i++) {
		if (i % 100 == 0) {
			third = process_at(OTHER_CODE);
			await_own_waves();
		} else if (i % 100 == 70) {
			kill_process(third);
		}
		if (i == SPANS / 2) {
			ASSERT_EQ(waitpid(other, &status, WNOHANG), 0);
			kill(other, SIGKILL);
		}
		samples += sample_for(_metadata, rand() % (2 * TRAP_INTERVAL_NS));
		/* Half of the starts race with the stop before them. */
		if (rand() % 2)
			sleep_ns(rand() % TRAP_INTERVAL_NS);
	}
	TH_LOG("%lld samples", samples);
	EXPECT_GT(samples, SPANS * cu_count() / 10);

	await_trap_number("users", 1);
	EXPECT_EQ(trap_number("active"), 0);
	accesses = hwctl_number("pc.accesses");
	sleep_ns(100 * MS);
	EXPECT_EQ(hwctl_number("pc.accesses"), accesses);
}

/* These need amdgpu.hws_max_conc_proc=1, with which two processes have to take turns. */
FIXTURE(oversubscribed) {};
FIXTURE_SETUP(oversubscribed) { await_trap_number("users", 0); }
FIXTURE_TEARDOWN(oversubscribed) { pc_restore(); }

GPU_TEST(oversubscribed, traps_pause_unless_all_want_them)
{
	long long skipped = trap_number("skipped");
	pid_t bystander = process_at(OTHER_CODE);

	client_open(&client);
	client_run(&client, CODE);
	client_create_session(&client);
	EXPECT_EQ(sample_for(_metadata, 500 * TRAP_INTERVAL_NS), 0);
	EXPECT_NEAR(trap_number("skipped") - skipped, 500, 2);
	EXPECT_TRUE(kernel_logged("PC sampling pauses"));

	kill_process(bystander);
	start_helper("session", OTHER_CODE);
	await_own_waves();
	EXPECT_GT(sample_for(_metadata, 100 * TRAP_INTERVAL_NS), 10 * cu_count());
	EXPECT_EQ(hwctl_number("pc.unprepared"), 0);
}

int main(int argc, char **argv)
{
	pc_prepare();
	return test_harness_run(argc, argv);
}
