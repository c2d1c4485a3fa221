# SPDX-License-Identifier: GPL-2.0
include ../target.mk

# Of the guests, only arm64 has branch records.
ifeq ($(filter arm powerpc,$(ARCH)),)
PROGRAMS := brsnap
MANUALS := brsnap.8
endif
LDLIBS += -lbpf -ldw
NEEDS_HEADERS = bpf/libbpf.h=libbpf-dev elfutils/libdwfl.h=libdw-dev
NEEDS_COMMANDS = $(CLANG)=clang $(BPFTOOL)=bpftool
vpath %.c ../common

include ../programs.mk

$(OUTPUT)/brsnap: $(patsubst %,$(OUTPUT)/%.o,command events hotplug symbols)
$(OUTPUT)/brsnap.o: $(OUTPUT)/brsnap.skel.h
