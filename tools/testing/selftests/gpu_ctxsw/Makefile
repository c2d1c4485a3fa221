# SPDX-License-Identifier: GPL-2.0
include ../../../target.mk

ifneq ($(filter arm64 x86_64,$(ARCH)),)
PROGRAMS := ctxsw_abi ctxsw_bench ctxsw_count ctxsw_faults ctxsw_life ctxsw_nouveau ctxsw_sample \
	    ctxsw_sleep
SCRIPTS := ctxsw_tools.sh
endif

vpath %.c $(TOP)/tools/gpuload
override CPPFLAGS += -I$(TOP)/tools/gpuload

include ../lib/selftests.mk

$(BINARIES): $(patsubst %,$(OUTPUT)/%.o,common context gpu module nouveau)
