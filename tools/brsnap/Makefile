# SPDX-License-Identifier: GPL-2.0
include ../target.mk

# Of the guests, only arm64 has branch records.
ifeq ($(filter arm powerpc,$(ARCH)),)
PROGRAMS := brsnap
MANUALS := brsnap.8
endif
LDLIBS += -lbpf -ldw

include ../programs.mk

$(OUTPUT)/brsnap: $(OUTPUT)/events.o $(OUTPUT)/symbols.o
$(OUTPUT)/brsnap.o: $(OUTPUT)/brsnap.skel.h
