# SPDX-License-Identifier: GPL-2.0
include ../../../target.mk

ifneq ($(filter arm64 x86_64,$(ARCH)),)
PROGRAMS := pc_abi pc_bench pc_device pc_life pc_sample pc_sleep
endif

include ../lib/selftests.mk

$(BINARIES): $(OUTPUT)/common.o $(OUTPUT)/gpu.o $(OUTPUT)/module.o
