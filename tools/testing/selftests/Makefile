# SPDX-License-Identifier: GPL-2.0
SCRIPTS := run_tests.sh

include ../../programs.mk
