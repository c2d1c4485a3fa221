/* SPDX-License-Identifier: GPL-2.0 */
/*
 * AMDKFD_IOC_PC_SAMPLE, and what the rest of the driver has to do for it
 */
#ifndef KFD_PC_SAMPLE_H_INCLUDED
#define KFD_PC_SAMPLE_H_INCLUDED

#include <linux/errno.h>
#include <uapi/linux/kfd_pc_sample.h>

struct file;
struct kfd_dev;
struct kfd_process;

#ifdef CONFIG_HSA_AMD_PC_SAMPLING
int kfd_ioctl_pc_sample(struct file *filep, struct kfd_process *p, void *data);
bool kfd_pc_sample_in_use(struct kfd_process *p);
void kfd_pc_sample_release(struct kfd_process *p);
bool kfd_pc_sample_pin_vmids(struct kfd_dev *kfd);
void kfd_pc_sample_unpin_vmids(struct kfd_dev *kfd);
#else
static inline int kfd_ioctl_pc_sample(struct file *filep, struct kfd_process *p, void *data)
{
	return -ENOTTY;
}

static inline bool kfd_pc_sample_in_use(struct kfd_process *p) { return false; }
static inline void kfd_pc_sample_release(struct kfd_process *p) {}
static inline bool kfd_pc_sample_pin_vmids(struct kfd_dev *kfd) { return false; }
static inline void kfd_pc_sample_unpin_vmids(struct kfd_dev *kfd) {}
#endif

#endif
