// SPDX-License-Identifier: GPL-2.0
/*
 * Prints a function's branches
 */
#include <stdio.h>
#include <string.h>

#include "debuginfo.h"
#include "listing.h"
#include "output.h"

static void print_line(__u64 address)
{
	struct place place = debuginfo_line(address);
	char text[300] = "";

	if (place.file)
		snprintf(text, sizeof(text), "%s:%d:%d", basename(place.file), place.line,
			 place.column);
	printf(" %-20s", text);
}

static void print_entry(const struct perf_branch_entry *entry, bool is_last, bool with_line)
{
	static const char *const names[PERF_BR_MAX] = {
		[PERF_BR_COND] = "cond",	[PERF_BR_UNCOND] = "jump",
		[PERF_BR_IND] = "jump",		[PERF_BR_CALL] = "call",
		[PERF_BR_IND_CALL] = "call",	[PERF_BR_RET] = "ret",
		[PERF_BR_SYSCALL] = "svc",	[PERF_BR_ERET] = "eret",
		[PERF_BR_IRQ] = "irq",		[PERF_BR_SERROR] = "serror",
	};
	static const char *const extended_names[16] = {
		[PERF_BR_NEW_FAULT_ALGN] = "fault",	[PERF_BR_NEW_FAULT_DATA] = "fault",
		[PERF_BR_NEW_FAULT_INST] = "fault",	[PERF_BR_ARM64_FIQ] = "fiq",
		[PERF_BR_ARM64_DEBUG_HALT] = "debug",	[PERF_BR_ARM64_DEBUG_EXIT] = "debug",
		[PERF_BR_ARM64_DEBUG_INST] = "debug",	[PERF_BR_ARM64_DEBUG_DATA] = "debug",
	};
	const char *name = entry->type == PERF_BR_EXTEND_ABI ? extended_names[entry->new_type] :
							       names[entry->type];

	printf("  %-6s %-34s", name ?: "?", describe_address(entry->from));
	if (with_line)
		print_line(entry->from);

	/* The function returns to the tracing trampoline, whose address would not help. */
	printf(" -> %s\n", is_last && entry->type == PERF_BR_RET ? "(its caller)" :
	       describe_address(entry->to));
}

void listing_print(const struct trace *trace, const struct symbol *function, bool with_lines)
{
	const struct perf_branch_entry *entries = trace->entries;
	int count = entry_count(trace);
	int last = 0, first;

	output_heading(trace, function->name, trace->cookie % (1 << RETURNS_BITS));
	function = symbol_at(function->address);

	/* Entries newer than the function's last branch belong to the tracing itself. */
	while (last < count && symbol_at(entries[last].from) != function)
		last++;

	/*
	 * Also leave out the trampoline's entry to the function, just after the ftrace call
	 * site.
	 */
	for (first = last; first < count; first++) {
		if (symbol_at(entries[first].to) == function &&
		    symbol_at(entries[first].from) != function &&
		    entries[first].to - function->address <= 16)
			break;
	}

	if (!count)
		puts("  (no branches: the CPU was not recording, or its buffer was frozen)");
	else if (last == count)
		printf("  (none of the %d branches recorded is the function's)\n", count);
	else if (first == count)
		puts("  (earlier branches have left the buffer)");
	while (first-- > last)
		print_entry(&entries[first], first == last, with_lines);
	output_end();
}
