// SPDX-License-Identifier: GPL-2.0
/*
 * brsnap: print the branches that led a kernel function to return.
 */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "brsnap.h"
#include "brsnap.skel.h"
#include "command.h"
#include "events.h"
#include "hotplug.h"
#include "symbols.h"
#include "version.h"

#define POLL_MS		100

static const char usage[] =
	"usage: brsnap [-e] [-n COUNT] [-k VMLINUX] FUNCTION [-- COMMAND...]\n"
	"\n"
	"Print the branches that led a kernel function to return, oldest first.\n"
	"With a COMMAND, run it and watch only its processes; else watch all until Ctrl-C.\n"
	"\n"
	"  -e, --errors          only when it returns -errno, an error pointer or NULL\n"
	"  -n, --count COUNT     print at most this many returns\n"
	"  -k, --vmlinux FILE    the running kernel with debug information, for source lines\n"
	"  -v, --verbose         show libbpf's messages\n"
	"      --version\n"
	"  -h, --help\n";

static struct {
	const char *function, *vmlinux;
	char **command;
	bool errors_only, verbose;
	long count;
} options = { .count = LONG_MAX };

static enum returns returns;
static long printed;
static sig_atomic_t interrupted;

static void parse_options(int argc, char **argv)
{
	static const struct option known[] = {
		{ "errors", no_argument, NULL, 'e' },
		{ "count", required_argument, NULL, 'n' },
		{ "vmlinux", required_argument, NULL, 'k' },
		{ "verbose", no_argument, NULL, 'v' },
		{ "version", no_argument, NULL, 'V' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	int option, ours = 1;
	char *end;

	while (ours < argc && strcmp(argv[ours], "--"))
		ours++;
	if (ours + 1 < argc)
		options.command = &argv[ours + 1];

	while ((option = getopt_long(ours, argv, "en:k:vh", known, NULL)) != -1) {
		switch (option) {
		case 'e':
			options.errors_only = true;
			break;
		case 'n':
			errno = 0;
			options.count = strtol(optarg, &end, 10);
			if (errno || *end || options.count < 1)
				errx(2, "-n takes a positive number, not '%s'", optarg);
			break;
		case 'k':
			options.vmlinux = optarg;
			break;
		case 'v':
			options.verbose = true;
			break;
		case 'V':
			puts("brsnap (pmukit) " PMUKIT_VERSION);
			exit(0);
		default:
			fputs(usage, option == 'h' ? stdout : stderr);
			exit(option == 'h' ? 0 : 2);
		}
	}
	if (optind != ours - 1) {
		fputs(usage, stderr);
		exit(2);
	}
	options.function = argv[optind];
}

static enum returns find_return_type(const char *function)
{
	struct btf *btf = btf__load_vmlinux_btf();
	const struct btf_type *type;
	enum returns result;
	int id;

	if (!btf)
		errx(1, "the kernel must be built with CONFIG_DEBUG_INFO_BTF");
	id = btf__find_by_name_kind(btf, function, BTF_KIND_FUNC);
	if (id < 0)
		errx(1, "the kernel has no function '%s'; it may be inlined, or in a module",
		     function);

	type = btf__type_by_id(btf, btf__type_by_id(btf, id)->type);
	id = type->type ? btf__resolve_type(btf, type->type) : 0;
	type = btf__type_by_id(btf, id);
	if (id <= 0)
		result = RETURNS_NOTHING;
	else if (btf_is_ptr(type))
		result = RETURNS_POINTER;
	else if (type->size < sizeof(int))
		result = type->size == 1 ? RETURNS_BYTE : RETURNS_SHORT;
	else
		result = type->size == sizeof(int) ? RETURNS_INT : RETURNS_LONG;
	btf__free(btf);
	return result;
}

static void print_heading(const struct trace *trace)
{
	bool is_errno = trace->value < 0 && trace->value >= -MAX_ERRNO;
	const char *name = is_errno ? strerrorname_np(-trace->value) : NULL;

	/* A process chooses its own name, so keep its control characters from the terminal. */
	for (size_t i = 0; i < sizeof(trace->comm) && trace->comm[i]; i++)
		putchar(isprint((unsigned char)trace->comm[i]) ? trace->comm[i] : '?');
	printf("[%u]: %s returned", trace->pid, options.function);

	if (name)
		printf(" -%s", name);
	else if (returns == RETURNS_POINTER && !is_errno)
		printf(trace->value ? " %#llx" : " NULL", trace->value);
	else if (returns != RETURNS_NOTHING)
		printf(" %lld", trace->value);
	putchar('\n');
}

static void print_entry(const struct perf_branch_entry *entry, bool is_last)
{
	static const char *const names[PERF_BR_MAX] = {
		[PERF_BR_COND] = "cond",	[PERF_BR_UNCOND] = "jump",
		[PERF_BR_IND] = "jump",		[PERF_BR_CALL] = "call",
		[PERF_BR_IND_CALL] = "call",	[PERF_BR_RET] = "ret",
		[PERF_BR_SYSCALL] = "svc",	[PERF_BR_ERET] = "eret",
		[PERF_BR_IRQ] = "irq",		[PERF_BR_SERROR] = "serror",
	};
	static const char *const extended_names[16] = {
		[PERF_BR_NEW_FAULT_ALGN] = "fault",	[PERF_BR_NEW_FAULT_DATA] = "fault",
		[PERF_BR_NEW_FAULT_INST] = "fault",	[PERF_BR_ARM64_FIQ] = "fiq",
		[PERF_BR_ARM64_DEBUG_HALT] = "debug",	[PERF_BR_ARM64_DEBUG_EXIT] = "debug",
		[PERF_BR_ARM64_DEBUG_INST] = "debug",	[PERF_BR_ARM64_DEBUG_DATA] = "debug",
	};
	const char *name = entry->type == PERF_BR_EXTEND_ABI ? extended_names[entry->new_type] :
							       names[entry->type];

	printf("  %-6s %-34s", name ?: "?", describe_address(entry->from));
	if (options.vmlinux)
		printf(" %-20s", describe_line(entry->from));

	/* The function returns to the tracing trampoline, whose address would not help. */
	printf(" -> %s\n", is_last && entry->type == PERF_BR_RET ? "(its caller)" :
	       describe_address(entry->to));
}

static int print_trace(void *unused, void *data, size_t size)
{
	const struct trace *trace = data;
	const struct perf_branch_entry *entries = trace->entries;
	const struct symbol *function = symbol_at(trace->function);
	int count = trace->size > 0 ? trace->size / sizeof(*entries) : 0;
	int last = 0, first;

	/* Stop the poll, which would never end for a function that is called all the time. */
	if (printed == options.count || __atomic_load_n(&interrupted, __ATOMIC_RELAXED))
		return -EINTR;
	printed++;
	print_heading(trace);

	/* Entries newer than the function's last branch belong to the tracing itself. */
	while (last < count && symbol_at(entries[last].from) != function)
		last++;

	/*
	 * Also leave out the trampoline's entry to the function, just after the ftrace call
	 * site.
	 */
	for (first = last; first < count; first++) {
		if (symbol_at(entries[first].to) == function &&
		    symbol_at(entries[first].from) != function &&
		    entries[first].to - function->address <= 16)
			break;
	}

	if (!count)
		puts("  (no branches: the CPU was not recording, or its buffer was frozen)");
	else if (last == count)
		printf("  (none of the %d branches recorded is the function's)\n", count);
	else if (first == count)
		puts("  (earlier branches have left the buffer)");
	while (first-- > last)
		print_entry(&entries[first], first == last);
	putchar('\n');
	/* A suspend takes CPUs offline without a uevent, which ends their events. */
	if (!count)
		renew_recording();
	return fflush(stdout) ? -errno : 0;
}

static struct brsnap_bpf *attach(void)
{
	struct brsnap_bpf *bpf = brsnap_bpf__open();

	if (!bpf)
		err(1, "opening the BPF program");
	bpf->bss->returns = returns;
	bpf->bss->errors_only = options.errors_only;
	bpf->bss->command_only = options.command;

	if (!bpf_program__set_attach_target(bpf->progs.on_return, 0, options.function) &&
	    !brsnap_bpf__load(bpf) &&
	    !bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.identify), NULL))
		bpf->links.on_return = bpf_program__attach(bpf->progs.on_return);
	if (!bpf->links.on_return)
		err(1, "the kernel will not trace '%s' (-v shows more)", options.function);
	return bpf;
}

