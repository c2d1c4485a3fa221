// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: GPU program-counter sampling (gpu_pc_N)
 *
 * An AMD gfx9 GPU runs code in waves, which are groups of 64 threads with one
 * program counter (PC). A compute unit has four SIMD units, each with a few slots
 * for waves. A round probes the same slot in every compute unit::
 *
 *                    SIMD 0    SIMD 1    SIMD 2    SIMD 3
 *      unit 0      [........][..x.....][........][........]
 *      unit 1      [........][..x.....][........][........]
 *       ...                     ^ the cursor, which advances after each round
 *
 * There are two methods. wave_read.c reads the wave's registers through the
 * sequencer (SQ), and finds its process from its VMID, the number of its address
 * space. host_trap.c makes the waves trap into a handler that writes their PCs to
 * memory, from where trap_buffer.c takes them. decode.c checks what either gives.
 *
 * Each method has a thread, in sampler.c, while it has events. session.c decides
 * whether the thread makes rounds, and schedule.c when. The thread hands samples to
 * the GPU PMU core in batches.
 *
 * Locks nest in this order: the PMU's mutex, a sampler's mutex, and then either the
 * GPU driver's register lock or the PMU's spinlock.
 *
 * This file connects the core and the GPU driver to the samplers. See
 * Documentation/admin-guide/perf/gpu-pc.rst for what users see.
 */
#include <linux/bitops.h>
#include <linux/export.h>

#include "pc.h"

static struct gpu_pc_sampler *gpu_pc_sampler_of(struct gpu_pmu *pmu, struct gpu_event *event)
{
	return &to_gpu_pc(pmu)->samplers[FIELD_GET(GPU_PC_CONFIG_METHOD, event->id)];
}

static int gpu_pc_open(struct gpu_pmu *pmu, struct gpu_event *event)
{
	const struct perf_event_attr *attr = &event->event->attr;
	unsigned int outcome = FIELD_GET(GPU_PC_CONFIG_OUTCOME, event->id);
	struct gpu_pc_sampler *sampler;

	if (attr->config & ~GPU_PMU_EVENT || attr->config1 & ~GPU_PMU_PID || attr->config3 ||
	    outcome >= GPU_PC_OUTCOMES ||
	    FIELD_GET(GPU_PC_CONFIG_METHOD, event->id) >= GPU_PC_METHODS)
		return gpu_refuse(-EINVAL, "unknown event, method or config bits");

	/* The other outcomes have no process and no PC. */
	if (outcome != GPU_PC_SAMPLE && (event->pid || is_sampling_event(event->event)))
		return gpu_refuse(-EINVAL, "only the event samples can sample or take pid=");

	sampler = gpu_pc_sampler_of(pmu, event);
	if (!sampler->method)
		return gpu_refuse(-EOPNOTSUPP, "this GPU lacks the method");

	return gpu_pc_sampler_open(sampler, attr->config2);
}

static void gpu_pc_close(struct gpu_pmu *pmu, struct gpu_event *event)
{
	gpu_pc_sampler_close(gpu_pc_sampler_of(pmu, event));
}

static void gpu_pc_start(struct gpu_pmu *pmu, struct gpu_event *event, bool reenabled)
{
	gpu_pc_sampler_start(gpu_pc_sampler_of(pmu, event), event, reenabled);
}

static void gpu_pc_stop(struct gpu_pmu *pmu, struct gpu_event *event)
{
	gpu_pc_sampler_stop(gpu_pc_sampler_of(pmu, event), event);
}

static void gpu_pc_flush(struct gpu_pmu *pmu)
{
	for (unsigned int i = 0; i < GPU_PC_METHODS; i++)
		gpu_pc_sampler_flush(&to_gpu_pc(pmu)->samplers[i]);
}

static void gpu_pc_init(struct gpu_pmu *pmu)
{
	struct gpu_pc *pc = to_gpu_pc(pmu);

	INIT_LIST_HEAD(&pc->traps.processes);
	for (unsigned int i = 0; i < GPU_PC_METHODS; i++)
		gpu_pc_sampler_init(&pc->samplers[i], pc);
}

