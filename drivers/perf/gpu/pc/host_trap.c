// SPDX-License-Identifier: GPL-2.0
/*
 * The method host_trap, in which waves trap into their own process's handler
 *
 * The handler stores the sample for its process, so the kernel only sends the traps. A
 * process that expects none would fault or halt in its handler, and amdkfd's
 * first-level handler passes every trap on. So each command names the VMID of a process
 * that has started a session, and is sent while that VMID cannot change its owner.
 */
#include <linux/delay.h>
#include <linux/device.h>
#include <linux/export.h>

#include "pc.h"

/* A trap that is still pending after this time is taken to have failed. */
#define TRAP_TIMEOUT_NS		(100 * NSEC_PER_MSEC)
#define TRAP_POLL_US		20

/* Only an MI200 takes host traps, and each of its devices has one die. */
static void gpu_pc_write_sq(struct gpu_pc_host *host, u32 offset, u32 value)
{
	host->ops->write(host, host->dies[0].gc_bases[0] + offset, value);
}

static u32 gpu_pc_read_trap_status(struct gpu_pc_host *host)
{
	u32 offset = host->dies[0].gc_bases[0] + GPU_PC_TRAP_STATUS;

	return gpu_pc_retry_read(host, offset, host->ops->read(host, offset));
}

static bool gpu_pc_array_is_clear(struct gpu_pc_host *host, u32 selector)
{
	u32 status;

	gpu_pc_select(host, 0, selector | GPU_PC_SELECT_ALL_INSTANCES);
	status = gpu_pc_read_trap_status(host);
	if (gpu_pc_is_junk(status))
		return false;

	/* While the override bit is set, the count of pending traps is invalid. */
	if (status & GPU_PC_TRAP_OVERRIDE) {
		gpu_pc_write_sq(host, GPU_PC_TRAP_STATUS, GPU_PC_TRAP_OVERRIDE);
		return true;
	}
	return !status;
}

/* Tell whether every array says that no trap is pending. The caller has locked the GPU. */
static bool gpu_pc_traps_are_clear(struct gpu_pc *pc)
{
	u32 checked = GPU_PC_SELECT_ALL;
	bool clear = true;

	for (unsigned int i = 0; i < pc->cu_count && clear; i++) {
		u32 selector = gpu_pc_array_selector(&pc->cus[i]);

		if (selector != checked)
			clear = gpu_pc_array_is_clear(pc->host, selector);
		checked = selector;
	}
	gpu_pc_select(pc->host, 0, GPU_PC_SELECT_ALL);
	return clear;
}

static bool gpu_pc_vmid_wants_traps(struct gpu_pc *pc, u8 vmid)
{
	struct gpu_pc_host *host = pc->host;
	u32 mapping = host->ops->read(host, host->atc_base + GPU_PC_ATC_MAPPING + vmid);
	u16 pasid = gpu_pc_decode_pasid(mapping, true);
	struct gpu_pc_trap_session *session;

	list_for_each_entry(session, &pc->trap_sessions, node) {
		if (session->started && session->pasid == pasid)
			return true;
	}
	return false;
}

/* Trap the cursor's slot in every compute unit. Return false if that cannot be done now. */
static bool gpu_pc_send_traps(struct gpu_pc *pc)
{
	struct gpu_pc_cursor *cursor = &pc->host_trap.cursor;
	struct gpu_pc_host *host = pc->host;
	u32 command = FIELD_PREP(GPU_PC_COMMAND_KIND, GPU_PC_COMMAND_TRAP) |
		      FIELD_PREP(GPU_PC_COMMAND_DATA, GPU_PC_SAMPLING_TRAP_ID) |
		      FIELD_PREP(GPU_PC_COMMAND_SLOT, gpu_pc_cursor_slot(cursor, pc->slots)) |
		      FIELD_PREP(GPU_PC_COMMAND_SIMD, gpu_pc_cursor_simd(cursor, pc->slots)) |
		      GPU_PC_COMMAND_CHECK_VMID;

	if (!gpu_pc_traps_are_clear(pc) || !host->trap_ops->pin_vmids(host))
		return false;

	for (u8 vmid = host->first_compute_vmid; vmid < GPU_PC_VMIDS; vmid++) {
		if (gpu_pc_vmid_wants_traps(pc, vmid))
			gpu_pc_write_sq(host, GPU_PC_COMMAND,
					command | FIELD_PREP(GPU_PC_COMMAND_VMID, vmid));
	}
	/* Writes are posted, and a read makes sure that the last command has arrived. */
	gpu_pc_read_trap_status(host);
	host->trap_ops->unpin_vmids(host);

	gpu_pc_cursor_advance(cursor, 1, pc->slots);
	return true;
}

