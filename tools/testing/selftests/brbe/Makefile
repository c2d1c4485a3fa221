# SPDX-License-Identifier: GPL-2.0
include ../../../target.mk

ifeq ($(ARCH),arm64)
SNAPSHOTTERS := brbe_absent brbe_bench brbe_snapshot brbe_system
PROGRAMS := brbe_abi brbe_branches brbe_cgroup brbe_events brbe_isolation brbe_kvm \
	    failing_call two_loops $(SNAPSHOTTERS)
SCRIPTS := brbe_tools.sh brsnap_tests.sh
endif

include ../lib/selftests.mk

$(BINARIES): $(OUTPUT)/event.o $(OUTPUT)/workloads.o
$(OUTPUT)/brbe_kvm: $(OUTPUT)/kvm_guest.o

$(SNAPSHOTTERS:%=$(OUTPUT)/%): $(OUTPUT)/probe.o
$(SNAPSHOTTERS:%=$(OUTPUT)/%): LDLIBS += -lbpf
$(SNAPSHOTTERS:%=$(OUTPUT)/%.o) $(OUTPUT)/probe.o: $(OUTPUT)/probe.skel.h
