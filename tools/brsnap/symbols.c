// SPDX-License-Identifier: GPL-2.0
/*
 * The running kernel's symbols
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "alloc.h"
#include "symbols.h"

#define KALLSYMS	"/proc/kallsyms"
/* No function is larger. JIT code has no symbol, and is not part of the symbol below it. */
#define MAX_SIZE	(1 << 20)
#define MAX_NEAREST	5
#define MAX_EDITS	3

struct symbol *symbols;
size_t symbol_count;

/* A label such as _stext shares its address with a function. The last of them is found. */
static int by_address(const void *one, const void *other)
{
	const struct symbol *a = one, *b = other;

	return COMPARE(a->address, b->address) ?:
	       COMPARE(strspn(b->name, "_"), strspn(a->name, "_"));
}

void symbols_load(void)
{
	FILE *file = fopen(KALLSYMS, "re");
	size_t length = 0;
	char *line = NULL;

	if (!file)
		err(1, KALLSYMS);

	symbols = NULL;
	symbol_count = 0;
	while (getline(&line, &length, file) > 0) {
		char *rest, *name, *module;
		__u64 address = strtoull(line, &rest, 16);

		/* What is left is " T name\t[module]\n". */
		if (!address || strlen(rest) < 4 || !strchr("tTwW", rest[1]) || rest[3] == '$')
			continue;
		name = strtok(rest + 3, "\t\n");
		module = strtok(NULL, "[]\n");
		*APPEND(symbols, symbol_count) = (struct symbol) {
			address, checked(strdup(name)), module ? checked(strdup(module)) : NULL
		};
	}
	free(line);
	fclose(file);

	if (!symbol_count)
		errx(1, KALLSYMS " shows no addresses; see the sysctl kernel.kptr_restrict");
	SORT(symbols, symbol_count, by_address);
}

/* Return how many symbols lie at or below an address. */
static size_t count_up_to(__u64 address)
{
	size_t low = 0, high = symbol_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (symbols[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct symbol *symbol_at(__u64 address)
{
	size_t count = count_up_to(address);

	if (!count || address - symbols[count - 1].address >= MAX_SIZE)
		return NULL;
	return &symbols[count - 1];
}

const struct symbol *symbol_named(const char *name)
{
	for (size_t i = 0; i < symbol_count; i++) {
		if (!strcmp(symbols[i].name, name))
			return &symbols[i];
	}
	return NULL;
}

__u64 symbol_size(const struct symbol *symbol)
{
	size_t next = count_up_to(symbol->address);

	if (next == symbol_count)
		return MAX_SIZE;
	return MIN(symbols[next].address - symbol->address, MAX_SIZE);
}

/* Return whether @edits changed, added or dropped letters turn one text into another. */
static bool within_edits(const char *a, const char *b, int edits)
{
	for (; *a && *a == *b; a++)
		b++;
	if (!*a || !*b)
		return (int)(strlen(a) + strlen(b)) <= edits;
	return edits && (within_edits(a + 1, b + 1, edits - 1) ||
			 within_edits(a + 1, b, edits - 1) || within_edits(a, b + 1, edits - 1));
}

char *symbols_nearest(const char *prefix, const char *name)
{
	int most_edits = MIN(MAX_EDITS, (int)strlen(name) / 3), found = 0;
	char *text = format("%s", "");
	void *listed = NULL;

	/* The last round takes the names that contain this one. */
	for (int edits = 1; edits <= most_edits + 1; edits++) {
		for (size_t i = 0; i < symbol_count && found < MAX_NEAREST; i++) {
			char *other = symbols[i].name + strlen(prefix);

			if (strncmp(symbols[i].name, prefix, strlen(prefix)) ||
			    !(edits > most_edits ? !!strstr(other, name) :
						   within_edits(name, other, edits)) ||
			    *slot_named(&listed, other))
				continue;
			*slot_named(&listed, other) = other;
			text = format("%s%s%s", text, found++ ? ", " : "\nThe nearest names are ",
				      other);
		}
	}
	return found ? format("%s.", text) : text;
}

const char *describe_address(__u64 address)
{
	const struct symbol *symbol = symbol_at(address);
	static char text[600];

	/* The kernel leaves out the user's end of an exception. */
	if (!address)
		return "(user)";

	if (!symbol)
		snprintf(text, sizeof(text), "%#llx", address);
	else if (address == symbol->address)
		snprintf(text, sizeof(text), "%s", symbol->name);
	else
		snprintf(text, sizeof(text), "%s+%#llx", symbol->name, address - symbol->address);
	return text;
}
