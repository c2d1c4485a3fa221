/* SPDX-License-Identifier: GPL-2.0 */
#ifndef EXPLAIN_H
#define EXPLAIN_H

#include <stdbool.h>
#include <sys/types.h>

#include "brsnap.h"

struct brsnap_bpf;

/* Trace the system call that the user named, or exit. */
void explain_attach(struct brsnap_bpf *bpf, bool with_lines);
/* Take the next hit of a probe. If it ends a failed call, explain that, or add probes. */
void explain_take(const struct hit *hit);

/* Return whether the call that a thread has just made must fail again to be explained. */
bool explain_wants_repeat(pid_t thread);
/* Print what is known of that failure, and why it will not come again. */
void explain_give_up(pid_t thread, const char *reason);
/* Print what is known of failures that did not come often enough, or warn that none came. */
void explain_finish(void);

#endif
