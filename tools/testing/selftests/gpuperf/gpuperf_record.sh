#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317  # the tests are called by name
# shellcheck disable=SC2016  # inner shells and awk expand these
#
# gpuperf record and gpuload shader, judged by the stock perf. The arguments name
# the tests, or one of the sets at the end.

. gpuperf_helpers.sh

# $1 is the event, and $2 the seconds.
weights_come_out() {
	record -e "$1" gpuload shader algebra.hsaco matmul=70 reduce=20 saxpy=10 --seconds "$2" &&
		shows comm,dso,sym "gpuload algebra.hsaco "{matmul,reduce,saxpy} &&
		awk '{ got[$4] = $1; all += $1 }
		     function near(name, weight) { return (100 * got[name] / all - weight)^2 < 4 }
		     END {
			printf "# %d samples: %.2f%% %.2f%% %.2f%%\n", all, 100 * got["matmul"] / all,
			       100 * got["reduce"] / all, 100 * got["saxpy"] / all
			exit !(all >= 20000 && near("matmul", 70) && near("reduce", 20) && near("saxpy", 10))
		     }' rows
}

weights_by_wave_read() {
	weights_come_out gpu_pc_0/samples/ 10
}

# Through amdgpu, kernels of equal weight take turns of a millisecond. Steps at a fixed
# rate would, at one of these intervals, meet the same kernel every time.
alternating_kernels_get_equal_shares() {
	local interval

	for interval in 0 2000 27500; do
		record -e "gpu_pc_0/samples,interval=$interval/" \
			gpuload shader algebra.hsaco matmul=1 saxpy=1 \
			--seconds $((interval == 2000 ? 1 : 15)) && names matmul saxpy &&
			awk '{ got[$2] = $1; all += $1 }
			     END {
				printf "# %d samples: %.2f%%\n", all, 100 * got["saxpy"] / all
				exit (100 * got["saxpy"] / all - 50)^2 >= 4
			     }' rows || return
	done
}

weights_with_junk() {
	local ok

	hwctl pc.junk=20
	weights_come_out gpu_pc_0/samples/ 10
	ok=$?
	hwctl pc.junk=0
	return $ok
}

source_lines_lie_in_their_kernels() {
	record gpuload shader algebra.hsaco matmul=1 saxpy=1 --seconds 0.3 && report sym,srcline &&
		awk 'FNR == NR {
			if ($1 == "kernel") { kernel = $3; sub(/\(.*/, "", kernel) }
			owner["algebra.cl:" FNR] = kernel
			if (/sum \+= a|y\[i\] \+=/) wanted["algebra.cl:" FNR]
			next
		     }
		     $3 ~ /^algebra.cl:[1-9]/ { wrong += owner[$3] != $2; delete wanted[$3] }
		     END { for (line in wanted) wrong++; exit wrong }' algebra.cl rows
}

two_processes_at_one_address() {
	cp "$(command -v gpuload)" other
	record sh -c 'gpuload shader algebra.hsaco matmul=1 --seconds 0.5 &
		      ./other shader image.hsaco blur=1 --seconds 0.5 --runtime "$0"; wait' $emulated &&
		shows comm,dso,sym 'gpuload algebra.hsaco matmul' 'other image.hsaco blur'
}

# The kernels overlap, and each is the only one to run of its object.
two_objects_at_one_address_for_50_ms() {
	record gpuload shader --seconds 0.05 algebra.hsaco matmul=1 'then' image.hsaco threshold=1 \
		'then' algebra.hsaco saxpy=1 &&
		shows dso,sym 'algebra.hsaco matmul' 'image.hsaco threshold' 'algebra.hsaco saxpy'
}

