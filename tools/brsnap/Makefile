# SPDX-License-Identifier: GPL-2.0
PROGRAMS := brsnap
LDLIBS += -lbpf -ldw

include ../programs.mk

$(OUTPUT)/brsnap: $(OUTPUT)/events.o $(OUTPUT)/symbols.o
$(OUTPUT)/brsnap.o: $(OUTPUT)/brsnap.skel.h
