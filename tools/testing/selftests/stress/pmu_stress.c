// SPDX-License-Identifier: GPL-2.0
/*
 * pmu_stress [--icount] SEED SECONDS: start the actors, kill some now and then, and
 * judge the kernel afterwards. An oops or a warning ends the guest by itself.
 * The seed fixes each actor's choices. How they interleave is up to the scheduler.
 *
 * pmu_stress probes: fail each allocation of the GPUs' probes in turn, and judge likewise.
 * The actors rebind too seldom to reach them all.
 */
#include <err.h>
#include <glob.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "link.h"
#include "stress.h"
#include "system.h"

#define KMEMLEAK	DEBUGFS "kmemleak"
/* Kmemleak overlooks younger objects. */
#define LEAK_AGE_S	6
#define HUNG_S		100
/* Under scripts/vm --icount, each second of a busy debug guest takes tens of the host's. */
#define ICOUNT_TEMPO	25

static const struct role {
	const char *name;
	void (*step)(void);
	/* The actor runs only on a machine that has this file. */
	const char *needs;
	bool mortal, ordinary;
} roles[] = {
	{ "root-1", client_step, "/", .mortal = true },
	{ "root-2", client_step, "/", .mortal = true },
	{ "user", client_step, "/", .mortal = true, .ordinary = true },
	{ "contexts", context_step, PMUS "gpu_ctxsw_0", .mortal = true, .ordinary = true },
	{ "waves", wave_step, "/dev/qemu-gpu-pc0", .mortal = true, .ordinary = true },
	{ "rocm-1", rocm_step, "/dev/kfd" },
	{ "rocm-2", rocm_step, "/dev/kfd" },
	{ "profiler", profiler_step, "/dev/kfd" },
	{ "amdgpu", amdgpu_step, "/dev/kfd" },
#ifdef __aarch64__
	{ "channels-1", channel_step, GP10B },
	{ "channels-2", channel_step, GP10B },
	{ "nouveau", nouveau_step, GP10B },
#endif
	{ "snapshots", snapshot_step, PMUS "*/caps/branches", .mortal = true },
	{ "files", file_step, "/", .mortal = true },
	{ "hotplug", hotplug_step, "/" },
	{ "devices", device_step, "/dev/qemu-gpu-*" },
	{ "models", model_step, "/" },
};

/* In memory that all the actors share */
static struct {
	struct actor {
		pid_t pid;
		unsigned long steps, steps_seen, lives;
		time_t last_moved, slowest;
	} actors[ARRAY_SIZE(roles)];
	unsigned long tallies[TALLIES];
	bool over;
} *stage;

void tally(enum tally what)
{
	__atomic_add_fetch(&stage->tallies[what], 1, __ATOMIC_RELAXED);
}

pid_t some_actor(void)
{
	return ONE_OF(stage->actors).pid;
}

void fault(const char *format, ...)
{
	va_list arguments;

	fail_no_more();
	va_start(arguments, format);
	verrx(1, format, arguments);
}

static time_t seconds_now(void)
{
	return now_ns() / 1000000000;
}

static time_t host_seconds(void)
{
	time_t seconds;
	char *reply;

	if (tempo == 1)
		return seconds_now();
	reply = link_hwctl((char *[]){ "--host-time", NULL });
	seconds = atoll(reply);
	free(reply);
	return seconds;
}

static bool is_over(void)
{
	return __atomic_load_n(&stage->over, __ATOMIC_RELAXED);
}

static void wake(int signal)
{
}

static void start(unsigned int number, __u64 seed)
{
	struct actor *actor = &stage->actors[number];
	const struct role *role = &roles[number];
	pid_t pid;

	actor->lives++;
	actor->last_moved = seconds_now();
	fflush(stdout);
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (pid) {
		actor->pid = pid;
		return;
	}

	prctl(PR_SET_NAME, role->name);
	dice_seed(seed * 1000003 + actor->lives * ARRAY_SIZE(roles) + number);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = wake }, NULL);
	fail_prepare();
	if (role->ordinary)
		become_nobody();
	while (!is_over()) {
		role->step();
		actor->steps++;
	}
	_exit(0);
}

static void show_text(const char *path, char *text)
{
	char *line;

	while ((line = strsep(&text, "\n")))
		ksft_print_msg("%s: %s\n", basename(path), line);
}

static void show(const char *path)
{
	show_text(path, strdupa(try_to_read(path)));
}

