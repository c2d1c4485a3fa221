// SPDX-License-Identifier: GPL-2.0
/*
 * Probes stay until brsnap exits, so a failure that comes again is explained at once.
 */
#include <bpf/bpf.h>
#include <err.h>
#include <sys/param.h>

#include "alloc.h"
#include "brsnap.h"
#include "brsnap.skel.h"
#include "kprobe.h"
#include "options.h"
#include "probes.h"

#define MAX_PROBES	500

struct probe {
	const struct a64 *insn;
	const char *problem;
};

static struct brsnap_bpf *programs;
static void *codes_by_address, *probes_by_address;

void probes_init(struct brsnap_bpf *bpf)
{
	programs = bpf;
}

__u32 probes_count(void)
{
	return programs->bss->probe_count;
}

const struct a64 *code_at(const struct code *code, __u64 address)
{
	__u64 index = (address - code->symbol->address) / A64_SIZE;

	return index < code->count ? &code->insns[index] : NULL;
}

const struct a64 *probes_insn(const struct hit *hit)
{
	const struct probe *probe = *slot_for(&probes_by_address, hit->registers.pc);

	return probe->insn;
}

static const char *add(const struct code *code, __u64 address, enum probe_role role)
{
	struct probe *probe = item_for(&probes_by_address, address, sizeof(*probe));

	if (probe->insn)
		return probe->problem;
	if (options.verbose)
		warnx("probing %s", describe_address(address));

	probe->insn = code_at(code, address);
	if (probes_count() == MAX_PROBES)
		probe->problem = format("the limit is %d probes", MAX_PROBES);
	else
		probe->problem = kprobe_attach(programs->progs.on_instruction, address, false,
					       role);
	programs->bss->probe_count += !probe->problem;
	return probe->problem;
}

const char *probes_add(const struct code *code, __u64 address)
{
	return add(code, address, PROBE_INNER);
}

/* The running code is read, not vmlinux's, since the kernel patches branches into it. */
static void read_code(struct code *code)
{
	__u64 address = code->symbol->address, end = address + symbol_size(code->symbol);
	struct bpf_test_run_opts run = { .sz = sizeof(run) };

	while (address < end) {
		/* No piece crosses into another page, which after a module may be unmapped. */
		__u32 size = MIN(end - address, sizeof(programs->bss->code) -
						address % sizeof(programs->bss->code));

		programs->bss->code_address = address;
		programs->bss->code_size = size;
		if (bpf_prog_test_run_opts(bpf_program__fd(programs->progs.read_code), &run) ||
		    run.retval)
			return;
		for (__u32 i = 0; i < size / A64_SIZE; i++, address += A64_SIZE)
			*APPEND(code->insns, code->count) = a64_decode(programs->bss->code[i],
								       address);
	}
}

const struct code *probes_code(const struct symbol *symbol, bool is_syscall)
{
	struct code *code = item_for(&codes_by_address, symbol->address, sizeof(*code));
	bool lacks_return = false;

	if (code->symbol)
		return code;
	code->symbol = symbol;
	read_code(code);
	if (!code->count)
		code->problem = "its code cannot be read";

	/* The entry comes last, so that a call which is seen to begin is also seen to end. */
	for (size_t i = 1; i < code->count; i++) {
		if (code->insns[i].kind == A64_RETURN &&
		    add(code, symbol->address + i * A64_SIZE,
			is_syscall ? PROBE_SYSCALL_EXIT : PROBE_INNER))
			lacks_return = true;
	}
	if (is_syscall && lacks_return)
		code->problem = kprobe_attach(programs->progs.on_instruction, symbol->address, true,
					      PROBE_SYSCALL_EXIT);
	if (!code->problem)
		code->problem = add(code, symbol->address,
				    is_syscall ? PROBE_SYSCALL_ENTRY : PROBE_INNER);
	return code;
}
