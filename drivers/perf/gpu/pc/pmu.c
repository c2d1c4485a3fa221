// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: GPU program-counter sampling (gpu_pc_N)
 *
 * An AMD GPU runs code in waves, which are groups of 32 or 64 threads with one program
 * counter (PC). A compute unit has four SIMD units, each with a few slots for waves.
 * A round probes one slot in every compute unit::
 *
 *                    SIMD 0    SIMD 1    SIMD 2    SIMD 3
 *      unit 0      [........][..x.....][........][........]
 *      unit 1      [........][...x....][........][........]
 *       ...                      ^ the cursor, which advances after each round
 *
 * There are two methods. wave_read.c serves perf: it reads the wave's registers through
 * the sequencer (SQ), and finds its process from its VMID, the number of its address
 * space. decode.c checks those registers, which layouts/ describes for each generation.
 * host_trap.c serves the GPU driver: it makes the waves of processes that have asked
 * for it trap into their own handlers, and never sees a sample.
 *
 * Each method has a thread, in sampler.c, while it has sessions. session.c decides
 * whether the thread works, and schedule.c when.
 *
 * Locks nest in this order: the PMU's mutex, a sampler's mutex, and then either the
 * GPU driver's register lock or the PMU's spinlock.
 *
 * This file connects the core and the GPU driver to the samplers. See
 * Documentation/admin-guide/perf/gpu-pc.rst for what users see.
 */
#include <linux/bitops.h>
#include <linux/export.h>
#include <linux/suspend.h>

#include "pc.h"

static const struct gpu_pc_layout *const gpu_pc_layouts[] = {
	[GPU_PC_GFX9] = &gpu_pc_gfx9,
	[GPU_PC_GFX9_4_3] = &gpu_pc_gfx9_4_3,
	[GPU_PC_GFX10_3] = &gpu_pc_gfx10_3,
	[GPU_PC_GFX11] = &gpu_pc_gfx11,
	[GPU_PC_GFX12] = &gpu_pc_gfx12,
};

static int gpu_pc_open(struct gpu_pmu *pmu, struct gpu_event *event)
{
	const struct perf_event_attr *attr = &event->event->attr;
	unsigned int outcome = FIELD_GET(GPU_PC_CONFIG_OUTCOME, event->id);
	unsigned int method = FIELD_GET(GPU_PC_CONFIG_METHOD, event->id);

	if (attr->config & ~(GPU_PMU_EVENT | GPU_PMU_CGROUP) || attr->config1 & ~GPU_PMU_PID ||
	    attr->config3 || outcome >= GPU_PC_OUTCOMES || method > GPU_PC_HOST_TRAP)
		return gpu_refuse(-EINVAL, "unknown event, method or config bits");

	/* The other outcomes have no process and no PC. */
	if (outcome != GPU_PC_SAMPLE &&
	    (gpu_event_has_owner_filter(event) || is_sampling_event(event->event)))
		return gpu_refuse(-EINVAL, "only the event samples can sample or take a filter");

	if (method != GPU_PC_WAVE_READ)
		return gpu_refuse(-EOPNOTSUPP, "host traps give their samples to the process");

	return gpu_pc_sampler_open(&to_gpu_pc(pmu)->wave_read, attr->config2);
}

static void gpu_pc_close(struct gpu_pmu *pmu, struct gpu_event *event)
{
	gpu_pc_sampler_close(&to_gpu_pc(pmu)->wave_read);
}

static void gpu_pc_start(struct gpu_pmu *pmu, struct gpu_event *event, bool reenabled)
{
	gpu_pc_sampler_start(&to_gpu_pc(pmu)->wave_read, event, event->since, reenabled);
}

static void gpu_pc_stop(struct gpu_pmu *pmu, struct gpu_event *event)
{
	gpu_pc_sampler_stop(&to_gpu_pc(pmu)->wave_read, event);
}

