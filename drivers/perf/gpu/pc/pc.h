/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of the gpu_pc driver share. pmu.c has the overview.
 */
#ifndef GPU_PC_H
#define GPU_PC_H

#include <linux/irq_work.h>

#include "../core.h"
#include "cursor.h"
#include "decode.h"
#include "schedule.h"
#include "session.h"

/* Together these are the core's event id, so each method has events of its own. */
#define GPU_PC_CONFIG_OUTCOME	GENMASK_ULL(3, 0)
#define GPU_PC_CONFIG_METHOD	GENMASK_ULL(7, 4)

#define GPU_PC_METHODS		(GPU_PC_HOST_TRAP + 1)
/* The most samples that are written in one go, with interrupts off */
#define GPU_PC_BATCH		16
/* How often a word is read before it is taken for junk */
#define GPU_PC_TRIES		3

struct gpu_pc_sampler;

/**
 * struct gpu_pc_method - a way of sampling, wave_read or host_trap
 * @id: its number in the format
 * @round: probe the cursor's slot in every compute unit, and advance the cursor
 *	unless it could not be done. In the thread.
 * @start: optional: rounds are about to begin. In the thread.
 * @follow: optional: the active events may have changed. In the thread.
 * @stop: optional: wait for probes that are in flight. In the thread.
 * @collect: optional: report what has arrived. Under the sampler's mutex.
 */
struct gpu_pc_method {
	enum gpu_pc_method_id id;
	void (*round)(struct gpu_pc_sampler *sampler);
	void (*start)(struct gpu_pc_sampler *sampler);
	void (*follow)(struct gpu_pc_sampler *sampler);
	void (*stop)(struct gpu_pc_sampler *sampler);
	void (*collect)(struct gpu_pc_sampler *sampler);
};

/**
 * struct gpu_pc_sampler - one method on one GPU
 * @pc: the GPU's PMU
 * @method: NULL if the GPU cannot do it
 * @sessions: its events
 * @since: when the first of the active ones was enabled; under the PMU's lock
 * @active_set: a hash of the set of active events; under the PMU's lock
 * @seen_set: @active_set when the thread last looked
 * @changed: the thread has to look at the sessions again
 * @waker: wakes the thread for that
 * @thread: exists while there are users
 * @sched: when rounds are due; used only by the thread
 * @cursor: the next slot to probe; used only by the thread
 * @mutex: covers the rest, and is held from a probe until its report
 * @counts: outcomes, other than samples, that are yet to be reported
 * @hit_count: the number of @hits
 * @hits: samples that are yet to be reported
 */
struct gpu_pc_sampler {
	struct gpu_pc *pc;
	const struct gpu_pc_method *method;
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
	u64 counts[GPU_PC_OUTCOMES];
	unsigned int hit_count;
	struct gpu_pc_hit hits[GPU_PC_BATCH];
};

/**
 * struct gpu_pc_traps - the state of host_trap, under its sampler's mutex
 * @processes: every &struct gpu_pc_process
 * @clock: the GPU's clock
 * @began: when the sampler last started
 * @awaited: probes that have been made, and have no outcome yet
 */
struct gpu_pc_traps {
	struct list_head processes;
	struct gpu_pc_clock clock;
	u64 began;
	u64 awaited;
};

struct gpu_pc_cu {
	u8 engine;
	u8 array;
	u8 cu;
};

/**
 * struct gpu_pc - a PMU gpu_pc_N
 * @pmu: the core's part
 * @host: its GPU; this and the next four change only while it is not present
 * @slots: the wave slots of one SIMD
 * @intervals: the limits of the term "interval"
 * @cu_count: how many compute units it has
 * @cus: which, in order
 * @samplers: by &enum gpu_pc_method_id
 * @traps: what host_trap needs besides
 */
struct gpu_pc {
	struct gpu_pmu pmu;
	struct gpu_pc_host *host;
	unsigned int slots;
	struct gpu_pc_intervals intervals;
	unsigned int cu_count;
	struct gpu_pc_cu cus[GPU_PC_MAX_ENGINES * GPU_PC_MAX_ARRAYS * GPU_PC_MAX_CUS];
	struct gpu_pc_sampler samplers[GPU_PC_METHODS];
	struct gpu_pc_traps traps;
};

static inline struct gpu_pc *to_gpu_pc(struct gpu_pmu *pmu)
{
	return container_of(pmu, struct gpu_pc, pmu);
}

static inline u8 gpu_pc_event_id(enum gpu_pc_method_id method, enum gpu_pc_outcome outcome)
{
	return FIELD_PREP(GPU_PC_CONFIG_METHOD, method) | outcome;
}

static inline u32 gpu_pc_read(struct gpu_pc_host *host, enum gpu_pc_segment segment, u32 offset)
{
	return host->ops->read(host, host->bases[segment] + offset);
}

static inline void gpu_pc_write(struct gpu_pc_host *host, enum gpu_pc_segment segment, u32 offset,
				u32 value)
{
	host->ops->write(host, host->bases[segment] + offset, value);
}

/*
 * A fifth of the reads of a busy SQ have been seen to fail, which would spoil most
 * probes, so they are retried. A read of all ones is not, because each can take a
 * bus timeout.
 */
static inline u32 gpu_pc_read_sq(struct gpu_pc_host *host, u32 offset)
{
	unsigned int tries = GPU_PC_TRIES;
	u32 word;

	do {
		word = gpu_pc_read(host, GPU_PC_GC0, offset);
	} while (word == GFX9_JUNK && --tries);
	return word;
}

static inline u32 gpu_pc_select_array(const struct gpu_pc_cu *cu)
{
	return FIELD_PREP(GRBM_SE_INDEX, cu->engine) | FIELD_PREP(GRBM_SH_INDEX, cu->array);
}

extern const struct attribute_group *gpu_pc_groups[];
extern const struct gpu_pc_method gpu_pc_wave_read;
extern const struct gpu_pc_method gpu_pc_host_trap;

/* sampler.c */
void gpu_pc_sampler_init(struct gpu_pc_sampler *sampler, struct gpu_pc *pc);
int gpu_pc_sampler_open(struct gpu_pc_sampler *sampler, u64 interval);
void gpu_pc_sampler_close(struct gpu_pc_sampler *sampler);
void gpu_pc_sampler_start(struct gpu_pc_sampler *sampler, struct gpu_event *event, bool reenabled);
void gpu_pc_sampler_stop(struct gpu_pc_sampler *sampler, struct gpu_event *event);
void gpu_pc_sampler_flush(struct gpu_pc_sampler *sampler);
bool gpu_pc_lock_host(struct gpu_pc_sampler *sampler, unsigned int probes);
void gpu_pc_report(struct gpu_pc_sampler *sampler);

/* trap_buffer.c; under the sampler's mutex */
void gpu_pc_buffer_init(struct gpu_pc_process *process);
void gpu_pc_buffer_collect(struct gpu_pc_sampler *sampler, struct gpu_pc_process *process);
void gpu_pc_buffer_drain(struct gpu_pc_sampler *sampler, struct gpu_pc_process *process);

#endif