/* Tell a process that waits from one that runs and gets nowhere, or never gets a CPU. */
static void show_stuck(pid_t pid)
{
	static const char *const files[] = { "stat", "syscall", "stack", "stat" };
	char path[64];

	for (unsigned int i = 0; i < ARRAY_SIZE(files); i++) {
		snprintf(path, sizeof(path), "/proc/%d/%s", pid, files[i]);
		show(path);
		show("/proc/interrupts");
		sleep(1);
	}
	/* This line makes scripts/vm show the log. */
	try_to_write("/dev/kmsg", "BUG: an actor of pmu_stress is stuck\n");
	try_to_write("/proc/sysrq-trigger", "t");
}

/* Return how many actors are left. */
static unsigned int supervise(__u64 seed)
{
	unsigned int alive = 0;

	for (unsigned int i = 0; i < ARRAY_SIZE(roles); i++) {
		struct actor *actor = &stage->actors[i];
		int status;

		if (!actor->pid)
			continue;
		alive++;
		if (waitpid(actor->pid, &status, WNOHANG) > 0) {
			if (status && !(roles[i].mortal && status == SIGKILL))
				ksft_exit_fail_msg("%s ended with %#x\n", roles[i].name, status);
			actor->pid = 0;
			if (!is_over())
				start(i, seed);
		} else if (actor->steps != actor->steps_seen) {
			actor->slowest = MAX(actor->slowest, seconds_now() - actor->last_moved);
			actor->steps_seen = actor->steps;
			actor->last_moved = seconds_now();
			/* Kill only an actor that makes progress, or the kill could hide a hang. */
			if (roles[i].mortal && one_in(80) && !kill(actor->pid, SIGKILL))
				tally(KILLS);
		} else if (seconds_now() - actor->last_moved > HUNG_S) {
			show_stuck(actor->pid);
			ksft_exit_fail_msg("%s is stuck\n", roles[i].name);
		}
	}
	return alive;
}

static void prepare_kernel(void)
{
	if (!exists(KMEMLEAK) || !try_to_write(KMEMLEAK, "clear"))
		errx(2, "this needs scripts/vm --debug --append kmemleak=on");

	fail_allow();
	/* A sample takes this kernel most of a millisecond. */
	write_text("/proc/sys/kernel/perf_event_max_sample_rate", "500");

#ifdef __arm__
	/* On 32 bits, each preemption copies from this area, and a failure there is fatal. */
	syscall(SYS_rseq, __builtin_thread_pointer() + __rseq_offset, sizeof(struct rseq),
		RSEQ_FLAG_UNREGISTER, RSEQ_SIG);
#endif

	/* Events may ask for these. */
	signal(SIGTRAP, SIG_IGN);
	signal(SIGIO, SIG_IGN);
}

static bool is_stock_leak(const char *report)
{
	/* Nouveau leaks its spare page tables, and warns of it, when a Tegra's GPU is unbound. */
	if (strstr(report, "nvkm_mmu_ptc_get"))
		return true;

	/* In Linux 6.12, amdgpu leaks a job that a soft recovery has ended, and its fence. */
	return strstr(report, "amdgpu_cs_ioctl") &&
	       (strstr(report, "amdgpu_job_alloc") || strstr(report, "drm_sched_fence_alloc"));
}

static bool nothing_leaked(void)
{
	char *reports = NULL, *next;
	bool none = true;
	size_t size;
	FILE *file;

	/* An object is reported only when two scans find it unchanged. */
	for (int i = 0; i < 2; i++) {
		sleep(LEAK_AGE_S);
		write_text(KMEMLEAK, "scan");
	}
	file = fopen(KMEMLEAK, "r");
	if (!file)
		err(1, KMEMLEAK);
	next = getdelim(&reports, &size, '\0', file) > 0 ? reports : NULL;
	while (next) {
		char *report = next;

		next = strstr(report, "\nunreferenced object");
		if (next)
			*next++ = '\0';
		if (!is_stock_leak(report)) {
			show_text(KMEMLEAK, report);
			none = false;
		}
	}
	free(reports);
	fclose(file);
	return none;
}

static bool none_has(const char *pattern, const char *characters, const char *text)
{
	bool none = true;
	glob_t found;

	if (glob(pattern, GLOB_BRACE, NULL, &found))
		return true;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *content = try_to_read(found.gl_pathv[i]);

		if (strpbrk(content, characters) || (text && strstr(content, text))) {
			show(found.gl_pathv[i]);
			none = false;
		}
	}
	globfree(&found);
	return none;
}

