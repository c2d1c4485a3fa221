// SPDX-License-Identifier: GPL-2.0
/*
 * Runs a function's code without values, and knows only which places hold an error code.
 */
#include <stdlib.h>
#include <string.h>

#include "alloc.h"
#include "flow.h"

/* How many instructions of the other side of a branch are looked at, at most */
#define MAX_EXPLORED	100000

/* Return a set after an instruction that copies from @source, if from anything. */
static __uint128_t carry(__uint128_t set, const struct a64 *insn, __uint128_t source)
{
	return set & source ? set | insn->writes : set & ~insn->writes;
}

struct state flow_run(const struct a64 *insn, struct state before, __uint128_t source, int error)
{
	struct state after = {
		before.address + A64_SIZE,
		carry(before.error, insn, source),
		carry(before.other_error, insn, source),
	};

	if (insn->tests & before.error)
		after.error |= insn->writes & A64_FLAGS;
	if (insn->kind == A64_CONSTANT && insn->value == error)
		after.error |= insn->writes;
	else if (insn->kind == A64_CONSTANT && insn->value >= -MAX_ERRNO)
		after.other_error |= insn->writes;
	return after;
}

static bool never_returns(__u64 address)
{
	static const char *const names[] = {
		"__stack_chk_fail", "__fortify_panic", "panic", "do_exit", "make_task_dead",
	};
	const struct symbol *symbol = symbol_at(address);

	for (size_t i = 0; symbol && i < sizeof(names) / sizeof(*names); i++) {
		if (!strcmp(symbol->name, names[i]))
			return true;
	}
	return false;
}

/* The steps after @branch decide nothing, so to meet one of them is to return the error too. */
static bool rejoins(const struct search *search, size_t branch, struct state state)
{
	for (size_t i = 0; i < branch; i++) {
		if (search->path->steps[i].address == state.address &&
		    (i >= search->origin || state.error & search->carriers[i]))
			return true;
	}
	return false;
}

/* Run one instruction on the other side of a branch. Add its successors, or return an outcome. */
static int explore_one(const struct search *search, struct state state, struct state **pending,
		       size_t *count)
{
	const struct a64 *insn = code_at(search->path->code, state.address);
	struct registers with_error = {};
	const __uint128_t *sources;
	struct state next;

	if (!insn)
		return NOT_KNOWN;
	sources = insn->sources;
	next = flow_run(insn, state, sources[0], search->error);

	switch (insn->kind) {
	case A64_RETURN:
		if (state.error & X0)
			return SAME_ERROR;
		return state.other_error & X0 ? OTHER_ERROR : OTHER_VALUE;
	case A64_INDIRECT:
		return OTHER_VALUE;
	case A64_BREAK:
		return 0;
	case A64_CALL:
		if (never_returns(insn->target))
			return 0;
		break;
	case A64_BRANCH:
		next.address = insn->target;
		break;
	case A64_SELECT:
		/* One that tests the error, as in "err ?: other", is taken to keep it. */
		if (insn->tests & state.error && (sources[0] | sources[1]) & state.error)
			next.error |= insn->writes;
		else
			*APPEND(*pending, *count) = flow_run(insn, state, sources[1],
							     search->error);
		break;
	case A64_CONDITIONAL:
		if (insn->tests & state.error & A64_FLAGS)
			return NOT_KNOWN;
		if (insn->tests & state.error) {
			with_error.x[__builtin_ctz(insn->tests)] = search->error;
			with_error.pc = state.address;
			next.address = a64_next(insn, &with_error);
			break;
		}
		*APPEND(*pending, *count) = next;
		next.address = insn->target;
		break;
	default:
		break;
	}
	*APPEND(*pending, *count) = next;
	return 0;
}

int flow_explore(const struct search *search, size_t branch, struct state before)
{
	const struct step *steps = search->path->steps;
	__u64 after = steps[branch].address + A64_SIZE;
	struct state *pending = NULL;
	int outcomes = 0;
	void *seen = NULL;
	size_t count = 0;

	before.address = steps[branch - 1].address == after ? steps[branch].insn->target : after;
	*APPEND(pending, count) = before;
	for (size_t i = 0; i < count && !(outcomes & OTHER_VALUE); i++) {
		void **visited = slot_of(&seen, &pending[i], sizeof(before));

		if (i == MAX_EXPLORED) {
			outcomes |= NOT_KNOWN;
			break;
		}
		if (*visited)
			continue;
		*visited = visited;
		if (rejoins(search, branch, pending[i]))
			outcomes |= SAME_ERROR;
		else
			outcomes |= explore_one(search, pending[i], &pending, &count);
	}
	map_free(seen);
	free(pending);
	return outcomes;
}

/* The places that hold the error before an instruction, on all paths that are known so far */
struct meet {
	bool is_reached;
	__uint128_t error;
};

/* Add a path to an instruction, and return whether that changes anything. */
static bool add_path(struct meet *meet, __uint128_t error)
{
	bool changes = !meet->is_reached || meet->error & ~error;

	meet->error = meet->is_reached ? meet->error & error : error;
	meet->is_reached = true;
	return changes;
}

static bool falls_through(const struct a64 *insn)
{
	if (insn->kind == A64_CALL)
		return !never_returns(insn->target);
	return insn->kind != A64_BRANCH && insn->kind != A64_INDIRECT && insn->kind != A64_RETURN &&
	       insn->kind != A64_BREAK;
}

/* Take each instruction's state on to its successors. Return whether any changed. */
static bool spread(const struct search *search, struct meet *meets, const bool *is_case)
{
	const struct code *code = search->path->code;
	bool changed = false;

	for (size_t i = 0; i < code->count; i++) {
		const struct a64 *insn = &code->insns[i], *target = code_at(code, insn->target);
		struct state before = { .error = meets[i].error };
		__uint128_t after = flow_run(insn, before, insn->sources[0], search->error).error;

		if (!meets[i].is_reached)
			continue;
		if (insn->kind == A64_SELECT)
			after &= flow_run(insn, before, insn->sources[1], search->error).error;

		if (falls_through(insn) && i + 1 < code->count)
			changed |= add_path(&meets[i + 1], after);
		if (target && insn->kind != A64_CALL)
			changed |= add_path(&meets[target - code->insns], after);
		for (size_t to = 0; insn->kind == A64_INDIRECT && to < code->count; to++)
			changed |= is_case[to] && add_path(&meets[to], after);
	}
	return changed;
}

bool flow_is_private(const struct search *search, size_t step)
{
	const struct code *code = search->path->code;
	struct meet *meets = allocate(code->count * sizeof(*meets));
	bool *is_case = allocate(code->count), is_private;

	/* Code that nothing leads to is taken for a case of every switch statement. */
	for (size_t i = 1; i < code->count; i++)
		is_case[i] = !falls_through(&code->insns[i - 1]);
	for (size_t i = 0; i < code->count; i++) {
		const struct a64 *target = code_at(code, code->insns[i].target);

		if (target)
			is_case[target - code->insns] = false;
	}

	meets[0].is_reached = true;
	while (spread(search, meets, is_case))
		;
	is_private = meets[search->path->steps[step].insn - code->insns].error &
		     search->carriers[step];
	free(is_case);
	free(meets);
	return is_private;
}
