# SPDX-License-Identifier: GPL-2.0
obj-y += control.o
obj-y += filter.o read.o record.o sample.o
obj-y += snapshot.o
obj-$(CONFIG_ARM64_BRBE_KUNIT_TEST) += tests/
# A snapshot is taken from tracing programs, which must not be attached to record.o.
CFLAGS_REMOVE_record.o = $(CC_FLAGS_FTRACE)