# gpuload wipes the object right after it ran. gpuperf is stopped until after that would have been.
object_in_memory_is_caught_by_the_uprobe() {
	record sh -c 'kill -STOP $PPID; (sleep 1; kill -CONT $PPID) &
		      gpuload shader --in-memory --seconds 0.05 big.hsaco reduce=1; wait' &&
		names reduce && cmp big.hsaco data.objects/*/memory-*.hsaco
}

# The first object is gone by the time that gpuperf runs again, and the second is at its address.
stopped_gpuperf_holds_no_job_for_long() {
	record sh -c 'kill -STOP $PPID
		      announce "$@" "file://$PWD/image.hsaco" run unload "$0" run pause run |
		      { read -r _; kill -CONT $PPID; cat; }' \
		"$algebra" $emulated "${matmul[@]}" < <(sleep 10) &&
		said 'changed while gpuperf did not run' && names matmul none
}

killed_gpuperf_holds_no_job() {
	mkfifo pipe
	{ record sh -c 'kill -STOP $PPID; (sleep 1; kill -9 $PPID) &
			gpuload shader algebra.hsaco saxpy=1 --seconds 0.1 && echo ran >pipe'; } 2>/dev/null
	wait_for_perf
	[ "$(timeout 60 cat pipe)" = ran ]
}

wait_for_perf() {
	while pgrep -xr RSD perf >/dev/null; do
		sleep 0.1
	done
}

embedded_object_with_an_awkward_name() {
	local name='a b#%;$(c)"?'

	{ head -c 1001 /dev/zero && cat image.hsaco; } >"$name"
	record gpuload shader --offset 1001 --seconds 0.1 "$name" blur=1 && rm "$name" &&
		shows dso,sym "$name@0x3e9 blur"
}

object_without_a_file_name() {
	record announce $emulated "${matmul[@]}" memfd=algebra.hsaco run run && names matmul
}

orphan_with_no_environment_counts_and_a_stranger_does_not() {
	local stranger ok

	gpuload shader image.hsaco blur=1 --seconds 1000 &
	stranger=$!
	record sh -c '(env -i /usr/local/bin/gpuload shader algebra.hsaco saxpy=1 --seconds 0.3 &) | cat' &&
		names saxpy && said 'samples of other processes' &&
		record -a gpuload shader algebra.hsaco saxpy=1 --seconds 0.3 && names blur saxpy &&
		record -p $stranger gpuload shader algebra.hsaco saxpy=1 --seconds 0.3 && names blur
	ok=$?
	stop $stranger
	return $ok
}

attaches_until_the_process_exits() {
	local gpuperf

	start announce $emulated "${matmul[@]}" "$algebra" pause run unload "file://$PWD/second.hsaco" run
	rm -f data
	record -p $started &
	gpuperf=$!
	wait_until_recording
	echo >&"${background[1]}"
	wait $gpuperf && report dso && [ "$(cut -d' ' -f2 rows | sort | xargs)" = 'algebra.hsaco second.hsaco' ]
}

# Once it has started perf and read the link maps, it sleeps in poll() at its high priority.
wait_until_recording() {
	for _ in {1..600}; do
		[ "$(ps -C gpuperf -o ni=,state= | xargs)" = '-20 S' ] && return
		sleep 0.1
	done
}

signal_ends_a_recording_of_all() {
	local gpuperf

	gpuperf record -o data -a >out 2>&1 &
	gpuperf=$!
	wait_until_recording
	gpuload shader --in-memory algebra.hsaco reduce=1 --seconds 0.1
	kill $gpuperf
	wait $gpuperf && names reduce
}

debians_rocm_runtime_is_probed() {
	record announce "$rocr" "${matmul[@]}" "$algebra" run unload && names matmul
}

# The first run gives gpuperf time to find the library; the second object is the uprobe's.
found_when_mapped() {
	record announce "$1" "${matmul[@]}" "$algebra" run run run run run unload \
		"file://$PWD/second.hsaco" run &&
		report dso && [ "$(cut -d' ' -f2 rows | sort | xargs)" = 'algebra.hsaco second.hsaco' ]
}

runtime_in_an_unusual_place() {
	cp $emulated private.so && found_when_mapped ./private.so
}

runtime_that_sets_r_brk_late() {
	first_object_is_caught $late.so
}

# The object is unloaded while gpuperf is stopped, unless the process waits for it.
first_object_is_caught() {
	record --runtime "$1" sh -c 'kill -STOP $PPID; (sleep 1; kill -CONT $PPID) & announce "$@"; wait' - \
		"$1" "${matmul[@]}" "$algebra" run unload && names matmul
}

stripped_runtime_from_its_first_object() {
	first_object_is_caught $late-stripped.so
}

# hsa_init() has begun before the uprobe is there, and fills in r_brk after gpuperf has looked.
stripped_runtime_that_is_starting_already() {
	local gpuperf

	cp $late-stripped.so starting.so
	PAUSE_IN_INIT=1 start announce ./starting.so "${matmul[@]}" freeze "$algebra" run unload
	record -p $started &
	gpuperf=$!
	wait_until_recording
	echo >&"${background[1]}"
	wait $gpuperf && names matmul
}

# The object with the samples outlasts two others. Before the last run it goes, and one stays.
objects_go_from_any_place_in_the_list() {
	local image=file://$PWD/image.hsaco

	record announce $emulated "${matmul[@]}" elsewhere "$image" "$algebra" elsewhere "$image" \
		elsewhere "$image" unload=3 run unload=0 run unload=0 run &&
		report sym && sed -i 's/0x.*/none/' rows && shares_are 1 2 matmul=67 none=33
}

