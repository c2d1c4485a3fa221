/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of the ARMv7 PMU driver share. probe.c has the overview.
 */
#ifndef ARMV7_H
#define ARMV7_H

#include <linux/cpumask.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/percpu.h>
#include <linux/perf/backports.h>
#include <linux/perf_event.h>
#include <linux/platform_device.h>

#include "cores.h"
#include "period.h"
#include "regs.h"

/* The attribute bit that asks for user access; arm64 has it in the same place. */
#define V7_CONFIG1_RDPMC	BIT(1)

#define V7_AFFINITY		"interrupt-affinity"

/* Evaluate to an errno for perf_event_open(), and give the reason to dynamic debug. */
#define v7_refuse(err, reason)	({ pr_debug("armv7-pmu: " reason "\n"); err; })

/* Remove the highest counter from a mask, and return its index. */
#define v7_next_counter(mask) ({		\
	u32 *__mask = (mask);			\
	u32 __index = __fls(*__mask);		\
	*__mask &= ~BIT(__index);		\
	__index;				\
})

/**
 * struct v7_pmu - The PMU of one cluster
 * @pmu: For the perf core
 * @core: What the device tree says that the cores are
 * @cpus: The CPUs
 * @node: For CPU hotplug
 * @event_counters: A mask of the counters besides the cycle counter
 * @named_events: A mask of the common events that sysfs shows
 * @irq_problem: Why some CPU has no interrupt, or NULL
 * @has_filters: Events can be limited to user or kernel mode
 * @set_suniden: The device tree or the boot loader allows counting in Secure user mode
 * @prohibited: The event counters were last seen not to count in kernel mode
 * @announced: The boot message has been logged, so a later problem needs its own
 */
struct v7_pmu {
	struct pmu pmu;
	const struct v7_core *core;
	cpumask_t cpus;
	struct hlist_node node;
	u32 event_counters;
	u32 named_events;
	const char *irq_problem;
	bool has_filters;
	bool set_suniden;
	bool prohibited;
	bool announced;
};

/**
 * struct v7_reader - A thread that has asked for user access to its counters
 * @node: In the list of all readers
 * @task: The thread
 * @mm: Its address space when it asked. Only compared, never followed.
 * @events: How many of its events point here
 * @mappings: How many mappings of those events @mm has
 * @pmselr: Its PMSELR, while that is not in the hardware
 * @granted: It has user access now
 */
struct v7_reader {
	struct list_head node;
	struct task_struct *task;
	struct mm_struct *mm;
	unsigned int events;
	atomic_t mappings;
	u32 pmselr;
	bool granted;
};

/**
 * struct v7_event - Our part of a perf event
 * @type: For PMXEVTYPER
 * @value: The counter's value up to which the event's count is complete
 * @is_plain: It takes no samples, has no @reader and does not count cycles. Task switches have
 *	a shorter path for such events.
 * @pending: The periods that have ended and have no sample yet
 * @deferred: How many of those count as lost until its task runs again
 * @reader: The thread that reads it from user space, or NULL
 * @rate: For sampling by timer, its events a millisecond in tasks and in idle
 * @retry_ns: The least wait of the timer, which grows while it finds the wrong mode
 * @window_start: When the next measurement of @rate began
 * @window_count: The event's count at that time
 */
struct v7_event {
	u32 type;
	u32 value;
	bool is_plain;
	struct v7_pending pending;
	u64 deferred;
	struct v7_reader *reader;
	u32 rate[2];
	u32 retry_ns;
	ktime_t window_start;
	u64 window_count;
};

/**
 * struct v7_cpu - One CPU's counters. The masks have a bit for each counter.
 * @events: The holder of each counter
 * @pmu: The PMU that the CPU belongs to, or NULL
 * @used: Counters that an event holds
 * @running: Of @used, those whose event is started
 * @loaded: Of @running, those that the hardware has been programmed for
 * @sampling: Of @running, those whose event takes samples
 * @readable: Of @used, those whose event has a reader
 * @held: Of @loaded, those whose count stays as it is until a sample is out
 * @enabled: What PMCNTENSET holds
 * @interrupting: What PMINTENSET holds
 * @reader: The thread that has user access, or NULL
 * @unswappable: The context that v7_switch_prepare() keeps with its task, or NULL
 * @started: PMCR.E is set
 * @known: The registers hold what the driver last wrote
 * @paused: The perf core is between pmu_disable() and pmu_enable()
 * @testing: A self-test is using the registers
 * @irq_held: @irq is requested and enabled
 * @irq_works: Overflows interrupt this CPU, so sampling needs no timer
 * @poll_soon: The timer has to be set again, because it may be too late for some event
 * @sees_switches: The perf core calls v7_sched_task() on this CPU
 * @switching_out: The task is leaving the CPU, and will take its events with it
 * @unanswered: Overflow flags seen since the last interrupt
 * @irq: The interrupt that the device tree gives this CPU alone, or 0
 * @timer: Polls the counters
 */
