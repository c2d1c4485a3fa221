// SPDX-License-Identifier: GPL-2.0
//
// Kernels as people write them: without sizes, with plain labels, and without a build id
	.text
	.irp name, first, _Z6secondPf
	.globl \name
	.protected \name
	.p2align 8
	.type \name,@function
\name:
	.fill 16, 4, 0xbf800000
loop_of_\name:
	.fill 100, 4, 0xbf800000
	s_cbranch_scc0 loop_of_\name
	.globl tail_of_\name
tail_of_\name:
	.fill 10, 4, 0xbf800000
	s_endpgm
	.endr