stripped_runtime_that_sets_r_brk_late() {
	found_when_mapped $late-stripped.so
}

malformed_objects_get_messages() {
	head -c 2000 algebra.hsaco >short
	mkfifo fifo
	record announce $emulated "${matmul[@]}" "file://$PWD/"{short,algebra.cl,fifo,missing} \
		file:///bin/sh "$algebra#offset=9&size=99999" "$algebra#offset=x" $'ftp://\e' nameless \
		'memory://1#offset=8&size=8' 'memory://1#offset=8&size=1073741825' run &&
		said "short': the object is truncated" && said "cl': not an ELF file" &&
		said "fifo': not a regular file" && said "missing': No such file" &&
		said "sh': not an AMD GPU code object" && said "99999': it reaches past the end" &&
		said "=x': not a file:// or" && said "'ftp://?': not a" && said "'': not a" &&
		said "=8': its memory could not be copied" && said 'limit of 1 GiB' &&
		said 'in no known code object' && names none
}

bad_object_does_not_get_the_names_of_the_one_before() {
	record announce $emulated "${matmul[@]}" "$algebra" run unload file:///bin/sh run &&
		names matmul none
}

malformed_maps_get_messages() {
	record sh -c 'announce "$@" circle run; announce "$@" wild run' - \
		$emulated "${matmul[@]}" "$algebra" &&
		said 'runs in a circle' && said 'memory that cannot be read' && names matmul
}

malformed_map_of_a_running_process_gets_a_message() {
	start announce $emulated "${matmul[@]}" "$algebra" circle pause
	record -p $started true
	stop $started
	said 'runs in a circle'
}

command_runs_as_it_would_alone() {
	local script='env | grep -v ^_=; cat; echo "$@"; ls /proc/self/fd; nice
		      grep -E "^Sig(Blk|Ign)" /proc/self/status; exit 7'

	echo input | sh -c "$script" - 'a  b' '$c' >alone
	echo input | gpuperf record -o data sh -c "$script" - 'a  b' '$c' >recorded 2>out
	[ $? = 7 ] && diff alone recorded >>out
}

signal_reaches_the_command_and_the_file_is_complete() {
	{ record sh -c 'gpuload shader algebra.hsaco saxpy=1 --seconds 0.1; kill $PPID; exec sleep 100'; } 2>/dev/null
	[ $? = 143 ] && names saxpy
}

samples_outlive_a_killed_gpuperf() {
	{ record sh -c 'gpuload shader algebra.hsaco saxpy=1 --seconds 0.1; kill -9 $PPID'; } 2>/dev/null
	wait_for_perf
	names none
}

samples_outlive_a_full_disk() {
	local ok

	mkdir small && mount -t tmpfs -o nr_inodes=2 none small || return
	try gpuperf record -o small/data gpuload shader algebra.hsaco saxpy=1 --seconds 0.1
	[ $? = 125 ] && said 'No space left' && said 'as perf record left it' && cp small/data . && names none
	ok=$?
	umount small
	return $ok
}

# An empty folder in place of /proc/self/ns stands for a kernel without CONFIG_PID_NS.
works_without_pid_namespaces() {
	try unshare --mount sh -c 'mount -t tmpfs none /proc/$$/ns && exec "$@"' sh \
		gpuperf record -o data gpuload shader algebra.hsaco saxpy=1 --seconds 0.1 && names saxpy
}

works_in_a_pid_namespace() {
	try unshare --pid --fork --mount-proc \
		gpuperf record -o data gpuload shader algebra.hsaco saxpy=1 --seconds 0.1 && names saxpy
}

# It needs two CPUs.
samples_outlive_a_cpu_hotplug() {
	record sh -c 'echo 0 >"$0"; echo 1 >"$0"
		      taskset -c 1 sh -c "gpuload shader algebra.hsaco matmul=1 --seconds 0.3; true"' \
		/sys/devices/system/cpu/cpu1/online && shows comm,sym 'gpuload matmul'
}

junk_is_not_taken_for_an_idle_gpu() {
	local status

	hwctl pc.junk=100
	record gpuload shader algebra.hsaco matmul=1 --seconds 0.1
	status=$?
	hwctl pc.junk=0
	[ $status = 125 ] && said 'probes read junk' && record sleep 0.1 && ! grep -q junk out
}

