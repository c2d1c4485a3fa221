// SPDX-License-Identifier: GPL-2.0
#include <bpf/bpf.h>
#include <err.h>
#include <stdio.h>

#include "probe.h"

struct probe_bpf *probe;

void probe_load(void)
{
	probe = probe_bpf__open_and_load();
	if (!probe)
		err(1, "loading the BPF programs");
}

struct bpf_link *probe_attach(struct bpf_program *program)
{
	struct bpf_link *link = bpf_program__attach(program);

	if (!link)
		err(1, "attaching %s", bpf_program__name(program));
	return link;
}

static int run(struct bpf_program *program, void *context, size_t size)
{
	LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = context, .ctx_size_in = size);

	if (bpf_prog_test_run_opts(bpf_program__fd(program), &options))
		err(1, "running %s", bpf_program__name(program));
	return options.retval;
}

long probe_snapshot(__u64 size, __u64 flags)
{
	__u64 arguments[] = { size, flags };

	run(probe->progs.request, arguments, sizeof(arguments));
	return probe->bss->on_request.result;
}

__u64 kernel_symbol(const char *name)
{
	struct symbol symbol = {};

	snprintf(symbol.name, sizeof(symbol.name), "%s", name);
	run(probe->progs.look_up, &symbol, sizeof(symbol));
	if (!symbol.address)
		errx(1, "the kernel has no symbol %s", name);
	return symbol.address;
}

int entries_since_getppid(const struct perf_branch_entry *entries, int count)
{
	__u64 start = kernel_symbol("__arm64_sys_getppid");
	int newer = 0;

	/* The function is shorter than this, and is followed by none that runs here. */
	while (newer < count && entries[newer++].from - start > 256)
		;
	return newer;
}

const __u32 *read_code(__u64 address, int count)
{
	__u64 arguments[] = { address, count * sizeof(__u32) };

	if (!in_kernel(address))
		return (__u32 *)address;
	if (run(probe->progs.peek, arguments, sizeof(arguments)))
		return NULL;
	return (__u32 *)probe->bss->code;
}

bool is_unconditional_branch(__u32 instruction)
{
	return (instruction & 0x7c000000) == 0x14000000 ||	/* B, BL */
	       (instruction & 0xfe000000) == 0xd6000000;	/* to a register; ERET */
}

bool is_conditional_branch(__u32 instruction)
{
	return (instruction & 0xff000000) == 0x54000000 ||	/* B.cond */
	       (instruction & 0x7c000000) == 0x34000000;	/* CBZ, TBZ and their opposites */
}

static bool runs_straight(__u64 start, __u64 end)
{
	/* The tests meet the same few spans again and again, and reading one is slow. */
	static struct {
		__u64 start, end;
	} known[4093], *slot;
	const __u32 *code;

	slot = &known[(start + end) % 4093];
	if (slot->start == start && slot->end == end)
		return true;
	if (end - start > sizeof(probe->bss->code))
		return false;

	code = read_code(start, (end - start) / 4);
	for (__u64 i = 0; i < (end - start) / 4; i++) {
		if (!code || is_unconditional_branch(code[i]))
			return false;
	}
	slot->start = start;
	slot->end = end;
	return true;
}

bool path_is_whole(const struct perf_branch_entry *entries, int count)
{
	for (int i = 0; i + 1 < count; i++) {
		__u64 start = entries[i + 1].to, end = entries[i].from;

		/* The path may leave for a level that is not recorded, but must come back. */
		if ((start || end) && (!start || !end || !runs_straight(start, end)))
			return false;
	}
	return true;
}
