// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the link map and its notification in a ROCm runtime's library
 */
#include <gelf.h>
#include <stddef.h>
#include <string.h>

#include "protocol.h"
#include "runtime.h"

/* C++ wraps the function's name, and repeats it in those of its static variables. */
static bool is_named(const char *name, const char *wanted, bool mangled)
{
	return name && (mangled ? !!strstr(name, wanted) : !strcmp(name, wanted));
}

static uint64_t find_symbol(Elf *elf, GElf_Word table, int type, const char *wanted)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Sym symbol;

	while ((section = elf_nextscn(elf, section))) {
		if (!gelf_getshdr(section, &header) || header.sh_type != table)
			continue;
		for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
			if (symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == type &&
			    is_named(elf_strptr(elf, header.sh_link, symbol.st_name), wanted,
				     table == SHT_SYMTAB))
				return symbol.st_value;
		}
	}
	return 0;
}

/* Return what a pointer into the library is initialised to. */
static uint64_t initial_pointer(Elf *elf, uint64_t address)
{
	uint64_t in_place = 0;
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Rela rela;

	while ((section = elf_nextscn(elf, section))) {
		Elf_Data *data = elf_getdata(section, NULL);

		if (!gelf_getshdr(section, &header) || !data || !(header.sh_flags & SHF_ALLOC))
			continue;
		for (int i = 0; header.sh_type == SHT_RELA && gelf_getrela(data, i, &rela); i++) {
			if (rela.r_offset == address && !GELF_R_SYM(rela.r_info))
				return rela.r_addend;
		}
		/* Packed relocations keep their addends in place. */
		if (header.sh_type == SHT_PROGBITS && data->d_size >= sizeof(in_place) &&
		    address - header.sh_addr <= data->d_size - sizeof(in_place))
			memcpy(&in_place, data->d_buf + (address - header.sh_addr),
			       sizeof(in_place));
	}
	return in_place;
}

bool runtime_inspect(struct runtime *runtime, int fd)
{
	/* Not mapped, since the file's owner could truncate it */
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);

	*runtime = (struct runtime){ .elf = elf };
	if (gelf_getclass(elf) == ELFCLASS64)
		runtime->head = find_symbol(elf, SHT_DYNSYM, STT_OBJECT, "_amdgpu_r_debug");
	if (!runtime->head) {
		elf_end(elf);
		return false;
	}

	/* ROCr 6.1 has r_brk filled in by the linker. Another may wait for hsa_init(). */
	runtime->breakpoint =
		initial_pointer(elf, runtime->head + offsetof(struct debug_head, breakpoint)) ?:
		find_symbol(elf, SHT_SYMTAB, STT_FUNC, "_loader_debug_state");
	runtime->init = find_symbol(elf, SHT_DYNSYM, STT_FUNC, "hsa_init");
	runtime->freeze = find_symbol(elf, SHT_DYNSYM, STT_FUNC, "hsa_executable_freeze");
	return true;
}

static bool is_code(const GElf_Phdr *segment)
{
	return segment->p_type == PT_LOAD && segment->p_flags & PF_X;
}

uint64_t runtime_file_offset(const struct runtime *runtime, uint64_t address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(runtime->elf, i, &segment); i++) {
		if (is_code(&segment) && address - segment.p_vaddr < segment.p_filesz)
			return address - segment.p_vaddr + segment.p_offset;
	}
	return 0;
}

bool runtime_bias(const struct runtime *runtime, uint64_t start, uint64_t end, uint64_t offset,
		  uint64_t *bias)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(runtime->elf, i, &segment); i++) {
		if (is_code(&segment) && segment.p_offset - offset < end - start) {
			*bias = start + (segment.p_offset - offset) - segment.p_vaddr;
			return true;
		}
	}
	return false;
}
