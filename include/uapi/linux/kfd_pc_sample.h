/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The ioctl of /dev/kfd with which ROCm's profiler asks for host traps. The numbers and
 * names are those that libhsakmt uses. See Documentation/admin-guide/perf/gpu-pc.rst.
 */
#ifndef _UAPI_LINUX_KFD_PC_SAMPLE_H
#define _UAPI_LINUX_KFD_PC_SAMPLE_H

#include <linux/ioctl.h>
#include <linux/types.h>

enum kfd_ioctl_pc_sample_op {
	KFD_IOCTL_PCS_OP_QUERY_CAPABILITIES = 0,
	KFD_IOCTL_PCS_OP_CREATE = 1,
	KFD_IOCTL_PCS_OP_DESTROY = 2,
	KFD_IOCTL_PCS_OP_START = 3,
	KFD_IOCTL_PCS_OP_STOP = 4,
};

/* The only method and the only unit of the interval that are offered */
#define KFD_IOCTL_PCS_METHOD_HOSTTRAP	1
#define KFD_IOCTL_PCS_TYPE_TIME_US	0

/* Have a query give the GPU's limits, even while its sessions have fixed the interval. */
#define KFD_IOCTL_PCS_QUERY_TYPE_FULL	0x1

/* The most sessions that a process can have on one GPU */
#define KFD_IOCTL_PCS_MAX_SESSIONS	64

/**
 * struct kfd_pc_sample_info - a way of sampling
 * @interval: the time from one trap to the next; from a query, 0 unless it is fixed
 * @interval_min: from a query, the least that a new session can have
 * @interval_max: likewise, the most
 * @flags: from a query, 0
 * @method: KFD_IOCTL_PCS_METHOD_HOSTTRAP
 * @type: KFD_IOCTL_PCS_TYPE_TIME_US
 */
struct kfd_pc_sample_info {
	__u64 interval;
	__u64 interval_min;
	__u64 interval_max;
	__u64 flags;
	__u32 method;
	__u32 type;
};

/**
 * struct kfd_ioctl_pc_sample_args - the argument of AMDKFD_IOC_PC_SAMPLE
 * @sample_info_ptr: an array of &struct kfd_pc_sample_info, which a query fills and a
 *	create reads
 * @num_sample_info: its length; a query sets it to the length that it needs
 * @op: an &enum kfd_ioctl_pc_sample_op
 * @gpu_id: as for the other ioctls
 * @trace_id: the session; set by a create
 * @flags: for a query
 * @version: set by a query to the revision of this interface, with the major number in
 *	the high 16 bits
 */
struct kfd_ioctl_pc_sample_args {
	__u64 sample_info_ptr;
	__u32 num_sample_info;
	__u32 op;
	__u32 gpu_id;
	__u32 trace_id;
	__u32 flags;
	__u32 version;
};

#define AMDKFD_IOC_PC_SAMPLE	_IOWR('K', 0x85, struct kfd_ioctl_pc_sample_args)

#endif
