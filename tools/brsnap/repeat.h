/* SPDX-License-Identifier: GPL-2.0 */
#ifndef REPEAT_H
#define REPEAT_H

#include <sys/types.h>

/* Begin to trace a child that has stopped itself, and its descendants; or exit. */
void repeat_begin(pid_t child);
/*
 * Let a thread go on from the stop that waitpid() gave as @status. If it has left a system
 * call, call @collect, which has to pass on the probes' hits. Then make it repeat the call
 * if that is wanted.
 */
void repeat_resume(pid_t thread, int status, void (*collect)(void));

#endif
