# SPDX-License-Identifier: GPL-2.0
#
# As programs.mk, for a driver's folder of selftests

TOOLS := $(TOP)/tools

override CPPFLAGS += -I$(KSELFTEST) -I$(TOOLS)/testing/selftests/lib -I$(TOOLS)/guest -I$(TOOLS)/include
# So that __u64 is printed alike on every machine
override CPPFLAGS += -D__SANE_USERSPACE_TYPES__
vpath %.c $(TOOLS)/testing/selftests/lib $(TOOLS)/guest

include $(TOOLS)/programs.mk

$(if $(PROGRAMS),$(NEED_KSELFTEST))

# The harness sets these off.
override CFLAGS += -Wno-sign-compare -Wno-clobbered -Wno-missing-field-initializers \
		   -Wno-pointer-to-int-cast

$(BINARIES): $(OUTPUT)/link.o $(OUTPUT)/perf.o $(OUTPUT)/system.o
