// SPDX-License-Identifier: GPL-2.0
/*
 * Runs llvm-objdump and llvm-symbolizer. As programs they can be those of the user's
 * ROCm, which know its GPUs, whatever gpuperf was built with.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "alloc.h"
#include "lib/text.h"
#include "lib/tool.h"
#include "llvm.h"

static FILE *run_on(const struct profile_object *object, const char *const *argv, FILE *input)
{
	int fd = open(object->path, O_RDONLY | O_CLOEXEC);
	FILE *output;

	if (fd < 0)
		err(1, "%s", object->path);
	output = tool_run(argv, input, fd);
	if (!output)
		errx(1, "reading %s takes an LLVM that knows its GPU; %s", object->name,
		     "install llvm, or put ROCm's llvm/bin first on the PATH");
	close(fd);
	return output;
}

/* Return a line without its end, valid until the next call; or NULL. */
static char *next_line(FILE *file)
{
	static size_t capacity;
	static char *line;

	if (getline(&line, &capacity, file) < 0)
		return NULL;
	*strchrnul(line, '\n') = '\0';
	return line;
}

/* The line is like "\ts_branch 12    // 0000000012A0: BF82000C <done>". */
static bool parse_instruction(char *line, struct instruction *instruction)
{
	char *comment = strstr(line, "//"), *end = comment;

	if (*line != '\t' || !comment ||
	    sscanf(comment, "// %" SCNx64 ":", &instruction->address) != 1)
		return false;
	while (end[-1] == ' ')
		end--;
	comment = strstr(comment, " <");
	instruction->text = printable(format("%.*s%s", (int)(end - line - 1), line + 1,
					     comment ?: ""));
	return true;
}

/* The line is like "0000000000001240 <loop>:". */
static char *parse_label(const char *line)
{
	const char *name = line + strspn(line, "0123456789abcdef");
	int length = strlen(name) - strlen(" <>:");

	if (name == line || strncmp(name, " <", 2) || length < 0)
		return NULL;
	return printable(format("%.*s", length, name + 2));
}

struct instruction *llvm_disassemble(const struct profile_object *object,
				     const struct kernel *kernel, size_t *count)
{
	char *start = format("--start-address=%" PRIu64, kernel->start);
	char *stop = format("--stop-address=%" PRIu64, kernel->start + kernel->size);
	FILE *output = run_on(object, (const char *[]){
		"llvm-objdump", "-d", "--disassemble-zeroes", start, stop, TOOL_FILE, NULL
	}, NULL);
	struct instruction *instructions = NULL, next = {};

	*count = 0;
	for (char *line; (line = next_line(output));) {
		if (parse_instruction(line, &next)) {
			*APPEND(instructions, *count) = next;
			next.label = NULL;
		} else if (*count) {
			next.label = parse_label(line) ?: next.label;
		}
	}
	if (!*count || instructions->address != kernel->start)
		errx(1, "llvm-objdump shows no code at %#" PRIx64 " of %s", kernel->start,
		     object->name);
	fclose(output);
	free(start);
	free(stop);
	return instructions;
}

/* The line is like "blur.cl:12:7", with a line of 0 for code that belongs to none. */
static char *parse_place(char *line)
{
	char *column = strrchr(line, ':'), *number;

	if (column)
		*column = '\0';
	number = strrchr(line, ':');
	return printable(format("%s", number && strcmp(number, ":0") ? line : ""));
}

struct chain *llvm_symbolize(const struct profile_object *object, const uint64_t *addresses,
			     size_t count)
{
	static const char *const argv[] = {
		"llvm-symbolizer", "--obj=" TOOL_FILE, "--inlines", "--basenames", "--no-demangle",
		"--output-style=LLVM", NULL
	};
	struct chain *chains = allocate(count * sizeof(*chains));
	FILE *input = scratch_file(), *output;

	for (size_t i = 0; i < count; i++)
		fprintf(input, "0x%" PRIx64 "\n", addresses[i]);
	output = run_on(object, argv, input);

	/* Each answer has two lines for each frame, and then an empty one. */
	for (struct chain *chain = chains; chain < chains + count; chain++) {
		for (char *line; (line = next_line(output)) && *line;) {
			struct frame *frame = APPEND(chain->frames, chain->depth);

			frame->function = demangled(line);
			frame->place = parse_place(next_line(output) ?: line);
		}
		if (!chain->depth)
			errx(1, "llvm-symbolizer gave too few answers for %s", object->name);
	}
	fclose(input);
	fclose(output);
	return chains;
}