/* What a driver still has on a list is no leak to kmemleak. */
static bool drivers_are_idle(void)
{
	return none_has(PMUS "gpu_pc_*/*/{users,active}", "123456789", NULL) &
	       none_has(DEBUGFS "gpu_ctxsw_*/ctxsw_trace_stats", "", "state tracing") &
	       none_has(DEBUGFS "gpu_ctxsw_*/ctxsw_trace_stats", "", "context ");
}

/* The drivers of the emulated GPUs set this flag. */
#define TAINT_OUT_OF_TREE	(1 << 12)
#define TAINT_WARNING		(1 << 9)

static bool checkers_stayed_on(void)
{
	const char *line = strstr(try_to_read("/proc/lockdep_stats"), "debug_locks:");
	/* scripts/vm tells the warning for nouveau's own leak from any other. */
	long allowed = TAINT_OUT_OF_TREE | (exists(GP10B) ? TAINT_WARNING : 0);

	return line && atoi(line + strlen("debug_locks:")) &&
	       !(read_number("/proc/sys/kernel/tainted") & ~allowed);
}

static void report(void)
{
	const unsigned long *tallies = stage->tallies;
	unsigned long steps = 0;

	for (unsigned int i = 0; i < ARRAY_SIZE(roles); i++) {
		const struct actor *actor = &stage->actors[i];

		steps += actor->steps;
		if (actor->lives)
			ksft_print_msg("%-9s %7lu operations, the slowest in %ld s\n",
				       roles[i].name, actor->steps, (long)actor->slowest);
	}
	ksft_print_msg("%lu operations: %lu events opened (%lu ours), %lu refused, %lu records\n",
		       steps, tallies[OPENED], tallies[OURS], tallies[REFUSED], tallies[RECORDS]);
	ksft_print_msg("%lu kills, %lu hotplugs, %lu rebinds, %lu resets by amdgpu\n",
		       tallies[KILLS], tallies[HOTPLUGS], tallies[BINDS], tallies[RESETS]);
	ksft_print_msg("%lu hardware faults, %lu snapshots, %lu channels of nouveau\n",
		       tallies[MISDEEDS], tallies[SNAPSHOTS], tallies[CHANNELS]);

	try_to_write("/sys/kernel/tracing/events/gpu_ctxsw/enable", "0");
	ksft_test_result(tallies[OURS] && tallies[REFUSED] && tallies[HOTPLUGS] &&
			 (tallies[RECORDS] || !exists("/dev/kfd")) &&
			 ((tallies[RECORDS] && tallies[CHANNELS]) || !exists(GP10B)),
			 "the actors got somewhere\n");
}

static void judge_kernel(void)
{
	ksft_test_result(nothing_leaked(), "no memory leaked\n");
	ksft_test_result(drivers_are_idle(), "the drivers are idle\n");
	ksft_test_result(checkers_stayed_on(), "lockdep is on, and the kernel is not tainted\n");
}

static void test_probes(void)
{
	ksft_print_header();
	ksft_set_plan(5);
	prepare_kernel();
	fail_prepare();
	ksft_test_result(starve_probes("qemu-gpu-ctxsw"), "gpu_ctxsw binds after every failure\n");
	ksft_test_result(starve_probes("qemu-gpu-pc"), "gpu_pc binds after every failure\n");
	judge_kernel();
	ksft_finished();
}

int main(int argc, char **argv)
{
	int seed, seconds;
	time_t end;

	if (argc == 2 && !strcmp(argv[1], "probes"))
		test_probes();
	if (argc == 4 && !strcmp(argv[1], "--icount")) {
		tempo = ICOUNT_TEMPO;
		argc--;
		argv++;
	}
	seed = argc == 3 ? atoi(argv[1]) : 0;
	seconds = argc == 3 ? atoi(argv[2]) : 0;
	if (!seed || seconds < 1)
		errx(2, "usage: pmu_stress [--icount] SEED SECONDS | probes");
	stage = mmap(NULL, sizeof(*stage), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		     -1, 0);
	if (stage == MAP_FAILED)
		err(1, "mmap");

	ksft_print_header();
	ksft_set_plan(4);
	dice_seed(seed);
	attr_find_pmus();
	snapshots_prepare();
	prepare_kernel();

	for (unsigned int i = 0; i < ARRAY_SIZE(roles); i++) {
		if (exists(roles[i].needs))
			start(i, seed);
	}
	end = host_seconds() + seconds;
	for (unsigned int polls = 0; supervise(seed); polls++) {
		if (polls % tempo == 0 && host_seconds() >= end)
			__atomic_store_n(&stage->over, true, __ATOMIC_RELAXED);
		usleep(200000 / tempo);
	}

	report();
	judge_kernel();
	ksft_finished();
}
