# SPDX-License-Identifier: GPL-2.0
include ../../../target.mk

PROGRAMS := code_patching pmu_stress

vpath %.c $(TOP)/tools/gpuload
override CPPFLAGS += -I$(TOP)/tools/gpuload

include ../lib/selftests.mk

$(OUTPUT)/pmu_stress: $(patsubst %,$(OUTPUT)/%.o,amdgpu attr client dice failures gpus machine \
	models module ring snapshots)

ifeq ($(ARCH),arm64)
$(OUTPUT)/pmu_stress: $(patsubst %,$(OUTPUT)/%.o,channels context nouveau)
vpath probe.c ../brbe
vpath probe.bpf.c ../brbe
override CPPFLAGS += -I../brbe
$(OUTPUT)/pmu_stress: $(OUTPUT)/probe.o
$(OUTPUT)/pmu_stress: LDLIBS += -lbpf
$(OUTPUT)/snapshots.o $(OUTPUT)/probe.o: $(OUTPUT)/probe.skel.h
endif