static void gpu_pc_trap_step(struct gpu_pc_sampler *sampler, u64 missed)
{
	enum gpu_pc_access access = gpu_pc_lock_host(sampler);
	struct gpu_pc *pc = sampler->pc;

	if (access == GPU_PC_GRANTED) {
		missed += !gpu_pc_send_traps(pc);
		pc->host->ops->unlock(pc->host);
	} else if (access == GPU_PC_UNAVAILABLE) {
		missed++;
	}
	WRITE_ONCE(pc->traps_skipped, pc->traps_skipped + missed);
}

/* The caller holds the sampler's mutex, so no new trap is sent meanwhile. */
static void gpu_pc_wait_for_traps(struct gpu_pc *pc)
{
	u64 deadline = gpu_pmu_now() + TRAP_TIMEOUT_NS;

	/* A GPU that cannot be locked has no waves. */
	while (gpu_pc_lock_host(&pc->host_trap) == GPU_PC_GRANTED) {
		bool clear = gpu_pc_traps_are_clear(pc);

		pc->host->ops->unlock(pc->host);
		if (clear)
			return;
		if (gpu_pmu_now() > deadline) {
			dev_warn_ratelimited(pc->host->dev, "a host trap is still pending\n");
			return;
		}
		fsleep(TRAP_POLL_US);
	}
}

static void gpu_pc_trap_follow(struct gpu_pmu *pmu, void *argument)
{
	struct gpu_pc_sampler *sampler = &to_gpu_pc(pmu)->host_trap;
	struct gpu_pc_trap_session *session = argument;

	if (session->started)
		gpu_pc_sampler_start(sampler, session, gpu_pmu_now(), true);
	else
		gpu_pc_sampler_stop(sampler, session);
}

static int gpu_pc_trap_switch(struct gpu_pc_trap_session *session, bool started)
{
	struct gpu_pc *pc = session->pc;

	lockdep_assert_held(&pc->pmu.mutex);
	if (list_empty(&session->node))
		return -ENODEV;
	if (session->started == started)
		return -EALREADY;

	guard(mutex)(&pc->host_trap.mutex);
	session->started = started;
	gpu_pmu_call(&pc->pmu, gpu_pc_trap_follow, session);
	if (!started)
		gpu_pc_wait_for_traps(pc);
	return 0;
}

static void gpu_pc_trap_end(struct gpu_pc_trap_session *session)
{
	struct gpu_pc_sampler *sampler = &session->pc->host_trap;

	if (list_empty(&session->node))
		return;

	gpu_pc_trap_switch(session, false);
	scoped_guard(mutex, &sampler->mutex)
		list_del_init(&session->node);
	gpu_pc_sampler_close(sampler);
}

void gpu_pc_host_trap_attach(struct gpu_pc *pc)
{
	struct gpu_pc_sampler *sampler = &pc->host_trap;

	sampler->step = gpu_pc_trap_step;
	/* A step reads at most the status of each array, and the PASID of each VMID. */
	sampler->intervals = gpu_pc_intervals(GPU_PC_MAX_ENGINES + GPU_PC_VMIDS);
	sampler->steps = (struct u32_fract) { 1, 1 };
}

void gpu_pc_host_trap_revoke(struct gpu_pc *pc)
{
	struct gpu_pc_trap_session *session, *next;

	list_for_each_entry_safe(session, next, &pc->trap_sessions, node)
		gpu_pc_trap_end(session);
}

