// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the functions that the user named, and attaches to their returns.
 *
 * An fexit program uses up the fewest records, but needs BTF and a name that is unique. The
 * compiler's copies of a function have no BTF, so they and all such others get a kretprobe.
 */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <err.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "alloc.h"
#include "brsnap.h"
#include "brsnap.skel.h"
#include "debuginfo.h"
#include "functions.h"
#include "kprobe.h"
#include "number.h"
#include "options.h"

/* Each takes the kernel some grace periods of RCU to detach from. */
#define MAX_FUNCTIONS	500

struct function {
	const struct symbol *symbol;
	/* Its own fexit program, or 0 */
	int program;
};

/* The BTF of the kernel or of a module, and for a module, the kernel's handle on it */
struct types {
	struct btf *btf;
	int fd;
};

static struct function *functions;
static size_t function_count;

static struct types *types_of(const char *module)
{
	static struct types kernel;
	static void *by_module;
	struct types **known;

	kernel.btf = kernel.btf ?: btf__load_vmlinux_btf();
	if (!kernel.btf)
		err(1, "reading the kernel's BTF");
	if (!module)
		return &kernel;

	known = (struct types **)slot_named(&by_module, module);
	if (*known)
		return *known;
	*known = allocate(sizeof(**known));
	(*known)->btf = btf__load_module_btf(module, kernel.btf);
	for (__u32 id = 0; !(*known)->fd && !bpf_btf_get_next_id(id, &id);) {
		char name[64] = "";
		struct bpf_btf_info info = { .name = (uintptr_t)name, .name_len = sizeof(name) };
		__u32 size = sizeof(info);
		int fd = bpf_btf_get_fd_by_id(id);

		if (!bpf_obj_get_info_by_fd(fd, &info, &size) && !strcmp(name, module))
			(*known)->fd = fd;
		else
			close(fd);
	}
	return *known;
}

static enum returns return_type(const struct btf *btf, int function)
{
	const struct btf_type *type = btf__type_by_id(btf, btf__type_by_id(btf, function)->type);
	int id = type->type ? btf__resolve_type(btf, type->type) : 0;

	type = btf__type_by_id(btf, id);
	if (id <= 0)
		return RETURNS_NOTHING;
	if (btf_is_ptr(type))
		return RETURNS_POINTER;
	if (type->size < sizeof(int))
		return type->size == 1 ? RETURNS_BYTE : RETURNS_SHORT;
	return type->size == sizeof(int) ? RETURNS_INT : RETURNS_LONG;
}

/* BTF may describe another function of the name, and fexit would attach to the first. */
static bool has_namesake(const struct symbol *symbol)
{
	for (const struct symbol *other = symbols; other < symbols + symbol_count; other++) {
		if (other != symbol && !strcmp(other->name, symbol->name) &&
		    !strcmp(other->module ?: "", symbol->module ?: ""))
			return true;
	}
	return false;
}

/* Return a function's id in its BTF, or 0. */
static int find_type(const struct types *types, const struct symbol *symbol)
{
	int id;

	if (!types->btf || has_namesake(symbol))
		return 0;
	id = btf__find_by_name_kind(types->btf, symbol->name, BTF_KIND_FUNC);
	/* A module's BTF goes on from the kernel's, which is searched first. */
	return id < (symbol->module ? (int)btf__type_cnt(types_of(NULL)->btf) : 0) ? 0 : id;
}

/* Return the descriptor of the attached program, or 0. */
static int attach_fexit(const struct bpf_program *original, const struct types *types, int id,
			__u64 cookie)
{
	LIBBPF_OPTS(bpf_prog_load_opts, target, .expected_attach_type = BPF_TRACE_FEXIT,
		    .attach_btf_id = id, .attach_btf_obj_fd = types->fd);
	LIBBPF_OPTS(bpf_link_create_opts, with_cookie, .tracing.cookie = cookie);
	int program = bpf_prog_load(BPF_PROG_TYPE_TRACING, "brsnap", "GPL",
				    bpf_program__insns(original), bpf_program__insn_cnt(original),
				    &target);

	if (program >= 0 && bpf_link_create(program, 0, BPF_TRACE_FEXIT, &with_cookie) >= 0)
		return program;
	close(program);
	return 0;
}

