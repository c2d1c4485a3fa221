// SPDX-License-Identifier: GPL-2.0
/*
 * A KVM guest can neither touch BRBE nor appear in the host's records.
 */
#include <fcntl.h>
#include <linux/kvm.h>
#include <stddef.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "event.h"
#include "kselftest_harness.h"
#include "system.h"
#include "workloads.h"

/* The host has nothing at these addresses. */
#define GUEST_BASE	0x7e570000UL
#define GUEST_SIZE	0x10000UL
#define GUEST_EXIT	(GUEST_BASE + GUEST_SIZE)

FIXTURE(guest) {
	int vcpu;
	struct kvm_run *run;
};

static int set_register(int vcpu, size_t offset, __u64 value)
{
	struct kvm_one_reg reg = {
		.id = KVM_REG_ARM64 | KVM_REG_SIZE_U64 | KVM_REG_ARM_CORE | offset / sizeof(__u32),
		.addr = (__u64)&value,
	};

	return ioctl(vcpu, KVM_SET_ONE_REG, &reg);
}

FIXTURE_SETUP(guest)
{
	void *memory = mmap(NULL, GUEST_SIZE, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct kvm_userspace_memory_region region = {
		.guest_phys_addr = GUEST_BASE,
		.memory_size = GUEST_SIZE,
		.userspace_addr = (__u64)memory,
	};
	int kvm = open("/dev/kvm", O_RDWR), vm;
	struct kvm_vcpu_init init;

	ASSERT_GE(kvm, 0);
	ASSERT_NE(memory, MAP_FAILED);
	memcpy(memory, kvm_guest, kvm_guest_end - kvm_guest);

	vm = ioctl(kvm, KVM_CREATE_VM, 0);
	ASSERT_EQ(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region), 0);
	ASSERT_EQ(ioctl(vm, KVM_ARM_PREFERRED_TARGET, &init), 0);
	self->vcpu = ioctl(vm, KVM_CREATE_VCPU, 0);
	ASSERT_EQ(ioctl(self->vcpu, KVM_ARM_VCPU_INIT, &init), 0);
	ASSERT_EQ(set_register(self->vcpu, offsetof(struct kvm_regs, regs.pc), GUEST_BASE), 0);
	ASSERT_EQ(set_register(self->vcpu, offsetof(struct kvm_regs, regs.regs), GUEST_EXIT), 0);
	self->run = mmap(NULL, sizeof(*self->run), PROT_READ, MAP_SHARED, self->vcpu, 0);
	ASSERT_NE(self->run, MAP_FAILED);
}

FIXTURE_TEARDOWN(guest) {}

/* This is for arm64.nobrbe, with which no branch event can be opened. */
TEST_F(guest, runs)
{
	ASSERT_EQ(ioctl(self->vcpu, KVM_RUN, 0), 0);
	EXPECT_EQ(self->run->exit_reason, KVM_EXIT_MMIO);
}

TEST_F(guest, finds_brbe_quietly_undefined)
{
	struct event event = event_start(event_attr(B_ALL, 0));
	__u32 counts[2];

	ASSERT_EQ(ioctl(self->vcpu, KVM_RUN, 0), 0);
	ASSERT_EQ(self->run->exit_reason, KVM_EXIT_MMIO);
	memcpy(counts, self->run->mmio.data, sizeof(counts));
	EXPECT_EQ(counts[0], 12);
	EXPECT_EQ(counts[1], counts[0]);
	EXPECT_FALSE(kernel_logged("Unsupported guest"));
	event_close(&event);
}

TEST_F(guest, has_no_other_trap_opened)
{
	ASSERT_EQ(ioctl(self->vcpu, KVM_RUN, 0), 0);
	/* Bits 55 and 56 trap BRB instructions while they are 0, and 57 to 59 those of GCS. */
	EXPECT_EQ(strtoull(hwctl("kvm.hfgitr"), NULL, 0) >> 55 & 0x1f, 0);
}

TEST_F(guest, stays_out_of_the_records)
{
	struct event event = event_start(event_attr(B_ALL, 9001 * slowdown()));
	int in_guest = 0, afterwards = 0;
	struct sample sample;

	ASSERT_EQ(ioctl(self->vcpu, KVM_RUN, 0), 0);
	ASSERT_EQ(self->run->exit_reason, KVM_EXIT_MMIO);
	spin(20000 * slowdown());
	event_ioctl(&event, PERF_EVENT_IOC_DISABLE, 0);

	while (event_next(&event, &sample)) {
		int mode = sample.misc & PERF_RECORD_MISC_CPUMODE_MASK;

		ASSERT_FALSE(sample_touches(&sample, (void *)GUEST_BASE, (void *)GUEST_EXIT))
			print_entries(sample.entries, sample.nr);
		in_guest += mode == PERF_RECORD_MISC_GUEST_KERNEL ||
			    mode == PERF_RECORD_MISC_GUEST_USER;
		afterwards += sample_touches(&sample, spin, spin_end);
	}
	EXPECT_GE(in_guest, 6);
	EXPECT_GE(afterwards, 6);
}

int main(int argc, char **argv)
{
	system_prepare();
	return test_harness_run(argc, argv);
}