# The limit can be set only while perf is also allowed to lower it.
limit_samples() {
	echo 25 >/proc/sys/kernel/perf_cpu_time_max_percent
	echo "$1" >/proc/sys/kernel/perf_event_max_sample_rate
	echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
}

lowered_sample_limit_is_named() {
	local ok

	limit_samples 250
	record gpuload shader algebra.hsaco matmul=1 --seconds 1 &&
		said 'lost to the limit of 250 a second' && said kernel.perf_event_max_sample_rate
	ok=$?
	limit_samples 100000
	return $ok
}

gpu_that_goes_away_is_named() {
	local driver=/sys/bus/pci/drivers/qemu-gpu-pc device ok

	device=$(basename $driver/0000:*)
	record sh -c 'gpuload shader algebra.hsaco matmul=1 --seconds 0.1; echo "$0" >"$1"' \
		"$device" $driver/unbind && said 'the GPU went away' && names matmul &&
		refused 125 'is gone' gpuperf record touch ran
	ok=$?
	echo "$device" >$driver/bind
	return $ok
}

mistakes_are_refused_before_the_command_runs() {
	refused 2 'expected a COMMAND' gpuperf record &&
		refused 2 'one process id' gpuperf record -p 1,2 &&
		refused 2 'exclude each other' gpuperf record -a -p 1 &&
		refused 2 'term cgroup=' gpuperf record -G job touch ran &&
		refused 2 'CLOCK_MONOTONIC' gpuperf record --clockid raw touch ran &&
		refused 2 'needs a value' gpuperf record -a -F &&
		refused 125 'unknown option' gpuperf record --nonsense touch ran &&
		refused 2 'regular file' gpuperf record -o - touch ran &&
		refused 125 'No such process' gpuperf record -p 99999999 touch ran &&
		refused 125 'not a ROCm runtime' gpuperf record --runtime /bin/sh touch ran &&
		refused 125 'did not start' gpuperf record -o no/data touch ran &&
		refused 125 'takes an interval from' \
			gpuperf record -e gpu_pc_0/samples,interval=1/ touch ran &&
		refused 125 perf_event_paranoid setpriv --reuid=65534 gpuperf record touch ran &&
		refused 127 'nothing: No such file' gpuperf record nothing &&
		refused 1 'it has: matmul reduce saxpy' gpuload shader algebra.hsaco blur=1 &&
		refused 1 'no AMD GPU code object' gpuload shader algebra.cl matmul=1 &&
		refused 2 'a weight takes a whole number' gpuload shader algebra.hsaco matmul=0 &&
		refused 2 'expected FILE' gpuload shader algebra.hsaco matmul=1 'then' &&
		refused 2 'a number from' gpuload shader algebra.hsaco matmul=1 --seconds nan
}

{ cat algebra.hsaco && head -c 100001 /dev/urandom; } >big.hsaco

case $1 in
weights)
	set -- weights_by_wave_read weights_with_junk
	;;
names)
	set -- source_lines_lie_in_their_kernels two_processes_at_one_address \
		two_objects_at_one_address_for_50_ms object_in_memory_is_caught_by_the_uprobe \
		embedded_object_with_an_awkward_name \
		orphan_with_no_environment_counts_and_a_stranger_does_not \
		debians_rocm_runtime_is_probed runtime_in_an_unusual_place \
		stripped_runtime_from_its_first_object objects_go_from_any_place_in_the_list \
		malformed_objects_get_messages malformed_maps_get_messages \
		works_without_pid_namespaces
	;;
corners)
	set -- object_without_a_file_name attaches_until_the_process_exits \
		signal_ends_a_recording_of_all runtime_that_sets_r_brk_late \
		stripped_runtime_that_sets_r_brk_late stripped_runtime_that_is_starting_already \
		stopped_gpuperf_holds_no_job_for_long killed_gpuperf_holds_no_job \
		bad_object_does_not_get_the_names_of_the_one_before \
		malformed_map_of_a_running_process_gets_a_message command_runs_as_it_would_alone \
		signal_reaches_the_command_and_the_file_is_complete samples_outlive_a_killed_gpuperf \
		samples_outlive_a_full_disk works_in_a_pid_namespace \
		mistakes_are_refused_before_the_command_runs
	;;
faults)
	set -- samples_outlive_a_cpu_hotplug junk_is_not_taken_for_an_idle_gpu \
		lowered_sample_limit_is_named gpu_that_goes_away_is_named
	;;
esac
run_all "$@"