/* Return NULL, or why a function cannot be traced. */
static const char *attach(struct brsnap_bpf *bpf, const struct symbol *symbol)
{
	const struct types *types = types_of(symbol->module);
	int id = find_type(types, symbol), program = 0;
	enum returns returns = id ? return_type(types->btf, id) : RETURNS_UNKNOWN;
	__u64 cookie = function_count << RETURNS_BITS | returns;
	const char *problem = NULL;

	for (size_t i = 0; i < function_count; i++) {
		if (functions[i].symbol->address == symbol->address)
			return NULL;
	}
	if (options.errors_only && returns < RETURNS_INT)
		return "it cannot return an error code";

	if (id)
		program = attach_fexit(bpf->progs.on_fexit, types, id, cookie);
	if (!program)
		problem = kprobe_attach(bpf->progs.on_kretprobe, symbol->address, true, cookie);
	if (!problem)
		*APPEND(functions, function_count) = (struct function) { symbol, program };
	return problem;
}

/* A name also stands for the compiler's copies, such as NAME.isra.0. */
static bool matches(const struct symbol *symbol, const char *pattern)
{
	char *stem = strndupa(symbol->name, strcspn(symbol->name, "."));

	/* These are not functions: a cold part is jumped to, and the others precede one. */
	if (strstr(symbol->name, ".cold") || !strncmp(stem, "__pfx_", strlen("__pfx_")) ||
	    !strncmp(stem, "__cfi_", strlen("__cfi_")))
		return false;
	return !fnmatch(pattern, stem, 0) || !fnmatch(pattern, symbol->name, 0);
}

static bool is_pattern(const char *name)
{
	return strpbrk(name, "*?[");
}

static void refuse_unknown(const char *name)
{
	const struct symbol *inliner;

	if (is_pattern(name))
		errx(1, "the kernel has no function that matches '%s'", name);
	inliner = debuginfo_find_inliner(name);
	if (inliner)
		errx(1, "the kernel has no function '%s', as it is inlined everywhere; %s %s", name,
		     "trace a caller, such as", inliner->name);
	errx(1, "the kernel has no function '%s'; it may be inlined, or in a module %s%s", name,
	     "that is not loaded.", symbols_nearest("", name));
}

static void warn_of_inlining(const struct symbol *symbol)
{
	int count = debuginfo_count_inlined(symbol);

	if (count < 0)
		warnx("calls of %s that the compiler has inlined cannot be seen; %s", symbol->name,
		      "debug information would tell whether there are any");
	else if (count)
		warnx("%s is also inlined in %d place%s, which cannot be seen; trace its caller",
		      symbol->name, count, count == 1 ? "" : "s");
}

static void attach_all(struct brsnap_bpf *bpf, const char *name)
{
	int traced = 0;

	for (const struct symbol *symbol = symbols; symbol < symbols + symbol_count; symbol++) {
		const char *problem;

		if (!matches(symbol, name))
			continue;
		problem = attach(bpf, symbol);
		traced += !problem;
		if (problem)
			warnx("%s is not traced: %s", symbol->name, problem);
		else if (!strcmp(symbol->name, name))
			warn_of_inlining(symbol);
	}
	if (!traced)
		errx(1, "'%s' cannot be traced.%s", name,
		     is_pattern(name) ? "" : symbols_nearest("", name));
}

void functions_attach(struct brsnap_bpf *bpf)
{
	size_t total = 0;

	for (int i = 0; i < options.function_count; i++) {
		size_t before = total;

		for (size_t s = 0; s < symbol_count; s++)
			total += matches(&symbols[s], options.functions[i]);
		if (total == before)
			refuse_unknown(options.functions[i]);
	}
	if (total > MAX_FUNCTIONS)
		errx(EXIT_USAGE, "%zu functions match, and the limit is %d", total, MAX_FUNCTIONS);

	for (int i = 0; i < options.function_count; i++)
		attach_all(bpf, options.functions[i]);
}

const struct symbol *functions_symbol(const struct trace *trace)
{
	return functions[trace->cookie >> RETURNS_BITS].symbol;
}

/* The kernel skips a program for a return that interrupts it on the same CPU. */
static __u64 skipped_returns(int program)
{
	struct bpf_prog_info info = {};
	__u32 size = sizeof(info);

	bpf_obj_get_info_by_fd(program, &info, &size);
	return info.recursion_misses;
}

void functions_warn(struct brsnap_bpf *bpf)
{
	__u64 skipped = skipped_returns(bpf_program__fd(bpf->progs.on_kretprobe));

	for (size_t i = 0; i < function_count; i++)
		skipped += functions[i].program ? skipped_returns(functions[i].program) : 0;

	if (bpf->bss->lost)
		warnx("%llu returns came too fast to print", bpf->bss->lost);
	if (skipped)
		warnx("%llu returns interrupted the tracing of another, and were not examined",
		      skipped);
	if (!bpf->bss->matched)
		warnx("saw no %sreturn from %s", options.errors_only ? "error " : "",
		      options.function_count == 1 ? *options.functions : "these functions");
}
