# SPDX-License-Identifier: GPL-2.0
include ../../target.mk

$(NEED_KSELFTEST)
SCRIPTS := pmukit-report run_tests.sh survey.sh lib/shell_tests.sh \
	   $(KSELFTEST)/kselftest/ktap_helpers.sh

include ../../programs.mk
