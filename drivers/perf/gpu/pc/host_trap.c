// SPDX-License-Identifier: GPL-2.0
/*
 * The method host_trap, in which waves trap into a handler that stores their PCs
 *
 * One command traps a slot in every compute unit, whichever process's wave is in
 * it. A flag for each process decides whether its waves write a sample or just
 * continue.
 */
#include <linux/delay.h>
#include <linux/export.h>

#include "pc.h"

/* A trap that has not finished after this time is taken to have failed. */
#define TRAP_TIMEOUT_NS		(100 * NSEC_PER_MSEC)
#define TRAP_POLL_US		100
/* With intervals over this, a round waits a little for its own samples. */
#define LONG_INTERVAL_NS	(20 * NSEC_PER_MSEC)
#define COLLECT_DELAY_US		1000

/* Return GPU_PC_EMPTY if no trap is pending, GPU_PC_LOST if one is, or GPU_PC_JUNK. */
static enum gpu_pc_outcome gpu_pc_check_array(struct gpu_pc_host *host, u32 selector)
{
	u32 status;

	gpu_pc_write(host, GPU_PC_GC1, GRBM_GFX_INDEX, selector | GRBM_INSTANCE_BROADCAST);
	status = gpu_pc_read_sq(host, SQ_HOSTTRAP_STATUS);
	if (gpu_pc_is_junk(status))
		return GPU_PC_JUNK;

	/* While the override bit is set, the count of pending traps is invalid. */
	if (status & SQ_HOSTTRAP_OVERRIDE) {
		gpu_pc_write(host, GPU_PC_GC0, SQ_HOSTTRAP_STATUS, SQ_HOSTTRAP_OVERRIDE);
		return GPU_PC_EMPTY;
	}
	return status ? GPU_PC_LOST : GPU_PC_EMPTY;
}

/* As gpu_pc_check_array(), for all arrays. This releases the GPU driver's lock. */
static enum gpu_pc_outcome gpu_pc_check_and_unlock(struct gpu_pc *pc)
{
	enum gpu_pc_outcome outcome = GPU_PC_EMPTY;
	struct gpu_pc_host *host = pc->host;
	u32 checked = GRBM_BROADCAST;

	for (unsigned int i = 0; i < pc->cu_count && outcome == GPU_PC_EMPTY; i++) {
		u32 selector = gpu_pc_select_array(&pc->cus[i]);

		if (selector != checked)
			outcome = gpu_pc_check_array(host, selector);
		checked = selector;
	}
	gpu_pc_write(host, GPU_PC_GC1, GRBM_GFX_INDEX, GRBM_BROADCAST);
	host->ops->unlock(host);
	return outcome;
}

static void gpu_pc_trigger(struct gpu_pc_sampler *sampler)
{
	struct gpu_pc_cursor *cursor = &sampler->cursor;
	struct gpu_pc *pc = sampler->pc;
	struct gpu_pc_host *host = pc->host;
	u64 before, gpu_ns;

	if (!gpu_pc_lock_host(sampler, pc->cu_count))
		return;

	before = gpu_pmu_now();
	gpu_ns = host->trap_ops->clock(host);
	gpu_pc_clock_adjust(&pc->traps.clock, before, gpu_ns, gpu_pmu_now());

	gpu_pc_write(host, GPU_PC_GC1, GRBM_GFX_INDEX, GRBM_BROADCAST);
	gpu_pc_write(host, GPU_PC_GC0, SQ_CMD,
		     FIELD_PREP(SQ_CMD_CMD, SQ_CMD_TRAP) |
		     FIELD_PREP(SQ_CMD_DATA, SQ_CMD_SAMPLING_TRAP_ID) |
		     FIELD_PREP(SQ_CMD_WAVE_ID, cursor->slot) |
		     FIELD_PREP(SQ_CMD_SIMD_ID, cursor->simd));
	host->ops->unlock(host);

	pc->traps.awaited += pc->cu_count;
	gpu_pc_cursor_advance(cursor, pc->slots);
}

/* Collect from all processes. Return when the oldest incomplete half was swapped, or U64_MAX. */
static u64 gpu_pc_collect_all(struct gpu_pc_sampler *sampler)
{
	struct gpu_pc_process *process;
	u64 oldest = U64_MAX;

	list_for_each_entry(process, &sampler->pc->traps.processes, node) {
		gpu_pc_buffer_collect(sampler, process);
		if (process->claimed)
			oldest = min(oldest, process->swapped);
	}
	return oldest;
}

/* An empty slot writes no entry, so probes that are unanswered at the end count as empty. */
static void gpu_pc_count_unanswered(struct gpu_pc_sampler *sampler)
{
	sampler->counts[GPU_PC_EMPTY] += sampler->pc->traps.awaited;
	sampler->pc->traps.awaited = 0;
}

/* Wait for the traps in flight, and report their samples. */
static void gpu_pc_finish_traps(struct gpu_pc_sampler *sampler)
{
	u64 deadline = gpu_pmu_now() + TRAP_TIMEOUT_NS;
	struct gpu_pc *pc = sampler->pc;
	struct gpu_pc_host *host = pc->host;
	struct gpu_pc_process *process;

	while (host->ops->lock(host) == GPU_PC_GRANTED &&
	       gpu_pc_check_and_unlock(pc) == GPU_PC_LOST && gpu_pmu_now() < deadline)
		fsleep(TRAP_POLL_US);
	host->trap_ops->quiesce(host);

	guard(mutex)(&sampler->mutex);
	list_for_each_entry(process, &pc->traps.processes, node)
		gpu_pc_buffer_drain(sampler, process);
	gpu_pc_count_unanswered(sampler);
	gpu_pc_report(sampler);
}

