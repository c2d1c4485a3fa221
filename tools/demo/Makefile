# SPDX-License-Identifier: GPL-2.0
include ../target.mk

PROGRAMS := wordsort

include ../programs.mk

# Calls make a livelier profile than their inlined bodies.
override CFLAGS += -fno-inline -fno-ipa-cp
