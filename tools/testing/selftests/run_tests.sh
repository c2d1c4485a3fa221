#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Run several test commands in one guest. The word "kunit" stands for the
# results of our KUnit suites, which ran at boot if kunit.enable=1 was given.

status=0
for command; do
	if [ "$command" = kunit ]; then
		cat /sys/kernel/debug/kunit/*/results
	else
		sh -c "$command"
	fi || status=1
done
exit $status
