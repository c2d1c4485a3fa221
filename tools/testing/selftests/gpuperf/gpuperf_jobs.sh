#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317  # the tests are called by name
# shellcheck disable=SC2016  # inner shells expand these
#
# gpuperf record on jobs as clusters have them, and its files once they are handed on. The
# arguments name the tests, or are "large".

. gpuperf_helpers.sh

handmade=/usr/local/share/gpuperf-tests/handmade.hsaco
job=(gpuload shader algebra.hsaco matmul=1 --seconds 0.1)
as_nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups env HOME=/nonexistent)

copies() {
	find data.objects -type f -printf '%i\n' | sort -u | wc -l
}

assembly_kernels_keep_their_labels_samples() {
	record gpuload shader $handmade first=1 _Z6secondPf=3 --seconds 1 && report sym &&
		sed -i 's/(.*//' rows && shares_are 1 2 first=25 second=75
}

objects_of_one_name_or_none_are_told_apart() {
	mkdir one other && cp algebra.hsaco one/jit.so && cp image.hsaco other/jit.so &&
		record sh -c 'for how in --in-memory --offset=0; do
			gpuload shader $how --seconds 0.1 one/jit.so matmul=1 then other/jit.so blur=1
		done' && report dso && [ "$(wc -l <rows)" = 4 ]
}

