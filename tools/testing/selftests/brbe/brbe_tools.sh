#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317  # the tests are called by name
#
# The stock perf, and brsnap, as a user runs them. With the argument "absent",
# on a CPU without BRBE; any other arguments name the tests.

# shellcheck source=/dev/null
. shell_tests.sh

# The trace of one refused BPF_MAP_CREATE
create_map() {
	try brsnap "$@" -- bpftool map create /sys/fs/bpf/map name map type array value 4 \
		key "$key" entries "$entries"
}

perf_report_names_the_branches() {
	perf record -q -b wordsort >/dev/null &&
		try perf report --stdio -F symbol_from,symbol_to &&
		grep -Eq 'partition +\[\.\] compare' out && grep -Eq 'compare +\[\.\] partition' out
}

perf_record_on_all_cpus() {
	perf record -q -b -a -c 200000 -- sh -c 'taskset 1 wordsort & taskset 2 wordsort; wait' \
		>/dev/null && try perf script -F cpu,brstacksym &&
		grep -q '^\[000\].*partition+.*/compare+' out &&
		grep -q '^\[001\].*partition+.*/compare+' out && grep -q '/ERET/' out
}

perf_counts_and_records_a_cgroup() {
	local both=(sh -c 'wordsort; echo $$ >/sys/fs/cgroup/job/cgroup.procs; echo $$ >pid
			   exec wordsort')

	mkdir /sys/fs/cgroup/{job,empty} &&
		try perf stat -x, -a -e cycles,cycles -G job,empty -- "${both[@]}" &&
		grep -Eq '^[0-9]{6,},,cycles,job,' out && grep -q '^<not counted>,,cycles,empty,' out &&
		perf record -q -b -a -c 200000 -e cycles -G job -- "${both[@]}" >/dev/null &&
		try perf script -F pid,brstacksym && grep -q 'partition+.*/compare+' out &&
		! grep -qv "^ *$(cat pid) " out
}

# Print the branch before the return, if every branch shown is the function's own.
deciding_branch() {
	grep -q '^bpftool\[[0-9]*\]: array_map_alloc_check returned -EINVAL$' out &&
		! grep '^  ' out | grep -Evq '^ +[a-z]+ +array_map_alloc_check\+' &&
		grep -B1 '^  ret .* (its caller)$' out | grep '^  cond'
}

# An interrupt before the snapshot rightly pushes the function out of the buffer.
refusal() {
	for _ in 1 2 3 4; do
		create_map -e array_map_alloc_check
		deciding_branch && return
	done
	return 1
}

brsnap_tells_failed_checks_apart() {
	local key=4 entries=0 no_entries bad_key

	no_entries=$(refusal) || return
	key=8 entries=1
	bad_key=$(refusal) && [ "$bad_key" != "$no_entries" ]
}

brsnap_can_show_errors_only() {
	local key=4 entries=1

	create_map array_map_alloc_check && grep -q 'returned 0$' out && rm /sys/fs/bpf/map &&
		create_map --errors array_map_alloc_check && ! grep -q returned out &&
		grep -q 'saw no error return' out && rm /sys/fs/bpf/map
}

brsnap_watches_only_the_command_and_keeps_its_status() {
	local status

	cp /bin/sh $'odd\ename'
	(while :; do sh -c :; done) &
	try brsnap __arm64_sys_getppid -- ./$'odd\ename' -c 'sleep 0.2; exit 7'
	status=$?
	kill $!
	[ $status = 7 ] && [ "$(grep -c returned out)" = 1 ] && grep -q '^odd?name\[' out
}

brsnap_works_in_a_pid_namespace() {
	try unshare --pid --fork brsnap __arm64_sys_getppid -- sh -c : && grep -q returned out
}

brsnap_stops_at_the_count() {
	(while :; do sh -c :; done) &
	try brsnap -n 2 __arm64_sys_getppid
	kill $!
	[ "$(grep -c returned out)" = 2 ]
}

brsnap_does_not_trace_its_own_search_of_path() {
	PATH=/none:/nor/this:$PATH try brsnap -e __arm64_sys_execve -- true &&
		grep -q 'saw no error return' out
}

brsnap_names_what_it_cannot_see() {
	! try brsnap m_start -- true && grep -q "'m_start' is ambiguous" out &&
		try brsnap array_map_alloc_check -- true && grep -q 'has inlined cannot be seen' out
}

# Succeed at the first return that has branches, on a CPU that was offline at the start.
brsnap_follows_a_cpu_that_comes_online() {
	local online=/sys/devices/system/cpu/cpu1/online

	echo 0 >$online
	try brsnap __arm64_sys_getppid -- sh -c "echo 1 >$online
		for _ in \$(seq 200); do
			grep -A99 '^dash\[' out | grep -q '^  ret' && break
			taskset -c 1 dash -c :
			sleep 0.1
		done" && grep -A99 '^dash\[' out | grep -q '^  ret'
}

brsnap_refuses_bad_arguments() {
	! try brsnap no_such_function && grep -q "no function 'no_such_function'" out &&
		! try brsnap -e kfree && grep -q 'cannot return an error' out &&
		! try brsnap -n 0 kfree && grep -q 'positive number' out &&
		! try brsnap kfree vfree && grep -q '^usage' out &&
		! try setpriv --reuid=65534 brsnap kfree && grep -q 'needs root' out
}

perf_stat_counts() {
	try perf stat -x, -e cycles wordsort && grep -Eq '^[0-9]{6,},,cycles' out
}

perf_record_is_refused() {
	! try perf record -b true && grep -q "doesn't support" out
}

brsnap_explains() {
	! try brsnap kfree && grep -q 'CPU with BRBE' out
}

if [ "$1" = absent ]; then
	tests=(perf_stat_counts perf_record_is_refused brsnap_explains)
elif [ $# != 0 ]; then
	tests=("$@")
else
	tests=(perf_report_names_the_branches perf_record_on_all_cpus
	       perf_counts_and_records_a_cgroup
	       brsnap_tells_failed_checks_apart brsnap_can_show_errors_only
	       brsnap_watches_only_the_command_and_keeps_its_status
	       brsnap_works_in_a_pid_namespace brsnap_stops_at_the_count brsnap_refuses_bad_arguments
	       brsnap_does_not_trace_its_own_search_of_path brsnap_names_what_it_cannot_see
	       brsnap_follows_a_cpu_that_comes_online)
fi

run_all "${tests[@]}"
