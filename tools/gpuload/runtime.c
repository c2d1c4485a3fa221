// SPDX-License-Identifier: GPL-2.0
/*
 * A library that tells debuggers of code objects by the ROCm runtime's protocol,
 * and does nothing else
 *
 * The protocol is the dynamic linker's, of <link.h>, in a structure of its own:
 * the function at r_brk is called before a change to the list, and after it.
 */
#include <stddef.h>

#include "runtime.h"

/* This is the layout and the initial state in ROCr 6.1. */
#define PROTOCOL_VERSION 9

static void breakpoint(void)
{
}

struct r_debug _amdgpu_r_debug = {
	.r_version = PROTOCOL_VERSION,
	.r_brk = (ElfW(Addr))breakpoint,
};

static void enter_state(int state)
{
	_amdgpu_r_debug.r_state = state;
	((void (*)(void))_amdgpu_r_debug.r_brk)();
}

void gpuload_announce(struct link_map *object)
{
	struct link_map **link = &_amdgpu_r_debug.r_map;

	object->l_prev = NULL;
	object->l_next = NULL;
	enter_state(RT_ADD);
	for (; *link; link = &(*link)->l_next)
		object->l_prev = *link;
	*link = object;
	enter_state(RT_CONSISTENT);
}

void gpuload_withdraw(struct link_map *object)
{
	enter_state(RT_DELETE);
	*(object->l_prev ? &object->l_prev->l_next : &_amdgpu_r_debug.r_map) = object->l_next;
	if (object->l_next)
		object->l_next->l_prev = object->l_prev;
	enter_state(RT_CONSISTENT);
}