# $1 processes load an object of the size $2 at once. The GPU has room for fewer.
ranks_share_one_copy() {
	rm -rf data.objects
	cp algebra.hsaco big.hsaco && truncate -s "$2" big.hsaco &&
		record -N sh -c 'for rank in $(seq $0); do announce "$@" & done; wait' "$1" \
			$emulated "${matmul[@]}" memory=big.hsaco run wipe &&
		said "and $1 code object" && names matmul && report pid && [ "$(wc -l <rows)" = "$1" ] &&
		[ "$(copies)" = 1 ] && cmp big.hsaco data.objects/*/memory-*
}

six_ranks_load_at_once() {
	ranks_share_one_copy 6 3M
}

sixty_four_ranks_load_at_once() {
	ranks_share_one_copy 64 33M
}

object_of_1_gib() {
	ranks_share_one_copy 1 1G
}

list_past_the_limit_is_refused() {
	record announce $emulated "${matmul[@]}" "$algebra" many=65536 run &&
		said 'limit of 65,536' && said 'and 65536 code objects' && names matmul
}

# The container has its own pids, and its own runtime and objects. It hides the folder here.
# The first object can be read when the runtime is found, but the second takes the uprobe.
mkdir -p /mnt
container='mount -t tmpfs none /mnt; cp algebra.hsaco image.hsaco $emulated /mnt
	   mount -t tmpfs none "$PWD"; cd /mnt
	   exec gpuload shader --runtime ./libhsa* --seconds $0 algebra.hsaco matmul=1 \
		then image.hsaco blur=1'
contained=(env "emulated=$emulated" unshare --mount --pid --fork --kill-child sh -c "$container")

job_in_a_container() {
	record "${contained[@]}" 0.5 && names blur matmul
}

job_in_a_container_within_gpuperfs() {
	try unshare --pid --fork --mount-proc gpuperf record -o data "${contained[@]}" 0.5 &&
		names blur matmul
}

# The first container hides the job's files, and the second its pid.
gpuperf_in_a_container_and_the_job_outside() {
	local ok

	gpuload shader image.hsaco blur=1 --seconds 1000 &
	try unshare --mount sh -c 'mount -t tmpfs none "$PWD"; cd "$PWD"
		gpuperf record -a sleep 0.5 && perf report --stdio -q -s sym' && said '[.] blur' &&
		try unshare --pid --fork --mount-proc gpuperf record -o data -a sleep 0.2 &&
		said 'outside this pid namespace'
	ok=$?
	stop $!
	return $ok
}

names_while_the_container_still_runs() {
	local ok

	{ "${contained[@]}" 1000; true; } 2>/dev/null &
	for _ in {1..100}; do
		grep -qs libhsa "/proc/$(pgrep -x gpuload)/maps" && break
		sleep 0.1
	done
	record -p $! sleep 0.3 && names matmul
	ok=$?
	pkill -9 -x gpuload
	wait
	return $ok
}

user_with_two_capabilities() {
	sysctl -q kernel.perf_event_paranoid=2
	mkdir -m 777 theirs && cp algebra.hsaco theirs && chmod 711 . &&
		try "${as_nobody[@]:0:4}" --inh-caps=+perfmon,+bpf --ambient-caps=+perfmon,+bpf \
			env -C theirs HOME="$PWD/theirs" gpuperf record "${job[@]}" --in-memory &&
		[ "$(grep -c ^gpuperf out)" = 1 ] && cp theirs/perf.data data && names matmul
}

# Leave a recording in the folder "laptop", and nothing where it was made.
record_and_move() {
	rm -rf laptop .debug
	mkdir node && (cd node && gpuperf record "$@" >../out 2>&1) && mv node laptop
}

reports_on_the_laptop() {
	(cd laptop && perf "$@" report --stdio -q -s sym) >out 2>&1 && said '100.00%  [.] first'
}

moved_profile_keeps_its_names() {
	record_and_move gpuload shader $handmade first=1 --seconds 0.1 && reports_on_the_laptop &&
		rm -r .debug && ! reports_on_the_laptop &&
		reports_on_the_laptop --buildid-dir perf.data.objects
}

perf_archive_has_the_objects() {
	record_and_move gpuload shader --in-memory $handmade first=1 --seconds 0.1 &&
		(cd laptop && perf archive) >out 2>&1 && rm -r .debug laptop/perf.data.objects &&
		mkdir .debug && tar -xf laptop/perf.data.tar.bz2 -C .debug && reports_on_the_laptop
}

own_build_id_is_kept() {
	record "${job[@]}" && try perf buildid-list -i data &&
		said "$(readelf -n algebra.hsaco | awk '/Build ID/ { print $3 }') $PWD/data.objects/"
}

objects_are_for_those_who_may_read_the_file() {
	rm -rf data.objects
	chmod 711 . && (umask 077 && record "${job[@]}") &&
		! "${as_nobody[@]}" cat data >/dev/null 2>&1 &&
		[ -z "$("${as_nobody[@]}" find data.objects/ data.objects/.build-id/ -mindepth 1 2>&-)" ] &&
		chown nobody data && try "${as_nobody[@]}" perf report -i data --stdio -q -s sym &&
		said '100.00%  [.] matmul'
}

perf_report_takes_a_part_of_the_time() {
	record gpuload shader --seconds 0.3 algebra.hsaco matmul=1 'then' image.hsaco blur=1 &&
		try perf report -i data --stdio -q -s sym --time 0%-40% && said '100.00%  [.] matmul' &&
		try perf report -i data --stdio -q -s sym --time 60%-100% && said '100.00%  [.] blur'
}

# gpuload alone uses so little CPU time that every sample of the CPU can miss it.
perfs_options_are_passed_on() {
	record -F 500 -gm 64 --call-graph fp -e cpu-clock,page-faults -- \
		bash -c 'for ((i = 0; i < 5000; i++)); do :; done; exec "$@"' - \
		gpuload shader algebra.hsaco matmul=1 --seconds 1 &&
		try perf evlist -i data -v && said 'cpu-clock' && said page-faults &&
		grep -q '^gpu_pc_0/.*CALLCHAIN' out &&
		try perf script -i data -G -F event,ip,sym && said cpu-clock: &&
		awk '/^ *gpu_pc_0/ { all++; named += $3 == "matmul" }
		     END { exit !(all > 400 && all < 520 && named == all) }' out
}

compressed_recording_stays_so() {
	record gpuload shader algebra.hsaco matmul=1 --seconds 1 && mv data plain &&
		record -z gpuload shader algebra.hsaco matmul=1 --seconds 1 && names matmul &&
		[ $((2 * $(stat -c %s data))) -lt "$(stat -c %s plain)" ] &&
		[ "$(cut -d ' ' -f 1 rows)" = "$(sed -n 's/.* has \([0-9]*\) GPU.*/\1/p' out)" ]
}

case $1 in
'')
	set -- assembly_kernels_keep_their_labels_samples objects_of_one_name_or_none_are_told_apart \
		six_ranks_load_at_once job_in_a_container job_in_a_container_within_gpuperfs \
		gpuperf_in_a_container_and_the_job_outside names_while_the_container_still_runs \
		user_with_two_capabilities moved_profile_keeps_its_names perf_archive_has_the_objects \
		own_build_id_is_kept objects_are_for_those_who_may_read_the_file \
		perf_report_takes_a_part_of_the_time perfs_options_are_passed_on \
		compressed_recording_stays_so
	;;
large)
	set -- sixty_four_ranks_load_at_once object_of_1_gib list_past_the_limit_is_refused
	;;
esac
run_all "$@"
