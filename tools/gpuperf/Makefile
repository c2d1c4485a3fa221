# SPDX-License-Identifier: GPL-2.0
include ../target.mk

# The armv7 and ppc64le guests have no GPUs.
ifeq ($(filter arm powerpc,$(ARCH)),)
PROGRAMS := gpuperf
MANUALS := gpuperf.1
endif
LDLIBS += -lbpf -lelf
NEEDS_HEADERS = bpf/libbpf.h=libbpf-dev gelf.h=libelf-dev
NEEDS_COMMANDS = $(CLANG)=clang $(BPFTOOL)=bpftool

# Each folder calls only those before it. Objects share one folder, so names must be unique.
FOLDERS := lib perfdata tasks objects record timeline
SOURCES := $(filter-out %.bpf.c,$(wildcard $(FOLDERS:=/*.c))) ../common/hotplug.c
override CPPFLAGS += -I.
vpath %.c $(FOLDERS) ../common

include ../programs.mk

$(OUTPUT)/gpuperf: $(patsubst %.c,$(OUTPUT)/%.o,$(notdir $(SOURCES)))
$(OUTPUT)/uprobe.o: $(OUTPUT)/uprobe.skel.h
