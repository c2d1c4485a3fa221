// SPDX-License-Identifier: GPL-2.0
/*
 * Sampling beside what else amdgpu does with the GPU. This needs two CPUs, and
 * a lockup_timeout of a second, after which a job that does not end has its waves killed.
 */
#include <fcntl.h>
#include <glob.h>
#include <linux/kfd_ioctl.h>
#include <linux/sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "client.h"
#include "kselftest_harness.h"

#define JOB_TIMEOUT_NS	(1000 * MS)
#define FIRMWARE_PATH	"/sys/module/firmware_class/parameters/path"

static struct client client;

/* amdkfd lets go of a process some time after its exit. */
static void await_no_clients(void)
{
	while (read_number("/sys/module/amdgpu/refcnt") > 0)
		sleep_ns(10 * MS);
}

static void sample_on_the_other_cpu(void)
{
	open_on_gpu(every(SAMPLES, read_number(PMU "caps/min_interval")));
	move_sampler(1);
}

FIXTURE(sharing) { long long misdirected; };

FIXTURE_SETUP(sharing)
{
	await_no_clients();
	self->misdirected = hwctl_number("pc.misdirected");
}

FIXTURE_TEARDOWN(sharing)
{
	pc_restore();
	EXPECT_EQ(hwctl_number("pc.misdirected"), self->misdirected);
}

GPU_TEST(sharing, watchpoints_reach_every_unit)
{
	struct kfd_ioctl_runtime_enable_args runtime = { 8, KFD_RUNTIME_ENABLE_MODE_ENABLE_MASK };

	client_open(&client);
	ASSERT_EQ(ioctl(client.fd, AMDKFD_IOC_RUNTIME_ENABLE, &runtime), 0);
	ASSERT_EQ(client_debug_self(&client, true), 0);
	client_run(&client, CODE);
	sample_on_the_other_cpu();

	for (int i = 0; i < 1000; i++) {
		struct kfd_ioctl_dbg_trap_args args = {
			.pid = getpid(),
			.op = KFD_IOC_DBG_TRAP_SET_NODE_ADDRESS_WATCH,
			.set_node_address_watch = { .address = CODE, .gpu_id = client.gpu_id },
		};
		__u32 id;

		ASSERT_EQ(ioctl(client.fd, AMDKFD_IOC_DBG_TRAP, &args), 0);
		id = args.set_node_address_watch.id;
		args.op = KFD_IOC_DBG_TRAP_CLEAR_NODE_ADDRESS_WATCH;
		args.clear_node_address_watch.gpu_id = client.gpu_id;
		args.clear_node_address_watch.id = id;
		ASSERT_EQ(ioctl(client.fd, AMDKFD_IOC_DBG_TRAP, &args), 0);
	}
	ASSERT_EQ(client_debug_self(&client, false), 0);
}

/* With amdgpu.sched_policy=2, the driver sets a VMID up for a process's first queue. */
GPU_TEST(sharing, a_new_vmid_is_set_up_in_every_unit)
{
	process_at(CODE);
	sample_on_the_other_cpu();
	client_open(&client);
	for (int i = 0; i < 40; i++) {
		kfd_queue_create(&client.queue, &client.gpu);
		kfd_queue_destroy(&client.queue);
	}
}

GPU_TEST(sharing, a_job_has_its_owner_until_recovery_ends_it)
{
	struct event event = open_on_gpu(sampling(0));
	long long began = raw_ns(), last = 0;
	pid_t pid = start_helper("job", CODE);
	const struct sample *sample;

	sleep_ns(2 * JOB_TIMEOUT_NS);
	while ((sample = next_sample(&event, NULL))) {
		ASSERT_EQ(sample->pid, pid);
		ASSERT_TRUE(lies_at(sample, CODE));
		ASSERT_LT(sample->wave.vmid, 3);
		last = sample->time;
	}
	EXPECT_NEAR(last - began, 3 * JOB_TIMEOUT_NS / 2, JOB_TIMEOUT_NS / 2);
	/* Linux 7.3 resets the ring instead. */
	EXPECT_TRUE(kernel_logged("soft recovered") || kernel_logged(" reset succeeded"));
}

