// SPDX-License-Identifier: GPL-2.0
/*
 * Finds each CPU's overflow interrupt, and requests it while the CPU is online
 */
#include <linux/irq.h>
#include <linux/of.h>

#include "armv7.h"

#define IRQ_NAME	"arm-pmu"

/* Two clusters can have the same PPI, which can be requested only once. */
static bool v7_irq_request_ppi(int ppi)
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
	int listed = of_count_phandle_with_args(pdev->dev.of_node, V7_AFFINITY, NULL);
	int count = platform_irq_count(pdev), ppi = 0, cpu;
	const struct cpumask *wired = cpu_possible_mask;

	if (count < 0)
		return count;
	if (count == 1 && irq_is_percpu_devid(platform_get_irq(pdev, 0)))
		ppi = platform_get_irq_affinity(pdev, 0, &wired);

	v7_find_cpus(pmu, &pdev->dev, listed, wired);
	if (!cpumask_intersects(&pmu->cpus, cpu_online_mask))
		return -ENODEV;

	pmu->irq_problem = "no interrupt is described";
	if (ppi) {
		if (!v7_irq_request_ppi(ppi)) {
			pmu->irq_problem = "the interrupt is taken";
			return 0;
		}
		for_each_cpu(cpu, &pmu->cpus)
			per_cpu(v7_cpus, cpu).irq = ppi;
	} else if (count == 1 && listed != 1 && cpumask_weight(&pmu->cpus) > 1) {
		/*
		 * Only the CPU that overflowed can clear the interrupt, and another may receive it.
		 */
		pmu->irq_problem = "the CPUs share one interrupt";
	} else {
		for (int i = 0; i < count; i++) {
			int irq = platform_get_irq(pdev, i);

			/* A wrong guess will fail the self-test. */
			cpu = listed > 0 ? v7_affinity_cpu(pdev->dev.of_node, i) :
					   cpumask_nth(i, &pmu->cpus);
			if (cpu >= 0 && cpu < nr_cpu_ids && cpumask_test_cpu(cpu, &pmu->cpus) &&
			    irq > 0 && !irq_is_percpu_devid(irq))
				per_cpu(v7_cpus, cpu).irq = irq;
		}
	}
	return 0;
}

static int v7_irq_request(struct v7_cpu *cpu)
{
	/* On resume, CPUs come online while suspended interrupts cannot yet be enabled. */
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
	/* Change the affinity only once the line is ours. If this fails, so will the self-test. */
	irq_force_affinity(cpu->irq, cpumask_of(smp_processor_id()));
	enable_irq(cpu->irq);
	return 0;
}

static void v7_irq_free(struct v7_cpu *cpu)
{
	if (irq_is_percpu_devid(cpu->irq))
		disable_percpu_irq(cpu->irq);
	else
		free_irq(cpu->irq, cpu);
	cpu->irq_held = false;
}

/**
 * v7_irq_online() - Take this CPU's interrupt into use, if it proves to work
 * @cpu: This CPU, in its hotplug thread
 */
void v7_irq_online(struct v7_cpu *cpu)
{
	const char *problem = "the interrupt is taken";

	if (!cpu->irq)
		return;
	cpu->irq_held = !v7_irq_request(cpu);
	if (cpu->irq_held) {
		if (v7_selftest_interrupt(cpu))
			return;
		/* The interrupt may be another device's, so do not keep it. */
		v7_irq_free(cpu);
		problem = "the interrupt does not arrive";
	}
	guard(irq)();
	v7_poll_replace_interrupt(cpu, problem);
}

/**
 * v7_irq_offline() - Undo v7_irq_online()
 * @cpu: This CPU, in its hotplug thread
 */
void v7_irq_offline(struct v7_cpu *cpu)
{
	scoped_guard(irq)
		v7_poll_replace_interrupt(cpu, NULL);
	if (cpu->irq_held)
		v7_irq_free(cpu);
}
