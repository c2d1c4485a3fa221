# SPDX-License-Identifier: GPL-2.0
include ../../../target.mk

ifneq ($(filter arm64 x86_64,$(ARCH)),)
PROGRAMS := announce
SCRIPTS := $(wildcard *.sh)
DATA := handmade.hsaco
LIBRARIES := liblate.so liblate-stripped.so
endif
PACKAGE := gpuperf-tests

include ../../../programs.mk

$(OUTPUT)/handmade.hsaco: handmade.s $(MAKEFILE_LIST)
	$(CLANG) -target amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -c -o $@.o $<
	$(LLD) -shared -o $@ $@.o

$(LIBRARY_FILES): $(OUTPUT)/late_runtime.pic.o
$(OUTPUT)/liblate-stripped.so: override LDFLAGS += -s
