// SPDX-License-Identifier: GPL-2.0
/*
 * The error is first followed backwards through the registers, to a callee or to the instruction
 * that loaded it. That one says little: the compiler shares it between checks, and may put it
 * before them. The decision is the last one on the path whose other side could have led
 * to success. A branch of the clean-up returns the same error on both sides.
 */
#include <stdlib.h>

#include "alloc.h"
#include "cause.h"
#include "flow.h"

static struct cause unknown(const char *reason)
{
	return (struct cause) { CAUSE_UNKNOWN, .reason = reason };
}

static struct cause follow_error(struct search *search)
{
	struct path *path = search->path;
	__uint128_t carrier = X0;

	for (size_t i = 0; path_reaches(path, i); i++) {
		const struct step *step = &path->steps[i];
		const struct a64 *insn = step->insn;
		bool holds;

		if (!(insn->writes & carrier)) {
			*APPEND(search->carriers, search->origin) = carrier;
			continue;
		}
		if (insn->kind == A64_CALL && carrier == X0)
			return (struct cause) { CAUSE_CALLEE, .step = i };
		if (insn->kind == A64_CONSTANT && insn->value == search->error)
			return (struct cause) { CAUSE_ALWAYS, .step = i };
		if (insn->kind != A64_MOVE && insn->kind != A64_SELECT)
			return unknown("it computed the error, or read it from memory");
		if (insn->kind == A64_SELECT && !step->hit) {
			path->wanted = i + 1;
			return (struct cause) { .kind = CAUSE_INCOMPLETE };
		}

		holds = insn->kind == A64_MOVE || a64_holds(insn, &step->hit->registers);
		carrier = insn->sources[!holds];
		/* This is how CSETM makes -EPERM from nothing. */
		if (!carrier && insn->kind == A64_SELECT && !insn->sources[0])
			return (struct cause) { CAUSE_DECISION, .step = i };
		if (!carrier)
			return unknown("it computed the error, or read it from memory");
		*APPEND(search->carriers, search->origin) = carrier;
	}
	if (path->is_whole)
		return unknown("it was given the error as an argument");
	return (struct cause) { .kind = CAUSE_INCOMPLETE };
}

/* Return the state before each step, from the return back to the step that loads the error. */
static struct state *replay(const struct search *search)
{
	struct state *states = allocate((search->origin + 1) * sizeof(*states));

	for (size_t i = search->origin; i; i--) {
		const struct a64 *insn = search->path->steps[i].insn;
		__uint128_t source = insn->kind == A64_MOVE ? insn->sources[0] : 0;

		states[i - 1] = flow_run(insn, states[i], source, search->error);
		states[i - 1].error |= search->carriers[i - 1];
	}
	return states;
}

/* Return what the function would have returned, had a select chosen the other operand. */
static int other_choice(const struct search *search, size_t index)
{
	const struct step *step = &search->path->steps[index];
	const struct registers *before;
	int other;

	if (index >= search->origin || !(step->insn->writes & search->carriers[index - 1]))
		return SAME_ERROR;
	before = &step->hit->registers;
	other = a64_selected(step->insn, before, !a64_holds(step->insn, before));
	if (other == search->error)
		return SAME_ERROR;
	return other < 0 && other >= -MAX_ERRNO ? OTHER_ERROR : OTHER_VALUE;
}

static struct cause find_decision(const struct search *search, const struct state *states)
{
	struct path *path = search->path;

	for (size_t i = 1; path_reaches(path, i); i++) {
		const struct a64 *insn = path->steps[i].insn;
		struct state state = i < search->origin ? states[i] : (struct state) {};
		int outcomes = 0;

		/* A test of the error itself only passes it on. */
		if (insn->tests & state.error)
			continue;
		if (insn->kind == A64_INDIRECT)
			outcomes = OTHER_VALUE;
		else if (insn->kind == A64_SELECT)
			outcomes = other_choice(search, i);
		else if (insn->kind == A64_CONDITIONAL)
			outcomes = flow_explore(search, i, state);

		/* One that other results also pass is in shared clean-up, and may start a retry. */
		if (outcomes & OTHER_VALUE && (i > search->origin || flow_is_private(search, i)))
			return (struct cause) { CAUSE_DECISION, .step = i };
		/* Others choose between two errors, or are clean-up that can itself fail. */
		if (outcomes & ~SAME_ERROR)
			return unknown("more than one of its branches could have decided");
	}
	return (struct cause) { path->is_whole ? CAUSE_ALWAYS : CAUSE_INCOMPLETE,
				.step = search->origin };
}

struct cause cause_find(struct path *path, int error)
{
	struct search search = { .path = path, .error = error };
	struct cause cause = follow_error(&search);

	if (cause.kind == CAUSE_ALWAYS) {
		struct state *states = replay(&search);

		cause = find_decision(&search, states);
		free(states);
	}
	free(search.carriers);
	return cause;
}
