// SPDX-License-Identifier: GPL-2.0
/*
 * Branch snapshots: on request, from system calls, from overflow handlers and
 * on the way out of idle
 */
#include "stress.h"

#ifdef __aarch64__

#include <bpf/bpf.h>

#include "probe.h"

void snapshots_prepare(void)
{
	probe_load();
	probe_attach(probe->progs.exit_64);
	probe_attach(probe->progs.wakeup);
}

int snapshots_handler(void)
{
	return bpf_program__fd(probe->progs.overflow);
}

void snapshot_step(void)
{
	__u64 size = one_in(2) ? below(MAX_RECORDS + 1) * ENTRY_SIZE : below(1500);
	long result = probe_snapshot(size, one_in(20));

	if (result > (long)size || (result > 0 && result % ENTRY_SIZE))
		fault("a snapshot into %llu bytes gave %ld", size, result);
	if (result > 0)
		tally(SNAPSHOTS);
	nap(200);
}

#else

void snapshots_prepare(void)
{
}

int snapshots_handler(void)
{
	return -1;
}

void snapshot_step(void)
{
}

#endif
