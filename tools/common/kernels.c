// SPDX-License-Identifier: GPL-2.0
/*
 * Lists the functions of a code object from its symbol tables
 */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "kernels.h"

struct function {
	struct kernel kernel;
	/* It had no size, and has been given all the rest of its section. */
	bool open_ended;
};

/* Of several names for one address, the first in this order is kept. */
static int compare_functions(const void *one, const void *other)
{
	const struct function *a = one, *b = other;

	if (a->kernel.start != b->kernel.start)
		return a->kernel.start < b->kernel.start ? -1 : 1;
	return a->open_ended - b->open_ended ?: strcmp(a->kernel.name, b->kernel.name);
}

static bool read_function(Elf *elf, const GElf_Sym *symbol, size_t names, struct function *function)
{
	GElf_Shdr code;

	if (GELF_ST_TYPE(symbol->st_info) != STT_FUNC ||
	    !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &code) ||
	    symbol->st_value - code.sh_addr >= code.sh_size)
		return false;
	function->open_ended = !symbol->st_size;
	function->kernel = (struct kernel){
		.name = elf_strptr(elf, names, symbol->st_name),
		.start = symbol->st_value,
		.size = symbol->st_size ?: code.sh_addr + code.sh_size - symbol->st_value,
	};
	return function->kernel.name;
}

static struct function *read_functions(Elf *elf, size_t *count)
{
	struct function *functions = NULL;
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Sym symbol;

	*count = 0;
	/* A file has one table of each kind. A malformed one could repeat a large table. */
	for (int tables = 0; tables < 2 && (section = elf_nextscn(elf, section));) {
		Elf_Data *table;

		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		table = elf_getdata(section, NULL);
		if (!table)
			continue;
		tables++;
		functions = reallocarray(functions, *count + table->d_size / sizeof(Elf32_Sym) + 1,
					 sizeof(*functions));
		if (!functions)
			err(1, NULL);
		for (int i = 0; gelf_getsym(table, i, &symbol); i++)
			*count += read_function(elf, &symbol, header.sh_link, &functions[*count]);
	}
	return functions;
}

struct kernel *kernels_list(Elf *elf, size_t *count)
{
	size_t found;
	struct function *functions = read_functions(elf, &found), *last = NULL;
	struct kernel *kernels = calloc(found + 1, sizeof(*kernels));

	if (!kernels)
		err(1, NULL);
	if (found)
		qsort(functions, found, sizeof(*functions), compare_functions);

	*count = 0;
	for (size_t i = 0; i < found; i++) {
		uint64_t distance = last ? functions[i].kernel.start - last->kernel.start : 0;

		if (last && !distance)
			continue;
		if (last && last->open_ended)
			kernels[*count - 1].size = MIN(last->kernel.size, distance);
		last = &functions[i];
		kernels[(*count)++] = last->kernel;
	}
	free(functions);
	return kernels;
}

static int compare_address(const void *address, const void *element)
{
	const struct kernel *kernel = element;

	if (*(const uint64_t *)address < kernel->start)
		return -1;
	return *(const uint64_t *)address - kernel->start >= kernel->size;
}

const struct kernel *kernels_find(const struct kernel *kernels, size_t count, uint64_t address)
{
	return bsearch(&address, kernels, count, sizeof(*kernels), compare_address);
}
