// SPDX-License-Identifier: GPL-2.0
/*
 * Read or change a property of the emulated hardware. The host knows the keys,
 * so this only carries the arguments there and the answer back.
 */
#include <stdio.h>

#include "link.h"

int main(int argc, char **argv)
{
	return fputs(link_hwctl(argv + 1), stdout) == EOF || fflush(stdout);
}
