# SPDX-License-Identifier: GPL-2.0
include ../../../target.mk

ifneq ($(filter arm64 x86_64,$(ARCH)),)
PROGRAMS := ctxsw_abi ctxsw_bench ctxsw_count ctxsw_faults ctxsw_life ctxsw_sample
SCRIPTS := ctxsw_tools.sh
endif

include ../lib/selftests.mk

$(BINARIES): $(OUTPUT)/common.o $(OUTPUT)/gpu.o $(OUTPUT)/module.o
