# SPDX-License-Identifier: GPL-2.0
include ../target.mk

PROGRAMS := hwctl pmukit-init
SCRIPTS := save-symbols

include ../programs.mk

$(BINARIES): $(OUTPUT)/link.o
$(OUTPUT)/pmukit-init: $(OUTPUT)/module.o $(OUTPUT)/root.o $(OUTPUT)/setup.o
# It runs from the initramfs, where there is nothing else.
$(OUTPUT)/pmukit-init: override LDFLAGS += -static -s
