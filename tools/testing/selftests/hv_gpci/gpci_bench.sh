#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Hypercalls that perf stat makes for the events of request 0xE0, and its time with many. One
# line each: name, tab, value.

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

# Print the list of the first $1 events of the first $2 partitions.
many() {
	local names=(partition_hypervisor_queuing_times_*) id name

	for id in $(seq "$2"); do
		for name in "${names[@]:0:$1}"; do
			echo "-ehv_gpci/$name,partition_id=$id/"
		done
	done
}

# Print the milliseconds that perf stat takes with some arguments.
duration() {
	local start=${EPOCHREALTIME/./}

	perf stat -a -o /dev/null "$@"
	echo $(((${EPOCHREALTIME/./} - start) / 1000))
}

ulimit -n 10000
hwctl gpci.partitions=1024
events=$(many 1 500 | cut -c 3- | paste -s -d ,)
printf 'Read of one field of 500 partitions: hypercalls\t%d\n' \
	$((($(calls "$events" 5) - $(calls "$events" 3)) / 2))

mapfile -t list < <(many 3 1000)
perf stat -a -x ' ' -o /tmp/intervals "${list[@]}" -I 1000 --interval-count 4
printf 'Three fields of 1,000 partitions: ms an interval\t%d\n' \
	"$(awk '/hv_gpci/ { if (!first) first = $1; last = $1 } END { print int((last - first) * 333.33) }' \
	   /tmp/intervals)"

for partitions in 100 1024; do
	mapfile -t list < <(many 4 $partitions)
	printf 'perf stat of %d events: ms\t%d\n' ${#list[@]} "$(duration "${list[@]}" true)"
done

# The perf core's own time grows with the square of the number of events, of any PMU.
mapfile -t list < <(yes -- -efaults | head -n 4096)
printf 'perf stat of 4096 software events: ms\t%d\n' "$(duration "${list[@]}" true)"
