/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What probe.bpf.c shares with the tests
 */
#ifndef SNAPSHOT_H
#define SNAPSHOT_H

struct snapshot {
	long result;
	long taken, succeeded;
	/* More than any CPU has */
	struct perf_branch_entry entries[80];
};

struct symbol {
	__u64 address;
	char name[32];
};

#endif
