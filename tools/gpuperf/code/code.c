// SPDX-License-Identifier: GPL-2.0
/*
 * Checks a code object, and finds its code, its kernels and its build id
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "alloc.h"
#include "code.h"

static bool lies_within(uint64_t offset, uint64_t length, size_t size)
{
	return offset <= size && length <= size - offset;
}

static const char *find_segments(struct code *code, Elf *elf, size_t size)
{
	GElf_Phdr segment;
	GElf_Ehdr header;

	if (elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &header))
		return "not an ELF file";
	if (header.e_machine != EM_AMDGPU || header.e_type != ET_DYN ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
		return "not an AMD GPU code object";
	if (!lies_within(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), size))
		return "the object is truncated";

	for (int i = 0; i < header.e_phnum; i++) {
		if (!gelf_getphdr(elf, i, &segment) ||
		    !lies_within(segment.p_offset, segment.p_filesz, size))
			return "a segment lies outside the object";
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && segment.p_filesz)
			*APPEND(code->segments, code->segment_count) = segment;
	}
	return NULL;
}

static void find_build_id(struct build_id *id, Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section))) {
		size_t next = 0, name, value;
		Elf_Data *notes;
		GElf_Nhdr note;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_NOTE)
			continue;
		notes = elf_getdata(section, NULL);
		while ((next = gelf_getnote(notes, next, &note, &name, &value))) {
			if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof("GNU") ||
			    memcmp(notes->d_buf + name, "GNU", sizeof("GNU")))
				continue;
			id->size = MIN(note.n_descsz, MAX_BUILD_ID_SIZE);
			memcpy(id->bytes, notes->d_buf + value, id->size);
		}
	}
}

const char *code_inspect(struct code *code, char *bytes, size_t size)
{
	const char *problem;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_memory(bytes, size);
	*code = (struct code){};
	problem = find_segments(code, elf, size);
	if (!problem) {
		find_build_id(&code->id, elf);
		code->kernels = kernels_list(elf, &code->kernel_count);
	}
	for (size_t i = 0; i < code->kernel_count; i++)
		code->kernels[i].name = format("%s", code->kernels[i].name);
	elf_end(elf);
	return problem;
}

uint64_t code_address(const struct code *code, uint64_t offset)
{
	for (size_t i = 0; i < code->segment_count; i++) {
		const GElf_Phdr *segment = &code->segments[i];

		if (offset - segment->p_offset < segment->p_filesz)
			return offset - segment->p_offset + segment->p_vaddr;
	}
	return UINT64_MAX;
}

char *build_id_path(const struct build_id *id)
{
	char digits[2 * MAX_BUILD_ID_SIZE + 1] = "";

	for (int i = 0; i < id->size; i++)
		sprintf(digits + 2 * i, "%02x", id->bytes[i]);
	return format(".build-id/%.2s/%s", digits, digits + 2);
}
