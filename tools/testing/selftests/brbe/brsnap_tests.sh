#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317,SC2016  # the tests are called by name, and inner shells expand these
#
# brsnap, as a user runs it. The arguments are "functions", "syscalls" or names of tests.

# shellcheck source=/dev/null
. shell_tests.sh

# The trace of one refused BPF_MAP_CREATE
create_map() {
	try brsnap "$@" -- bpftool map create /sys/fs/bpf/map name map type array value 4 \
		key "$key" entries "$entries"
}

# Print the branch before the return, if every branch shown is the function's own.
deciding_branch() {
	local kinds=cond

	# Clang lets one of the failed checks fall through to a jump.
	grep -q clang /proc/version && kinds='cond|jump'
	grep -q '^bpftool\[[0-9]*\]: array_map_alloc_check returned -EINVAL$' out &&
		! grep '^  ' out | grep -Evq '^ +[a-z]+ +array_map_alloc_check\+' &&
		grep -B1 '^  ret .* (its caller)$' out | grep -E "^  ($kinds)"
}

# An interrupt before the snapshot rightly pushes the function out of the buffer.
refusal() {
	for _ in 1 2 3 4; do
		create_map -e array_map_alloc_check
		deciding_branch && return
	done
	return 1
}

tells_failed_checks_apart() {
	local key=4 entries=0 no_entries bad_key

	no_entries=$(refusal) || return
	key=8 entries=1
	bad_key=$(refusal) && [ "$bad_key" != "$no_entries" ]
}

can_show_errors_only() {
	local key=4 entries=1

	create_map array_map_alloc_check && grep -q 'returned 0$' out && rm /sys/fs/bpf/map &&
		create_map --errors array_map_alloc_check && ! grep -q returned out &&
		grep -q 'saw no error return' out && rm /sys/fs/bpf/map
}

watches_only_the_command_and_keeps_its_status() {
	local status

	cp /bin/sh $'odd\ename'
	(while :; do sh -c :; done) &
	try brsnap __arm64_sys_getppid -- ./$'odd\ename' -c 'sleep 0.2; exit 7'
	status=$?
	kill $!
	[ $status = 7 ] && [ "$(grep -c returned out)" = 1 ] && grep -q '^odd?name\[' out
}

works_in_a_pid_namespace() {
	try unshare --pid --fork brsnap __arm64_sys_getppid -- sh -c : && grep -q returned out
}

stops_at_the_count() {
	(while :; do sh -c :; done) &
	try brsnap -n 2 __arm64_sys_getppid
	kill $!
	[ "$(grep -c returned out)" = 2 ]
}

does_not_trace_its_own_search_of_path() {
	PATH=/none:/nor/this:$PATH try brsnap -e __arm64_sys_execve -- true &&
		grep -q 'saw no error return' out
}

# Succeed at the first return that has branches, on a CPU that was offline at the start.
follows_a_cpu_that_comes_online() {
	local online=/sys/devices/system/cpu/cpu1/online

	echo 0 >$online
	try brsnap __arm64_sys_getppid -- sh -c "echo 1 >$online
		for _ in \$(seq 200); do
			grep -A99 '^dash\[' out | grep -q '^  ret' && break
			taskset -c 1 dash -c :
			sleep 0.1
		done" && grep -A99 '^dash\[' out | grep -q '^  ret'
}

# Succeed if brsnap fails, and says something.
refuses() {
	! try brsnap "${@:2}" && grep -Eq -- "$1" out
}

refuses_bad_arguments() {
	refuses 'cannot return an error' -e kfree && refuses 'whole number from 1' -n 0 kfree &&
		refuses '^usage' && refuses '^usage' --syscall mount kfree &&
		refuses "such as EINVAL, or a number, not 'EBAD'" -E EBAD kfree &&
		refuses 'no process 4000000' -p 4000000 kfree &&
		refuses 'either one --pid or a command' -p 1 kfree -- true &&
		refuses 'functions match, and the limit is 500' '*' &&
		refuses 'no function that matches' 'nonesuch*' &&
		refuses 'not the running kernel' -k /kernel/modules/qemu-gpu-pc.ko kfree &&
		! try setpriv --reuid=65534 brsnap kfree && grep -q 'needs root' out
}

gives_the_reason_and_the_nearest_names() {
	refuses "no function 'vfs_raed'" vfs_raed && grep -Eq 'nearest names.* vfs_read[,.]' out &&
		refuses 'inlined everywhere; trace a caller, such as path_openat' do_open &&
		refuses 'it is __init code' start_kernel &&
		refuses 'entry or noinstr code' el0_svc &&
		refuses 'notrace' __arch_copy_from_user &&
		refuses 'nearest names.* mount[,.]' --syscall mont
}

