# SPDX-License-Identifier: GPL-2.0
include ../../../target.mk

ifeq ($(ARCH),powerpc)
PROGRAMS := gpci_abi gpci_batch gpci_count
SCRIPTS := gpci_bench.sh gpci_tools.sh
endif

include ../lib/selftests.mk

$(BINARIES): $(OUTPUT)/common.o
