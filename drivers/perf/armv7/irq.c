// SPDX-License-Identifier: GPL-2.0
/*
 * Which CPUs a PMU has, and which of them have an interrupt that works. The
 * two are separate questions: a CPU without one is still counted on.
 */
#define pr_fmt(fmt) "hw perfevents: " fmt

#include <linux/irq.h>
#include <linux/of.h>

#include "armv7.h"

#define IRQ_NAME	"arm-pmu"
#define AFFINITY	"interrupt-affinity"

/* Return the CPU that is listed at @index, or a negative number. */
static int listed_cpu(struct device_node *node, int index)
{
	struct device_node *cpu __free(device_node) = of_parse_phandle(node, AFFINITY, index);

	return cpu ? of_cpu_node_to_id(cpu) : -EINVAL;
}

/* Of two clusters, the node "arm,cortex-a7-pmu" is for the "arm,cortex-a7" CPUs. */
static void prefer_namesakes(struct v7_pmu *pmu, struct device *dev)
{
	const char *compatible = of_match_node(v7_compatibles, dev->of_node)->compatible;
	cpumask_t namesakes = CPU_MASK_NONE;
	char name[32];
	int cpu;

	strscpy(name, compatible, strlen(compatible) - strlen("-pmu") + 1);
	for_each_cpu(cpu, &pmu->cpus) {
		struct device_node *node __free(device_node) = of_get_cpu_node(cpu, NULL);

		if (of_device_is_compatible(node, name))
			cpumask_set_cpu(cpu, &namesakes);
	}
	if (!cpumask_empty(&namesakes))
		cpumask_copy(&pmu->cpus, &namesakes);
}

