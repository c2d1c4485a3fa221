# SPDX-License-Identifier: GPL-2.0
include ../target.mk

# The armv7 and ppc64le guests have no GPUs.
ifeq ($(filter arm powerpc,$(ARCH)),)
PROGRAMS := gpuperf
MANUALS := gpuperf.1
endif
LDLIBS += -lbpf -lelf -liberty -ltraceevent -lzstd -pthread
NEEDS_HEADERS = bpf/libbpf.h=libbpf-dev gelf.h=libelf-dev \
		libiberty/demangle.h=libiberty-dev traceevent/event-parse.h=libtraceevent-dev \
		uthash.h=uthash-dev xxhash.h=libxxhash-dev zstd.h=libzstd-dev
NEEDS_COMMANDS = $(CLANG)=clang $(BPFTOOL)=bpftool

# Each folder calls only those before it. Objects share one folder, so names must be unique.
FOLDERS := lib code perfdata profile tasks objects record timeline top
SOURCES := $(filter-out %.bpf.c,$(wildcard $(FOLDERS:=/*.c))) \
	   $(patsubst %,../common/%.c,alloc hotplug kernels number)
override CPPFLAGS += -I.
vpath %.c $(FOLDERS) ../common

include ../programs.mk

$(OUTPUT)/gpuperf: $(patsubst %.c,$(OUTPUT)/%.o,$(notdir $(SOURCES)))
$(OUTPUT)/uprobe.o: $(OUTPUT)/uprobe.skel.h
