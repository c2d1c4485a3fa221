/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One GPU's table: a row for each process or cgroup, with its kernels below
 */
#ifndef GPUPERF_TABLE_H
#define GPUPERF_TABLE_H

#include <stdio.h>
#include <sys/types.h>

#include "kernels.h"

struct rows {
	struct row **all;
	size_t count;
	void *by_key;
};

struct table {
	/* Its rows are cgroups. */
	bool cgroups;
	uint64_t samples;
	struct rows rows;
};

/* Return a percentage. */
double share(uint64_t part, uint64_t whole);
void table_add(struct table *table, pid_t pid, uint64_t cgroup, const struct kernel *kernel,
	       uint64_t weight);
/* Print each row's share of @whole, and its hottest @kernels with their shares of the row. */
void table_print(struct table *table, FILE *out, uint64_t whole, size_t kernels);
void table_free(struct table *table);

#endif
