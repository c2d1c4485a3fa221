# SPDX-License-Identifier: GPL-2.0
include ../../target.mk

$(NEED_KSELFTEST)
SCRIPTS := $(OUTPUT)/pmukit-report from_memory.sh run_tests.sh shuffle.sh survey.sh lib/shell_tests.sh \
	   $(KSELFTEST)/kselftest/ktap_helpers.sh

include ../../programs.mk

all: $(OUTPUT)/pmukit-report

$(OUTPUT)/pmukit-report: pmukit-report $(TOP)/tools/common/version.h
	sed "s/@VERSION@/$$(cut -sd'"' -f2 $(lastword $^))/" $< >$@
