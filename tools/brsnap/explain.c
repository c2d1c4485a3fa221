// SPDX-License-Identifier: GPL-2.0
/*
 * brsnap --syscall: follows an error from the system call down to the function that made it.
 *
 * Each failure is examined from the top. Where that runs out of records, a probe is added, and
 * the next failure goes further.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "alloc.h"
#include "cause.h"
#include "copies.h"
#include "debuginfo.h"
#include "explain.h"
#include "options.h"
#include "output.h"

#define PREFIX		"__arm64_sys_"
/* An interrupt can spoil a snapshot, so a failure that showed nothing new is tried again. */
#define MAX_TRIES	8

/* The hits of a thread's present system call */
struct call {
	struct hit *hits;
	size_t count;
};

/* What is known of a failure */
struct finding {
	struct trace trace;
	/* The calls that led to the function, outermost first */
	__u64 *calls;
	size_t depth;
	const struct symbol *function;
	/* The instruction that decided, and what it did; or 0, and why none is known */
	__u64 decision;
	const char *remark;
};

/* A command's thread that repeats a call; or without a command, all calls with one error */
struct inquiry {
	/* Its function is NULL unless the failure has to come again. */
	struct finding pending;
	int tries;
	/* The thread has yet to be told so. */
	bool is_new;
};

static const struct code *entry_point;
static void *calls_by_thread, *inquiries_by_key;
static struct inquiry **inquiries;
static size_t inquiry_count;

void explain_attach(struct brsnap_bpf *bpf, bool with_lines)
{
	/* The kernel's names for some calls, and the calls that the C library makes for others */
	static const char *const aliases[][2] = {
		{ "open", "openat" }, { "umount2", "umount" }, { "uname", "newuname" },
		{ "stat", "newfstatat" }, { "fstat", "newfstat" }, { "sendfile", "sendfile64" },
		{ "mkdir", "mkdirat" }, { "unlink", "unlinkat" }, { "access", "faccessat" },
	};
	const struct symbol *symbol;

	if (!symbol_named(PREFIX "read"))
		errx(1, "--syscall works only on arm64");
	for (size_t i = 0; i < sizeof(aliases) / sizeof(*aliases); i++) {
		if (!strcmp(options.syscall, aliases[i][0]))
			options.syscall = aliases[i][1];
	}
	symbol = symbol_named(format(PREFIX "%s", options.syscall));
	if (!symbol)
		errx(1, "the kernel has no system call '%s'.%s", options.syscall,
		     symbols_nearest(PREFIX, options.syscall));

	probes_init(bpf);
	entry_point = probes_code(symbol, true);
	if (entry_point->problem)
		errx(1, "%s cannot be traced: %s", symbol->name, entry_point->problem);
	if (!with_lines)
		warnx("found no debug information for this kernel, so there are no source lines; "
		      "install it, or give -k");
}

static bool is_in_header(const struct place *place)
{
	return place->file && !strcmp(strrchr(place->file, '.') ?: "", ".h");
}

static void print_places(__u64 address, bool is_decision)
{
	size_t count, marked;
	struct place *places = debuginfo_places(address, &count);

	/* A reader names the line that asks IS_ERR() or test_bit(), not one in their header. */
	for (marked = count - 1; marked && is_in_header(&places[marked]);)
		marked--;

	for (size_t i = 0; i < count; i++) {
		int width = printf("  %s %s%s", is_decision && i == marked ? "=>" : "  ",
				   places[i].function, i ? " (inlined)" : "");

		if (places[i].file)
			printf("%*s %s:%d:%d", width < 48 ? 48 - width : 0, "", places[i].file,
			       places[i].line, places[i].column);
		putchar('\n');
	}
	free(places);
}

static void print_finding(const struct finding *finding, const char *reason)
{
	output_heading(&finding->trace, options.syscall, RETURNS_LONG);
	for (size_t i = 0; i < finding->depth; i++)
		print_places(finding->calls[i], false);
	if (finding->decision) {
		print_places(finding->decision, true);
		printf("  Decided at %s: %s.\n", describe_address(finding->decision), reason);
	} else {
		printf("     %s\n  brsnap does not know the cause: %s.\n", finding->function->name,
		       reason);
	}
	output_end();
}

static const char *describe_decision(const struct path *path, struct cause cause)
{
	const struct step *step = &path->steps[cause.step];

	if (cause.kind == CAUSE_ALWAYS)
		return "the function can return nothing else";
	if (step->insn->kind == A64_SELECT)
		return "a conditional select chose the error";
	if (step->insn->kind == A64_INDIRECT)
		return "the jump of a switch statement";
	return step[-1].address == step->address + A64_SIZE ? "the branch was not taken" :
							      "the branch was taken";
}

/* A system call can load a module, and call it. */
static const struct symbol *find_callee(struct exit exit)
{
	const struct symbol *symbol = symbol_at(exit.address);

	if (exit.entry >= 0 && (!symbol || symbol->module))
		symbols_load();
	return symbol_at(exit.address);
}

