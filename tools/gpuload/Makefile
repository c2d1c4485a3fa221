# SPDX-License-Identifier: GPL-2.0
include ../target.mk

# The armv7 and ppc64le guests have no GPUs.
ifeq ($(filter arm powerpc,$(ARCH)),)
PROGRAMS := gpuload
MANUALS := gpuload.1
LIBRARIES := libhsa-runtime-gpuload.so
DATA := algebra.cl algebra.hsaco image.cl image.hsaco
endif
PACKAGE := gpuload
NEEDS_HEADERS = gelf.h=libelf-dev kfd.h=libhsakmt-dev libdrm/nouveau_drm.h=libdrm-dev
NEEDS_COMMANDS = $(CLANG)=clang $(LLD)=lld

vpath %.c ../common

include ../programs.mk

$(OUTPUT)/gpuload: $(addprefix $(OUTPUT)/,context.o kernels.o kfd.o nouveau.o number.o \
	shader.o shader_kfd.o shader_object.o switch.o)
$(OUTPUT)/gpuload: LDLIBS += -lelf -lhsakmt -ldl -Wl,-rpath,'$$ORIGIN:$$ORIGIN/../lib/gpuload'
$(OUTPUT)/libhsa-runtime-gpuload.so: $(OUTPUT)/runtime.pic.o

$(OUTPUT)/%.gfx90a.o: %.cl $(MAKEFILE_LIST)
	$(CLANG) -target amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -cl-std=CL2.0 -O2 -g \
		-fdebug-compilation-dir=. -Wall -Werror -c -o $@ $<

$(OUTPUT)/%.hsaco: $(OUTPUT)/%.gfx90a.o
	$(LLD) -shared --build-id=sha1 -o $@ $<
