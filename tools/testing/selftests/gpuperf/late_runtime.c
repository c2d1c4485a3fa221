// SPDX-License-Identifier: GPL-2.0
/*
 * A runtime whose r_brk, like that of ROCr 6.3, is 0 until hsa_init()
 */
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct r_debug _amdgpu_r_debug;

static void _loader_debug_state(void)
{
}

int hsa_init(void)
{
	if (getenv("PAUSE_IN_INIT")) {
		dprintf(STDOUT_FILENO, "paused\n");
		getchar();
	}
	_amdgpu_r_debug.r_version = 10;
	_amdgpu_r_debug.r_brk = (ElfW(Addr))_loader_debug_state;
	return 0;
}

int hsa_executable_freeze(void)
{
	return 0;
}