/* Move a finding on to a callee. Return whether this failure's records can follow it there. */
static bool enter(struct finding *finding, const struct step *call)
{
	const struct symbol *callee = find_callee(call->callee);
	const struct code *code = callee ? probes_code(callee, false) : NULL;

	if (!code || !code_at(code, call->callee.address)) {
		finding->remark = "it got the error from code without a symbol";
		return false;
	}
	*APPEND(finding->calls, finding->depth) = call->address;
	finding->function = callee;

	if (call->callee.entry >= 0)
		return probes_add(code, call->callee.address);
	if ((int)call->callee.hit->trace.value != finding->trace.value)
		finding->remark = "it did not return the error that its caller passed on";
	return !finding->remark;
}

/* A call on which no probe is allowed can still be seen in its callee. */
static const char *add_probe(const struct code *code, const struct step *step)
{
	const char *problem = probes_add(code, step->address);
	const struct symbol *callee = NULL;

	if (problem && step->callee.hit)
		callee = find_callee(step->callee);
	return callee ? probes_code(callee, false)->problem : problem;
}

/* Examine one function. Return whether to go on with a callee, whose @exit it then is. */
static bool examine(struct finding *finding, const struct hit *hits, struct exit *exit)
{
	const struct code *code = probes_code(finding->function, false);
	const struct step *step;
	bool go_on = false;
	struct cause cause;
	struct path path;

	path_start(&path, code, hits, *exit);
	cause = cause_find(&path, finding->trace.value);
	step = &path.steps[cause.step];
	finding->remark = cause.reason;

	if (cause.kind == CAUSE_DECISION && copies_exist(code, step->address)) {
		finding->remark = "an earlier check may have led to this copy of its last one";
	} else if (cause.kind == CAUSE_DECISION && copies_share_a_place(code, step->address)) {
		finding->remark = "the compiler gave its last check the line of an earlier one";
	} else if (cause.kind == CAUSE_DECISION || cause.kind == CAUSE_ALWAYS) {
		finding->decision = step->address;
		finding->remark = describe_decision(&path, cause);
	} else if (cause.kind == CAUSE_INCOMPLETE && path.wanted) {
		finding->remark = add_probe(code, &path.steps[path.wanted - 1]);
	} else if (cause.kind == CAUSE_CALLEE) {
		go_on = enter(finding, step);
		*exit = step->callee;
	}
	free(path.steps);
	return go_on;
}

static struct inquiry *inquiry_for(const struct trace *trace)
{
	void **slot = slot_for(&inquiries_by_key, options.command ? trace->tid : trace->value);

	if (!*slot) {
		*slot = allocate(sizeof(struct inquiry));
		*APPEND(inquiries, inquiry_count) = *slot;
	}
	return *slot;
}

static void conclude(struct inquiry *inquiry, const char *remark)
{
	if (inquiry->pending.function && !output_is_complete())
		print_finding(&inquiry->pending, remark);
	free(inquiry->pending.calls);
	*inquiry = (struct inquiry) {};
}

static void explain(const struct call *call, const struct hit *last)
{
	struct finding finding = { .trace = last->trace, .function = entry_point->symbol };
	struct inquiry *inquiry = inquiry_for(&last->trace);
	bool is_whole = call->count == last->sequence + 1;
	struct exit exit = path_exit(entry_point, last);

	/* The command gets the first error, so another one from a repeat is of no interest. */
	if (inquiry->pending.function && inquiry->pending.trace.value != finding.trace.value)
		return;

	for (bool go_on = is_whole && exit.address; go_on;)
		go_on = examine(&finding, call->hits, &exit);

	free(inquiry->pending.calls);
	inquiry->pending = finding;
	inquiry->is_new = true;
	inquiry->tries = last->probes == probes_count() ? inquiry->tries + 1 : 0;
	if (finding.remark)
		conclude(inquiry, finding.remark);
	else if (inquiry->tries == MAX_TRIES)
		conclude(inquiry, is_whole ? "interrupts, faults or probes used up its records" :
					     "the probes were hit too often");
}

static bool is_wanted_error(__s64 value)
{
	/* Those from ERESTARTSYS to ERESTART_RESTARTBLOCK never reach the program. */
	if (value <= -512 && value >= -516 && value != -515)
		return false;
	return options.error ? value == -options.error : value < 0 && value >= -MAX_ERRNO;
}

void explain_take(const struct hit *hit)
{
	struct call *call = item_for(&calls_by_thread, hit->thread, sizeof(*call));

	if (!hit->sequence)
		call->count = 0;
	*APPEND(call->hits, call->count) = *hit;
	if (hit->trace.cookie != PROBE_SYSCALL_EXIT)
		return;

	if (is_wanted_error(hit->trace.value))
		explain(call, &call->hits[call->count - 1]);
	free(call->hits);
	*call = (struct call) {};
}

bool explain_wants_repeat(pid_t thread)
{
	struct inquiry *inquiry = *slot_for(&inquiries_by_key, thread);
	bool wants = inquiry && inquiry->is_new;

	if (inquiry)
		inquiry->is_new = false;
	return wants;
}

void explain_give_up(pid_t thread, const char *reason)
{
	conclude(inquiry_for(&(struct trace) { .tid = thread }), reason);
}

void explain_finish(void)
{
	for (size_t i = 0; i < inquiry_count; i++)
		conclude(inquiries[i], "the call did not fail often enough to follow it further");
	if (!inquiry_count)
		warnx("saw no %s call that failed%s", options.syscall,
		      options.error ? " with that error" : "");
}
