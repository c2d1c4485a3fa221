// SPDX-License-Identifier: GPL-2.0
/*
 * Patch a branch as the kernel does for a static key, while another CPU runs it.
 * Perf's hooks in the scheduler are such branches, so an emulator that goes on with
 * the old instruction leaves a task's events off its CPU.
 */
#include <err.h>
#include <linux/types.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "kselftest.h"
#include "system.h"

#define PATCHES	100000

/* The function returns 0 if it starts with NOP, and 1 if it starts with BRANCH. */
#ifdef __aarch64__
#define NOP	0xd503201f
#define BRANCH	0x14000003		/* b .+12 */
static const __u32 function[] = {
	NOP,
	0x52800000, 0xd65f03c0,		/* mov w0, #0; ret */
	0x52800020, 0xd65f03c0,		/* mov w0, #1; ret */
};
#elif defined(__arm__)
#define NOP	0xe320f000
#define BRANCH	0xea000001		/* b .+12 */
static const __u32 function[] = {
	NOP,
	0xe3a00000, 0xe12fff1e,		/* mov r0, #0; bx lr */
	0xe3a00001, 0xe12fff1e,		/* mov r0, #1; bx lr */
};
#elif defined(__x86_64__)
/* Only a change of one byte is safe while another x86 CPU runs the code. */
#define NOP	0x909006a8		/* test $6, %al */
#define BRANCH	0x909006eb		/* jmp .+8 */
static const __u32 function[] = {
	NOP,
	0xc358006a,			/* push $0; pop %rax; ret */
	0xc358016a,			/* push $1; pop %rax; ret */
};
#elif defined(__PPC64__)
#define NOP	0x60000000
#define BRANCH	0x4800000c		/* b .+12 */
static const __u32 function[] = {
	NOP,
	0x38600000, 0x4e800020,		/* li r3, 0; blr */
	0x38600001, 0x4e800020,		/* li r3, 1; blr */
};
#endif

static __u32 *code;
static unsigned long calls;

static int call(void)
{
	return ((int (*)(void))code)();
}

static void synchronize(__u32 *start, size_t words)
{
#ifdef __PPC64__
	/* GCC's builtin does nothing here. The code fits in one cache line. */
	asm volatile("dcbst 0, %0; sync; icbi 0, %0; isync" : : "r" (start) : "memory");
#else
	__builtin___clear_cache((char *)start, (char *)(start + words));
#endif
}

static void *keep_calling(void *unused)
{
	run_on_cpu(1);
	for (;;) {
		call();
		__atomic_store_n(&calls, calls + 1, __ATOMIC_RELAXED);
	}
	return NULL;
}

int main(void)
{
	unsigned int stale = 0;
	pthread_t thread;

	ksft_print_header();
	ksft_set_plan(1);

	code = mmap(NULL, sizeof(function), PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (code == MAP_FAILED)
		err(1, "mmap");
	memcpy(code, function, sizeof(function));
	synchronize(code, ARRAY_SIZE(function));

	run_on_cpu(0);
	if (pthread_create(&thread, NULL, keep_calling, NULL))
		errx(1, "cannot start a thread");
	while (!__atomic_load_n(&calls, __ATOMIC_RELAXED))
		;

	for (int i = 1; i <= PATCHES; i++) {
		__atomic_store_n(code, i % 2 ? BRANCH : NOP, __ATOMIC_RELAXED);
		synchronize(code, 1);
		stale += call() != i % 2;
	}

	ksft_print_msg("the old instruction ran after %u of %u patches\n", stale, PATCHES);
	ksft_test_result(!stale, "a_patched_branch_takes_effect\n");
	ksft_finished();
}
