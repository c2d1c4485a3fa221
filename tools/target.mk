# SPDX-License-Identifier: GPL-2.0
#
# What the programs are built for, and where. The paths are relative, so that the
# checkout's own may hold any character.

TOP := $(dir $(lastword $(MAKEFILE_LIST)))..

TRIPLET := $(shell $(CC) -dumpmachine)
# The kernel's name for it
ARCH ?= $(shell echo $(TRIPLET) | sed -E 's/-.*//; s/^arm.*/arm/; s/^aarch64.*/arm64/; \
					  s/^(powerpc|ppc).*/powerpc/')
OUTPUT ?= $(TOP)/build/$(TRIPLET)/$(shell realpath --relative-to=$(TOP) .)
OUTPUT := $(OUTPUT)

# No distribution packages the selftests' harness, so our tarball has a copy.
KSELFTEST ?= $(TOP)/kselftest
NEED_KSELFTEST = $(if $(wildcard $(KSELFTEST)/kselftest_harness.h)$(filter uninstall,$(MAKECMDGOALS)),, \
	$(error $(KSELFTEST) has no kselftest_harness.h: \
	set KSELFTEST=LINUX/tools/testing/selftests))
