// SPDX-License-Identifier: GPL-2.0
/*
 * From kernel addresses to source lines and inlined functions
 */
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "alloc.h"
#include "debuginfo.h"

#define NOTES	"/sys/kernel/notes"

/* Where vmlinux is, before and after the kernel's release */
static const char *const usual_places[][2] = {
	{ "/usr/lib/debug/boot/vmlinux-", "" },				/* Debian, Ubuntu */
	{ "/usr/lib/debug/vmlinux-", "" },
	{ "/usr/lib/debug/lib/modules/", "/vmlinux" },			/* Fedora */
	{ "/usr/lib/debug/usr/lib/modules/", "/vmlinux.debug" },	/* SUSE */
	{ "/usr/lib/debug/boot/vmlinux-", ".debug" },
	{ "/lib/modules/", "/build/vmlinux" },				/* a kernel's own build */
	{ "/boot/vmlinux-", "" },
};

static Dwfl_Module *kernel;
/* What to add to an address in the running kernel to get the same in vmlinux */
static __u64 unslide;
/* The folder in which the kernel's source was, with its last slash */
static const char *source_top = "";

/* Another build's vmlinux would give wrong lines. */
static bool is_running(Dwfl_Module *module)
{
	FILE *file = fopen(NOTES, "re");
	const unsigned char *id;
	char notes[4096];
	GElf_Addr unused;
	int size = dwfl_module_build_id(module, &id, &unused);
	size_t length;

	if (!file)
		err(1, NOTES);
	length = fread(notes, 1, sizeof(notes), file);
	fclose(file);
	return size > 0 && memmem(notes, length, id, size);
}

static void find_slide_and_top(void)
{
	const struct symbol *running = symbol_named("start_kernel");
	const char *file, *within;

	for (int i = dwfl_module_getsymtab(kernel) - 1; running && i > 0; i--) {
		GElf_Addr address;
		GElf_Sym sym;
		const char *name = dwfl_module_getsym_info(kernel, i, &sym, &address, NULL, NULL,
							   NULL);

		if (!name || strcmp(name, running->name))
			continue;
		unslide = address - running->address;
		file = debuginfo_line(running->address).file;
		within = file ? strstr(file, "init/main.c") : NULL;
		source_top = within ? format("%.*s", (int)(within - file), file) : "";
		return;
	}
	errx(1, "the kernel or its debug information lacks the symbol start_kernel");
}

/* Return what is wrong with a file, or NULL. */
static const char *open_vmlinux(const char *path)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = dwfl_standard_find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	Dwfl *dwfl = checked(dwfl_begin(&callbacks));
	Dwfl_Module *module = dwfl_report_elf(dwfl, "kernel", path, -1, 0, true);
	Dwarf_Addr bias;

	if (!module || dwfl_report_end(dwfl, NULL, NULL))
		return dwfl_errmsg(-1);
	if (!is_running(module))
		return "this is not the running kernel";
	if (!dwfl_module_getdwarf(module, &bias))
		return dwfl_errmsg(-1);
	kernel = module;
	find_slide_and_top();
	return NULL;
}

bool debuginfo_load(const char *vmlinux)
{
	const char *problem = vmlinux ? open_vmlinux(vmlinux) : NULL;
	struct utsname system;

	if (problem)
		errx(1, "%s: %s", vmlinux, problem);

	uname(&system);
	for (size_t i = 0; !kernel && i < sizeof(usual_places) / sizeof(*usual_places); i++) {
		char *path = format("%s%s%s", usual_places[i][0], system.release,
				    usual_places[i][1]);

		problem = access(path, F_OK) ? NULL : open_vmlinux(path);
		if (problem)
			warnx("%s: %s", path, problem);
		free(path);
	}
	return kernel;
}

/* libdw gives up on a module if sysfs does not list one of its sections, as with an empty one. */
static int section_address(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			   const char *section, GElf_Word index, const GElf_Shdr *header,
			   Dwarf_Addr *address)
{
	if (dwfl_linux_kernel_module_section_address(module, data, name, base, section, index,
						     header, address))
		*address = -1;
	return DWARF_CB_OK;
}

/* Return the debug information for an address, if any, and make the address one of its own. */
static Dwfl_Module *module_at(__u64 *address)
{
	/* These find a module's file by its build id, and relocate it. */
	static const Dwfl_Callbacks callbacks = {
		.find_elf = dwfl_linux_kernel_find_elf,
		.find_debuginfo = dwfl_standard_find_debuginfo,
		.section_address = section_address,
	};
	const struct symbol *symbol = symbol_at(*address);
	static const struct symbol *symbols_when_reported;
	static Dwfl *modules;

	if (!symbol)
		return NULL;
	if (!symbol->module) {
		*address += unslide;
		return kernel;
	}
	if (symbols_when_reported != symbols) {
		symbols_when_reported = symbols;
		modules = checked(dwfl_begin(&callbacks));
		dwfl_linux_kernel_report_modules(modules);
		dwfl_report_end(modules, NULL, NULL);
	}
	return dwfl_addrmodule(modules, *address);
}

