#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The stock perf and ftrace on gpu_ctxsw_0. Arguments name the tests to run.

# shellcheck disable=SC2317  # the tests are called by name
# shellcheck source=/dev/null
. shell_tests.sh

# With --icount, waiting for a file from the host would let the ring overflow.
perf record -o warm.data -a -e sched:sched_switch -- gpuload switch --switches 2 >/dev/null 2>&1
perf stat -a -e gpu_ctxsw_0/lost/ sleep 0 >/dev/null 2>&1

# nouveau turns the engine off after its last context, which leaves a gap in the trace.
power_gaps=0 idle_states='tracing off'
[ -e /dev/qemu-gp10b ] && power_gaps=1 idle_states='asleep asleep'

# value EVENT: a count from the output of perf stat -x
value() {
	awk -F ';' -v name="gpu_ctxsw_0/$1/" '$3 == name { print $1 }' out
}

# near VALUE WANTED PERCENT
near() {
	[ $((($1 - $2) * 100)) -le $(($2 * $3)) ] && [ $((($2 - $1) * 100)) -le $(($2 * $3)) ]
}

perf_stat_counts_every_named_event() {
	local name events=() truth

	for name in /sys/bus/event_source/devices/gpu_ctxsw_0/events/*; do
		[[ $name = *.unit ]] || events+=(-e "gpu_ctxsw_0/${name##*/}/")
	done
	try perf stat -x ';' "${events[@]}" -- \
		gpuload switch --contexts 4 --switches 4002 --rate 10000 || return
	truth=$(awk '/^gpuload-/ { sum += $7 } END { print sum }' out)
	[ "$(value switches)" = 4002 ] && [ "$(value preempt_gfxp)" = 1001 ] &&
		[ "$(value preempt_cilp)" = 1000 ] && [ "$(value preempt_other)" = 0 ] &&
		[ "$(value lost)$(value invalid)$(value resets)" = 000 ] &&
		near "$(value residency)" "$truth" 1 && near "$(value save_time)" $((4002 * 1280)) 1 &&
		[ "$(grep -c '^[0-9]*;ns;' out)" = 4 ]
}

perf_stat_sees_contexts_that_outlive_it() {
	local status

	gpuload switch --contexts 1 --switches 1000 --rate 1 >/dev/null &
	sleep 0.5
	try perf stat -x ';' -a -e gpu_ctxsw_0/residency/ -- sleep 0.2
	status=$?
	kill $!
	wait
	[ $status = 0 ] && near "$(value residency)" "$(cut -d ';' -f 4 out)" 1
}

perf_report_groups_by_process() {
	try perf record -a -e gpu_ctxsw_0/switches/ -- gpuload switch --contexts 3 --switches 302 &&
		try perf report --stdio -F sample,comm &&
		[ "$(awk '/^ / { print $2, $1 }' out | sort | xargs)" = \
		  "gpuload-0 101 gpuload-1 101 gpuload-2 100" ]
}

perf_record_has_to_give_up_no_feature() {
	try perf record -vv -a -k monotonic -e gpu_ctxsw_0/switches/ true && ! grep -q 'switching off' out
}

perf_record_takes_a_period_and_a_tag() {
	try perf record -a -g -c 10 -e gpu_ctxsw_0/switches,tag=0x0b/ -- \
		gpuload switch --contexts 3 --switches 300 &&
		try perf script -G -F comm,period &&
		[ "$(sort out | uniq -c | xargs)" = "10 gpuload-1 10" ]
}

perf_names_late_samples_among_the_cpus_switches() {
	local samples lost

	# Something else has to keep the CPUs switching, or there is nothing to be out of order with.
	(while :; do sleep 0.001; done) &
	try perf stat -x ';' -a -e gpu_ctxsw_0/switches/ -- \
		perf record -a -e gpu_ctxsw_0/switches/ -e sched:sched_switch -- \
		gpuload switch --contexts 4 --switches 100000 --rate 100000
	kill $!
	wait
	switches=$(value switches)
	perf report --stdio -F sample,comm 2>out | sed '/sched:sched_switch/,$d' >rows
	samples=$(awk '/^ / { sum += $1 } END { print sum }' rows)
	lost=$(perf report --stats 2>/dev/null | sed -n '/gpu_ctxsw_0/,/sched_switch/p' |
		awk '/LOST_SAMPLES/ { print $3 }')
	cat rows >>out
	echo "$samples samples and ${lost:=0} lost of $switches" >>out
	[ $((samples + lost)) = "$switches" ] &&
		[ "$(awk '/^ / { print $2 }' rows | sort | xargs)" = "$(echo gpuload-{0..3})" ]
}

# Without --icount, a busy host can hold up the guest until the GPU's ring overflows.
perf_names_and_misses_no_switch() {
	perf_names_late_samples_among_the_cpus_switches && [ "$switches" = 100000 ] && tail -n 1 out | sed 's/^/# /'
}

perf_script_names_the_tag() {
	local line='prev_comm=gpuload-1 prev_pid=[0-9]+ prev_ctx=0x[0-9a-f]+ tag=FE_ACK_GFXP ==> '

	line+='next_comm=gpuload-0 .* residency_ns=99[56]... preempt_ns=153. save_ns=12[78]. '
	line+='restore_ns=9[56]. switch_ns=3(89|90). age=[0-9]+$'
	try perf record -a -e 'gpu_ctxsw:*' -- gpuload switch --switches 20 &&
		try perf script && [ "$(grep -Ec "$line" out)" = 9 ] &&
		[ "$(grep -c 'reason=power' out)" = $power_gaps ] &&
		[ "$(wc -l <out)" = $((21 + power_gaps)) ]
}

ftrace_alone_starts_the_trace() {
	local tracing=/sys/kernel/tracing state=/sys/bus/event_source/devices/gpu_ctxsw_0/state

	echo 1 >$tracing/events/gpu_ctxsw/enable
	hwctl ctxsw.bad-at=5
	gpuload switch --switches 10 >/dev/null
	cat $state >out
	echo 0 >$tracing/events/gpu_ctxsw/enable
	cat $state $tracing/trace >>out
	[ "$(head -n 2 out | xargs)" = "$idle_states" ] &&
		[ "$(grep -c gpu_ctxsw_switch out)" = 10 ] &&
		[ "$(grep -c 'gpu_ctxsw_gap: gpu=0 reason=invalid' out)" = 1 ]
}

gpuload_refuses_bad_numbers() {
	local arguments

	for arguments in '--contexts 0' '--contexts 65' '--rate 10000001' '--switches -1' \
			 '--switches 1x' '--contexts 3 --switches 2' extra; do
		# shellcheck disable=SC2086  # they are to be split
		try gpuload switch $arguments
		[ $? = 2 ] && grep -q '^gpuload: ' out || return
	done
	! try gpuload switch --gpu 7 && grep -q 'qemu-gpu-ctxsw7: No such file' out
}

[ $# = 0 ] && set -- perf_stat_counts_every_named_event perf_stat_sees_contexts_that_outlive_it \
	perf_report_groups_by_process perf_record_has_to_give_up_no_feature \
	perf_record_takes_a_period_and_a_tag \
	perf_names_and_misses_no_switch perf_script_names_the_tag \
	ftrace_alone_starts_the_trace gpuload_refuses_bad_numbers
run_all "$@"
