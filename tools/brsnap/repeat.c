// SPDX-License-Identifier: GPL-2.0
/*
 * Makes a command repeat a failed system call, as the kernel does after a signal.
 *
 * The command runs once. It gets the first error, unless a repeat works, and then that result. To
 * the command, this is one call which took longer. That holds only if the failures did nothing,
 * so only refusals are repeated.
 */
#include <elf.h>
#include <err.h>
#include <errno.h>
#include <linux/audit.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "a64.h"
#include "alloc.h"
#include "explain.h"
#include "options.h"
#include "repeat.h"

#define SYSCALL_STOP	(SIGTRAP | 0x80)

struct thread {
	/* That of its present call, whose result overwrites it */
	__u64 first_argument;
	/* The error of a call that is to be repeated, or 0. A signal handler may run before. */
	__s64 error;
	__u64 pc, sp;
};

static void *threads;

void repeat_begin(pid_t child)
{
	long flags = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
		     PTRACE_O_TRACECLONE;

	if (waitpid(child, NULL, WUNTRACED) < 0 || ptrace(PTRACE_SEIZE, child, 0, flags)) {
		warn("tracing the command with ptrace");
		kill(child, SIGKILL);
		_exit(1);
	}
	kill(child, SIGCONT);
}

static bool is_one_of(const char *name, const char *const *names)
{
	while (*names && strcmp(*names, name))
		names++;
	return *names;
}

/* Return why a result rules out making the call again, or NULL. */
static const char *obstacle_to(const struct __ptrace_syscall_info *info)
{
	/* The others report an event only once, come with a signal, or follow work or a wait. */
	static const int refusals[] = {
		E2BIG, EACCES, EADDRINUSE, EADDRNOTAVAIL, EAFNOSUPPORT, EBADF, EBUSY, ECHILD,
		EDESTADDRREQ, EDOM, EEXIST, EINVAL, EISCONN, EISDIR, EKEYREJECTED, ELOOP, EMFILE,
		EMLINK, ENAMETOOLONG, ENODATA, ENODEV, ENOENT, ENOEXEC, ENOKEY, ENOMEM, ENOPROTOOPT,
		ENOTBLK, ENOTCONN, ENOTDIR, ENOTEMPTY, ENOTSOCK, ENOTTY, ENXIO, EOPNOTSUPP,
		EOVERFLOW, EPERM, EPROTONOSUPPORT, EPROTOTYPE, ERANGE, EROFS, ESOCKTNOSUPPORT,
		ESPIPE, ESRCH, ETXTBSY, EXDEV,
		515,	/* ENOIOCTLCMD */
		524,	/* ENOTSUPP */
	};
	/* These use something up even when they fail, or return a value that is not their own. */
	static const char *const calls[] = {
		"close", "fsync", "fdatasync", "syncfs", "recvfrom", "recvmsg", "recvmmsg",
		"rt_sigreturn", NULL
	};

	if (info->arch != AUDIT_ARCH_AARCH64)
		return "a 32-bit program's call cannot be made again";
	if (is_one_of(options.syscall, calls))
		return "it is not safe to make this call again";
	for (size_t i = 0; i < sizeof(refusals) / sizeof(*refusals); i++) {
		if (info->exit.rval == -refusals[i])
			return NULL;
	}
	return "it is not safe to make a call again after this error";
}

static void set_registers(pid_t id, __u64 pc, __u64 x0)
{
	struct registers registers;
	struct iovec all = { &registers, sizeof(registers) };

	/* These fail only if the thread has been killed. */
	if (ptrace(PTRACE_GETREGSET, id, NT_PRSTATUS, &all))
		return;
	registers.pc = pc;
	registers.x[0] = x0;
	ptrace(PTRACE_SETREGSET, id, NT_PRSTATUS, &all);
}

static void on_exit_from_call(pid_t id, struct thread *thread,
			      const struct __ptrace_syscall_info *info)
{
	bool wanted = explain_wants_repeat(id);

	if (thread->error && thread->pc == info->instruction_pointer &&
	    thread->sp == info->stack_pointer) {
		if (!info->exit.is_error) {
			explain_give_up(id, "the call worked when it was made again");
		} else if (info->exit.rval != thread->error) {
			explain_give_up(id, "the call gave another error when it was made again");
			set_registers(id, thread->pc, thread->error);
		}
		thread->error = 0;
	}

	if (wanted && obstacle_to(info)) {
		explain_give_up(id, obstacle_to(info));
	} else if (wanted) {
		thread->error = info->exit.rval;
		thread->pc = info->instruction_pointer;
		thread->sp = info->stack_pointer;
		set_registers(id, thread->pc - A64_SIZE, thread->first_argument);
	}
}

static void on_syscall(pid_t id, void (*collect)(void))
{
	struct thread *thread = item_for(&threads, id, sizeof(*thread));
	struct __ptrace_syscall_info info = {};

	ptrace(PTRACE_GET_SYSCALL_INFO, id, sizeof(info), &info);
	if (info.op == PTRACE_SYSCALL_INFO_ENTRY) {
		thread->first_argument = info.entry.args[0];
	} else if (info.op == PTRACE_SYSCALL_INFO_EXIT) {
		collect();
		on_exit_from_call(id, thread, &info);
	}
}

void repeat_resume(pid_t thread, int status, void (*collect)(void))
{
	long signal = WSTOPSIG(status), event = status >> 16;

	if (signal == SYSCALL_STOP)
		on_syscall(thread, collect);

	/* A process that job control has stopped stays so. */
	if (event == PTRACE_EVENT_STOP && signal != SIGTRAP)
		ptrace(PTRACE_LISTEN, thread, 0, 0);
	else
		ptrace(PTRACE_SYSCALL, thread, 0, event || signal == SYSCALL_STOP ? 0 : signal);
}
