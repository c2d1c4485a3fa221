/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of the gpu_pc driver share. pmu.c has the overview.
 */
#ifndef GPU_PC_H
#define GPU_PC_H

#include <linux/irq_work.h>
#include <linux/notifier.h>
#include <linux/perf/gpu_pc.h>

#include "../core.h"
#include "cursor.h"
#include "decode.h"
#include "schedule.h"
#include "session.h"

#define GPU_PC_CONFIG_OUTCOME	GENMASK_ULL(3, 0)
#define GPU_PC_CONFIG_METHOD	GENMASK_ULL(7, 4)

/* The most probes in a step, which holds the GPU driver's lock for a few hundred microseconds */
#define GPU_PC_BATCH		8
/* How often a word is read before it is taken for junk */
#define GPU_PC_TRIES		3

struct gpu_pc;

/**
 * struct gpu_pc_sampler - one method on one GPU
 * @pc: the GPU's PMU
 * @id: the method
 * @step: do the work of one period, after @missed periods in which none was done.
 *	In the thread, under @mutex.
 * @intervals: the limits of its interval
 * @steps: how many steps make a round, as a fraction; changed only without users
 * @sessions: its users
 * @since: when the first of the active ones was started; under the PMU's lock
 * @active_set: a hash of the set of active ones; under the PMU's lock
 * @seen_set: @active_set when the thread last looked
 * @changed: the thread has to look at the sessions again
 * @waker: wakes the thread for that
 * @thread: exists while there are users
 * @sched: when steps are due; used only by the thread
 * @cursor: the next slot to probe; used only by the thread
 * @mutex: held for the whole of a step; covers @suspended
 * @suspended: the system is on its way to sleep, or back
 */
struct gpu_pc_sampler {
	struct gpu_pc *pc;
	enum gpu_pc_method_id id;
	void (*step)(struct gpu_pc_sampler *sampler, u64 missed);
	struct gpu_pc_intervals intervals;
	struct u32_fract steps;

	struct gpu_pc_sessions sessions;
	u64 since;
	u64 active_set;
	u64 seen_set;
	bool changed;
	struct irq_work waker;
	struct task_struct *thread;
	struct gpu_pc_schedule sched;
	struct gpu_pc_cursor cursor;

	struct mutex mutex;	/* see above */
	bool suspended;
};

/* A compute unit of gfx9, or a workgroup processor of RDNA */
struct gpu_pc_cu {
	u8 die;
	u8 engine;
	u8 array;
	u8 cu;
};

/**
 * struct gpu_pc - a PMU gpu_pc_N
 * @pmu: the core's part
 * @host: its GPU; this and the next five change only while it is not present
 * @generation: the GPU's
 * @layout: its registers
 * @slots: the wave slots of one SIMD
 * @cu_count: how many compute units it has
 * @cus: which, in order
 * @wave_read: the sampler for perf's events
 * @misdirected: its samples so far with GPU_PC_WAVE_MISDIRECTED; under the PMU's lock
 * @host_trap: the sampler for the GPU driver's sessions
 * @trap_sessions: each &struct gpu_pc_trap_session; changed under the PMU's mutex and
 *	that of @host_trap
 * @traps_skipped: the periods in which no trap could be sent; under @host_trap's mutex
 * @pm_notifier: tells of system sleep
 */
struct gpu_pc {
	struct gpu_pmu pmu;
	struct gpu_pc_host *host;
	enum gpu_pc_generation generation;
	const struct gpu_pc_layout *layout;
	unsigned int slots;
	unsigned int cu_count;
	struct gpu_pc_cu cus[GPU_PC_MAX_DIES * GPU_PC_MAX_ENGINES * GPU_PC_MAX_ARRAYS *
			     GPU_PC_MAX_CUS];
	struct gpu_pc_sampler wave_read;
	unsigned long misdirected;
	struct gpu_pc_sampler host_trap;
	struct list_head trap_sessions;
	unsigned long traps_skipped;
	struct notifier_block pm_notifier;
};

static inline struct gpu_pc *to_gpu_pc(struct gpu_pmu *pmu)
{
	return container_of(pmu, struct gpu_pc, pmu);
}

/*
 * On one RDNA 3 GPU a fifth of the reads of a busy SQ have been reported to fail, which
 * would spoil most probes, so they are retried. A read of all ones is not, because each
 * can take a bus timeout.
 */
static inline u32 gpu_pc_retry_read(struct gpu_pc_host *host, u32 offset, u32 word)
{
	for (int tries = 1; word == GPU_PC_NO_ANSWER && tries < GPU_PC_TRIES; tries++)
		word = host->ops->read(host, offset);
	return word;
}

static inline void gpu_pc_select(struct gpu_pc_host *host, u8 die, u32 selector)
{
	host->ops->write(host, host->dies[die].gc_bases[1] + GPU_PC_SELECT, selector);
}

static inline u32 gpu_pc_array_selector(const struct gpu_pc_cu *cu)
{
	return FIELD_PREP(GPU_PC_SELECT_ENGINE, cu->engine) |
	       FIELD_PREP(GPU_PC_SELECT_ARRAY, cu->array);
}

extern const struct attribute_group *gpu_pc_groups[];

/* sampler.c */
void gpu_pc_sampler_init(struct gpu_pc_sampler *sampler, struct gpu_pc *pc,
			 enum gpu_pc_method_id id);
int gpu_pc_sampler_open(struct gpu_pc_sampler *sampler, u64 interval);
void gpu_pc_sampler_close(struct gpu_pc_sampler *sampler);
void gpu_pc_sampler_start(struct gpu_pc_sampler *sampler, const void *session, u64 since,
			  bool reenabled);
void gpu_pc_sampler_stop(struct gpu_pc_sampler *sampler, const void *session);
void gpu_pc_sampler_suspend(struct gpu_pc_sampler *sampler, bool suspended);
enum gpu_pc_access gpu_pc_lock_host(struct gpu_pc_sampler *sampler);

/* wave_read.c and host_trap.c; under the PMU's mutex */
void gpu_pc_wave_read_attach(struct gpu_pc *pc);
#ifdef CONFIG_GPU_PC_PMU_HOST_TRAP
void gpu_pc_host_trap_attach(struct gpu_pc *pc);
void gpu_pc_host_trap_revoke(struct gpu_pc *pc);
#else
static inline void gpu_pc_host_trap_attach(struct gpu_pc *pc) {}
static inline void gpu_pc_host_trap_revoke(struct gpu_pc *pc) {}
#endif

#endif
