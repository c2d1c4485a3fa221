// SPDX-License-Identifier: GPL-2.0
/*
 * Changes the copy of a code object so that the stock perf can name its code. No
 * instruction and no debug information moves.
 */
#include <string.h>
#include <sys/param.h>

#include "alloc.h"
#include "code.h"
#include "lib/span.h"

#define NOTE_SECTION ".note.gnu.build-id"

struct image {
	char *bytes;
	size_t size;
	Elf64_Ehdr header;
};

static size_t section_offset(const struct image *image, size_t index)
{
	return image->header.e_shoff + index * sizeof(Elf64_Shdr);
}

/* Return a section's header, and its content, which is empty if it lies outside. */
static struct span read_section(const struct image *image, size_t index, Elf64_Shdr *section)
{
	memcpy(section, image->bytes + section_offset(image, index), sizeof(*section));
	return span_part((struct span){ .bytes = image->bytes, .size = image->size },
			 section->sh_offset, section->sh_size);
}

/* Perf takes each label for a function, unless it is hidden. A disassembler still shows it. */
static void fix_symbol(const struct code *code, Elf64_Sym *symbol)
{
	const struct kernel *kernel = kernels_find(code->kernels, code->kernel_count,
						   symbol->st_value);
	int type = ELF64_ST_TYPE(symbol->st_info);

	if (!kernel || symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
		return;
	if (type == STT_NOTYPE)
		symbol->st_other = STV_HIDDEN;
	if (type == STT_FUNC && !symbol->st_size && symbol->st_value == kernel->start)
		symbol->st_size = kernel->size;
}

static void fix_symbols(const struct code *code, struct image *image)
{
	for (size_t i = 0, tables = 0; i < image->header.e_shnum && tables < 2; i++) {
		Elf64_Shdr section;
		struct span table = read_section(image, i, &section);
		Elf64_Sym symbol;

		if (section.sh_type != SHT_SYMTAB && section.sh_type != SHT_DYNSYM)
			continue;
		tables++;
		while (table.size >= sizeof(symbol)) {
			char *place = (char *)table.bytes;

			span_copy(&table, &symbol, sizeof(symbol));
			fix_symbol(code, &symbol);
			memcpy(place, &symbol, sizeof(symbol));
		}
	}
}

/* Add zeroed room at the end, and return its offset. */
static size_t extend(struct image *image, size_t size)
{
	size_t start = roundup(image->size, sizeof(uint64_t));

	image->bytes = resize(image->bytes, start + size);
	memset(image->bytes + image->size, 0, start + size - image->size);
	image->size = start + size;
	return start;
}

/* Repeat some of the image at its end, followed by @more. Return where. */
static size_t repeat_with(struct image *image, size_t from, size_t size, const void *more,
			  size_t more_size)
{
	size_t start = extend(image, size + more_size);

	memcpy(image->bytes + start, image->bytes + from, size);
	memcpy(image->bytes + start + size, more, more_size);
	return start;
}

/* Perf looks for the note by its section's name, so the names and the sections grow too. */
static bool add_build_id(struct image *image, const struct build_id *id)
{
	const struct {
		Elf64_Nhdr head;
		char name[4];
	} note = { { sizeof(note.name), id->size, NT_GNU_BUILD_ID }, "GNU" };
	Elf64_Shdr names, section = { .sh_type = SHT_NOTE, .sh_addralign = 4 };
	Elf64_Ehdr *header = &image->header;

	if (header->e_shstrndx >= header->e_shnum || header->e_shnum + 1 >= SHN_LORESERVE ||
	    read_section(image, header->e_shstrndx, &names).overrun)
		return false;

	section.sh_name = names.sh_size;
	section.sh_size = sizeof(note) + id->size;
	section.sh_offset = extend(image, section.sh_size);
	memcpy(mempcpy(image->bytes + section.sh_offset, &note, sizeof(note)), id->bytes, id->size);

	names.sh_offset = repeat_with(image, names.sh_offset, names.sh_size, NOTE_SECTION,
				      sizeof(NOTE_SECTION));
	names.sh_size += sizeof(NOTE_SECTION);

	header->e_shoff = repeat_with(image, header->e_shoff, header->e_shnum * sizeof(section),
				      &section, sizeof(section));
	header->e_shnum++;
	memcpy(image->bytes + section_offset(image, header->e_shstrndx), &names, sizeof(names));
	memcpy(image->bytes, header, sizeof(*header));
	return true;
}

void code_prepare(struct code *code, char **bytes, size_t *size, struct build_id id)
{
	struct image image = { .bytes = *bytes, .size = *size };

	memcpy(&image.header, image.bytes, sizeof(image.header));
	fix_symbols(code, &image);
	if (!code->id.size && add_build_id(&image, &id))
		code->id = id;
	*bytes = image.bytes;
	*size = image.size;
}
