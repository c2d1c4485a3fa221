// SPDX-License-Identifier: GPL-2.0
/*
 * brsnap: print the branches that led a kernel function to return, or the one that made a
 * system call fail.
 */
#include <bpf/bpf.h>
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "brsnap.h"
#include "brsnap.skel.h"
#include "command.h"
#include "debuginfo.h"
#include "events.h"
#include "explain.h"
#include "functions.h"
#include "hotplug.h"
#include "listing.h"
#include "options.h"
#include "output.h"
#include "path.h"
#include "repeat.h"

#define POLL_MS		100

/* Where struct pt_regs has rax, or else x0 */
#ifdef __x86_64__
#define RESULT_OFFSET	80
#else
#define RESULT_OFFSET	0
#endif

static struct ring_buffer *ring;
static int hotplug;
static bool with_lines;
static sig_atomic_t interrupted;

static void interrupt(int number)
{
	__atomic_store_n(&interrupted, number, __ATOMIC_RELAXED);
}

static bool is_done(void)
{
	return output_is_complete() || __atomic_load_n(&interrupted, __ATOMIC_RELAXED);
}

static int take_record(void *unused, void *data, size_t size)
{
	const struct trace *trace = data;

	/* Stop the poll, which would never end for a function that is called all the time. */
	if (is_done())
		return -EINTR;
	if (options.syscall)
		explain_take(data);
	else
		listing_print(trace, functions_symbol(trace), with_lines);
	/* A suspend takes CPUs offline without a uevent, which ends their events. */
	if (trace->size <= 0)
		renew_recording();
	return 0;
}

static void collect(void)
{
	if (hotplug_happened(hotplug))
		renew_recording();
	ring_buffer__consume(ring);
}

static struct brsnap_bpf *load(void)
{
	struct brsnap_bpf *bpf = brsnap_bpf__open();

	if (!bpf)
		err(1, "opening the BPF programs");
	if (access("/sys/kernel/btf/vmlinux", F_OK))
		errx(1, "the kernel must be built with CONFIG_DEBUG_INFO_BTF");
	bpf->bss->errors_only = options.errors_only;
	bpf->bss->wanted_errno = options.error;
	bpf->bss->wanted_pid = options.pid;
	bpf->bss->command_only = options.command;
	bpf->bss->result_offset = RESULT_OFFSET;

	if (brsnap_bpf__load(bpf) ||
	    bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.identify), NULL))
		err(1, "loading the BPF programs (-v shows more)");
	ring = ring_buffer__new(bpf_map__fd(bpf->maps.traces), take_record, NULL, NULL);
	if (!ring)
		err(1, "mapping the ring buffer");
	return bpf;
}

/* Print traces until it is time to stop. Return whether the command has ended. */
static bool watch(struct brsnap_bpf *bpf, pid_t child, int *status)
{
	struct pollfd fds[] = {
		{ .fd = bpf_map__fd(bpf->maps.traces), .events = POLLIN },
		{ .fd = hotplug, .events = POLLIN },
	};
	bool ended = false;

	while (!ended && !is_done()) {
		ended = child && command_ended(child, status);
		poll(fds, 2, ended ? 0 : POLL_MS);
		collect();
	}
	return ended;
}

/* Wait for the command, pass our signals on to it, and serve its threads' ptrace stops. */
static int await(pid_t child)
{
	int status, passed_on = 0;

	for (;;) {
		pid_t pid;

		if (interrupted != passed_on)
			kill(child, passed_on = interrupted);
		pid = waitpid(-1, &status, __WALL);
		if (pid < 0 && errno != EINTR)
			err(1, "waiting for %s", *options.command);
		if (pid < 0)
			passed_on = 0;
		else if (WIFSTOPPED(status))
			repeat_resume(pid, status, collect);
		else if (pid == child)
			return status;
	}
}

static int run(struct brsnap_bpf *bpf, const struct rlimit *files)
{
	pid_t child = 0;
	int status = 0;

	sigaction(SIGINT, &(struct sigaction) { .sa_handler = interrupt }, NULL);
	sigaction(SIGTERM, &(struct sigaction) { .sa_handler = interrupt }, NULL);
	if (options.command)
		child = command_start(options.command, files, &bpf->bss->command_started,
				      options.syscall);

	if (child && options.syscall) {
		repeat_begin(child);
		status = await(child);
	} else if (!watch(bpf, child, &status) && child) {
		/* The BPF programs report nothing more. */
		bpf->bss->command_started = false;
		status = await(child);
	}
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int main(int argc, char **argv)
{
	struct brsnap_bpf *bpf;
	struct rlimit files;
	int status;

	options_parse(argc, argv);
	if (!options.verbose)
		libbpf_set_print(NULL);
	/* Each CPU takes a descriptor, and each function or probe two. */
	getrlimit(RLIMIT_NOFILE, &files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit) { files.rlim_max, files.rlim_max });

	hotplug = hotplug_open();
	if (hotplug < 0)
		err(1, "listening for CPUs that come online");
	start_recording(options.syscall ? PATH_BRANCH_TYPES : PERF_SAMPLE_BRANCH_ANY);
	symbols_load();
	with_lines = debuginfo_load(options.vmlinux);

	bpf = load();
	if (options.syscall)
		explain_attach(bpf, with_lines);
	else
		functions_attach(bpf);

	status = run(bpf, &files);
	if (options.syscall)
		explain_finish();
	else if (!output_is_complete())
		functions_warn(bpf);
	return status;
}
