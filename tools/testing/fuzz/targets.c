// SPDX-License-Identifier: GPL-2.0
/*
 * The parsers of our tools, for libFuzzer. $TARGET names one.
 *
 * A tool may end with a message, so run.py renames its ways out to those here.
 */
#include <fcntl.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../gpuload/shader_object.h"
#include "alloc.h"
#include "code/code.h"
#include "objects/runtime.h"
#include "objects/uri.h"
#include "timeline/timeline.h"

#define INPUT "input"

static jmp_buf gave_up;

void fuzz_exit(int status)
{
	longjmp(gave_up, 1);
}

void fuzz_err(int status, const char *format, ...)
{
	longjmp(gave_up, 1);
}

void fuzz_errx(int status, const char *format, ...)
{
	longjmp(gave_up, 1);
}

/* The sanitizer sees a read past the end of an allocation, and not of a mapping. */
static void *mapping;

void *fuzz_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	free(mapping);
	mapping = malloc(size);
	return pread(fd, mapping, size, offset) == (ssize_t)size ? mapping : MAP_FAILED;
}

static void timeline(char *bytes, size_t size)
{
	struct perfdata data;
	static FILE *nowhere;

	nowhere = nowhere ?: fopen("/dev/null", "w");
	if (perfdata_read(&data, INPUT))
		timeline_draw(&data, nowhere);
}

static void rewrite(char *bytes, size_t size)
{
	const struct perfdata_mapping code = { .time = 5, .pid = 1, .size = 1, .path = "code" };
	struct perfdata data;

	if (!perfdata_read(&data, INPUT))
		return;
	perfdata_sort(&data);
	perfdata_rewrite(&data, &code, 1);
}

static void uri(char *bytes, size_t size)
{
	struct uri parsed;

	if (uri_parse(&parsed, bytes) && strlen(parsed.path) > size)
		abort();
}

static void code_object(char *bytes, size_t size)
{
	char *copy = memcpy(allocate(size), bytes, size);
	struct code code;

	if (!code_inspect(&code, copy, size))
		code_prepare(&code, &copy, &size, (struct build_id){ .size = 16 });
	free(copy);
}

static void runtime(char *bytes, size_t size)
{
	int fd = open(INPUT, O_RDONLY);
	struct runtime library;
	uint64_t bias;

	if (runtime_inspect(&library, fd)) {
		runtime_file_offset(&library, library.breakpoint);
		runtime_bias(&library, 0x10000, 0x20000, 0, &bias);
		elf_end(library.elf);
	}
	close(fd);
}

static void shader(char *bytes, size_t size)
{
	static struct shader_object object;

	elf_end(object.elf);
	free(object.bytes);
	free(object.kernels);
	object = (struct shader_object){};
	/* An empty file is refused with its descriptor open. */
	if (!size)
		return;
	shader_object_read(&object, INPUT, 0);
	shader_object_kernel(&object, "matmul");
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	static const struct {
		const char *name;
		void (*parse)(char *bytes, size_t size);
	} targets[] = {
		{ "timeline", timeline }, { "rewrite", rewrite }, { "uri", uri },
		{ "code_object", code_object }, { "runtime", runtime }, { "shader", shader },
	};
	char *bytes = memcpy(allocate(size + 1), data, size);
	FILE *file = fopen(INPUT, "w");
	size_t i = 0;

	if (!file || fwrite(data, 1, size, file) != size || fclose(file))
		abort();
	while (strcmp(targets[i].name, getenv("TARGET")))
		i++;
	elf_version(EV_CURRENT);

	if (!setjmp(gave_up))
		targets[i].parse(bytes, size);
	free(bytes);
	return 0;
}
