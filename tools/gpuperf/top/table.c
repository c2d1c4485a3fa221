// SPDX-License-Identifier: GPL-2.0
/*
 * Adds up samples, and prints the sums. Names come last on a line, so that any script and any
 * length leave the columns straight.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "alloc.h"
#include "cgroups.h"
#include "lib/text.h"
#include "table.h"
#include "tasks/tasks.h"

struct row {
	pid_t pid;
	char *name;
	uint64_t weight;
	struct rows kernels;
};

double share(uint64_t part, uint64_t whole)
{
	/* The two are read some microseconds apart. */
	return whole ? 100.0 * MIN(part, whole) / whole : 0;
}

/* A new row has no name yet. */
static struct row *add_to_row(struct rows *rows, uint64_t key, uint64_t weight)
{
	struct row *row = item_for(&rows->by_key, key, sizeof(*row));

	if (!row->name)
		*APPEND(rows->all, rows->count) = row;
	row->weight += weight;
	return row;
}

static char *process_name(pid_t pid)
{
	if (pid <= 0)
		return format(pid ? "[unknown]" : "[outside this pid namespace]");
	return tasks_name(pid) ?: format("[exited]");
}

void table_add(struct table *table, pid_t pid, uint64_t cgroup, const struct kernel *kernel,
	       uint64_t weight)
{
	struct row *row = add_to_row(&table->rows, table->cgroups ? cgroup : (uint32_t)pid, weight);

	table->samples++;
	if (!row->name) {
		row->pid = pid;
		row->name = printable(table->cgroups ? cgroup_path(cgroup) : process_name(pid));
	}
	row = add_to_row(&row->kernels, (uintptr_t)kernel, weight);
	if (!row->name)
		row->name = demangled(kernel ? kernel->name : "[unknown]");
}

static int compare_rows(const void *one, const void *other)
{
	const struct row *a = *(void **)one, *b = *(void **)other;

	return COMPARE(b->weight, a->weight) ?: strcmp(a->name, b->name) ?: COMPARE(a->pid, b->pid);
}

void table_print(struct table *table, FILE *out, uint64_t whole, size_t kernels)
{
	const char *heading = table->cgroups ? "  SHARE  CGROUP" : "  SHARE      PID  COMMAND";

	fprintf(out, "%s\n", heading);
	SORT(table->rows.all, table->rows.count, compare_rows);
	for (size_t i = 0; i < table->rows.count; i++) {
		struct row *row = table->rows.all[i];
		int indent = fprintf(out, "%6.1f%% ", share(row->weight, whole));

		if (!table->cgroups)
			indent += fprintf(out, "%8d ", row->pid);
		fprintf(out, " %s\n", row->name);

		SORT(row->kernels.all, row->kernels.count, compare_rows);
		for (size_t k = 0; k < MIN(kernels, row->kernels.count); k++)
			fprintf(out, "%*s | %5.1f%%  %s\n", indent, "",
				share(row->kernels.all[k]->weight, row->weight),
				row->kernels.all[k]->name);
	}
}

static void free_rows(struct rows *rows)
{
	for (size_t i = 0; i < rows->count; i++) {
		free_rows(&rows->all[i]->kernels);
		free(rows->all[i]->name);
		free(rows->all[i]);
	}
	free(rows->all);
	map_free(rows->by_key);
}

void table_free(struct table *table)
{
	free_rows(&table->rows);
}
