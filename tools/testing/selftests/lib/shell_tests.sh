#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# For tests that are shell functions. Sourcing this moves to an empty folder.

# shellcheck source=/dev/null
. ktap_helpers.sh

cd "$(mktemp -d)" || exit

# Run a command, leaving all that it prints in the file "out".
try() {
	"$@" >out 2>&1
}

# Run the functions that are named, and exit.
run_all() {
	local test

	ktap_print_header
	ktap_set_plan $#
	for test; do
		if "$test"; then
			ktap_test_pass "$test"
		else
			# A failed check adds its reason at the end.
			{ head -n 30 out; tail -n +31 out | tail -n 10; } |
				cut -c 1-200 | sed 's/^/# /'
			ktap_test_fail "$test"
		fi
	done
	ktap_finished
}
