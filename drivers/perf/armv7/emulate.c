// SPDX-License-Identifier: GPL-2.0
/*
 * A thread can lose its user access between any two instructions. Its next access
 * to a PMU register is then an undefined instruction, which this file emulates on
 * the thread's own events.
 */
#include <linux/bitfield.h>

#include <asm/opcodes.h>
#include <asm/ptrace.h>
#include <asm/traps.h>

#include "armv7.h"

/* MRC and MCR have the same encoding in ARM and Thumb state. */
#define INSN_COND		GENMASK(31, 28)
#define INSN_IS_READ		BIT(20)
#define INSN_RT			GENMASK(15, 12)
#define INSN_OP2		GENMASK(7, 5)
#define INSN_CRM		GENMASK(3, 0)
#define INSN_VARIABLE		(INSN_COND | INSN_IS_READ | INSN_RT | INSN_OP2 | INSN_CRM)
/* p15, 0, Rt, c9 */
#define INSN_PMU		0x0e090f10

#define WRITE_OF(crm, op2)	((crm) | (op2) << 5)
#define READ_OF(crm, op2)	(WRITE_OF(crm, op2) | INSN_IS_READ)

#define COND_NEVER		0xf
#define REG_SP			13
#define REG_PC			15

static u32 v7_current_task_counters(struct v7_cpu *cpu)
{
	u32 loaded = cpu->loaded, own = 0;

	while (loaded) {
		u32 index = v7_next_counter(&loaded);

		if (cpu->events[index]->hw.target == current)
			own |= BIT(index);
	}
	return own;
}

static u32 v7_emulate_counter_read(struct v7_cpu *cpu, struct v7_reader *reader, u32 index)
{
	struct perf_event *event = cpu->events[index];

	if (!(cpu->loaded & BIT(index)) || to_v7_event(event)->reader != reader)
		return 0;
	v7_counter_update(cpu, event);
	return to_v7_event(event)->value;
}

/* Return false for an access that is not emulated. */
static bool v7_emulate_access(struct v7_reader *reader, u32 insn, unsigned long *reg)
{
	struct v7_cpu *cpu;

	guard(irq)();
	cpu = this_cpu_ptr(&v7_cpus);
	/* The thread may have regained user access since it trapped. */
	if (cpu->reader)
		reader->pmselr = read_sysreg(V7_PMSELR) & V7_PMSELR_SEL;

	switch (insn & (INSN_IS_READ | INSN_OP2 | INSN_CRM)) {
	case WRITE_OF(12, 4):
		v7_increment_for_user(cpu, *reg & v7_current_task_counters(cpu));
		return true;
	case WRITE_OF(12, 5):
		reader->pmselr = *reg & V7_PMSELR_SEL;
		if (cpu->reader)
			v7_select_counter(reader->pmselr);
		return true;
	case READ_OF(12, 5):
		*reg = reader->pmselr;
		return true;
	case READ_OF(13, 0):
		*reg = v7_emulate_counter_read(cpu, reader, V7_CYCLE_COUNTER);
		return true;
	case READ_OF(13, 2):
		*reg = v7_emulate_counter_read(cpu, reader, reader->pmselr);
		return true;
	default:
		return false;
	}
}

/* A core may trap an instruction whose condition fails. */
static bool v7_condition_passes(struct pt_regs *regs, u32 insn)
{
	u32 psr = regs->ARM_cpsr;

	/* In an IT block, the condition is in bits 15 to 12 of the PSR. */
	if (thumb_mode(regs) && (psr & PSR_IT_MASK))
		insn = psr << 16;
	return arm_check_condition(insn, psr) != ARM_OPCODE_CONDTEST_FAIL;
}

static int v7_undef_handler(struct pt_regs *regs, unsigned int insn)
{
	u32 rt = FIELD_GET(INSN_RT, insn);
	struct v7_reader *reader;
	bool done;

	if (FIELD_GET(INSN_COND, insn) == COND_NEVER || rt == REG_SP || rt == REG_PC)
		return -EINVAL;

	reader = v7_user_lock_current();
	done = reader && (!v7_condition_passes(regs, insn) ||
			  v7_emulate_access(reader, insn, &regs->uregs[rt]));
	v7_user_unlock();
	if (!done)
		return -EPERM;

	regs->ARM_pc += 4;
	if (thumb_mode(regs))
		regs->ARM_cpsr = it_advance(regs->ARM_cpsr);
	return 0;
}

static struct undef_hook v7_undef_hook = {
	.instr_mask = ~INSN_VARIABLE,
	.instr_val = INSN_PMU,
	.cpsr_mask = MODE_MASK,
	.cpsr_val = USR_MODE,
	.fn = v7_undef_handler,
};

/**
 * v7_emulate_init() - Register the handler for user code's accesses to the PMU
 */
void v7_emulate_init(void)
{
	register_undef_hook(&v7_undef_hook);
}
