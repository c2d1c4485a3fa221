/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPROBE_H
#define KPROBE_H

#include <bpf/libbpf.h>

/*
 * Run a program at a kernel address, or at the return of the function that starts there,
 * until brsnap exits. Return NULL, or why that cannot be done.
 */
const char *kprobe_attach(const struct bpf_program *program, __u64 address, bool at_return,
			  __u64 cookie);

#endif
