/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GPUPERF_RUNTIME_H
#define GPUPERF_RUNTIME_H

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

/* A library with a link map of GPU code objects. Addresses are those of its ELF file. */
struct runtime {
	Elf *elf;
	/* _amdgpu_r_debug */
	uint64_t head;
	/* The function in its r_brk, or 0 if only a running process can tell */
	uint64_t breakpoint;
	/* hsa_init() and hsa_executable_freeze(), or 0 */
	uint64_t init, freeze;
};

/* Return false if the file is not such a library. It must stay open otherwise. */
bool runtime_inspect(struct runtime *runtime, int fd);
/* Return where in the file the code at an address is, or 0 if it is not code. */
uint64_t runtime_file_offset(const struct runtime *runtime, uint64_t address);
/* Given a mapping of its code, find what a process adds to the library's addresses. */
bool runtime_bias(const struct runtime *runtime, uint64_t start, uint64_t end, uint64_t offset,
		  uint64_t *bias);

#endif