traces_several_names_and_a_pattern() {
	try brsnap '__arm64_sys_get?id' __arm64_sys_getppid -- bash -c : &&
		grep -q 'getppid returned' out && grep -q 'getuid returned 0$' out &&
		grep -q 'getgid returned 0$' out
}

# Its fexit program shows in that it knows the type of the result.
traces_a_module() {
	try brsnap -e qpc_ioctl -- failing_call ioctl_command &&
		grep -q 'qpc_ioctl returned -ENOTTY$' out && grep -Eq '^  ret .* file\.c:[0-9]+' out
}

# Every program calls these. Which of them exists only as a copy depends on the kernel.
traces_the_compilers_copies() {
	local name

	for name in link_path_walk do_mprotect_pkey; do
		grep -q " $name$" /proc/kallsyms || break
	done
	try brsnap "$name" -- true && grep -Eq "$name\.[a-z]+\.[0-9].* returned 0" out &&
		grep -Eq "^  ret +$name\..*\(its caller\)" out && ! grep -q " $name$" /proc/kallsyms
}

# One reads /proc/self/maps, and the other /proc/self/mounts.
traces_functions_that_share_a_name() {
	try brsnap m_start -- cat /proc/self/maps && grep -q '^  ret .* task_mmu\.c:' out &&
		try brsnap m_start -- cat /proc/self/mounts && grep -q '^  ret .* namespace\.c:' out
}

warns_of_inlined_calls() {
	try brsnap do_sys_open -- true && grep -q 'also inlined in' out &&
		mv /usr/lib/debug/vmlinux-* . && try brsnap array_map_alloc_check -- true
	mv vmlinux-* /usr/lib/debug/ && grep -q 'has inlined cannot be seen' out
}

filters_by_errno() {
	try brsnap -E EISDIR path_openat -- sh -c 'cat /none; failing_call open_folder; true' &&
		[ "$(grep -c returned out)" = 1 ] && grep -q 'returned -EISDIR$' out
}

# The number is that of brsnap's own pid namespace.
filters_by_pid() {
	try unshare --pid --fork bash -c '
		for _ in 1 2; do (while :; do : </dev/null; done) & done
		brsnap -n 20 -p $! path_openat && echo "wanted $!"' &&
		[ "$(grep -c "^bash\[$(sed -n 's/^wanted //p' out)\]" out)" = 20 ]
}

syscall_runs_the_command_once_and_keeps_its_status() {
	try brsnap -s open -E EISDIR -- sh -c 'echo ran >>runs; failing_call open_folder; exit 7'
	[ $? = 7 ] && [ "$(cat runs)" = ran ] && [ "$(grep -c '^  => may_open ' out)" = 1 ] &&
		[ "$(grep -c '^open_folder: EISDIR$' out)" = 1 ]
}

syscall_gives_the_command_its_first_error() {
	try brsnap -s fsconfig -- failing_call changes_error &&
		grep -q '^changes_error: EINVAL$' out && grep -q 'gave another error' out &&
		! grep -q '=>\|EBUSY' out
}

syscall_repeats_only_refusals() {
	try brsnap -s read -- failing_call would_block && grep -q 'not safe' out && ! grep -q '=>' out
}

syscall_explains_each_of_several_processes() {
	try brsnap -s bpf -- sh -c 'for _ in 1 2 3 4; do failing_call bpf_key & done; wait' &&
		[ "$(grep -c '^  => array_map_alloc_check ' out)" = 4 ]
}

syscall_waits_for_failures_without_a_command() {
	local status

	(while :; do failing_call mmap_length >/dev/null; done) &
	try brsnap -n 1 -s mmap -E EINVAL
	status=$?
	kill $!
	[ $status = 0 ] && [ "$(grep -c '^  => do_mmap ' out)" = 1 ]
}

syscall_passes_on_signals() {
	try brsnap -s mount -- sh -c 'trap "exit 5" TERM; kill $PPID; while :; do sleep 1; done'
	[ $? = 5 ] && grep -q 'saw no mount call' out
}

case $1 in
functions)
	set -- tells_failed_checks_apart can_show_errors_only \
	       watches_only_the_command_and_keeps_its_status works_in_a_pid_namespace \
	       stops_at_the_count does_not_trace_its_own_search_of_path refuses_bad_arguments \
	       gives_the_reason_and_the_nearest_names traces_several_names_and_a_pattern \
	       traces_a_module traces_functions_that_share_a_name warns_of_inlined_calls \
	       filters_by_errno filters_by_pid
	;;
syscalls)
	set -- syscall_runs_the_command_once_and_keeps_its_status \
	       syscall_gives_the_command_its_first_error syscall_repeats_only_refusals \
	       syscall_explains_each_of_several_processes \
	       syscall_waits_for_failures_without_a_command syscall_passes_on_signals
	;;
esac
run_all "$@"
