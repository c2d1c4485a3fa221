#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317  # the tests are called by name
#
# The stock perf as a user runs it, on four Cortex-A7s under --icount. With the
# argument "rivals", the tests that need CPUs that really run side by side.

# shellcheck source=/dev/null
. shell_tests.sh

pmu=/sys/bus/event_source/devices/armv7_cortex_a7

# Waiting for a file from the host makes the clock leap, so run from memory.
cp /usr/local/bin/armv7_load /usr/bin/sleep .
./sleep 0

one_log_line_gives_the_mode() {
	local mode

	case $(hwctl pmu.irq) in
	ok) mode='interrupt' ;;
	none) mode='timer on CPUs 0-3 (no interrupt is described)' ;;
	dead) mode='timer on CPUs 0-3 (the interrupt does not arrive)' ;;
	shared) mode='timer on CPUs 0-3 (the CPUs share one interrupt)' ;;
	esac
	dmesg -t | grep 'hw perfevents' >out
	[ "$(cat out)" = "hw perfevents: enabled with armv7_cortex_a7 PMU driver, 5 (8000000f)\
 counters available, sampling by $mode" ]
}

every_cpu_counts_twenty_seconds() {
	try perf stat -a -A -e cycles -- ./sleep 20 && awk '
		/^CPU/ { cycles[$1] = $2 }
		/time elapsed/ {
			for (cpu in cycles) {
				error = cycles[cpu] / ($1 * 1e9) - 1
				printf "# %s is off by %.5f%%\n", cpu, error * 100
				good += $1 >= 20 && error > -0.001 && error < 0.001
			}
		}
		END { exit good != 4 }' out
}

perf_record_finds_70_to_30() {
	perf record -q -e cycles:u taskset -c 3 ./armv7_load &&
		try perf report --stdio -F overhead,symbol && ! grep -q '\[k\]' out && awk '
		$3 == "spin" { print "#", $1, $3; good += $1 + 0 > 67 && $1 + 0 < 73 }
		$3 == "spin_elsewhere" { good += $1 + 0 > 27 && $1 + 0 < 33 }
		END { exit good != 2 }' out
}

sysfs_has_what_the_core_has() {
	(cd $pmu && grep . cpus format/* events/*) >out
	grep -qx 'cpus:0-3' out && grep -qx 'format/event:config:0-7' out &&
		grep -qx 'events/exc_return:event=0x0A' out && ! grep -q inst_spec out &&
		[ "$(grep -c ^events/ out)" = 27 ]
}

increment_file_counts_and_checks_its_input() {
	try perf stat -x, -e sw_incr:u -- sh -c "echo 5 >$pmu/increment" && grep -q '^5,' out &&
		! try tee $pmu/increment <<<1001 && grep -q 'out of range' out &&
		! try tee $pmu/increment <<<many && grep -q 'Invalid argument' out
}

stock_driver_stays_for_qualcomm() {
	try ls /sys/bus/platform/drivers/armv7-{,qcom-}pmu &&
		[ "$(readlink -f $pmu/../driver)" = /sys/bus/platform/drivers/armv7-pmu ]
}

reader_survives_perf_stat_coming_and_going() {
	echo 1 >/proc/sys/kernel/perf_user_access
	for _ in 1 2 3 4 5 6 7 8; do
		perf stat -a -e cycles,cpu_cycles -o stat -- ./sleep 0.05
	done | try armv7_user --read && [ "$(cut -d' ' -f1 out)" -ge 6 ]
}

if [ "$1" = rivals ]; then
	run_all reader_survives_perf_stat_coming_and_going
else
	run_all one_log_line_gives_the_mode every_cpu_counts_twenty_seconds \
		perf_record_finds_70_to_30 sysfs_has_what_the_core_has \
		increment_file_counts_and_checks_its_input stock_driver_stays_for_qualcomm
fi
