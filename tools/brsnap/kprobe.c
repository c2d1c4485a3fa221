// SPDX-License-Identifier: GPL-2.0
/*
 * Kprobes by address. libbpf takes only names, which need not be unique.
 */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kprobe.h"
#include "symbols.h"

#define PMU_TYPE	"/sys/bus/event_source/devices/kprobe/type"
/* In perf_event_attr.config */
#define RETPROBE	1

static bool is_between(__u64 address, const char *start, const char *end)
{
	const struct symbol *first = symbol_named(start), *last = symbol_named(end);

	return first && last && address >= first->address && address < last->address;
}

/* The kernel says EINVAL for all of these. */
static const char *why_refused(__u64 address)
{
	if (is_between(address, "_sinittext", "_einittext"))
		return "it is __init code, which the kernel freed after booting";
	if (is_between(address, "__noinstr_text_start", "__noinstr_text_end") ||
	    is_between(address, "__entry_text_start", "__entry_text_end"))
		return "it is entry or noinstr code, where the kernel allows no probes";
	if (is_between(address, "__kprobes_text_start", "__kprobes_text_end"))
		return "kprobes use it themselves";
	return "the kernel allows no probe there, as in notrace, NOKPROBE and assembly functions";
}

const char *kprobe_attach(const struct bpf_program *program, __u64 address, bool at_return,
			  __u64 cookie)
{
	LIBBPF_OPTS(bpf_perf_event_opts, with_cookie, .bpf_cookie = cookie);
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.config = at_return ? RETPROBE : 0,
		.kprobe_addr = address,
	};
	FILE *file = fopen(PMU_TYPE, "re");
	bool has_pmu = file && fscanf(file, "%u", &attr.type) == 1;
	int event;

	if (file)
		fclose(file);
	if (!has_pmu)
		return "that takes a kernel with CONFIG_KPROBE_EVENTS";

	/* The program runs on every CPU, whichever the event has. */
	event = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (event < 0)
		return errno == EINVAL ? why_refused(address) : strerror(errno);
	if (!bpf_program__attach_perf_event_opts(program, event, &with_cookie))
		return strerror(errno);
	return NULL;
}
