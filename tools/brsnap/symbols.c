// SPDX-License-Identifier: GPL-2.0
/*
 * From kernel addresses to symbols and source lines.
 */
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbols.h"

#define KALLSYMS	"/proc/kallsyms"

static struct symbol *symbols;
static size_t symbol_count;

static Dwfl_Module *debug_info;
/* What to add to an address in the running kernel to get the same in vmlinux */
static __u64 unslide;

static int by_address(const void *a, const void *b)
{
	const struct symbol *x = a, *y = b;

	return (x->address > y->address) - (x->address < y->address);
}

static void load_kallsyms(void)
{
	FILE *file = fopen(KALLSYMS, "re");
	size_t room = 0, length = 0;
	char *line = NULL;

	if (!file)
		err(1, KALLSYMS);

	while (getline(&line, &length, file) > 0) {
		char *rest;
		__u64 address = strtoull(line, &rest, 16);

		/* What is left is " T name\t[module]\n". */
		if (!address || strlen(rest) < 4 || !strchr("tTwW", rest[1]) || rest[3] == '$')
			continue;
		if (symbol_count == room) {
			room = 2 * room + 4096;
			symbols = reallocarray(symbols, room, sizeof(*symbols));
			if (!symbols)
				err(1, KALLSYMS);
		}
		symbols[symbol_count].address = address;
		symbols[symbol_count].in_module = strchr(rest, '[');
		symbols[symbol_count].name = strndup(rest + 3, strcspn(rest + 3, "\t\n"));
		if (!symbols[symbol_count++].name)
			err(1, KALLSYMS);
	}
	free(line);
	fclose(file);

	if (!symbol_count)
		errx(1, KALLSYMS " shows no addresses; see the sysctl kernel.kptr_restrict");
	qsort(symbols, symbol_count, sizeof(*symbols), by_address);
}

/* Return how much higher a symbol lies in vmlinux than in the running kernel. */
static __u64 offset_of(const char *name, const char *vmlinux)
{
	const struct symbol *running = symbols;

	while (running < symbols + symbol_count && strcmp(running->name, name))
		running++;

	for (int i = dwfl_module_getsymtab(debug_info) - 1; i > 0; i--) {
		GElf_Addr address;
		GElf_Sym sym;
		const char *found = dwfl_module_getsym_info(debug_info, i, &sym, &address,
							    NULL, NULL, NULL);

		if (found && !strcmp(found, name) && running < symbols + symbol_count)
			return address - running->address;
	}
	errx(1, "%s is not the running kernel", vmlinux);
}

static void load_lines(const char *vmlinux)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_standard_find_debuginfo };
	Dwfl *dwfl = dwfl_begin(&callbacks);
	Dwarf_Addr bias;

	debug_info = dwfl_report_elf(dwfl, "kernel", vmlinux, -1, 0, true);
	if (!debug_info || dwfl_report_end(dwfl, NULL, NULL) ||
	    !dwfl_module_getdwarf(debug_info, &bias))
		errx(1, "%s: %s", vmlinux, dwfl_errmsg(-1));

	/* Refuse another build's vmlinux, whose line numbers would be wrong. */
	unslide = offset_of("start_kernel", vmlinux);
	if (offset_of("schedule", vmlinux) != unslide || offset_of("do_exit", vmlinux) != unslide)
		errx(1, "%s is not the running kernel", vmlinux);
}

void symbols_load(const char *vmlinux)
{
	load_kallsyms();
	if (vmlinux)
		load_lines(vmlinux);
}

const struct symbol *symbol_at(__u64 address)
{
	size_t low = 0, high = symbol_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (symbols[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &symbols[low - 1] : NULL;
}

static int count_instance(Dwarf_Die *instance, void *count)
{
	++*(int *)count;
	return DWARF_CB_OK;
}

struct inlining {
	const char *function;
	int count;
};

static int count_if_named(Dwarf_Die *function, void *argument)
{
	struct inlining *inlining = argument;
	const char *name = dwarf_diename(function);

	if (name && !strcmp(name, inlining->function) && dwarf_func_inline(function))
		dwarf_func_inline_instances(function, count_instance, &inlining->count);
	return DWARF_CB_OK;
}

static void check_inlining(const struct symbol *symbol)
{
	struct inlining inlining = { .function = symbol->name };
	Dwarf_Die *unit = NULL;
	Dwarf_Addr bias;

	if (debug_info)
		unit = dwfl_module_addrdie(debug_info, symbol->address + unslide, &bias);
	if (!unit || dwarf_getfuncs(unit, count_if_named, &inlining, 0)) {
		warnx("calls of %s that the compiler has inlined cannot be seen%s", symbol->name,
		      debug_info ? "" : "; -k tells whether there are any");
	} else if (inlining.count) {
		warnx("%s is also inlined in %d place%s, which cannot be seen; trace its caller",
		      symbol->name, inlining.count, inlining.count == 1 ? "" : "s");
	}
}

void symbols_check_copies(const char *function)
{
	const struct symbol *found = NULL;
	size_t length = strlen(function);
	int namesakes = 0;

	for (const struct symbol *symbol = symbols; symbol < symbols + symbol_count; symbol++) {
		const char *rest = symbol->name + length;

		if (strncmp(symbol->name, function, length))
			continue;
		if (!*rest && !symbol->in_module) {
			found = symbol;
			namesakes++;
		} else if (!*rest) {
			warnx("a module has another function named %s, which is not traced",
			      function);
		} else if (*rest == '.' && strncmp(rest, ".cold", strlen(".cold"))) {
			warnx("the compiler has made a copy, %s, whose calls cannot be seen",
			      symbol->name);
		}
	}
	/* The kernel finds the function by its name, and would take the first. */
	if (namesakes > 1)
		errx(1, "'%s' is ambiguous: %d functions have that name; trace a caller or callee",
		     function, namesakes);
	if (found)
		check_inlining(found);
}

const char *describe_address(__u64 address)
{
	const struct symbol *symbol = symbol_at(address);
	static char text[600];

	/* The kernel leaves out the user's end of an exception. */
	if (!address)
		return "(user)";

	/* JIT code has no symbol, and must not be shown as part of the symbol below it. */
	if (!symbol || address - symbol->address >= 1 << 20)
		snprintf(text, sizeof(text), "%#llx", address);
	else if (address == symbol->address)
		snprintf(text, sizeof(text), "%s", symbol->name);
	else
		snprintf(text, sizeof(text), "%s+%#llx", symbol->name, address - symbol->address);
	return text;
}

const char *describe_line(__u64 address)
{
	Dwfl_Line *line = debug_info ? dwfl_module_getsrc(debug_info, address + unslide) : NULL;
	static char text[300];
	const char *file;
	int number, column;

	file = line ? dwfl_lineinfo(line, NULL, &number, &column, NULL, NULL) : NULL;
	if (!file)
		return "";
	snprintf(text, sizeof(text), "%s:%d:%d", basename(file), number, column);
	return text;
}
