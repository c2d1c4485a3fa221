/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Programs whose every branch is known. See workloads.S.
 */
#ifndef WORKLOADS_H
#define WORKLOADS_H

/* What a step of the tour is */
#define STEP_B		0
#define STEP_BR		1
#define STEP_BL		2
#define STEP_BLR	3
#define STEP_RET	4
#define STEP_COND	5
#define STEP_ERET	6
#define STEP_SVC	7
#define STEP_TRAP	8
#define STEP_DATA_FAULT	9
#define STEP_INSN_FAULT	10
#define STEP_ISB	11

/* Stands for an address in the kernel, which the tour cannot know */
#define STEP_KERNEL	(-1)

#ifndef __ASSEMBLY__

#include <linux/types.h>

struct step {
	__u64 from, to, kind;
};

/* Enable @fd for one overflow, take each of tour_steps, and disable it again. */
void tour(int fd, const void *absent_page);
extern const struct step tour_steps[], tour_steps_end[];
/* The tour calls this page, and expects it to be absent too. */
extern const char tour_far_page[];

/* Take branches whose distances and predictions are known, then go straight on. */
void paced(void);
extern const char paced_start[], paced_end[];

/* Two copies of a loop that takes a call, a return and a conditional branch per turn */
void spin(long turns);
extern const char spin_end[];
void other_spin(long turns);
extern const char other_spin_end[];

/* The code of a KVM guest; see kvm_guest.S */
extern const char kvm_guest[], kvm_guest_end[];

#endif
#endif
