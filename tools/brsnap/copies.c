// SPDX-License-Identifier: GPL-2.0
/*
 * The compiler copies code that follows a check, for each of the check's outcomes. The last
 * decision in the machine code is then not the one that the source has: that lies in which copy
 * was reached. Copies make the same test at the same place in the source.
 */
#include <stdlib.h>
#include <string.h>

#include "copies.h"
#include "debuginfo.h"

#define MAX_SETUP	4

/* The branches of one switch statement have one place, but compare with different numbers. */
static __u64 test_of(const struct code *code, const struct a64 *branch)
{
	const struct a64 *comparison = branch;
	__u64 test;

	while (branch->tests & A64_FLAGS && comparison > code->insns &&
	       !(comparison->writes & A64_FLAGS))
		comparison--;
	test = (__u64)a64_shape(comparison) << 32 | a64_shape(branch);

	/* A large number is put together in a register first. */
	for (long back = 1; back <= MAX_SETUP && back <= comparison - code->insns; back++) {
		if (comparison != branch && comparison[-back].writes & comparison->tests)
			test += a64_immediate(&comparison[-back]);
	}
	return test;
}

static bool same_place(const struct place *a, const struct place *b)
{
	return a->file && b->file && a->line == b->line && a->column == b->column &&
	       !strcmp(a->file, b->file);
}

static bool same_places(__u64 one, __u64 other)
{
	size_t count, other_count;
	struct place *a = debuginfo_places(one, &count), *b = debuginfo_places(other, &other_count);
	bool same = count == other_count;

	for (size_t i = 0; same && i < count; i++)
		same = same_place(&a[i], &b[i]);
	free(a);
	free(b);
	return same;
}

bool copies_exist(const struct code *code, __u64 address)
{
	const struct a64 *branch = code_at(code, address);
	struct place line = debuginfo_line(address);

	for (size_t i = 0; branch->kind == A64_CONDITIONAL && i < code->count; i++) {
		__u64 other = code->symbol->address + i * A64_SIZE;
		struct place other_line;

		if (other == address || code->insns[i].kind != A64_CONDITIONAL ||
		    test_of(code, &code->insns[i]) != test_of(code, branch))
			continue;
		other_line = debuginfo_line(other);
		if (same_place(&line, &other_line) && same_places(address, other))
			return true;
	}
	return false;
}

/*
 * Clang joins consecutive checks that have the same outcome. Where it then gives each a branch
 * again, they all have the place of the first.
 */
bool copies_share_a_place(const struct code *code, __u64 address)
{
	const struct a64 *branch = code_at(code, address);

	if (branch->kind != A64_CONDITIONAL || !debuginfo_is_clangs(address))
		return false;
	for (const struct a64 *other = branch; other-- > code->insns;) {
		if (other->kind == A64_CONDITIONAL)
			return same_places(address, address - (branch - other) * A64_SIZE) &&
			       (other->target == branch->target ||
				other->target == address + A64_SIZE);
		if (other->kind == A64_BRANCH || other->kind == A64_RETURN)
			break;
	}
	return false;
}
