// SPDX-License-Identifier: GPL-2.0
/*
 * AMDKFD_IOC_PC_SAMPLE: a process asks for its waves to be trapped at intervals
 *
 * The process's own trap handler takes the samples. The driver in drivers/perf/gpu/pc
 * counts the sessions of a GPU and sends the traps. This file gives the sessions to
 * processes, and keeps the queue scheduler out of their way. The sessions of a process
 * are covered by its mutex.
 */
#include <linux/perf/backports.h>
#include <linux/perf/gpu_pc.h>
#include <linux/uaccess.h>

#include "amdgpu_pc_pmu.h"
#include "kfd_device_queue_manager.h"
#include "kfd_pc_sample.h"
#include "kfd_priv.h"

/* 0.1, which rocprofiler-sdk takes to mean host traps on MI200 */
#define KFD_PC_SAMPLE_VERSION	1

/**
 * struct kfd_pc_session - a session of one process on one GPU
 * @trap: the sampler's side of it
 * @node: its place among those of its &struct kfd_process_device
 * @id: its trace id
 * @started: the process has started it
 */
struct kfd_pc_session {
	struct gpu_pc_trap_session trap;
	struct hlist_node node;
	u32 id;
	bool started;
};

/* All processes draw their ids from this, so one of another process is not found. */
static atomic_t kfd_pc_last_id;

static bool kfd_pc_all_have_started(struct device_queue_manager *dqm)
{
	struct device_process_node *process;

	list_for_each_entry(process, &dqm->queues, list) {
		if (process->qpd->queue_count && !READ_ONCE(qpd_to_pdd(process->qpd)->pc_started))
			return false;
	}
	return true;
}

/*
 * The firmware gives out VMIDs when it gets a new runlist, which the queue manager's
 * lock holds off. With more processes or queues than fit, it also does so by itself at
 * any time. Traps are then safe only if every process wants them.
 *
 * The caller holds the GPU's registers, which a holder of that lock may be waiting for.
 * A GPU that takes host traps has a single node.
 */
bool kfd_pc_sample_pin_vmids(struct kfd_dev *kfd)
{
	struct device_queue_manager *dqm = kfd->nodes[0]->dqm;

	if (!mutex_trylock(&dqm->lock_hidden))
		return false;
	if (!dqm->packet_mgr.is_over_subscription || kfd_pc_all_have_started(dqm))
		return true;

	mutex_unlock(&dqm->lock_hidden);
	dev_warn_once(kfd->adev->dev,
		      "PC sampling pauses while the GPU is oversubscribed by other processes\n");
	return false;
}

void kfd_pc_sample_unpin_vmids(struct kfd_dev *kfd)
{
	mutex_unlock(&kfd->nodes[0]->dqm->lock_hidden);
}

static int kfd_pc_put_info(struct gpu_pc_host *host, struct kfd_ioctl_pc_sample_args *args,
			   bool limits)
{
	struct kfd_pc_sample_info info = {
		.method = KFD_IOCTL_PCS_METHOD_HOSTTRAP,
		.type = KFD_IOCTL_PCS_TYPE_TIME_US,
	};
	struct gpu_pc_trap_intervals intervals;
	int r;

	r = gpu_pc_trap_query(host, &intervals);
	if (r)
		return r;

	info.interval = limits ? 0 : intervals.current_us;
	info.interval_min = info.interval ?: intervals.min_us;
	info.interval_max = info.interval ?: intervals.max_us;
	if (copy_to_user(u64_to_user_ptr(args->sample_info_ptr), &info, sizeof(info)))
		return -EFAULT;
	return 0;
}

static int kfd_pc_query(struct gpu_pc_host *host, struct kfd_ioctl_pc_sample_args *args)
{
	bool wants_only_length = !args->sample_info_ptr || !args->num_sample_info;

	if (args->flags & ~KFD_IOCTL_PCS_QUERY_TYPE_FULL)
		return -EINVAL;

	args->version = KFD_PC_SAMPLE_VERSION;
	args->num_sample_info = 1;
	return wants_only_length ? 0 : kfd_pc_put_info(host, args, args->flags);
}

/*
 * The handler finds a wave's workgroup and dispatch in registers that the GPU fills in
 * only on request. A runtime may have made that request for itself.
 */
static int kfd_pc_set_up_waves(struct kfd_process_device *pdd, bool enable)
{
	const struct kfd2kgd_calls *calls = pdd->dev->kfd2kgd;

	if (pdd->process->runtime_info.ttmp_setup)
		enable = true;
	pdd->spi_dbg_override = enable ? calls->enable_debug_trap(pdd->dev->adev, false, 0) :
					 calls->disable_debug_trap(pdd->dev->adev, false, 0);
	return debug_refresh_runlist(pdd->dev->dqm);
}

static void kfd_pc_free(struct kfd_pc_session *session)
{
	gpu_pc_trap_destroy(&session->trap);
	hlist_del(&session->node);
	kfree(session);
}

static int kfd_pc_create(struct kfd_process_device *pdd, struct gpu_pc_host *host,
			 struct kfd_ioctl_pc_sample_args *args)
{
	struct kfd_pc_session *session;
	struct kfd_pc_sample_info info;
	int r;

	if (args->num_sample_info != 1)
		return -EINVAL;
	if (copy_from_user(&info, u64_to_user_ptr(args->sample_info_ptr), sizeof(info)))
		return -EFAULT;
	if (info.method != KFD_IOCTL_PCS_METHOD_HOSTTRAP || info.type != KFD_IOCTL_PCS_TYPE_TIME_US)
		return -EOPNOTSUPP;
	if (hlist_count_nodes(&pdd->pc_sessions) == KFD_IOCTL_PCS_MAX_SESSIONS)
		return -ENOSPC;

