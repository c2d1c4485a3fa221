# SPDX-License-Identifier: GPL-2.0
include ../target.mk

# Of the guests, only arm64 has GPUs.
ifeq ($(filter arm powerpc,$(ARCH)),)
PROGRAMS := gpuperf
MANUALS := gpuperf.1
endif
LDLIBS += -lbpf -lelf
override CPPFLAGS += -I../common
vpath %.c ../common

include ../programs.mk

COMMON := perfdata replace util
RECORD := child family health hotplug objects perfdata_write process record runtime store tasks \
	  uri watch
TIMELINE := timeline timeline_draw trace tracepoint

$(OUTPUT)/gpuperf: $(patsubst %,$(OUTPUT)/%.o,$(COMMON) $(RECORD) $(TIMELINE))
$(OUTPUT)/watch.o: $(OUTPUT)/hook.skel.h
