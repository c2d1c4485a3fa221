#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317  # the tests are called by name
#
# The stock perf, as a user runs it. With the argument "absent", that and brsnap on a CPU
# without BRBE; any other arguments name the tests.

# shellcheck source=/dev/null
. shell_tests.sh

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

# Two loops of a million turns, one of which has 20 times the instructions of the other
sampling_on_branches_weighs_loops_alike() {
	local event

	for event in branches r0c r811f; do
		perf record -q -j any,u -e $event:u -c 5003 two_loops &&
			try perf report --stdio -q -n --sort symbol_from &&
			awk '/brief/ { a = $2 } /lengthy/ { b = $2 }
			     END { exit !(a > 10000 && a < 1.03 * b && b < 1.03 * a) }' out || return
	done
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
	       perf_counts_and_records_a_cgroup)
fi

run_all "${tests[@]}"