static const struct gpu_pmu_kind gpu_pc_kind = {
	.name = "gpu_pc",
	.pmu_size = sizeof(struct gpu_pc),
	.event_size = sizeof(struct gpu_event),
	.groups = gpu_pc_groups,
	.init = gpu_pc_init,
	.open = gpu_pc_open,
	.close = gpu_pc_close,
	.start = gpu_pc_start,
	.stop = gpu_pc_stop,
	.flush = gpu_pc_flush,
};

static void gpu_pc_list_cus(struct gpu_pc *pc, const struct gpu_pc_host *host)
{
	pc->cu_count = 0;
	for (unsigned int engine = 0; engine < GPU_PC_MAX_ENGINES; engine++) {
		for (unsigned int array = 0; array < GPU_PC_MAX_ARRAYS; array++) {
			unsigned long mask = host->cus[engine][array];
			unsigned int cu;

			for_each_set_bit(cu, &mask, GPU_PC_MAX_CUS)
				pc->cus[pc->cu_count++] = (struct gpu_pc_cu) { engine, array, cu };
		}
	}
}

static void gpu_pc_attach(struct gpu_pc *pc, struct gpu_pc_host *host)
{
	/* The sysfs files stay after a device has gone, and may be read at any time. */
	guard(mutex)(&pc->pmu.mutex);

	pc->host = host;
	pc->slots = host->slots;
	gpu_pc_list_cus(pc, host);
	pc->intervals = gpu_pc_intervals(pc->cu_count);

	pc->samplers[GPU_PC_WAVE_READ].method = &gpu_pc_wave_read;
	pc->samplers[GPU_PC_HOST_TRAP].method = NULL;
	if (IS_ENABLED(CONFIG_GPU_PC_PMU_HOST_TRAP) && host->trap_ops) {
		pc->samplers[GPU_PC_HOST_TRAP].method = &gpu_pc_host_trap;
		pc->traps.clock.tick_ns = host->trap_ops->tick_ns;
	}
}

/**
 * gpu_pc_register() - give a GPU a PMU
 * @host: the GPU, with all its public members filled in
 *
 * A device that has had a PMU before gets the same one again.
 *
 * Return: 0, -EINVAL if it has no compute unit or an impossible number of
 * slots, or another negative errno
 */
int gpu_pc_register(struct gpu_pc_host *host)
{
	struct gpu_pmu *pmu;
	int err;

	if (!host->slots || host->slots > GPU_PC_MAX_SLOTS ||
	    !memchr_inv(host->cus, 0, sizeof(host->cus)))
		return -EINVAL;

	pmu = gpu_pmu_claim(&gpu_pc_kind, host->dev);
	if (IS_ERR(pmu))
		return PTR_ERR(pmu);

	gpu_pc_attach(to_gpu_pc(pmu), host);
	err = gpu_pmu_publish(pmu);
	if (err) {
		gpu_pmu_release(pmu);
		return err;
	}

	host->pmu = to_gpu_pc(pmu);
	return 0;
}
EXPORT_SYMBOL_GPL(gpu_pc_register);

/**
 * gpu_pc_unregister() - take a GPU from its PMU
 * @host: the GPU, with all its processes removed; not locked
 *
 * Events that are open stay so, and count no more. When this returns, none of
 * the GPU driver's operations is running or will run. It does nothing for a GPU that
 * is not registered.
 */
void gpu_pc_unregister(struct gpu_pc_host *host)
{
	struct gpu_pc *pc = host->pmu;

	if (!pc)
		return;

	WARN_ON(!list_empty(&pc->traps.processes));
	gpu_pmu_revoke(&pc->pmu);
	pc->host = NULL;
	host->pmu = NULL;
	gpu_pmu_release(&pc->pmu);
}
EXPORT_SYMBOL_GPL(gpu_pc_unregister);
