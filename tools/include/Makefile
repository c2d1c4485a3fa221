# SPDX-License-Identifier: GPL-2.0
include ../target.mk

HEADERS := armv7_counter.h

include ../programs.mk
