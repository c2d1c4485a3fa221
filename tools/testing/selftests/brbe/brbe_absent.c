// SPDX-License-Identifier: GPL-2.0
/*
 * On a CPU without BRBE, counting works and branches are refused.
 */
#include "kselftest_harness.h"
#include "probe.h"
#include "system.h"
#include "workloads.h"

TEST(there_is_no_caps_file)
{
	EXPECT_EQ(buffer_size(), -1);
}

TEST(branch_stacks_are_refused)
{
	EXPECT_EQ(event_errno(event_attr(B(ANY), 10000), 0, -1), EOPNOTSUPP);
	EXPECT_EQ(event_errno(event_attr(B(ANY), 0), -1, 0), EOPNOTSUPP);
}

TEST(counting_works_and_gives_no_snapshot)
{
	struct event event = event_start(event_attr(0, 0));
	__u64 count;

	spin(10000);
	ASSERT_EQ(read(event.fd, &count, sizeof(count)), sizeof(count));
	EXPECT_GE(count, 4 * 10000);
	EXPECT_EQ(probe_snapshot(32 * ENTRY_SIZE, 0), -ENOENT);
}

int main(int argc, char **argv)
{
	system_prepare();
	probe_load();
	return test_harness_run(argc, argv);
}
