#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317  # the tests are called by name
# shellcheck disable=SC2016  # awk expands these
#
# gpuperf top, and perf's view of cgroups, on jobs whose shares the workloads set

. gpuperf_helpers.sh

# With --icount, waiting for a file from the host would spoil a table.
gpuperf top -b -n 1 -d 0.1 >/dev/null
perf stat -a -e gpu_ctxsw_0/lost/ gpuload switch --switches 2 >/dev/null 2>&1
cp "$(command -v gpuload)" 日本語

# Leave in "rows" the rows of the PMU $1 in the last table of "out".
rows_of() {
	awk -v pmu="$1:" '/^gpuperf top/ { rows = "" } /^gpu_/ { here = $1 == pmu }
			  here && /^ .*%/ { rows = rows $0 "\n" } END { printf "%s", rows }' out >rows
}

# The rows are those given, in any order, as NAME=SHARE: the last and the first number of each.
has_rows() {
	awk -v wanted="$*" '{ got[$NF] = ($1 == "|" ? $2 : $1) + 0 }
		END {
			count = split(wanted, pairs)
			for (i = 1; i <= count; i++) {
				split(pairs[i], pair, "=")
				if (!(pair[1] in got) || (got[pair[1]] - pair[2])^2 >= 9)
					exit 1
			}
			exit count != NR
		}' rows
}

# Run a test beside jobs in the cgroups a/1 and b. The test device gives waves to 90% of the slots.
beside_jobs() {
	local jobs=() ok

	in_cgroup a/1 gpuload shader algebra.hsaco matmul=70 reduce=30 --seconds 1000 &
	jobs+=($!)
	in_cgroup b ./日本語 shader --runtime $emulated --in-memory image.hsaco blur=1 --seconds 1000 &
	jobs+=($!)
	in_cgroup b gpuload switch --contexts 4 --switches 1000000 >/dev/null &
	jobs+=($!)
	sleep 1
	"$@"
	ok=$?
	stop "${jobs[@]}"
	while pgrep -r RSD gpuload >/dev/null; do
		sleep 0.1
	done
	return $ok
}

processes_and_kernels() {
	LC_ALL=C try gpuperf top --batch -n 2 && [ "$(grep -c '^gpuperf top' out)" = 2 ] &&
		! grep -q incomplete out &&
		rows_of gpu_ctxsw_0 && has_rows gpuload-{0..3}=25 &&
		rows_of gpu_pc_0 && has_rows gpuload=45 matmul=70 reduce=30 日本語=45 blur=100
}

top_finds_processes_and_kernels() {
	beside_jobs processes_and_kernels
}

cgroups() {
	try gpuperf top -b -n 1 --cgroups -k 1 && rows_of gpu_ctxsw_0 && has_rows /b=100 &&
		rows_of gpu_pc_0 && has_rows /a/1=45 matmul=70 /b=45 blur=100
}

top_groups_by_cgroup() {
	beside_jobs cgroups
}

perf_sorts() {
	record -a --all-cgroups sleep 1 && report cgroup && shares_are 1 2 /a/1=50 /b=50 &&
		try perf record -o data -a --all-cgroups -e gpu_ctxsw_0/switches/ sleep 0.2 &&
		shows cgroup /b
}

perf_report_sorts_by_cgroup() {
	beside_jobs perf_sorts
}

# Print the counts of the event $1 in all, in the cgroup a, and in b.
counts_of() {
	perf stat -a -x ' ' -e "$1/,$1,cgroup=$(stat -c %i /sys/fs/cgroup/a)/" \
		-e "$1,cgroup=$(stat -c %i /sys/fs/cgroup/b)/" "${@:2}" 2>&1 | tee -a out |
		awk '{ printf "%s ", $1 } END { print "" }'
}

narrowed() {
	: >out
	counts_of gpu_pc_0/samples sleep 1 |
		awk '{ exit ($2 / $1 - 0.5)^2 > 0.0004 || (($2 + $3) / $1 - 1)^2 > 0.0001 }' &&
		counts_of gpu_ctxsw_0/switches sleep 1 | awk '{ exit $1 < 990 || $2 || ($3 - $1)^2 > 4 }'
}

counts_are_narrowed_to_a_cgroup_and_those_below() {
	beside_jobs narrowed
}

# One context holds the GPU throughout, so there is no switch to find it by.
with_one_long_slice() {
	local ok

	in_cgroup a/1 gpuload switch --contexts 1 --switches 1000 --rate 1 >/dev/null &
	sleep 0.3
	"$@"
	ok=$?
	stop $!
	return $ok
}

sole_user() {
	try gpuperf top -b -n 1 -d 0.3 -k 0 && rows_of gpu_ctxsw_0 && has_rows gpuload-0=100
}

top_finds_a_process_that_never_switches() {
	with_one_long_slice sole_user
}

moved() {
	: >out
	counts_of gpu_ctxsw_0/residency sh -c 'sleep 0.1; echo $0 >/sys/fs/cgroup/b/cgroup.procs
		sleep 0.3' "$(pgrep -r RSD gpuload-0)" |
		awk '{ exit $2 < 9e7 || $3 < 29e7 || (($2 + $3) / $1 - 1)^2 > 0.0001 }'
}

residency_follows_a_move_between_cgroups() {
	with_one_long_slice moved
}

# The emulated scheduler prints what it gave each process.
residency_adds_up() {
	perf record -o data -a -e gpu_ctxsw_0/residency/ "$@" \
		gpuload switch --contexts 3 --switches 301 --rate 1000 >truth 2>out &&
		perf report -i data --stdio -q -F period,comm -s comm >rows && cat truth rows >>out &&
		awk 'FNR == NR { truth[$1] = $7; next }
		     NF { good += ($1 / truth[$2] - 1)^2 < 0.0001 } END { exit good != 3 }' truth rows
}

residency_samples_add_up() {
	residency_adds_up -c 99991 && residency_adds_up -c 99991 --period && residency_adds_up -F 9973
}

failed_probes_and_a_missing_gpu_are_named() {
	local driver=/sys/bus/pci/drivers/qemu-gpu-pc device

	hwctl pc.junk=100
	try gpuperf top -b -n 1 -d 0.2
	hwctl pc.junk=0
	said 'probes failed' || return

	device=$(basename $driver/0000:*)
	gpuperf top -b -d 0.5 2>&1 | {
		read -r _ && echo "$device" >$driver/unbind
		grep -m 1 'gpu_pc_0: the GPU is gone'
		echo "$device" >$driver/bind
		grep -m 1 'gpu_pc_0: processes have'
	} >out
	[ "$(wc -l <out)" = 2 ]
}

mistakes_are_refused() {
	refused 2 'from 1 to' gpuperf top -n 0 && refused 2 'whole number' gpuperf top -n 1.5 &&
		refused 2 'from 0.1 to' gpuperf top -d nan && refused 2 unexpected gpuperf top 5 &&
		refused 1 CAP_PERFMON setpriv --reuid=65534 gpuperf top -k 0
}

[ $# = 0 ] && set -- top_finds_processes_and_kernels top_groups_by_cgroup \
	perf_report_sorts_by_cgroup counts_are_narrowed_to_a_cgroup_and_those_below \
	top_finds_a_process_that_never_switches residency_follows_a_move_between_cgroups \
	residency_samples_add_up failed_probes_and_a_missing_gpu_are_named mistakes_are_refused
run_all "$@"
