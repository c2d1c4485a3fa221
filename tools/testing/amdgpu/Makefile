# SPDX-License-Identifier: GPL-2.0
#
# These need the emulated MI210 and the guests' ROCm, so they are not among the selftests.
include ../../target.mk

ifneq ($(filter arm64 x86_64,$(ARCH)),)
PROGRAMS := amdgpu_life kfd_abi kfd_trap pc_helper rocr_dispatch
SCRIPTS := rocm_tools.sh
endif

override CPPFLAGS += -I../selftests/gpu_pc -I$(TOP)/tools/gpuload
vpath common.c ../selftests/gpu_pc
vpath kfd.c $(TOP)/tools/gpuload

include ../selftests/lib/selftests.mk

$(BINARIES): $(addprefix $(OUTPUT)/,client.o common.o gpu.o kfd.o module.o)
$(BINARIES): LDLIBS += -lhsakmt
$(OUTPUT)/pc_helper: $(OUTPUT)/render.o
$(OUTPUT)/rocr_dispatch: LDLIBS += -lhsa-runtime64