	session = kzalloc_obj(*session);
	if (!session)
		return -ENOMEM;

	r = gpu_pc_trap_create(host, &session->trap, drm_priv_to_vm(pdd->drm_priv)->pasid,
			       info.interval);
	if (r) {
		kfree(session);
		if (r == -EBUSY)
			return kfd_pc_put_info(host, args, false) ?: -EEXIST;
		return r == -EINVAL ? -EOPNOTSUPP : r;
	}

	hlist_add_head(&session->node, &pdd->pc_sessions);
	r = kfd_pc_set_up_waves(pdd, true);
	if (r) {
		kfd_pc_free(session);
		return r;
	}

	/* libhsakmt takes 0 for no session. */
	while (!session->id)
		session->id = atomic_inc_return(&kfd_pc_last_id);
	args->trace_id = session->id;
	return 0;
}

static void kfd_pc_set_started(struct kfd_process_device *pdd, struct kfd_pc_session *session,
			       bool started)
{
	session->started = started;
	WRITE_ONCE(pdd->pc_started, pdd->pc_started + (started ? 1 : -1));
}

static int kfd_pc_start(struct kfd_process_device *pdd, struct kfd_pc_session *session)
{
	int r = gpu_pc_trap_start(&session->trap);

	if (!r)
		kfd_pc_set_started(pdd, session, true);
	return r;
}

static int kfd_pc_stop(struct kfd_process_device *pdd, struct kfd_pc_session *session)
{
	if (!session->started)
		return -EALREADY;

	/* This comes first, so that the wait covers every trap that relied on the count. */
	kfd_pc_set_started(pdd, session, false);
	/*
	 * A wave is not preempted inside a trap handler. So once the queues have been
	 * unmapped, none is left in it, and the process may free the handler's buffer.
	 */
	return gpu_pc_trap_stop(&session->trap) ?: debug_refresh_runlist(pdd->dev->dqm);
}

static int kfd_pc_destroy(struct kfd_process_device *pdd, struct kfd_pc_session *session)
{
	if (session->started)
		return -EBUSY;

	kfd_pc_free(session);
	/* If this fails, waves get registers filled in that nothing reads. */
	if (hlist_empty(&pdd->pc_sessions) && amdgpu_pc_pmu_host(pdd->dev->adev)->pmu)
		kfd_pc_set_up_waves(pdd, false);
	return 0;
}

static int kfd_pc_session_op(struct kfd_process_device *pdd, struct kfd_ioctl_pc_sample_args *args)
{
	struct kfd_pc_session *session;

	hlist_for_each_entry(session, &pdd->pc_sessions, node) {
		if (session->id != args->trace_id)
			continue;

		switch (args->op) {
		case KFD_IOCTL_PCS_OP_START:
			return kfd_pc_start(pdd, session);
		case KFD_IOCTL_PCS_OP_STOP:
			return kfd_pc_stop(pdd, session);
		case KFD_IOCTL_PCS_OP_DESTROY:
			return kfd_pc_destroy(pdd, session);
		}
	}
	return -EINVAL;
}

int kfd_ioctl_pc_sample(struct file *filep, struct kfd_process *p, void *data)
{
	struct kfd_ioctl_pc_sample_args *args = data;
	struct kfd_process_device *pdd;
	struct gpu_pc_host *host;

	/* Without the firmware's scheduler, a stop could not unmap the queues. */
	if (sched_policy == KFD_SCHED_POLICY_NO_HWS)
		return -EINVAL;

	guard(mutex)(&p->mutex);
	pdd = kfd_process_device_data_by_id(p, args->gpu_id);
	if (!pdd)
		return -EINVAL;
	if (args->op != KFD_IOCTL_PCS_OP_QUERY_CAPABILITIES && args->op != KFD_IOCTL_PCS_OP_CREATE)
		return kfd_pc_session_op(pdd, args);

	/* This holds a reference to the GPU, and keeps it awake. */
	if (IS_ERR(kfd_bind_process_to_device(pdd->dev, p)))
		return -ESRCH;
	host = amdgpu_pc_pmu_host(pdd->dev->adev);
	if (!host || !host->trap_ops)
		return -EOPNOTSUPP;
	/* The handler could not tell the debugger's host traps from ours. */
	if (p->debug_trap_enabled)
		return -EBUSY;

	if (args->op == KFD_IOCTL_PCS_OP_CREATE)
		return kfd_pc_create(pdd, host, args);
	return kfd_pc_query(host, args);
}

/* Tell whether a process has a session. The caller holds its mutex. */
bool kfd_pc_sample_in_use(struct kfd_process *p)
{
	for (int i = 0; i < p->n_pdds; i++) {
		if (!hlist_empty(&p->pdds[i]->pc_sessions))
			return true;
	}
	return false;
}

/* End the sessions of a process that has no users left. */
void kfd_pc_sample_release(struct kfd_process *p)
{
	for (int i = 0; i < p->n_pdds; i++) {
		struct kfd_pc_session *session;
		struct hlist_node *next;

		WRITE_ONCE(p->pdds[i]->pc_started, 0);
		hlist_for_each_entry_safe(session, next, &p->pdds[i]->pc_sessions, node)
			kfd_pc_free(session);
	}
}
