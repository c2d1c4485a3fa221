#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Hypercalls that perf stat makes for the nine events of request 0xE0. One line
# each: name, tab, value.

set -e
cd /sys/bus/event_source/devices/hv_gpci/events
events=$(printf 'hv_gpci/%s,partition_id=1/,' partition_hypervisor_queuing_times_*)
events=${events%,}

# calls EVENTS INTERVALS
calls() {
	local before

	before=$(hwctl gpci.calls)
	perf stat -a -e "$1" -I 1000 --interval-count "$2" 2>/dev/null
	echo $(($(hwctl gpci.calls) - before))
}

printf 'Read of nine events in a group: hypercalls\t%d\n' \
	$((($(calls "{$events}" 13) - $(calls "{$events}" 3)) / 10))
printf 'Read of nine events, not grouped: hypercalls\t%d\n' \
	$((($(calls "$events" 13) - $(calls "$events" 3)) / 10))
printf 'perf stat of the group, 3 intervals: hypercalls\t%d\n' "$(calls "{$events}" 3)"
printf 'The same, not grouped: hypercalls\t%d\n' "$(calls "$events" 3)"
