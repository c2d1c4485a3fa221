// SPDX-License-Identifier: GPL-2.0
/*
 * gpuperf annotate: each instruction of a kernel, with its share of the samples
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
	"usage: gpuperf annotate [-i FILE] [--percent-limit N] [KERNEL]\n"
	"\n"
	"Print the instructions of KERNEL, or of the hottest kernels. Each has its share\n"
	"of all GPU samples, the part of that which waves spent at a barrier, its source\n"
	"line, and the functions through which it was inlined.\n"
	"\n"
	"  -i, --input FILE     a recording of gpuperf record (perf.data)\n"
	"      --percent-limit N\n"
	"                       without KERNEL, leave out those with less (1)\n"
	"  -h, --help\n";

struct weight {
	uint64_t samples;
	/* Sums of periods, by which perf report goes too */
	uint64_t all, at_barrier;
};

struct hit {
	uint64_t address;
	struct weight weight;
};

struct hot_kernel {
	struct profile_object *object;
	const struct kernel *kernel;
	char *name;
	struct weight weight;
	struct hit **hits;
	size_t hit_count;
	void *hits_by_address;
};

struct tally {
	struct hot_kernel **kernels;
	size_t count;
	void *by_kernel;
	uint64_t total, unnamed;
	bool barriers_unknown;
};

static void add_weight(struct weight *sum, struct weight weight)
{
	sum->samples += weight.samples;
	sum->all += weight.all;
	sum->at_barrier += weight.at_barrier;
}

static void count_sample(const struct profile_sample *sample, void *context)
{
	struct weight weight = { 1, sample->period,
				 sample->barrier == AT_BARRIER ? sample->period : 0 };
	struct tally *tally = context;
	struct hot_kernel *hot;
	struct hit *hit;

	tally->total += sample->period;
	tally->barriers_unknown |= sample->barrier == BARRIER_UNKNOWN;
	if (!sample->kernel) {
		tally->unnamed += sample->period;
		return;
	}

	hot = item_for(&tally->by_kernel, (uintptr_t)sample->kernel, sizeof(*hot));
	if (!hot->kernel) {
		hot->object = sample->object;
		hot->kernel = sample->kernel;
		hot->name = demangled(sample->kernel->name);
		*APPEND(tally->kernels, tally->count) = hot;
	}
	hit = item_for(&hot->hits_by_address, sample->address, sizeof(*hit));
	if (!hit->weight.samples) {
		hit->address = sample->address;
		*APPEND(hot->hits, hot->hit_count) = hit;
	}
	add_weight(&hit->weight, weight);
	add_weight(&hot->weight, weight);
}

static int compare_kernels(const void *one, const void *other)
{
	const struct hot_kernel *a = *(void **)one, *b = *(void **)other;

	return COMPARE(b->weight.all, a->weight.all) ?: strcmp(a->name, b->name) ?:
	       strcmp(a->object->name, b->object->name);
}

static int compare_hits(const void *one, const void *other)
{
	const struct hit *a = *(void **)one, *b = *(void **)other;

	return COMPARE(a->address, b->address);
}

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * part / whole : 0;
}

static void print_heading(const struct tally *tally, const struct hot_kernel *hot)
{
	printf("%s in %s: %.2f%%, %" PRIu64 " samples", hot->name, hot->object->name,
	       percent(hot->weight.all, tally->total), hot->weight.samples);
	if (!tally->barriers_unknown)
		printf(", %.2f%% of its time at a barrier",
		       percent(hot->weight.at_barrier, hot->weight.all));
	printf("\n%7s %8s %7s %8s  %-48s %s\n", "Share", "Samples", "Barrier", "Address",
	       "Instruction", "Source");
}

static void print_share(uint64_t part, uint64_t whole)
{
	if (part)
		printf("%6.2f%% ", percent(part, whole));
	else
		printf("%8s", "");
}

static void print_instruction(const struct tally *tally, const struct instruction *instruction,
			      struct weight weight, const struct chain *chain)
{
	bool has_source = chain->depth > 1 || *chain->frames->place;

