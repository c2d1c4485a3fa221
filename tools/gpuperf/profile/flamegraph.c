// SPDX-License-Identifier: GPL-2.0
/*
 * gpuperf flamegraph: the samples as folded stacks
 */
#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>

#include "alloc.h"
#include "gpuperf.h"
#include "lib/text.h"
#include "llvm.h"

static const char usage[] =
	"usage: gpuperf flamegraph [-i FILE]\n"
	"\n"
	"Print a line for each stack of process, kernel and inlined functions, with its\n"
	"weight. flamegraph.pl, inferno and speedscope draw these folded stacks.\n"
	"\n"
	"  -i, --input FILE     a recording of gpuperf record (perf.data)\n"
	"  -h, --help\n";

#define UNKNOWN "[unknown]"

/* An instruction that has samples */
struct site {
	const struct kernel *kernel;
	/* The stack from the kernel on, once it is known */
	char *stack;
};

/* The sites of one object */
struct sites {
	struct profile_object *object;
	void *by_address;
	uint64_t *addresses;
	size_t count;
};

/* A name, and what it has to be weighed by */
struct row {
	char *name;
	struct site *site;
	uint64_t weight;
};

struct tally {
	struct sites **objects;
	struct row **rows;
	size_t object_count, row_count;
	/* For each name of a process, a map of its rows by their sites */
	void *rows_by_comm;
};

/* A semicolon would start another frame. */
static char *frame_name(char *name)
{
	for (char *c = printable(name); (c = strchr(c, ';'));)
		*c = ':';
	return name;
}

static struct site *site_of(struct tally *tally, const struct profile_sample *sample)
{
	struct sites *sites = sample->object->state;
	struct site *site;

	if (!sites) {
		sites = allocate(sizeof(*sites));
		sites->object = sample->object;
		sample->object->state = sites;
		*APPEND(tally->objects, tally->object_count) = sites;
	}
	site = item_for(&sites->by_address, sample->address, sizeof(*site));
	if (!site->kernel) {
		site->kernel = sample->kernel;
		*APPEND(sites->addresses, sites->count) = sample->address;
	}
	return site;
}

static void count_sample(const struct profile_sample *sample, void *context)
{
	struct tally *tally = context;
	struct site *site = sample->kernel ? site_of(tally, sample) : NULL;
	struct row *row = item_for(slot_named(&tally->rows_by_comm, sample->comm), (uintptr_t)site,
				   sizeof(*row));

	if (!row->name) {
		row->name = frame_name(format("%s", *sample->comm ? sample->comm : UNKNOWN));
		row->site = site;
		*APPEND(tally->rows, tally->row_count) = row;
	}
	row->weight += sample->period;
}

static void push_frame(char **stack, const char *frame)
{
	char *longer = format("%s;%s", *stack, frame);

	free(*stack);
	*stack = longer;
}

static void find_stacks(struct sites *sites)
{
	struct chain *chains = llvm_symbolize(sites->object, sites->addresses, sites->count);

	for (size_t i = 0; i < sites->count; i++) {
		struct site *site = *slot_for(&sites->by_address, sites->addresses[i]);

		/* In assembly, the symbolizer's outermost frame can be a label. */
		site->stack = frame_name(demangled(site->kernel->name));
		for (size_t depth = chains[i].depth - 1; depth--;)
			push_frame(&site->stack, frame_name(chains[i].frames[depth].function));
	}
}

static int compare_rows(const void *one, const void *other)
{
	const struct row *a = *(void **)one, *b = *(void **)other;

	return strcmp(a->name, b->name);
}

static void print_rows(struct tally *tally)
{
	struct row **rows = tally->rows;
	uint64_t weight = 0;

	for (size_t i = 0; i < tally->row_count; i++)
		push_frame(&rows[i]->name, rows[i]->site ? rows[i]->site->stack : UNKNOWN);
	SORT(rows, tally->row_count, compare_rows);

	for (size_t i = 0; i < tally->row_count; i++) {
		weight += rows[i]->weight;
		if (i + 1 < tally->row_count && !compare_rows(&rows[i], &rows[i + 1]))
			continue;
		printf("%s %" PRIu64 "\n", rows[i]->name, weight);
		weight = 0;
	}
	if (fflush(stdout) || ferror(stdout))
		err(1, "standard output");
}

int flamegraph_main(int argc, char **argv)
{
	static const struct option known[] = {
		{ "input", required_argument, NULL, 'i' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	const char *input = "perf.data";
	struct tally tally = {};
	struct perfdata data;
	int option;

	while ((option = getopt_long(argc, argv, "i:h", known, NULL)) != -1) {
		if (option != 'i')
			exit_with_usage(usage, option);
		input = optarg;
	}
	refuse_arguments(argv, optind, argc);

	profile_open(&data, input);
	profile_walk(&data, count_sample, &tally);
	if (!tally.row_count)
		errx(1, "%s has no GPU samples", input);
	for (size_t i = 0; i < tally.object_count; i++)
		find_stacks(tally.objects[i]);
	print_rows(&tally);
	return 0;
}