GPU_TEST(sharing, a_process_that_gets_a_dead_owners_pid_gets_no_samples)
{
	pid_t pid = start_helper("job", CODE);
	struct clone_args args = {
		.exit_signal = SIGCHLD,
		.set_tid = (unsigned long)&pid,
		.set_tid_size = 1,
	};
	struct event all, heir;
	long result;

	kill_process(pid);
	result = syscall(SYS_clone3, &args, sizeof(args));
	if (!result)
		_exit(pause());
	ASSERT_EQ(result, pid);

	all = count(SAMPLES);
	heir = count_for(SAMPLES, pid);
	sleep_ns(50 * MS);
	EXPECT_GT(event_count(&all), 0);
	EXPECT_EQ(event_count(&heir), 0);
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

static void reset(void)
{
	glob_t files;

	if (glob("/sys/kernel/debug/dri/*/amdgpu_gpu_recover", 0, NULL, &files))
		exit(1);
	first_line(files.gl_pathv[0]);
}

GPU_TEST(sharing, a_reset_costs_probes_and_sampling_goes_on)
{
	struct event samples = open_on_gpu(every(SAMPLES, BRISK_US));
	struct event lost = count(LOST), junk = count(JUNK);
	pid_t pid = start_helper("session", CODE);
	long long handled;

	event_ioctl(&lost, PERF_EVENT_IOC_RESET, 0);
	reset();
	EXPECT_GT(event_count(&lost), 0);
	EXPECT_EQ(event_count(&junk), 0);

	kill_process(pid);
	await_no_clients();
	start_helper("session", CODE);
	handled = hwctl_number("pc.handled");
	event_ioctl(&samples, PERF_EVENT_IOC_RESET, 0);
	sleep_ns(PROBES_NS(1000));
	EXPECT_GT(event_count(&samples), 700);
	EXPECT_GT(hwctl_number("pc.handled"), handled);
	EXPECT_EQ(hwctl_number("pc.unprepared"), 0);
}

/* After a failure that comes later than finding the firmware, amdgpu warns of itself. */
static void fail_a_probe(void)
{
	char *path = strdupa(first_line(FIRMWARE_PATH));

	unload();
	write_text(FIRMWARE_PATH, "/nowhere");
	load();
	write_text(FIRMWARE_PATH, path);
}

/* After an unbind, amdkfd takes no new processes until the module has been loaded again. */
static void reload(void)
{
	unload();
	load();
}

FIXTURE(going) {};
FIXTURE_VARIANT(going) { void (*go)(void); void (*come)(void); };
FIXTURE_VARIANT_ADD(going, unbind) { unbind, reload };
FIXTURE_VARIANT_ADD(going, rmmod) { unload, load };
FIXTURE_VARIANT_ADD(going, failed_probe) { fail_a_probe, reload };
FIXTURE_SETUP(going) { await_no_clients(); }
FIXTURE_TEARDOWN(going) { pc_restore(); }

GPU_TEST(going, counts_freeze_and_the_name_stays)
{
	pid_t pid = start_helper("session", CODE);
	long type = read_number(PMU "type");
	struct event old = count(SAMPLES);
	long long frozen, accesses;

	sleep_ns(20 * MS);
	/* Stock amdkfd uses a freed DRM client for any process that outlives an unbind. */
	kill_process(pid);
	await_no_clients();
	variant->go();

	accesses = hwctl_number("pc.accesses");
	frozen = event_count(&old);
	EXPECT_GT(frozen, 0);
	EXPECT_EQ(read_number(PMU "present"), 0);
	EXPECT_EQ(trap_number("users"), 0);
	event_ioctl(&old, PERF_EVENT_IOC_DISABLE, 0);
	event_ioctl(&old, PERF_EVENT_IOC_ENABLE, 0);
	EXPECT_EQ(refusal(counting(SAMPLES)), ENODEV);
	sleep_ns(20 * MS);
	EXPECT_EQ(hwctl_number("pc.accesses"), accesses);

	variant->come();
	EXPECT_EQ(read_number(PMU "type"), type);
	process_at(CODE);
	EXPECT_GT(watch(160).of[SAMPLES], 0);
	EXPECT_EQ(event_count(&old), frozen);
}

int main(int argc, char **argv)
{
	pc_prepare();
	return test_harness_run(argc, argv);
}
