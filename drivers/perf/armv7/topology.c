// SPDX-License-Identifier: GPL-2.0
/*
 * Which CPUs a PMU has. This does not depend on their interrupts, since a CPU
 * without one can still count.
 */
#include <linux/irq.h>
#include <linux/of.h>

#include "armv7.h"

/**
 * v7_affinity_cpu() - Look up one entry of a PMU's interrupt-affinity
 * @node: The PMU's node
 * @index: The entry
 *
 * Return: The CPU's number, or a negative errno.
 */
int v7_affinity_cpu(struct device_node *node, int index)
{
	struct device_node *cpu __free(device_node) = of_parse_phandle(node, V7_AFFINITY, index);

	return cpu ? of_cpu_node_to_id(cpu) : -EINVAL;
}

/* Of two clusters, the node "arm,cortex-a7-pmu" is for the "arm,cortex-a7" CPUs. */
static void v7_keep_compatible_cpus(struct v7_pmu *pmu, struct device *dev)
{
	const char *compatible = of_match_node(v7_compatibles, dev->of_node)->compatible;
	cpumask_t matching = CPU_MASK_NONE;
	char name[32];
	int cpu;

	strscpy(name, compatible, strlen(compatible) - strlen("-pmu") + 1);
	for_each_cpu(cpu, &pmu->cpus) {
		struct device_node *node __free(device_node) = of_get_cpu_node(cpu, NULL);

		if (of_device_is_compatible(node, name))
			cpumask_set_cpu(cpu, &matching);
	}
	if (!cpumask_empty(&matching))
		cpumask_copy(&pmu->cpus, &matching);
}

static bool v7_is_listed_by_any_pmu(int cpu)
{
	struct device_node *node;

	for_each_matching_node(node, v7_compatibles) {
		int listed = of_count_phandle_with_args(node, V7_AFFINITY, NULL);

		for (int i = 0; i < listed && of_device_is_available(node); i++) {
			if (v7_affinity_cpu(node, i) == cpu) {
				of_node_put(node);
				return true;
			}
		}
	}
	return false;
}

/* The node of a dual-core chip may come from its single-core sibling, as on i.MX7. */
static void v7_add_unlisted_cpus(struct v7_pmu *pmu, int listed)
{
	struct device_node *model __free(device_node) = of_get_cpu_node(listed, NULL);
	const char *compatible;
	int cpu;

	if (of_property_read_string(model, "compatible", &compatible))
		return;
	for_each_possible_cpu(cpu) {
		struct device_node *node __free(device_node) = of_get_cpu_node(cpu, NULL);

		if (of_device_is_compatible(node, compatible) && !v7_is_listed_by_any_pmu(cpu))
			cpumask_set_cpu(cpu, &pmu->cpus);
	}
}

/**
 * v7_find_cpus() - Fill in a PMU's mask of CPUs
 * @pmu: The PMU
 * @dev: Its device
 * @listed: The number of entries in its interrupt-affinity
 * @wired: The CPUs that its interrupt can reach
 */
void v7_find_cpus(struct v7_pmu *pmu, struct device *dev, int listed,
		  const struct cpumask *wired)
{
	int cpu;

	if (listed > 0) {
		for (int i = 0; i < listed; i++) {
			cpu = v7_affinity_cpu(dev->of_node, i);
			if (cpu >= 0)
				cpumask_set_cpu(cpu, &pmu->cpus);
		}
		if (!cpumask_empty(&pmu->cpus))
			v7_add_unlisted_cpus(pmu, cpumask_first(&pmu->cpus));
	} else {
		cpumask_copy(&pmu->cpus, wired);
		v7_keep_compatible_cpus(pmu, dev);
	}

	for_each_cpu(cpu, &pmu->cpus) {
		if (per_cpu(v7_cpus, cpu).pmu)
			cpumask_clear_cpu(cpu, &pmu->cpus);
	}
}