static void interrupt(int number)
{
	__atomic_store_n(&interrupted, number, __ATOMIC_RELAXED);
}

/* Print traces until it is time to stop, and return our exit status. */
static int watch(struct brsnap_bpf *bpf, int hotplug)
{
	struct ring_buffer *ring = ring_buffer__new(bpf_map__fd(bpf->maps.traces), print_trace,
						    NULL, NULL);
	struct pollfd fds[] = {
		{ .fd = bpf_map__fd(bpf->maps.traces), .events = POLLIN },
		{ .fd = hotplug, .events = POLLIN },
	};
	pid_t child = 0;
	int status = 0;

	if (!ring)
		err(1, "mapping the ring buffer");
	sigaction(SIGINT, &(struct sigaction) { .sa_handler = interrupt }, NULL);
	sigaction(SIGTERM, &(struct sigaction) { .sa_handler = interrupt }, NULL);

	if (options.command)
		child = command_start(options.command, &bpf->bss->command_started);

	while (printed < options.count && !__atomic_load_n(&interrupted, __ATOMIC_RELAXED)) {
		bool ended = child && command_ended(child, &status);

		poll(fds, 2, ended ? 0 : POLL_MS);
		if (hotplug_happened(hotplug))
			renew_recording();
		if (ring_buffer__consume(ring) < 0 && errno != EINTR)
			err(1, "printing");
		if (ended) {
			child = 0;
			break;
		}
	}
	brsnap_bpf__detach(bpf);

	if (child && interrupted)
		kill(child, interrupted);
	while (child && waitpid(child, &status, 0) < 0 && errno == EINTR)
		kill(child, interrupted);
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* The kernel skips the program for a return that interrupts it on the same CPU. */
static __u64 skipped_returns(struct brsnap_bpf *bpf)
{
	struct bpf_prog_info info = {};
	__u32 size = sizeof(info);

	bpf_obj_get_info_by_fd(bpf_program__fd(bpf->progs.on_return), &info, &size);
	return info.recursion_misses;
}

int main(int argc, char **argv)
{
	struct brsnap_bpf *bpf;
	int hotplug, status;

	parse_options(argc, argv);
	if (!options.verbose)
		libbpf_set_print(NULL);

	hotplug = hotplug_open();
	if (hotplug < 0)
		err(1, "listening for CPUs that come online");
	start_recording();
	returns = find_return_type(options.function);
	if (options.errors_only && returns < RETURNS_INT)
		errx(2, "-e does not apply: '%s' cannot return an error code", options.function);
	symbols_load(options.vmlinux);
	symbols_check_copies(options.function);

	bpf = attach();
	status = watch(bpf, hotplug);

	if (bpf->bss->lost && printed < options.count)
		warnx("%llu returns came too fast to print", bpf->bss->lost);
	if (skipped_returns(bpf) && printed < options.count)
		warnx("%llu returns interrupted the tracing of another, and were not examined",
		      skipped_returns(bpf));
	if (!bpf->bss->matched)
		warnx("saw no %sreturn from %s", options.errors_only ? "error " : "",
		      options.function);
	return status;
}
