/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMUKIT_RIGHTS_H
#define PMUKIT_RIGHTS_H

/* For a message. Above 2, which is Debian's default, its kernels ignore CAP_PERFMON. */
#define NEEDS_PERFMON	"needs root, or CAP_PERFMON with kernel.perf_event_paranoid at most 2"

#endif
