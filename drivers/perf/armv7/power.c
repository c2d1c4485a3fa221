// SPDX-License-Identifier: GPL-2.0
/*
 * CPU hotplug, and idle states that lose the registers
 */
#include <linux/cpu.h>
#include <linux/cpu_pm.h>

#include "armv7.h"

static enum cpuhp_state online_state;

static struct v7_cpu *own_cpu(unsigned int number, struct hlist_node *node)
{
	struct v7_cpu *cpu = per_cpu_ptr(&v7_cpus, number);

	return cpu->pmu == hlist_entry(node, struct v7_pmu, node) ? cpu : NULL;
}

static int v7_online(unsigned int number, struct hlist_node *node)
{
	struct v7_cpu *cpu = own_cpu(number, node);

	if (!cpu)
		return 0;
	/* Firmware may have left user access or an interrupt on. */
	scoped_guard(irq) {
		if (!cpu->known)
			v7_reset(false);
	}
	v7_irq_online(cpu);
	return 0;
}

static int v7_offline(unsigned int number, struct hlist_node *node)
{
	struct v7_cpu *cpu = own_cpu(number, node);

	if (cpu)
		v7_irq_offline(cpu);
	return 0;
}

/* Tasks with events run before v7_online() and after v7_offline(), but not now. */
static int v7_dead(unsigned int number)
{
	struct v7_cpu *cpu = per_cpu_ptr(&v7_cpus, number);

	if (cpu->pmu) {
		hrtimer_cancel(&cpu->timer);
		cpu->known = false;
	}
	return 0;
}

/* The timer is left alone: it is set if it is needed, and timekeeping may be off. */
static int v7_power_changes(struct notifier_block *block, unsigned long action, void *unused)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);

	if (action == CPU_PM_ENTER)
		v7_counters_save(cpu);
	else if (action == CPU_PM_EXIT || action == CPU_PM_ENTER_FAILED)
		v7_counters_commit(cpu);
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = {
	.notifier_call = v7_power_changes,
};

/**
 * v7_power_init() - Ask to hear of CPUs losing and regaining power
 *
 * Return: 0 or a negative errno.
 */
int v7_power_init(void)
{
	int dead, online;

	dead = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "perf/armv7:dead", NULL, v7_dead);
	if (dead < 0)
		return dead;
	online = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "perf/armv7:online",
					 v7_online, v7_offline);
	if (online < 0) {
		cpuhp_remove_state_nocalls(dead);
		return online;
	}
	online_state = online;
	/* This can only fail for a notifier that is registered already. */
	cpu_pm_register_notifier(&power_notifier);
	return 0;
}

/**
 * v7_power_add() - Bring up a PMU's online CPUs, and the others when they come
 * @pmu: The PMU
 *
 * Return: 0 or a negative errno.
 */
int v7_power_add(struct v7_pmu *pmu)
{
	return cpuhp_state_add_instance(online_state, &pmu->node);
}

/**
 * v7_power_remove() - Undo v7_power_add()
 * @pmu: The PMU
 */
void v7_power_remove(struct v7_pmu *pmu)
{
	cpuhp_state_remove_instance(online_state, &pmu->node);
}
