// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the GPU PMUs' files in sysfs
 */
#include "alloc.h"
#include "pmus.h"
#include "text.h"

long pmu_number(const char *prefix, int gpu, const char *file)
{
	return read_number(format(PMUS "%s%d/%s", prefix, gpu, file));
}

int pmu_count(const char *prefix)
{
	int count = 0;

	while (pmu_number(prefix, count, "type") >= 0)
		count++;
	return count;
}
