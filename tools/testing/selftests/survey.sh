#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317  # the tests are called by name
#
# What has to hold on any hardware, whatever it is doing, seen through the stock
# perf. The counts are printed too, for whoever knows what they should be.

# shellcheck source=/dev/null
. shell_tests.sh

devices=/sys/bus/event_source/devices

# Print perf's names for the events of the PMUs that match, with unit 0 or 1 where one is needed.
events_of() {
	local file term

	for file in $(compgen -G "$devices/$1/events/*" | sort); do
		[[ ${file##*/} = *.* ]] && continue
		term=$(grep -Eo ',[a-z_]+=\?' "$file" | sed '/part_id/s/?/1/; s/?/0/' | tr -d '\n')
		file=${file#"$devices"/}
		echo "${file/\/events/}$term/"
	done
}

# No count of the PMUs $1 is absurd, and some count matches $2. A hypervisor may refuse any
# request, and most events can rightly be 0, so not all have to.
counts_are_sane() {
	local event counted=0

	for event in $(events_of "$1"); do
		try perf stat -a -x' ' -e "$event" sleep 0.1
		sed 's/^/# /' out
		! grep -Eq '^[0-9]{19}' out || return
		grep -Eq "^$2" out && counted=$((counted + 1))
	done
	[ $counted != 0 ]
}

armv7_events_count() { counts_are_sane 'armv7_*' '[1-9]'; }
hv_gpci_events_count() { counts_are_sane hv_gpci '[1-9]'; }
gpu_pc_events_count() { counts_are_sane 'gpu_pc_*' '[1-9]'; }
# An idle GPU makes no switches.
gpu_ctxsw_events_open() { counts_are_sane 'gpu_ctxsw_*' '[0-9]'; }

# shellcheck disable=SC2016  # the child expands this
busy='i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done'

armv7_samples_on_every_cpu() {
	local cpu cpus

	mapfile -t cpus < <(sed -n 's/^processor.*: //p' /proc/cpuinfo)
	for cpu in "${cpus[@]}"; do
		try perf record -e cycles -c 1000000 -a -- taskset -c "$cpu" sh -c "$busy" &&
			try perf script -F cpu,comm && grep -Eq "sh +\[0*$cpu\]" out || return
	done
}

brbe_branches_are_the_users_own() {
	try perf record -j any,u -e cycles:u -c 1000000 -- sh -c "$busy" &&
		try perf script -F brstack && grep -q '0x.*/0x' out &&
		! grep -Eq '0xff[0-9a-f]{14}/' out
}

gpu_ctxsw_ring_makes_sense() {
	try perf stat -a -e "$(events_of 'gpu_ctxsw_*' | grep /switches/ | paste -sd,)" -- \
		sh -c "sleep 2; cat $devices/gpu_ctxsw_*/state"
	grep -Eq '^(tracing|asleep)$' out && ! grep -Eq '^(broken|silent)$' out
}

gpu_pc_probes_are_made() {
	try perf stat -a -x' ' -e "$(events_of 'gpu_pc_*' | grep -E '/(samples|empty)/' |
				     paste -sd,)" sleep 2 && grep -q '^[1-9]' out
}

# A wave says in which compute unit it is, and that has to be the one that was selected.
gpu_pc_probes_reach_their_units() {
	try grep -H '' "$devices"/gpu_pc_*/wave_read/misdirected && ! grep -qv ':0$' out
}

tests=()
when() {
	compgen -G "$devices/$1" >/dev/null && tests+=("${@:2}")
}

when '*/caps/branches' brbe_branches_are_the_users_own
when 'armv7_*/increment' armv7_events_count armv7_samples_on_every_cpu
when hv_gpci/format/level hv_gpci_events_count
when 'gpu_ctxsw_*' gpu_ctxsw_events_open gpu_ctxsw_ring_makes_sense
when 'gpu_pc_*' gpu_pc_events_count gpu_pc_probes_are_made gpu_pc_probes_reach_their_units

run_all "${tests[@]}"