/* Take the samples of earlier rounds, and start one more if @trigger. */
static void gpu_pc_trap_pass(struct gpu_pc_sampler *sampler, bool trigger)
{
	struct gpu_pc *pc = sampler->pc;
	unsigned int probes = trigger ? pc->cu_count : 0;
	bool clear = false;
	u64 oldest;

	mutex_lock(&sampler->mutex);
	if (gpu_pc_lock_host(sampler, probes)) {
		enum gpu_pc_outcome outcome = gpu_pc_check_and_unlock(pc);

		clear = outcome == GPU_PC_EMPTY;
		if (!clear)
			sampler->counts[outcome] += probes;
	}

	oldest = gpu_pc_collect_all(sampler);
	if (clear && oldest == U64_MAX)
		gpu_pc_count_unanswered(sampler);
	if (clear && trigger)
		gpu_pc_trigger(sampler);
	gpu_pc_report(sampler);
	mutex_unlock(&sampler->mutex);

	/* A reset kills waves in the handler, and their half would block the buffer for good. */
	if (oldest != U64_MAX && gpu_pmu_now() - oldest > TRAP_TIMEOUT_NS)
		gpu_pc_finish_traps(sampler);
}

static void gpu_pc_trap_round(struct gpu_pc_sampler *sampler)
{
	gpu_pc_trap_pass(sampler, true);

	if (sampler->sched.interval > LONG_INTERVAL_NS) {
		fsleep(COLLECT_DELAY_US);
		gpu_pc_trap_pass(sampler, false);
	}
}

static void gpu_pc_trap_collect(struct gpu_pc_sampler *sampler)
{
	gpu_pc_collect_all(sampler);
	gpu_pc_report(sampler);
}

static void gpu_pc_set_flag(struct gpu_pc_process *process, bool on)
{
	u64 flags = le64_to_cpu(READ_ONCE(*process->flags)) & ~GPU_PC_TRAP_FLAG;

	WRITE_ONCE(*process->flags, cpu_to_le64(on ? flags | GPU_PC_TRAP_FLAG : flags));
}

/* The handler slows a process down, so enable it only while some event follows that process. */
static void gpu_pc_set_flags(struct gpu_pmu *pmu, void *unused)
{
	struct gpu_pc_process *process;
	struct gpu_event *event;

	list_for_each_entry(process, &to_gpu_pc(pmu)->traps.processes, node) {
		bool wanted = false;

		list_for_each_entry(event, &pmu->events, node)
			wanted |= FIELD_GET(GPU_PC_CONFIG_METHOD, event->id) == GPU_PC_HOST_TRAP &&
				  event->running && gpu_event_follows(event, process->owner);
		gpu_pc_set_flag(process, wanted);
	}
}

static void gpu_pc_trap_follow(struct gpu_pc_sampler *sampler)
{
	guard(mutex)(&sampler->mutex);
	gpu_pmu_call(&sampler->pc->pmu, gpu_pc_set_flags, NULL);
}

static void gpu_pc_trap_start(struct gpu_pc_sampler *sampler)
{
	guard(mutex)(&sampler->mutex);
	sampler->pc->traps.began = gpu_pmu_now();
}

static void gpu_pc_trap_stop(struct gpu_pc_sampler *sampler)
{
	struct gpu_pc_process *process;

	scoped_guard(mutex, &sampler->mutex) {
		list_for_each_entry(process, &sampler->pc->traps.processes, node)
			gpu_pc_set_flag(process, false);
	}
	gpu_pc_finish_traps(sampler);
}

const struct gpu_pc_method gpu_pc_host_trap = {
	.id = GPU_PC_HOST_TRAP,
	.round = gpu_pc_trap_round,
	.start = gpu_pc_trap_start,
	.follow = gpu_pc_trap_follow,
	.stop = gpu_pc_trap_stop,
	.collect = gpu_pc_trap_collect,
};

/**
 * gpu_pc_add_process() - let a process be sampled by host traps
 * @host: a registered GPU that has trap_ops; not locked
 * @process: with its public members filled in, and GPU_PC_TRAP_FLAG clear
 */
void gpu_pc_add_process(struct gpu_pc_host *host, struct gpu_pc_process *process)
{
	struct gpu_pc *pc = host->pmu;

	gpu_pc_buffer_init(process);
	/* A wave that sees the flag must see the buffer's header. */
	dma_wmb();

	guard(mutex)(&pc->samplers[GPU_PC_HOST_TRAP].mutex);
	list_add_tail(&process->node, &pc->traps.processes);
	gpu_pmu_call(&pc->pmu, gpu_pc_set_flags, NULL);
}
EXPORT_SYMBOL_GPL(gpu_pc_add_process);

/**
 * gpu_pc_remove_process() - report a process's last samples, and forget it
 * @host: its GPU, which is still registered; not locked
 * @process: its waves must be off the GPU
 */
void gpu_pc_remove_process(struct gpu_pc_host *host, struct gpu_pc_process *process)
{
	struct gpu_pc_sampler *sampler = &host->pmu->samplers[GPU_PC_HOST_TRAP];

	guard(mutex)(&sampler->mutex);
	list_del(&process->node);
	gpu_pc_set_flag(process, false);
	gpu_pc_buffer_drain(sampler, process);
	gpu_pc_report(sampler);
}
EXPORT_SYMBOL_GPL(gpu_pc_remove_process);
