# SPDX-License-Identifier: GPL-2.0
TOOLS := ../../..

ifeq ($(ARCH),arm64)
SNAPSHOTTERS := brbe_absent brbe_bench brbe_snapshot brbe_system
PROGRAMS := brbe_abi brbe_branches brbe_isolation brbe_kvm $(SNAPSHOTTERS)
SCRIPTS := brbe_tools.sh
endif

override CPPFLAGS += -I$(KSELFTEST) -I$(TOOLS)/guest
vpath link.c $(TOOLS)/guest

include $(TOOLS)/programs.mk

# The harness sets these off.
override CFLAGS += -Wno-sign-compare -Wno-clobbered -Wno-missing-field-initializers

$(BINARIES): $(OUTPUT)/event.o $(OUTPUT)/link.o $(OUTPUT)/system.o $(OUTPUT)/workloads.o
$(OUTPUT)/brbe_kvm: $(OUTPUT)/kvm_guest.o

$(SNAPSHOTTERS:%=$(OUTPUT)/%): $(OUTPUT)/probe.o
$(SNAPSHOTTERS:%=$(OUTPUT)/%): LDLIBS += -lbpf
$(SNAPSHOTTERS:%=$(OUTPUT)/%.o) $(OUTPUT)/probe.o: $(OUTPUT)/probe.skel.h
