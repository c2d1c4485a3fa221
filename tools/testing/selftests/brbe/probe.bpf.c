// SPDX-License-Identifier: GPL-2.0
/*
 * Takes snapshots from several places, and lets the tests read kernel code.
 */
#include <linux/bpf.h>
#include <linux/perf_event.h>

#include <bpf/bpf_helpers.h>

#include "snapshot.h"

char LICENSE[] SEC("license") = "GPL";

struct snapshot at_exit, on_request, in_handler, at_wakeup, at_signal;
unsigned char code[4096];

static __always_inline void take(struct snapshot *snapshot, __u32 size, __u64 flags)
{
	snapshot->result = bpf_get_branch_snapshot(snapshot->entries, size, flags);
	snapshot->taken++;
	snapshot->succeeded += snapshot->result > 0;
}

SEC("fexit/__arm64_sys_getppid")
int exit_32(void *context)
{
	take(&at_exit, 32 * sizeof(struct perf_branch_entry), 0);
	return 0;
}

SEC("fexit/__arm64_sys_getppid")
int exit_64(void *context)
{
	take(&at_exit, 64 * sizeof(struct perf_branch_entry), 0);
	return 0;
}

/* What the two above cost but for the snapshot */
SEC("fexit/__arm64_sys_getppid")
int exit_0(void *context)
{
	at_exit.taken++;
	return 0;
}

SEC("perf_event")
int overflow(void *context)
{
	take(&in_handler, sizeof(in_handler.entries), 0);
	return 1;
}

/* The CPU has lost its registers, and no driver has yet been told. */
SEC("fentry/cpu_pm_exit")
int wakeup(void *context)
{
	take(&at_wakeup, sizeof(at_wakeup.entries), 0);
	return 0;
}

/* Interrupts are masked here, so an overflow can have frozen the buffer and be waiting. */
SEC("raw_tp/signal_generate")
int signal_sent(void *context)
{
	take(&at_signal, sizeof(at_signal.entries), 0);
	return 0;
}

SEC("kprobe/__arm64_sys_getppid")
int breakpoint(void *context)
{
	return 0;
}

SEC("raw_tp")
int request(struct bpf_raw_tracepoint_args *context)
{
	__u64 size = context->args[0];

	if (size <= sizeof(on_request.entries))
		take(&on_request, size, context->args[1]);
	return 0;
}

SEC("raw_tp")
int peek(struct bpf_raw_tracepoint_args *context)
{
	__u64 size = context->args[1];

	return size > sizeof(code) || bpf_probe_read_kernel(code, size, (void *)context->args[0]);
}

SEC("syscall")
int look_up(struct symbol *symbol)
{
	char name[sizeof(symbol->name)];
	__u64 address = 0;

	__builtin_memcpy(name, symbol->name, sizeof(name));
	bpf_kallsyms_lookup_name(name, sizeof(name), 0, &address);
	symbol->address = address;
	return 0;
}
