# SPDX-License-Identifier: GPL-2.0
SCRIPTS := run_tests.sh lib/shell_tests.sh

include ../../programs.mk