struct v7_cpu {
	struct perf_event *events[V7_CYCLE_COUNTER + 1];
	struct v7_pmu *pmu;
	u32 used, running, loaded, sampling, readable, held;
	u32 enabled, interrupting;
	struct v7_reader *reader;
	struct perf_event_context *unswappable;
	bool started, known, paused, testing;
	bool irq_held, irq_works, poll_soon;
	bool sees_switches, switching_out;
	u8 unanswered;
	int irq;
	struct hrtimer timer;
};

DECLARE_PER_CPU(struct v7_cpu, v7_cpus);

static inline struct v7_pmu *to_v7_pmu(struct pmu *pmu)
{
	return container_of(pmu, struct v7_pmu, pmu);
}

static inline struct v7_event *to_v7_event(struct perf_event *event)
{
	return event->pmu_private;
}

/* The files follow from the lowest layer up. Each calls only those before it. */

/* counters.c */
void v7_counter_update(struct v7_cpu *cpu, struct perf_event *event);
void v7_counter_reload(struct v7_cpu *cpu, struct perf_event *event);
void v7_counter_set_type(struct v7_cpu *cpu, u32 index, u32 type);
void v7_counters_commit(struct v7_cpu *cpu);
void v7_counters_save(struct v7_cpu *cpu);

/* Update an event and mark it as stopped. The next commit disables its counter. */
static __always_inline void v7_counter_stop(struct v7_cpu *cpu, struct perf_event *event)
{
	u32 counter = BIT(event->hw.idx);

	if (cpu->loaded & counter)
		v7_counter_update(cpu, event);
	cpu->running &= ~counter;
	cpu->loaded &= ~counter;
	cpu->sampling &= ~counter;
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

/* increment.c */
void v7_increment_for_user(struct v7_cpu *cpu, u32 counters);

/* user.c and emulate.c */
#ifdef CONFIG_ARM_V7_CORTEX_PMU_USER_ACCESS
void v7_user_init(void);
void v7_user_set_callbacks(struct pmu *pmu);
int v7_user_attach(struct perf_event *event);
void v7_user_detach(struct perf_event *event);
struct v7_reader *v7_user_lock_current(void);
void v7_user_unlock(void);
void v7_user_grant(struct v7_cpu *cpu);
void v7_emulate_init(void);
#else
/* The rdpmc bit is then ignored, as by arm_v7_pmu.c, and programs fall back to read(). */
static inline int v7_user_attach(struct perf_event *event) { return 0; }
static inline void v7_user_detach(struct perf_event *event) { }
static inline void v7_user_init(void) { }
static inline void v7_user_set_callbacks(struct pmu *pmu) { }
static inline void v7_user_grant(struct v7_cpu *cpu) { }
static inline void v7_emulate_init(void) { }
#endif

/* sample.c */
unsigned int v7_sample_service(struct v7_cpu *cpu, struct perf_event *event, bool overflowed);
void v7_sample_flush(struct perf_event *event);
void v7_sample_defer(struct perf_event *event);
void v7_sample_undefer(struct perf_event *event);
void v7_sample_account_time(u64 start, unsigned int samples);
irqreturn_t v7_sample_interrupt(int irq, void *data);

/* switch.c */
void v7_switch_out(struct v7_cpu *cpu);
void v7_switch_prepare(struct v7_cpu *cpu);
void v7_switch_finish(struct v7_cpu *cpu);

/* poll.c */
void v7_poll_init(struct v7_cpu *cpu);
void v7_poll_event_started(struct v7_cpu *cpu, struct perf_event *event);
void v7_poll_arm(struct v7_cpu *cpu);
void v7_poll_replace_interrupt(struct v7_cpu *cpu, const char *problem);

/* cpu.c */
void v7_cpu_sync(struct v7_cpu *cpu);
void v7_cpu_pause(struct v7_cpu *cpu);
void v7_cpu_unpause(struct v7_cpu *cpu);

/* selftest.c */
bool v7_selftest_interrupt(struct v7_cpu *cpu);
bool v7_selftest_prohibited(struct v7_pmu *pmu);
bool v7_selftest_suniden(const struct cpumask *cpus);

/* topology.c */
int v7_affinity_cpu(struct device_node *node, int index);
void v7_find_cpus(struct v7_pmu *pmu, struct device *dev, int listed,
		  const struct cpumask *wired);

/* irq.c */
int v7_irq_parse(struct v7_pmu *pmu, struct platform_device *pdev);
void v7_irq_online(struct v7_cpu *cpu);
void v7_irq_offline(struct v7_cpu *cpu);

/* power.c */
int v7_power_init(void);
int v7_power_add(struct v7_pmu *pmu);
void v7_power_remove(struct v7_pmu *pmu);

/* event.c */
void v7_event_set_callbacks(struct pmu *pmu);

/* sysfs.c */
extern const struct attribute_group *v7_attribute_groups[];

#endif
