#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317  # the tests are called by name
#
# The stock perf as a user runs it. The arguments name the tests; without any,
# those for four Cortex-A7s under --icount run.

# shellcheck source=/dev/null
. shell_tests.sh

pmu=/sys/bus/event_source/devices/armv7_cortex_a7

one_log_line_gives_the_mode() {
	local mode

	case $(hwctl pmu.irq) in
	ok) mode='interrupt' ;;
	none) mode='timer on CPUs 0-3 (no interrupt is described)' ;;
	dead) mode='timer on CPUs 0-3 (the interrupt does not arrive)' ;;
	shared) mode='timer on CPUs 0-3 (the CPUs share one interrupt)' ;;
	first) mode='timer on CPUs 1-3 (no interrupt is described)' ;;
	esac
	dmesg -t | grep 'hw perfevents' >out
	[ "$(cat out)" = "hw perfevents: enabled with armv7_cortex_a7 PMU driver, 5 (8000000f)\
 counters available, sampling by $mode" ]
}

every_cpu_counts_twenty_seconds() {
	try perf stat -a -A -e cycles -- sleep 20 && awk '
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
	perf record -q -e cycles:u taskset -c 3 armv7_load &&
		try perf report --stdio -F overhead,symbol && ! grep -q '\[k\]' out && awk '
		$3 == "spin" { print "#", $1, $3; good += $1 + 0 > 67 && $1 + 0 < 73 }
		$3 == "spin_elsewhere" { good += $1 + 0 > 27 && $1 + 0 < 33 }
		END { exit good != 2 }' out
}

# armv7_load runs 1.0 billion instructions; it runs once in the cgroup and once outside.
perf_counts_and_records_a_cgroup() {
	local both=(sh -c 'armv7_load; echo $$ >/sys/fs/cgroup/job/cgroup.procs; exec armv7_load')

	mkdir /sys/fs/cgroup/job &&
		try perf stat -x, -a -e instructions:u -G job -- "${both[@]}" &&
		awk -F, '{ exit !($1 > 0.95e9 && $1 < 1.05e9 && $4 == "job") }' out &&
		perf record -q -a -e cycles:u -G job -- "${both[@]}" &&
		try perf script -F pid,period && awk '
		{ cycles += $2; pids += !seen[$1]++ }
		END { exit !(pids == 1 && cycles > 0.95e9 && cycles < 1.05e9) }' out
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

pmu_keeps_the_stock_drivers_place_in_sysfs() {
	try ls /sys/bus/platform/drivers/armv7-{,qcom-}pmu &&
		[ "$(readlink -f $pmu/../driver)" = /sys/bus/platform/drivers/armv7-pmu ]
}

# Record short commands, and print each one's share of the samples and the cycles in all.
profile_short_commands() {
	perf record -q --no-bpf-event -N -B -e cycles:u "$@" -- ./commands &&
		perf script -F comm,period | awk '
		$1 ~ /^(ls|sed|grep|commands)$/ { cycles[$1] += $2; all += $2 }
		END { for (name in cycles) print name, 100 * cycles[name] / all, all }' | sort
}

# It needs one CPU, whose interrupt works until this test mutes it.
timer_agrees_with_the_interrupt() {
	local ways=('-c 100000' '-a -c 100000' '-F 10000') way counted

	cat >commands <<-EOF
		#!/bin/dash
		for i in $(seq -s' ' 25); do
			ls / >/dev/null; sed 1q /etc/passwd | grep -q x
		done
	EOF
	chmod +x commands
	./commands
	counted=$(perf stat -x, -e cycles:u ./commands 2>&1 | cut -d, -f1)
	# shellcheck disable=SC2086  # each way is several arguments
	for way in "${ways[@]}"; do profile_short_commands $way; done >interrupt
	hwctl pmu.muted=on
	perf record -q -e cycles armv7_load
	dmesg | grep -q 'sampling by timer' || return
	# shellcheck disable=SC2086
	for way in "${ways[@]}"; do profile_short_commands $way; done >timer
	paste interrupt timer >out
	awk -v counted="$counted" '
		{
			printf "# %s has %.1f%% for %.1f%%, of %.0f%% of the cycles\n",
				$1, $5, $2, 100 * $6 / counted
			good += $1 == $4 && ($5 - $2) ^ 2 < 25 && $6 > 0.85 * counted
		}
		END { exit good != 12 }' out
}

# It needs CPUs that really run side by side.
reader_survives_perf_stat_coming_and_going() {
	echo 1 >/proc/sys/kernel/perf_user_access
	for _ in 1 2 3 4 5 6 7 8; do
		perf stat -a -e cycles,cpu_cycles -o stat -- sleep 0.05
	done | try armv7_user --read && [ "$(cut -d' ' -f1 out)" -ge 6 ]
}

[ $# != 0 ] || set -- one_log_line_gives_the_mode every_cpu_counts_twenty_seconds \
	perf_record_finds_70_to_30 sysfs_has_what_the_core_has \
	increment_file_counts_and_checks_its_input pmu_keeps_the_stock_drivers_place_in_sysfs
run_all "$@"
