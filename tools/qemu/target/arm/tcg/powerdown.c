/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PSCI CPU_SUSPEND to a state in which the CPU loses its registers
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "cpregs.h"
#include "internals.h"
#include "exec/helper-proto.h"
#include "hw/irq.h"
#include "junk.h"

typedef struct Resume {
    uint64_t entry;
    uint64_t context_id;
} Resume;

/* A reset clears PMCR.E and leaves the rest UNKNOWN, where QEMU has zeroes. */
void arm_scramble_pmu(ARMCPU *cpu)
{
    CPUARMState *env = &cpu->env;

    qemu_irq_lower(cpu->pmu_interrupt);
    env->cp15.c9_pmcnten = arm_junk(cpu) & pmu_counter_mask(env);
    env->cp15.c9_pminten = arm_junk(cpu) & pmu_counter_mask(env);
    env->cp15.c9_pmovsr = arm_junk(cpu) & pmu_counter_mask(env);
    env->cp15.c9_pmselr = arm_junk(cpu) % 32;
    env->cp15.c15_ccnt = (uint32_t)arm_junk(cpu);
    env->cp15.pmccfiltr_el0 = arm_junk(cpu) & PMCCFILTR_EL0;
    for (int i = 0; i < pmu_num_counters(env); i++) {
        env->cp15.c14_pmevcntr[i] = (uint32_t)arm_junk(cpu);
        env->cp15.c14_pmevtyper[i] = arm_junk(cpu) & PMXEVTYPER_MASK;
    }
}

static void power_up(CPUState *cs, run_on_cpu_data data)
{
    g_autofree Resume *resume = data.host_ptr;
    ARMCPU *cpu = ARM_CPU(cs);
    CPUARMState *env = &cpu->env;
    ARMGenericTimer timers[NUM_GTIMERS];

    /* The board describes its timers as always on. */
    memcpy(timers, env->cp15.c14_timer, sizeof(timers));
    cpu_reset(cs);
    arm_emulate_firmware_reset(cs, arm_feature(env, ARM_FEATURE_EL2) ? 2 : 1);
    memcpy(env->cp15.c14_timer, timers, sizeof(timers));
    arm_gt_ptimer_cb(cpu);
    arm_gt_vtimer_cb(cpu);
    arm_gt_htimer_cb(cpu);
    arm_gt_hvtimer_cb(cpu);

    if (arm_feature(env, ARM_FEATURE_PMU)) {
        arm_scramble_pmu(cpu);
    }

    if (is_a64(env)) {
        env->xregs[0] = resume->context_id;
    } else {
        env->regs[0] = resume->context_id;
    }
    cpu_set_pc(cs, resume->entry);
    arm_rebuild_hflags(env);
    cs->halted = 0;
    cpu->power_state = PSCI_ON;
}

static void write_gic_reg(ARMCPU *cpu, int crn, int crm, int op2,
                          uint64_t value)
{
    const ARMCPRegInfo *ri = get_arm_cp_reginfo(cpu->cp_regs,
        ENCODE_AA64_CP_REG(CP_REG_ARM64_SYSREG_CP, crn, crm, 3, 0, op2));

    if (ri) {
        ri->writefn(&cpu->env, ri, value);
    }
}

/*
 * A guest shuts a GICv3's CPU interface before powering down, and the
 * redistributor then asks the power controller to wake the CPU. QEMU has no
 * such signal. Opening the interface serves as well, since it is reset anyway.
 */
static void enable_wakeup(ARMCPU *cpu)
{
    write_gic_reg(cpu, 4, 6, 0, 0xff);      /* ICC_PMR_EL1 */
    write_gic_reg(cpu, 12, 12, 7, 1);       /* ICC_IGRPEN1_EL1 */
}

/*
 * The reset comes on waking and not on going to sleep, because it also
 * resets the GIC's CPU interface, which has to deliver the wake-up. The CPU
 * halts with its PC on the call, so that it makes the call again when woken.
 */
void arm_cpu_powerdown(ARMCPU *cpu, uint64_t entry, uint64_t context_id)
{
    CPUARMState *env = &cpu->env;
    Resume resume = { entry, context_id };

    if (is_a64(env)) {
        env->pc -= 4;
    } else {
        env->regs[15] -= 4;
    }
    enable_wakeup(cpu);
    /* This returns only if an interrupt is pending. */
    helper_wfi(env, 0);

    async_run_on_cpu(CPU(cpu), power_up,
                     RUN_ON_CPU_HOST_PTR(g_memdup2(&resume, sizeof(resume))));
}
