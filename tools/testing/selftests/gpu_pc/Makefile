# SPDX-License-Identifier: GPL-2.0
include ../../../target.mk

ifeq ($(ARCH),arm64)
PROGRAMS := pc_abi pc_bench pc_life pc_sample pc_trap
endif

include ../lib/selftests.mk

$(BINARIES): $(OUTPUT)/common.o $(OUTPUT)/gpu.o