static const char *from_top(const char *file)
{
	size_t length = strlen(source_top);

	if (file && !strncmp(file, source_top, length))
		file += length;
	return file && !strncmp(file, "./", 2) ? file + 2 : file;
}

struct place debuginfo_line(__u64 address)
{
	Dwfl_Module *module = module_at(&address);
	Dwfl_Line *line = module ? dwfl_module_getsrc(module, address) : NULL;
	struct place place = {};

	if (line)
		place.file = from_top(dwfl_lineinfo(line, NULL, &place.line, &place.column, NULL,
						    NULL));
	return place;
}

/* Return the compilation unit that has an address, which becomes the one that its DWARF uses. */
static Dwarf_Die *unit_at(__u64 *address)
{
	Dwfl_Module *module = module_at(address);
	Dwarf_Addr bias = 0;
	Dwarf_Die *unit = module ? dwfl_module_addrdie(module, *address, &bias) : NULL;

	*address -= bias;
	return unit;
}

bool debuginfo_is_clangs(__u64 address)
{
	Dwarf_Die *unit = unit_at(&address);
	Dwarf_Attribute attribute;
	const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute));

	return producer && strstr(producer, "clang");
}

static Dwarf_Word attribute_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value = 0;

	dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
	return value;
}

/* Step to the child of a DIE whose code has an address. */
static bool descend(Dwarf_Die *die, Dwarf_Addr address)
{
	for (int done = dwarf_child(die, die); !done; done = dwarf_siblingof(die, die)) {
		if (dwarf_haspc(die, address) > 0)
			return true;
	}
	return false;
}

struct place *debuginfo_places(__u64 address, size_t *count)
{
	struct place *places = NULL, innermost = debuginfo_line(address);
	const char *function = symbol_at(address)->name;
	Dwarf_Die *unit = unit_at(&address), die;
	Dwarf_Files *files;

	*count = 0;
	if (unit && !dwarf_getsrcfiles(unit, &files, NULL)) {
		for (die = *unit; descend(&die, address);) {
			Dwarf_Word file = attribute_of(&die, DW_AT_call_file);

			if (dwarf_tag(&die) != DW_TAG_inlined_subroutine)
				continue;
			*APPEND(places, *count) = (struct place) {
				function, from_top(dwarf_filesrc(files, file, NULL, NULL)),
				attribute_of(&die, DW_AT_call_line),
				attribute_of(&die, DW_AT_call_column),
			};
			function = dwarf_diename(&die) ?: "?";
		}
	}
	innermost.function = function;
	*APPEND(places, *count) = innermost;
	return places;
}

struct inlining {
	const char *function;
	int count;
	/* That of one inlined copy */
	Dwarf_Addr address;
};

static int note_instance(Dwarf_Die *instance, void *argument)
{
	struct inlining *inlining = argument;
	Dwarf_Addr base, end;

	inlining->count += dwarf_ranges(instance, 0, &base, &inlining->address, &end) > 0;
	return DWARF_CB_OK;
}

static void note_instances(Dwarf_Die *unit, struct inlining *inlining)
{
	Dwarf_Die die;

	for (int done = dwarf_child(unit, &die); !done; done = dwarf_siblingof(&die, &die)) {
		if (dwarf_tag(&die) == DW_TAG_subprogram && dwarf_hasattr(&die, DW_AT_inline) &&
		    !strcmp(dwarf_diename(&die) ?: "", inlining->function))
			dwarf_func_inline_instances(&die, note_instance, inlining);
	}
}

int debuginfo_count_inlined(const struct symbol *symbol)
{
	struct inlining inlining = { .function = symbol->name };
	__u64 address = symbol->address;
	Dwfl_Module *module = module_at(&address);
	Dwarf_Addr bias;
	Dwarf_Die *unit = module ? dwfl_module_addrdie(module, address, &bias) : NULL;

	if (!unit)
		return -1;
	note_instances(unit, &inlining);
	return inlining.count;
}

/* This spares a misspelt name the walk through all the debug information. */
static bool has_string(const char *text)
{
	Dwarf_Addr bias;
	Dwarf *dwarf = dwfl_module_getdwarf(kernel, &bias);
	const char *string;
	size_t length;

	for (Dwarf_Off at = 0; (string = dwarf_getstring(dwarf, at, &length)); at += length + 1) {
		/* The linker lets a string share the end of a longer one. */
		if (length >= strlen(text) && !strcmp(string + length - strlen(text), text))
			return true;
	}
	return false;
}

const struct symbol *debuginfo_find_inliner(const char *function)
{
	struct inlining inlining = { .function = function };
	Dwarf_Die *unit = NULL;
	Dwarf_Addr bias;

	if (!kernel || !has_string(function))
		return NULL;
	while (!inlining.count && (unit = dwfl_module_nextcu(kernel, unit, &bias)))
		note_instances(unit, &inlining);
	return inlining.count ? symbol_at(inlining.address + bias - unslide) : NULL;
}
