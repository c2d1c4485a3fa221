# SPDX-License-Identifier: GPL-2.0
include ../target.mk

# Of the guests, only arm64 has branch records.
ifeq ($(filter arm powerpc,$(ARCH)),)
PROGRAMS := brsnap
MANUALS := brsnap.8
endif
LDLIBS += -lbpf -ldw
NEEDS_HEADERS = bpf/libbpf.h=libbpf-dev elfutils/libdwfl.h=libdw-dev uthash.h=uthash-dev
NEEDS_COMMANDS = $(CLANG)=clang $(BPFTOOL)=bpftool
vpath %.c ../common

include ../programs.mk

$(OUTPUT)/brsnap: $(patsubst %.c,$(OUTPUT)/%.o,$(filter-out %.bpf.c,$(wildcard *.c)) \
						alloc.c hotplug.c number.c)
$(patsubst %,$(OUTPUT)/%.o,brsnap functions probes): $(OUTPUT)/brsnap.skel.h
