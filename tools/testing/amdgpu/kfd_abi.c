// SPDX-License-Identifier: GPL-2.0
/*
 * What AMDKFD_IOC_PC_SAMPLE accepts and refuses
 */
#include "client.h"
#include "kselftest_harness.h"

static struct client client;
static struct kfd_pc_sample_info info;

FIXTURE(abi) {};
FIXTURE_TEARDOWN(abi) { pc_restore(); }

FIXTURE_SETUP(abi)
{
	await_trap_number("users", 0);
	client_open(&client);
}

/* Return a trace id, or a negative errno. */
static long create(__u64 interval, __u32 method, __u32 type)
{
	struct kfd_ioctl_pc_sample_args args = {
		(unsigned long)&info, 1, KFD_IOCTL_PCS_OP_CREATE
	};

	info = (struct kfd_pc_sample_info){ .interval = interval, .method = method, .type = type };
	return -(long)client_ioctl(&client, &args) ?: args.trace_id;
}

static int act(__u32 op, __u32 id)
{
	struct kfd_ioctl_pc_sample_args args = { .op = op, .trace_id = id };

	return client_ioctl(&client, &args);
}

static int query(__u32 flags)
{
	struct kfd_ioctl_pc_sample_args args = { (unsigned long)&info, 1, .flags = flags };

	return client_ioctl(&client, &args);
}

GPU_TEST(abi, libhsakmt_is_offered_host_traps)
{
	HsaPcSamplingInfo ways[2];
	HSAuint32 count = 0;

	ASSERT_EQ(hsaKmtPcSamplingSupport(), 0);
	ASSERT_EQ(hsaKmtPcSamplingQueryCapabilities(client.gpu.node, NULL, 0, &count), 0);
	ASSERT_EQ(count, 1);
	ASSERT_EQ(hsaKmtPcSamplingQueryCapabilities(client.gpu.node, ways, 2, &count), 0);
	EXPECT_EQ(count, 1);
	EXPECT_EQ(ways[0].method, HSA_PC_SAMPLING_METHOD_KIND_HOSTTRAP_V1);
	EXPECT_EQ(ways[0].units, HSA_PC_SAMPLING_UNIT_INTERVAL_MICROSECONDS);
	EXPECT_EQ(ways[0].value, 0);
	EXPECT_LT(ways[0].value_min, ways[0].value_max);
}

GPU_TEST(abi, bad_requests_are_refused)
{
	struct kfd_ioctl_pc_sample_args other_gpu = { .gpu_id = client.gpu_id + 1 };
	struct kfd_ioctl_pc_sample_args two = { (unsigned long)&info, 2, KFD_IOCTL_PCS_OP_CREATE };
	struct kfd_ioctl_pc_sample_args nowhere = { 8, 1 };
	struct kfd_pc_sample_info limits;

	ASSERT_EQ(query(0), 0);
	limits = info;
	EXPECT_EQ(query(2), EINVAL);
	EXPECT_EQ(act(5, 0), EINVAL);
	EXPECT_EQ(client_ioctl(&client, &other_gpu), EINVAL);
	EXPECT_EQ(client_ioctl(&client, &two), EINVAL);
	for (; nowhere.op <= KFD_IOCTL_PCS_OP_CREATE; nowhere.op++)
		EXPECT_EQ(client_ioctl(&client, &nowhere), EFAULT);

	EXPECT_EQ(create(1000, 2, 0), -EOPNOTSUPP);
	EXPECT_EQ(create(1000, 1, 1), -EOPNOTSUPP);
	EXPECT_EQ(create(0, 1, 0), -EOPNOTSUPP);
	EXPECT_EQ(create(limits.interval_min - 1, 1, 0), -EOPNOTSUPP);
	EXPECT_EQ(create(limits.interval_max + 1, 1, 0), -EOPNOTSUPP);
	EXPECT_EQ(trap_number("users"), 0);
}

GPU_TEST(abi, the_first_session_fixes_the_interval)
{
	long first = create(1ULL << 32, 1, 0);

	ASSERT_GT(first, 0);
	EXPECT_EQ(trap_number("interval"), 1LL << 32);
	EXPECT_EQ(create(1000, 1, 0), -EEXIST);
	EXPECT_EQ(info.interval, 1ULL << 32);
	ASSERT_EQ(query(0), 0);
	EXPECT_EQ(info.interval_min, 1ULL << 32);
	ASSERT_EQ(query(KFD_IOCTL_PCS_QUERY_TYPE_FULL), 0);
	EXPECT_LT(info.interval_min, 1000);

	/* perf's sampler has an interval of its own. */
	EXPECT_EQ(refusal(every(SAMPLES, 5000)), 0);
	EXPECT_EQ(act(KFD_IOCTL_PCS_OP_DESTROY, first), 0);
	EXPECT_GT(create(1000, 1, 0), first);
}

GPU_TEST(abi, users_and_active_are_counted)
{
	long ids[] = { create(1000, 1, 0), create(1000, 1, 0) };

	EXPECT_EQ(trap_number("users"), 2);
	EXPECT_EQ(act(KFD_IOCTL_PCS_OP_STOP, ids[0]), EALREADY);
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(trap_number("active"), i);
		EXPECT_EQ(act(KFD_IOCTL_PCS_OP_START, ids[i]), 0);
		EXPECT_EQ(act(KFD_IOCTL_PCS_OP_START, ids[i]), EALREADY);
	}
	EXPECT_EQ(act(KFD_IOCTL_PCS_OP_DESTROY, ids[0]), EBUSY);
	EXPECT_EQ(hsaKmtPcSamplingDestroy(client.gpu.node, ids[0]), 0);
	EXPECT_EQ(act(KFD_IOCTL_PCS_OP_START, ids[0]), EINVAL);
	EXPECT_EQ(trap_number("users"), 1);
	EXPECT_EQ(trap_number("active"), 1);
}

GPU_TEST(abi, a_process_has_only_its_own_sessions_and_not_too_many)
{
	long next;

	start_helper("session", CODE);
	next = create(TRAP_INTERVAL_US, 1, 0);
	EXPECT_EQ(act(KFD_IOCTL_PCS_OP_STOP, next - 1), EINVAL);
	EXPECT_EQ(trap_number("active"), 1);

	for (int i = 1; i < KFD_IOCTL_PCS_MAX_SESSIONS; i++)
		ASSERT_GT(create(TRAP_INTERVAL_US, 1, 0), 0);
	EXPECT_EQ(create(TRAP_INTERVAL_US, 1, 0), -ENOSPC);
}

GPU_TEST(abi, a_session_and_a_debugger_exclude_each_other)
{
	long id = create(1000, 1, 0);

	EXPECT_EQ(client_debug_self(&client, true), EBUSY);
	ASSERT_EQ(act(KFD_IOCTL_PCS_OP_DESTROY, id), 0);
	ASSERT_EQ(client_debug_self(&client, true), 0);
	EXPECT_EQ(query(0), EBUSY);
	EXPECT_EQ(create(1000, 1, 0), -EBUSY);
	ASSERT_EQ(client_debug_self(&client, false), 0);
	EXPECT_GT(create(1000, 1, 0), 0);
}

int main(int argc, char **argv)
{
	pc_prepare();
	return test_harness_run(argc, argv);
}