	if (instruction->label)
		printf("%25s%s:\n", "", instruction->label);
	print_share(weight.all, tally->total);
	printf("%8.0" PRIu64 " ", weight.samples);
	print_share(tally->barriers_unknown ? 0 : weight.at_barrier, tally->total);
	printf("%8" PRIx64 "  %-*s", instruction->address, has_source ? 48 : 0, instruction->text);

	/* The last frame is the kernel itself. */
	for (size_t i = 0; has_source && i < chain->depth; i++) {
		const char *place = chain->frames[i].place;

		printf("%s %s", i ? " <-" : "", *place ? place : "?");
		if (i + 1 < chain->depth)
			printf(" in %s", chain->frames[i].function);
	}
	putchar('\n');
}

static void print_kernel(const struct tally *tally, struct hot_kernel *hot)
{
	size_t count, next = 0;
	struct instruction *instructions = llvm_disassemble(hot->object, hot->kernel, &count);
	uint64_t *addresses = allocate(count * sizeof(*addresses));
	struct chain *chains;

	for (size_t i = 0; i < count; i++)
		addresses[i] = instructions[i].address;
	chains = llvm_symbolize(hot->object, addresses, count);
	SORT(hot->hits, hot->hit_count, compare_hits);

	print_heading(tally, hot);
	for (size_t i = 0; i < count; i++) {
		uint64_t end = i + 1 < count ? addresses[i + 1] : UINT64_MAX;
		struct weight weight = {};

		for (; next < hot->hit_count && hot->hits[next]->address < end; next++)
			add_weight(&weight, hot->hits[next]->weight);
		print_instruction(tally, &instructions[i], weight, &chains[i]);
	}
	free(addresses);
}

/* Perf report shows a C++ function with its parameters, so they may follow the name. */
static bool is_named(const struct hot_kernel *hot, const char *name)
{
	char *whole = demangled_with_parameters(hot->kernel->name);
	bool same = !strcmp(name, hot->name) || !strcmp(name, hot->kernel->name) ||
		    !strcmp(name, whole);

	free(whole);
	return same;
}

static void refuse_name(const struct tally *tally, const char *name)
{
	warnx("no kernel '%s' has samples. The hottest are:", name);
	for (size_t i = 0; i < tally->count && i < 10; i++)
		fprintf(stderr, "  %s\n", tally->kernels[i]->name);
	exit(1);
}

static void print_kernels(const struct tally *tally, const char *name, double limit)
{
	size_t shown = 0;

	for (size_t i = 0; i < tally->count; i++) {
		struct hot_kernel *hot = tally->kernels[i];
		bool is_hot = !i || percent(hot->weight.all, tally->total) >= limit;

		if (name ? !is_named(hot, name) : !is_hot)
			continue;
		if (shown++)
			putchar('\n');
		print_kernel(tally, hot);
	}
	if (!shown)
		refuse_name(tally, name);
	if (fflush(stdout) || ferror(stdout))
		err(1, "standard output");
	if (!name && shown < tally->count)
		warnx("left out %zu kernels with under %g%% each", tally->count - shown, limit);
}

int annotate_main(int argc, char **argv)
{
	static const struct option known[] = {
		{ "input", required_argument, NULL, 'i' },
		{ "percent-limit", required_argument, NULL, 'l' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	const char *input = "perf.data";
	struct tally tally = {};
	struct perfdata data;
	double limit = 1;
	int option;

	while ((option = getopt_long(argc, argv, "i:h", known, NULL)) != -1) {
		if (option == 'i')
			input = optarg;
		else if (option == 'l')
			limit = parse_decimal("--percent-limit", optarg, 0, 100);
		else
			exit_with_usage(usage, option);
	}
	refuse_arguments(argv, optind + 1, argc);

	profile_open(&data, input);
	profile_walk(&data, count_sample, &tally);
	if (!tally.count)
		errx(1, "%s has no samples in a known kernel", input);
	SORT(tally.kernels, tally.count, compare_kernels);
	print_kernels(&tally, argv[optind], limit);

	if (tally.unnamed)
		warnx("%.2f%% of the samples are in no known kernel",
		      percent(tally.unnamed, tally.total));
	if (tally.barriers_unknown)
		warnx("barriers are not shown: the GPU does not tell, or %s has no raw data",
		      input);
	return 0;
}
