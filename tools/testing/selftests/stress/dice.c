// SPDX-License-Identifier: GPL-2.0
/*
 * Random choices that follow from a seed
 */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "stress.h"

unsigned int tempo = 1;

void dice_seed(__u64 seed)
{
	srandom(seed ^ seed >> 32);
}

__u64 dice(void)
{
	__u64 number = 0;

	for (int i = 0; i < 3; i++)
		number = number << 31 ^ random();
	return number;
}

unsigned int below(unsigned int limit)
{
	return random() % limit;
}

bool one_in(unsigned int tries)
{
	return !below(tries);
}

__u64 odd_number(void)
{
	switch (below(4)) {
	case 0:
		return below(20);
	case 1:
		return -(__u64)below(3);
	case 2:
		return dice() >> below(64);
	default:
		return (1ULL << below(64)) + below(3) - 1;
	}
}

const char *some_file(const char *pattern)
{
	static char name[PATH_MAX];
	glob_t found;

	if (glob(pattern, GLOB_BRACE, NULL, &found))
		return NULL;
	snprintf(name, sizeof(name), "%s", found.gl_pathv[below(found.gl_pathc)]);
	globfree(&found);
	return name;
}

void nap(unsigned int most_ms)
{
	usleep(below(1000 * most_ms) / tempo);
}
