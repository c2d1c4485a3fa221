// SPDX-License-Identifier: GPL-2.0
/*
 * Spends 70% of its instructions in spin() and 30% in spin_elsewhere(), in
 * bursts of varying length so that no sampler can fall into step with it.
 */
#include <stdlib.h>

#include "common.h"

int main(void)
{
	for (int i = 0; i < 400; i++) {
		int length = 50 + rand() % 400;

		spin(7 * length);
		spin_elsewhere(3 * length);
	}
	return 0;
}
