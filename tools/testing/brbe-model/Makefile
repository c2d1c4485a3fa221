# SPDX-License-Identifier: GPL-2.0
include ../../target.mk

ifeq ($(ARCH),arm64)
PROGRAMS := brbe-model
endif

include ../../programs.mk

# It runs on the bare machine with the MMU off, where all memory is Device memory.
override CFLAGS += -ffreestanding -fno-pie -fno-stack-protector -mgeneral-regs-only \
		   -mstrict-align -mbranch-protection=none
override LDFLAGS += -nostdlib -static -no-pie -Wl,-Ttext-segment=0x40200000

$(BINARIES): $(OUTPUT)/bare.o
