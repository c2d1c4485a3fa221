# SPDX-License-Identifier: GPL-2.0
include ../../../target.mk

ifeq ($(ARCH),arm)
PROGRAMS := armv7_abi armv7_bench armv7_board armv7_cgroup armv7_count armv7_describe \
	    armv7_header armv7_load armv7_sample armv7_system armv7_tasks armv7_user
SCRIPTS := armv7_tools.sh
endif

include ../lib/selftests.mk

$(BINARIES): $(OUTPUT)/common.o $(OUTPUT)/workloads.o
