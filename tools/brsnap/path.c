// SPDX-License-Identifier: GPL-2.0
/*
 * A snapshot has only the conditional branches, indirect jumps and returns that were taken.
 * The code gives the rest. It is never followed through a callee: at each call, the path goes on
 * with the snapshot of a probe on that call. So it does not matter how much clean-up comes after
 * an error, and a buffer needs room for only a few records besides those of the probe.
 */
#include "alloc.h"
#include "path.h"

static struct step *add_step(struct path *path, __u64 address)
{
	struct step *step = APPEND(path->steps, path->count);

	step->address = address;
	step->insn = code_at(path->code, address);
	return step;
}

/* Give the oldest step its hit, and go on with that snapshot. */
static void adopt(struct path *path, const struct hit *hit)
{
	path->steps[path->count - 1].hit = hit;
	path->hit = hit;
	path->is_whole = hit->registers.pc == path->code->symbol->address;

	/* The newest entries are those of the probe's own handler. */
	for (path->entry = 0; path->entry < entry_count(&hit->trace); path->entry++) {
		if (code_at(path->code, hit->trace.entries[path->entry].to))
			break;
	}
}

struct exit path_exit(const struct code *code, const struct hit *hit)
{
	if (code_at(code, hit->registers.pc))
		return (struct exit) { hit->registers.pc, hit, -1 };

	for (int i = 0; i < entry_count(&hit->trace); i++) {
		const struct a64 *insn = code_at(code, hit->trace.entries[i].from);

		if (insn && insn->kind == A64_RETURN)
			return (struct exit) { hit->trace.entries[i].from, hit, i + 1 };
	}
	return (struct exit) {};
}

void path_start(struct path *path, const struct code *code, const struct hit *hits,
		struct exit exit)
{
	*path = (struct path) { .code = code, .hits = hits, .hit = exit.hit, .entry = exit.entry };
	add_step(path, exit.address);
	if (exit.entry < 0)
		adopt(path, exit.hit);
}

/* Return the hit before the present one in the same call of the function, or NULL. */
static const struct hit *previous_hit(const struct path *path)
{
	int depth = 0;

	for (const struct hit *hit = path->hit; hit-- > path->hits;) {
		if (!code_at(path->code, hit->registers.pc))
			continue;
		/* Pass over the calls that the function made to itself. */
		depth += probes_insn(hit)->kind == A64_RETURN;
		if (!depth)
			return hit;
		depth -= hit->registers.pc == path->code->symbol->address;
	}
	return NULL;
}

/* A hit on a callee's first instruction is as good as one on the call. Return it, or NULL. */
static const struct hit *callee_entry(const struct path *path, const struct step *call)
{
	const struct symbol *callee = call->callee.hit && call->callee.entry < 0 ?
				      symbol_at(call->callee.address) : NULL;

	if (!callee || code_at(path->code, callee->address))
		return NULL;
	for (const struct hit *hit = call->callee.hit; hit-- > path->hits;) {
		if (hit->registers.pc == callee->address &&
		    hit->registers.sp == call->callee.hit->registers.sp)
			return hit;
	}
	return NULL;
}

/* Return the address after an instruction that left no record, or 0 if it must leave one. */
static __u64 unrecorded_next(const struct code *code, __u64 address)
{
	const struct a64 *insn = code_at(code, address);

	if (!insn || insn->kind == A64_INDIRECT || insn->kind == A64_CALL ||
	    insn->kind == A64_RETURN || insn->kind == A64_BREAK)
		return 0;
	return insn->kind == A64_BRANCH ? insn->target : address + A64_SIZE;
}

/* Return how many instructions lead from one address to another without a record, or -1. */
static long unrecorded_run(const struct code *code, __u64 from, __u64 to)
{
	for (size_t length = 0; from && length < code->count; length++) {
		if (from == to)
			return length;
		from = unrecorded_next(code, from);
	}
	return -1;
}

/* Add the instructions from an address up to the oldest step. */
static bool add_run(struct path *path, __u64 address)
{
	long length = unrecorded_run(path->code, address, path->steps[path->count - 1].address);

	for (long i = 0; i < length; i++)
		APPEND(path->steps, path->count);
	for (long i = 1; i <= length; i++, address = unrecorded_next(path->code, address)) {
		path->steps[path->count - i].address = address;
		path->steps[path->count - i].insn = code_at(path->code, address);
	}
	return length >= 0;
}

static bool add_call(struct path *path, __u64 returned_to, struct exit callee)
{
	const struct a64 *insn = code_at(path->code, returned_to - A64_SIZE);

	if (!insn || insn->kind != A64_CALL)
		return false;
	add_step(path, returned_to - A64_SIZE)->callee = callee;
	path->entry = -1;
	return true;
}

/* A probe's handler ends with an exception return, and so does an interrupt's. */
static bool add_probed(struct path *path, __u64 resumed_at)
{
	const struct hit *hit = path->hit - 1;

	if (path->hit == path->hits || a64_next(probes_insn(hit), &hit->registers) != resumed_at)
		return false;
	if (probes_insn(hit)->kind == A64_RETURN)
		return add_call(path, resumed_at, (struct exit) { hit->registers.pc, hit, -1 });
	if (!code_at(path->code, hit->registers.pc))
		return false;
	add_step(path, hit->registers.pc);
	adopt(path, hit);
	return true;
}

static void add_branch(struct path *path, __u64 address)
{
	const struct step *step = add_step(path, address);

	/* In a loop that it ends by being taken, the turns before would have left no record. */
	if (step->insn->kind == A64_CONDITIONAL &&
	    unrecorded_run(path->code, address + A64_SIZE, address) >= 0)
		path->entry = -1;
}

static bool extend(struct path *path)
{
	const struct step *oldest = &path->steps[path->count - 1];
	const struct perf_branch_entry *entry;

	if (path->entry < 0 || path->entry == entry_count(&path->hit->trace)) {
		const struct hit *hit = previous_hit(path);

		if (oldest->hit)
			return false;
		if (!hit || hit->registers.pc != oldest->address)
			hit = callee_entry(path, oldest);
		if (!hit) {
			path->wanted = path->count;
			return false;
		}
		adopt(path, hit);
		return true;
	}

	entry = &path->hit->trace.entries[path->entry++];
	/* Where no probe is allowed on the entry, the first record outside has to mark it. */
	if (!code_at(path->code, entry->to) && path->code->problem) {
		path->is_whole = add_run(path, path->code->symbol->address);
		return path->is_whole;
	}
	if (!code_at(path->code, entry->to) || !add_run(path, entry->to))
		return false;
	if (code_at(path->code, entry->from)) {
		add_branch(path, entry->from);
		return true;
	}
	if (entry->type == PERF_BR_RET)
		return add_call(path, entry->to,
				(struct exit) { entry->from, path->hit, path->entry });
	return add_probed(path, entry->to);
}

bool path_reaches(struct path *path, size_t index)
{
	while (path->count <= index) {
		size_t known = path->count;

		if (path->is_whole || !extend(path)) {
			/* After a record that does not fit, nothing more can be trusted. */
			path->count = known;
			return false;
		}
	}
	return true;
}