static int gpu_pc_check_traps(struct gpu_pc *pc, struct gpu_pc_host *host)
{
	if (!pc->pmu.present || pc->host != host)
		return -ENODEV;
	return host->trap_ops ? 0 : -EOPNOTSUPP;
}

/**
 * gpu_pc_trap_query() - find the intervals that a new session can have
 * @host: the GPU, which may be unregistered at any time
 * @intervals: the result
 *
 * Return: 0, -ENODEV if it is not registered, or -EOPNOTSUPP if it takes no host traps
 */
int gpu_pc_trap_query(struct gpu_pc_host *host, struct gpu_pc_trap_intervals *intervals)
{
	struct gpu_pc *pc = READ_ONCE(host->pmu);

	if (!pc)
		return -ENODEV;

	guard(mutex)(&pc->pmu.mutex);
	intervals->min_us = pc->host_trap.intervals.min_us;
	intervals->max_us = pc->host_trap.intervals.max_us;
	intervals->current_us = pc->host_trap.sessions.interval;
	return gpu_pc_check_traps(pc, host);
}
EXPORT_SYMBOL_GPL(gpu_pc_trap_query);

/**
 * gpu_pc_trap_create() - make a session, which is stopped
 * @host: the GPU, which may be unregistered at any time
 * @session: the caller's memory for it
 * @pasid: the address space whose waves are to be trapped
 * @interval_us: the average time from one trap to the next
 *
 * Return: as gpu_pc_trap_query(); or -EINVAL if the interval is out of range, -EBUSY if
 * the GPU's sessions have another, or another negative errno
 */
int gpu_pc_trap_create(struct gpu_pc_host *host, struct gpu_pc_trap_session *session, u16 pasid,
		       u64 interval_us)
{
	struct gpu_pc *pc = READ_ONCE(host->pmu);
	int err;

	if (!pc)
		return -ENODEV;
	if (!pasid || !interval_us)
		return -EINVAL;

	guard(mutex)(&pc->pmu.mutex);
	err = gpu_pc_check_traps(pc, host) ?: gpu_pc_sampler_open(&pc->host_trap, interval_us);
	if (err)
		return err;

	*session = (struct gpu_pc_trap_session) { .pc = pc, .pasid = pasid };
	scoped_guard(mutex, &pc->host_trap.mutex)
		list_add(&session->node, &pc->trap_sessions);
	return 0;
}
EXPORT_SYMBOL_GPL(gpu_pc_trap_create);

/**
 * gpu_pc_trap_start() - begin to trap the waves of a session's address space
 * @session: the session
 *
 * Return: 0, -EALREADY if it is started, or -ENODEV if the GPU has been unregistered
 */
int gpu_pc_trap_start(struct gpu_pc_trap_session *session)
{
	guard(mutex)(&session->pc->pmu.mutex);
	return gpu_pc_trap_switch(session, true);
}
EXPORT_SYMBOL_GPL(gpu_pc_trap_start);

/**
 * gpu_pc_trap_stop() - send no more traps for a session, and wait for those pending
 * @session: the session
 *
 * Waves may still be inside the handler afterwards.
 *
 * Return: 0, -EALREADY if it is stopped, or -ENODEV if the GPU has been unregistered
 */
int gpu_pc_trap_stop(struct gpu_pc_trap_session *session)
{
	guard(mutex)(&session->pc->pmu.mutex);
	return gpu_pc_trap_switch(session, false);
}
EXPORT_SYMBOL_GPL(gpu_pc_trap_stop);

/**
 * gpu_pc_trap_destroy() - stop a session if it is started, and forget it
 * @session: the session, whose memory may then be freed
 */
void gpu_pc_trap_destroy(struct gpu_pc_trap_session *session)
{
	guard(mutex)(&session->pc->pmu.mutex);
	gpu_pc_trap_end(session);
}
EXPORT_SYMBOL_GPL(gpu_pc_trap_destroy);