/* A step reports its samples before it drops the mutex, so taking that waits for them. */
static void gpu_pc_flush(struct gpu_pmu *pmu)
{
	guard(mutex)(&to_gpu_pc(pmu)->wave_read.mutex);
}

static int gpu_pc_pm_notify(struct notifier_block *block, unsigned long action, void *unused)
{
	struct gpu_pc *pc = container_of(block, struct gpu_pc, pm_notifier);
	bool suspended = gpu_pmu_sleep_begins(action);

	gpu_pc_sampler_suspend(&pc->wave_read, suspended);
	gpu_pc_sampler_suspend(&pc->host_trap, suspended);
	return NOTIFY_OK;
}

static void gpu_pc_init(struct gpu_pmu *pmu)
{
	struct gpu_pc *pc = to_gpu_pc(pmu);

	gpu_pc_sampler_init(&pc->wave_read, pc, GPU_PC_WAVE_READ);
	gpu_pc_sampler_init(&pc->host_trap, pc, GPU_PC_HOST_TRAP);
	INIT_LIST_HEAD(&pc->trap_sessions);
	pc->pm_notifier.notifier_call = gpu_pc_pm_notify;
	register_pm_notifier(&pc->pm_notifier);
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

static void gpu_pc_list_cus(struct gpu_pc *pc, u8 die)
{
	for (u8 engine = 0; engine < GPU_PC_MAX_ENGINES; engine++) {
		for (u8 array = 0; array < GPU_PC_MAX_ARRAYS; array++) {
			unsigned long mask = pc->host->dies[die].cus[engine][array];
			struct gpu_pc_cu place = { die, engine, array };
			unsigned int cu;

			for_each_set_bit(cu, &mask, GPU_PC_MAX_CUS) {
				place.cu = cu;
				pc->cus[pc->cu_count++] = place;
			}
		}
	}
}

static int gpu_pc_attach(struct gpu_pc *pc, struct gpu_pc_host *host)
{
	/* The sysfs files stay after a device has gone, and may be read at any time. */
	guard(mutex)(&pc->pmu.mutex);

	pc->host = host;
	pc->generation = host->generation;
	pc->layout = gpu_pc_layouts[host->generation];
	pc->slots = host->slots;
	pc->cu_count = 0;
	for (u8 die = 0; die < GPU_PC_MAX_DIES; die++)
		gpu_pc_list_cus(pc, die);

	gpu_pc_wave_read_attach(pc);
	gpu_pc_host_trap_attach(pc);
	return pc->cu_count ? 0 : -EINVAL;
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

	if (!host->slots || host->slots > GPU_PC_MAX_SLOTS)
		return -EINVAL;

	pmu = gpu_pmu_claim(&gpu_pc_kind, host->dev);
	if (IS_ERR(pmu))
		return PTR_ERR(pmu);

	err = gpu_pc_attach(to_gpu_pc(pmu), host) ?: gpu_pmu_publish(pmu);
	if (err) {
		gpu_pmu_release(pmu);
		return err;
	}

	WRITE_ONCE(host->pmu, to_gpu_pc(pmu));
	return 0;
}
EXPORT_SYMBOL_GPL(gpu_pc_register);

/**
 * gpu_pc_unregister() - take a GPU from its PMU
 * @host: the GPU; not locked
 *
 * Events that are open stay so, and count no more. Trap sessions stop, and can only be
 * destroyed. When this returns, none of the GPU driver's operations is running or will
 * run. It does nothing for a GPU that is not registered.
 */
void gpu_pc_unregister(struct gpu_pc_host *host)
{
	struct gpu_pc *pc = host->pmu;

	if (!pc)
		return;

	gpu_pmu_revoke(&pc->pmu);
	scoped_guard(mutex, &pc->pmu.mutex) {
		gpu_pc_host_trap_revoke(pc);
		pc->host = NULL;
	}
	WRITE_ONCE(host->pmu, NULL);
	gpu_pmu_release(&pc->pmu);
}
EXPORT_SYMBOL_GPL(gpu_pc_unregister);
