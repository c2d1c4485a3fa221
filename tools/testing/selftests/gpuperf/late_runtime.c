// SPDX-License-Identifier: GPL-2.0
/*
 * A runtime whose r_brk, like that of ROCr 6.3, is 0 until hsa_init()
 */
#include <link.h>

struct r_debug _amdgpu_r_debug;

static void _loader_debug_state(void)
{
}

int hsa_init(void)
{
	_amdgpu_r_debug.r_version = 10;
	_amdgpu_r_debug.r_brk = (ElfW(Addr))_loader_debug_state;
	return 0;
}
