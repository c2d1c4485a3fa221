// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: The ARMv7 Cortex-A PMU
 *
 * Each core has a cycle counter and up to six event counters, of 32 bits, in
 * CP15. PMSELR selects the event counter that PMXEVTYPER and PMXEVCNTR reach. An
 * overflow sets a flag in PMOVSR and should interrupt, but many boards do not
 * deliver that interrupt. So the driver ends sampling periods by the count, and
 * the interrupt and a timer are only two ways of learning when to look::
 *
 *      perf core            CPU hotplug, idle     overflow    hrtimer
 *          |                        |                 |          |
 *       event.c          power.c, irq.c, selftest.c   |          |
 *          +-----------+------------+                 |          |
 *                    cpu.c     pause and resume       |          |
 *                    poll.c    the timer <------------|----------+
 *                    switch.c  task switches          |
 *                    sample.c  pending samples <------+
 *                    user.c    access from user space
 *                    counters.c, regs.h
 *
 * Each file calls only those below it. Data goes the other way:
 * v7_counter_update() adds a counter's growth to its event and turns ended periods
 * into pending samples, which sample.c hands to perf_event_overflow().
 *
 * All state that changes is in the per-CPU &struct v7_cpu. ARMv7 has no NMI, so
 * masking interrupts protects it. The only lock is a mutex in user.c, for the
 * list of threads that have asked for user access.
 *
 * This file makes a perf PMU of each device tree node. See
 * Documentation/admin-guide/perf/armv7-pmu.rst for what users see, and for why
 * this is not an arm_pmu.
 */
#define pr_fmt(fmt) "hw perfevents: " fmt

#include <linux/bitfield.h>
#include <linux/cpu.h>
#include <linux/of.h>

#include <asm/cputype.h>

#include "armv7.h"

/* If a node covers unlike CPUs, offer only the counters and filters that all of them have. */
static void v7_read_cpu_features(void *data)
{
	struct v7_pmu *pmu = data;
	u32 counters = FIELD_GET(V7_PMCR_N, read_sysreg(V7_PMCR));

	pmu->event_counters &= BIT(counters) - 1;
	pmu->has_filters &= v7_core_has_filters(pmu->core, read_cpuid_ext(CPUID_EXT_DFR0));
	pmu->named_events |= v7_core_named_events(pmu->core, read_cpuid_id());
}

static void v7_log_pmu(struct v7_pmu *pmu)
{
	u32 counters = pmu->event_counters | BIT(V7_CYCLE_COUNTER);
	cpumask_t polled = CPU_MASK_NONE;
	char mode[96] = "interrupt";
	int cpu;

	guard(cpus_read_lock)();
	for_each_cpu_and(cpu, &pmu->cpus, cpu_online_mask) {
		if (!per_cpu(v7_cpus, cpu).irq_works)
			cpumask_set_cpu(cpu, &polled);
	}
	if (cpumask_empty(&polled))
		pmu->irq_problem = NULL;
	else
		snprintf(mode, sizeof(mode), "timer on CPUs %*pbl (%s)", cpumask_pr_args(&polled),
			 pmu->irq_problem);

	pr_info("enabled with %s PMU driver, %d (%08x) counters available, sampling by %s\n",
		pmu->core->name, hweight32(counters), counters, mode);
	pmu->announced = true;

	if (!pmu->has_filters)
		pr_info("%s: no mode filters, so :u and :k are refused, and users need perf_event_paranoid <= 1\n",
			pmu->core->name);
	if (pmu->prohibited)
		pr_warn("%s: %s: Linux seems to run in Secure state without non-invasive debug permission (SPNIDEN)\n",
			pmu->core->name,
			pmu->set_suniden ? "events other than cycles count in user mode only" :
					   "only cycles can be counted");
}

static void v7_set_cpus_pmu(struct v7_pmu *pmu, struct v7_pmu *owner)
{
	int cpu;

	for_each_cpu(cpu, &pmu->cpus)
		per_cpu(v7_cpus, cpu).pmu = owner;
}

static int v7_probe(struct platform_device *pdev)
{
	struct device *dev = &pdev->dev;
	struct v7_pmu *pmu;
	int cpu, err;

	pmu = devm_kzalloc(dev, sizeof(*pmu), GFP_KERNEL);
	if (!pmu)
		return -ENOMEM;
	pmu->core = of_device_get_match_data(dev);
	if (!pmu->core)
		return -ENODEV;
	pmu->set_suniden = of_property_read_bool(dev->of_node, "secure-reg-access");

	pmu->event_counters = ~0;
	pmu->has_filters = true;
	scoped_guard(cpus_read_lock) {
		err = v7_irq_parse(pmu, pdev);
		if (err)
			return dev_err_probe(dev, err, "found no CPU for the PMU\n");
		for_each_cpu_and(cpu, &pmu->cpus, cpu_online_mask)
			smp_call_function_single(cpu, v7_read_cpu_features, pmu, true);
		v7_set_cpus_pmu(pmu, pmu);
	}

	err = v7_power_add(pmu);
	if (err)
		goto disown;
	if (v7_selftest_prohibited(pmu) && !pmu->set_suniden)
		pmu->set_suniden = v7_selftest_suniden(&pmu->cpus);

	pmu->pmu.parent = dev;
	pmu->pmu.attr_groups = v7_attribute_groups;
	pmu->pmu.capabilities = PERF_PMU_CAP_EXTENDED_REGS | PERF_PMU_CAP_EXTENDED_HW_TYPE;
	v7_event_set_callbacks(&pmu->pmu);
	v7_user_set_callbacks(&pmu->pmu);
	err = perf_pmu_register(&pmu->pmu, pmu->core->name, -1);
	if (err)
		goto take_down;

	DO_ONCE_LITE(v7_user_init);
	DO_ONCE_LITE(v7_emulate_init);
	v7_log_pmu(pmu);
	return 0;

take_down:
	v7_power_remove(pmu);
disown:
	v7_set_cpus_pmu(pmu, NULL);
	return dev_err_probe(dev, err, "cannot register the PMU\n");
}

static struct platform_driver v7_driver = {
	.probe = v7_probe,
	.driver = {
		.name = "armv7-pmu",
		.of_match_table = v7_compatibles,
		/* A perf PMU cannot go away while it has events. */
		.suppress_bind_attrs = true,
	},
};

static int __init v7_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		v7_poll_init(per_cpu_ptr(&v7_cpus, cpu));
	return v7_power_init() ?: platform_driver_register(&v7_driver);
}
device_initcall(v7_init);