static bool v7_is_listed_by_any_pmu(int cpu)
{
	struct device_node *node;

	for_each_matching_node(node, v7_compatibles) {
		int listed = of_count_phandle_with_args(node, AFFINITY, NULL);

		for (int i = 0; i < listed && of_device_is_available(node); i++) {
			if (listed_cpu(node, i) == cpu) {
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

static void find_cpus(struct v7_pmu *pmu, struct device *dev, int listed, int ppi)
{
	int cpu;

	if (listed > 0) {
		for (int i = 0; i < listed; i++) {
			cpu = listed_cpu(dev->of_node, i);
			if (cpu >= 0)
				cpumask_set_cpu(cpu, &pmu->cpus);
		}
		if (!cpumask_empty(&pmu->cpus))
			v7_add_unlisted_cpus(pmu, cpumask_first(&pmu->cpus));
	} else {
		if (!ppi || irq_get_percpu_devid_partition(ppi, &pmu->cpus))
			cpumask_copy(&pmu->cpus, cpu_possible_mask);
		prefer_namesakes(pmu, dev);
	}

	for_each_cpu(cpu, &pmu->cpus) {
		if (per_cpu(v7_cpus, cpu).pmu)
			cpumask_clear_cpu(cpu, &pmu->cpus);
	}
}

/* Two clusters can have the same PPI, which can be requested only once. */
static bool request_ppi(int ppi)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		if (per_cpu(v7_cpus, cpu).irq == ppi)
			return true;
	}
	return !request_percpu_irq(ppi, v7_sample_interrupt, IRQ_NAME, &v7_cpus);
}

/**
 * v7_irq_parse() - Find a PMU's CPUs and their interrupts
 * @pmu: The PMU
 * @pdev: Its device
 *
 * Return: 0, -ENODEV if it has no CPU, or -EPROBE_DEFER.
 */
int v7_irq_parse(struct v7_pmu *pmu, struct platform_device *pdev)
{
	int listed = of_count_phandle_with_args(pdev->dev.of_node, AFFINITY, NULL);
	int count = platform_irq_count(pdev), ppi = 0, cpu;

	if (count < 0)
		return count;
	if (count == 1 && irq_is_percpu_devid(platform_get_irq(pdev, 0)))
		ppi = platform_get_irq(pdev, 0);

	find_cpus(pmu, &pdev->dev, listed, ppi);
	if (!cpumask_intersects(&pmu->cpus, cpu_online_mask))
		return -ENODEV;

	pmu->irq_trouble = "no interrupt is described";
	if (ppi) {
		if (!request_ppi(ppi)) {
			pmu->irq_trouble = "the interrupt is taken";
			return 0;
		}
		for_each_cpu(cpu, &pmu->cpus)
			per_cpu(v7_cpus, cpu).irq = ppi;
	} else if (count == 1 && listed != 1 && cpumask_weight(&pmu->cpus) > 1) {
		/* Only the CPU that overflowed can lower it, and another would get it. */
		pmu->irq_trouble = "the CPUs share one interrupt";
	} else {
		for (int i = 0; i < count; i++) {
			int irq = platform_get_irq(pdev, i);

			/* A wrong guess will fail the self-test. */
			cpu = listed > 0 ? listed_cpu(pdev->dev.of_node, i) :
					   cpumask_nth(i, &pmu->cpus);
			if (cpu >= 0 && cpu < nr_cpu_ids && cpumask_test_cpu(cpu, &pmu->cpus) &&
			    irq > 0 && !irq_is_percpu_devid(irq))
				per_cpu(v7_cpus, cpu).irq = irq;
		}
	}
	return 0;
}

static int acquire(struct v7_cpu *cpu)
{
	/* CPUs come back before suspended interrupts do, and could not enable theirs. */
	unsigned long flags = IRQF_PERCPU | IRQF_NOBALANCING | IRQF_NO_THREAD | IRQF_NO_AUTOEN |
			      IRQF_NO_SUSPEND;
	int err;

	if (irq_is_percpu_devid(cpu->irq)) {
		enable_percpu_irq(cpu->irq, IRQ_TYPE_NONE);
		return 0;
	}
	err = request_irq(cpu->irq, v7_sample_interrupt, flags, IRQ_NAME, cpu);
	if (err)
		return err;
	/* Only now is it sure to be ours to move. If this fails, so will the self-test. */
	irq_force_affinity(cpu->irq, cpumask_of(smp_processor_id()));
	enable_irq(cpu->irq);
	return 0;
}

static void release(struct v7_cpu *cpu)
{
	if (irq_is_percpu_devid(cpu->irq))
		disable_percpu_irq(cpu->irq);
	else
		free_irq(cpu->irq, cpu);
	cpu->irq_held = false;
}

static void sample_by_timer(struct v7_cpu *cpu)
{
	cpu->irq_works = false;
	cpu->unanswered = 0;
	cpu->poll_soon = true;
	v7_resume(&cpu->pmu->pmu);
}

/**
 * v7_irq_give_up() - Sample by timer from now on, and say why
 * @cpu: This CPU, with interrupts masked
 * @trouble: What is wrong
 */
void v7_irq_give_up(struct v7_cpu *cpu, const char *trouble)
{
	struct v7_pmu *pmu = cpu->pmu;

	sample_by_timer(cpu);
	if (!pmu->announced)
		pmu->irq_trouble = trouble;
	else if (trouble != pmu->irq_trouble)
		pr_warn("%s: sampling by timer on CPU %d (%s)\n", pmu->core->name,
			smp_processor_id(), trouble);
}

/**
 * v7_irq_online() - Take this CPU's interrupt into use, if it proves to work
 * @cpu: This CPU, in its hotplug thread
 */
void v7_irq_online(struct v7_cpu *cpu)
{
	const char *trouble = "the interrupt is taken";

	if (!cpu->irq)
		return;
	cpu->irq_held = !acquire(cpu);
	if (cpu->irq_held) {
		if (v7_selftest_interrupt(cpu))
			return;
		/* It may well be another device's. */
		release(cpu);
		trouble = "the interrupt does not arrive";
	}
	guard(irq)();
	v7_irq_give_up(cpu, trouble);
}

/**
 * v7_irq_offline() - Undo v7_irq_online()
 * @cpu: This CPU, in its hotplug thread
 */
void v7_irq_offline(struct v7_cpu *cpu)
{
	scoped_guard(irq)
		sample_by_timer(cpu);
	if (cpu->irq_held)
		release(cpu);
}
