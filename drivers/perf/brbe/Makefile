# SPDX-License-Identifier: GPL-2.0
obj-$(CONFIG_ARM64_BRBE) += arm_brbe.o
arm_brbe-y := filter.o hw.o pmu.o record.o snapshot.o

# A snapshot is taken from tracing programs, which must not be attached to it.
CFLAGS_REMOVE_record.o = $(CC_FLAGS_FTRACE)
