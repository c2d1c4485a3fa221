// SPDX-License-Identifier: GPL-2.0
/*
 * CPU hotplug, and idle states that lose the registers
 */
#include <linux/cpu.h>
#include <linux/cpu_pm.h>

#include "armv7.h"

static enum cpuhp_state v7_online_state;

static struct v7_cpu *v7_cpu_of_instance(unsigned int number, struct hlist_node *node)
{
	struct v7_cpu *cpu = per_cpu_ptr(&v7_cpus, number);

	return cpu->pmu == hlist_entry(node, struct v7_pmu, node) ? cpu : NULL;
}

static int v7_cpu_online(unsigned int number, struct hlist_node *node)
{
	struct v7_cpu *cpu = v7_cpu_of_instance(number, node);

	if (!cpu)
		return 0;
	/* Firmware may have left user access or an interrupt on. */
	scoped_guard(irq) {
		if (!cpu->known)
			v7_reset_pmu(false);
	}
	v7_irq_online(cpu);
	return 0;
}

static int v7_cpu_offline(unsigned int number, struct hlist_node *node)
{
	struct v7_cpu *cpu = v7_cpu_of_instance(number, node);

	if (cpu)
		v7_irq_offline(cpu);
	return 0;
}

/* Events can run before v7_cpu_online() and after v7_cpu_offline(), so clean up only here. */
static int v7_cpu_dead(unsigned int number)
{
	struct v7_cpu *cpu = per_cpu_ptr(&v7_cpus, number);

	if (cpu->pmu) {
		hrtimer_cancel(&cpu->timer);
		cpu->known = false;
	}
	return 0;
}

/* Do not touch the timer: it is already set if it is needed, and timekeeping may be off. */
static int v7_cpu_pm_notify(struct notifier_block *block, unsigned long action, void *unused)
{
	struct v7_cpu *cpu = this_cpu_ptr(&v7_cpus);

	if (action == CPU_PM_ENTER)
		v7_counters_save(cpu);
	else if (action == CPU_PM_EXIT || action == CPU_PM_ENTER_FAILED)
		v7_counters_commit(cpu);
	return NOTIFY_OK;
}

static struct notifier_block v7_cpu_pm_notifier = {
	.notifier_call = v7_cpu_pm_notify,
};

/**
 * v7_power_init() - Register for CPU hotplug and CPU power notifications
 *
 * Return: 0 or a negative errno.
 */
int v7_power_init(void)
{
	int dead, online;

	dead = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "perf/armv7:dead", NULL,
					 v7_cpu_dead);
	if (dead < 0)
		return dead;
	online = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "perf/armv7:online",
					 v7_cpu_online, v7_cpu_offline);
	if (online < 0) {
		cpuhp_remove_state_nocalls(dead);
		return online;
	}
	v7_online_state = online;
	/* This can only fail for a notifier that is registered already. */
	cpu_pm_register_notifier(&v7_cpu_pm_notifier);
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
	return cpuhp_state_add_instance(v7_online_state, &pmu->node);
}

/**
 * v7_power_remove() - Undo v7_power_add()
 * @pmu: The PMU
 */
void v7_power_remove(struct v7_pmu *pmu)
{
	cpuhp_state_remove_instance(v7_online_state, &pmu->node);
}
