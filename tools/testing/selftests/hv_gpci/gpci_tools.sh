#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317  # the tests are called by name
#
# The stock perf and the files in sysfs, as a user meets them. The arguments
# name the tests; without any, those for the default machine run.

# shellcheck source=/dev/null
. shell_tests.sh

pmu=/sys/bus/event_source/devices/hv_gpci
topology=(processor_bus_topology processor_config affinity_domain_via_virtual_processor
	  affinity_domain_via_domain affinity_domain_via_partition)
waiting=hv_gpci/partition_hypervisor_queuing_times_time_waiting_for_entitlement,partition_id=1/
waited=hv_gpci/partition_hypervisor_queuing_times_times_waited_for_entitlement,partition_id=1/

counters() {
	grep -l 'offset=[0-9A-Fx]*$' $pmu/events/* | wc -l
}

# Print the name of each event, with the values that the avocado suite fills in.
every_event() {
	(cd $pmu/events && grep request= ./*) | sed -E '
		s|^\./([^:]*):request=[^,]*,([a-z_]*)=.*|hv_gpci/\1,\2/|; s|,starting_index||
		s|phys_processor_idx/|phys_processor_idx=1/|; s|sibling_part_id/|sibling_part_id=2/|
		s|hw_chip_id/|hw_chip_id=12/|; s|partition_id/|partition_id=1/|'
}

every_listed_event_counts() {
	try perf stat -a -x, -e "$(every_event | paste -sd,)" sleep 0.1 &&
		[ "$(grep -c '^[1-9]' out)" = "$(every_event | wc -l)" ]
}

# Refuse the hypercall for one second in the middle of a run. $1 is the events.
stat_with_a_refusal() {
	perf stat -a -x, -I 1000 -e "$1" -- \
		sh -c 'hwctl --after 2500000000 --for 1000000000 gpci.fail=authority; sleep 6' 2>&1 |
		grep -F "$waiting" >out
}

failed_interval_is_0_and_the_next_catches_up() {
	local before

	before=$(cat $pmu/interface/failed_reads)
	stat_with_a_refusal $waiting && check_intervals 0 &&
		[ "$(cat $pmu/interface/failed_reads)" = $((before + 1)) ]
}

failed_interval_of_a_group_is_not_counted() {
	stat_with_a_refusal "{$waiting,$waited}" && check_intervals '<not counted>'
}

# One interval shows $1. From the first to the last, the total is right to 0.1%.
check_intervals() {
	awk -F, -v mark="$1" '
		NR == 1 { start = $1; next }
		failed == 1 && !caught_up { caught_up = $2 > 200e6 ? 1 : -1 }
		$2 == mark { failed++ }
		{ total += $2; end = $1 }
		END {
			error = total / ((end - start) * 102e6) - 1
			exit !(failed == 1 && caught_up == 1 && error * error < 1e-6)
		}' out
}

gauges_are_levels_with_units() {
	try perf stat -a -x, -I 100 --interval-count 3 \
		-e hv_gpci/processor_frequency_current,phys_processor_idx=1/ \
		-e hv_gpci/partition_affinity_score,partition_id=1/ &&
		[ "$(grep -c ',3901,MHz,' out)" = 3 ] && [ "$(grep -c ',87,,' out)" = 3 ]
}

file_may_be_longer_than_a_page() {
	hwctl gpci.processors=1920
	try cat $pmu/interface/processor_config
	dd if=$pmu/interface/processor_config of=piece bs=81 skip=1000 count=2 status=none
	hwctl gpci.processors=16
	cmp -s <(cut -c1-8 out) <(printf '%08x\n' {0..1919}) &&
		[ "$(wc -c <out)" = $((1920 * 81)) ] && cmp -s piece <(sed -n 1001,1002p out)
}

# Random replies fill the kernel's free buffers first.
bytes_that_the_hypervisor_skips_are_zero() {
	local file

	for file in "${topology[@]}"; do
		cat "$pmu/interface/$file" >whole
		hwctl gpci.reply=random
		cat $pmu/interface/* >/dev/null 2>&1
		hwctl gpci.reply=sparse
		try cat "$pmu/interface/$file"
		hwctl gpci.reply=good
		cmp -s whole out || return
	done
}

poll_interval_checks_its_input() {
	! try tee $pmu/interface/poll_ms <<<5 && grep -q 'out of range' out &&
		! try tee $pmu/interface/poll_ms <<<soon && grep -q 'Invalid argument' out &&
		[ "$(cat $pmu/interface/poll_ms)" = 3000 ]
}

unconfirmed_gauges_are_not_listed() {
	try ls $pmu/events && grep -q partition_affinity_score out &&
		! grep -Eq 'processor_frequency|core_power|physical_memory' out
}

malformed_replies_end_in_an_error() {
	local reply file failed=0

	for reply in empty stuck overcount sizeless; do
		hwctl gpci.reply=$reply
		for file in "${topology[@]}"; do
			! try cat "$pmu/interface/$file" && grep -q 'Input/output' out || failed=1
		done
	done
	hwctl gpci.reply=random
	for _ in {1..40}; do
		cat $pmu/interface/* >/dev/null 2>&1
	done
	hwctl gpci.reply=good
	hwctl gpci.fail=parameter
	! try cat $pmu/interface/processor_config && grep -q 'Input/output' out || failed=1
	hwctl gpci.fail=authority
	! try cat $pmu/interface/processor_config && grep -q 'not permitted' out || failed=1
	hwctl gpci.fail=none
	return $failed
}

pages_of_one_element_give_the_same_files() {
	(cd $pmu/interface && cat "${topology[@]}") >whole
	hwctl gpci.reply=single
	(cd $pmu/interface && cat "${topology[@]}") >out
	hwctl gpci.reply=good
	cmp -s whole out
}

domains_past_255() {
	hwctl gpci.domains=600
	try cat $pmu/interface/affinity_domain_via_partition
	hwctl gpci.domains=4
	[ "$(cut -c1-4 out | paste -sd' ')" = "$(printf '000%d 0257 0256  ' 1 2 3 4 | head -c-1)" ]
}

files_read_as_an_ordinary_user_and_leave_preemption_on() {
	local file

	for file in "${topology[@]}"; do
		try setpriv --reuid=65534 sh -c "cat $pmu/interface/$file && sleep 0.01" &&
			grep -Eq '^[0-9a-f]{32,}$' out || return
	done
}

all_files_are_there() {
	try ls $pmu/interface && [ "$(wc -l <out)" = 13 ] && [ "$(counters)" = 23 ]
}

hv_24x7_is_still_built_and_the_stock_gpci_is_not() {
	try grep -Ew 'h_24x7_event_init|hv_perf_caps_get|h_gpci_event_init' /proc/kallsyms &&
		[ "$(wc -l <out)" = 2 ] && ! grep -q h_gpci out
}

version_6_has_its_own_events() {
	try ls $pmu/events && [ "$(counters)" = 65 ] && ! grep -q partition_instruction_count out
}

missing_capability_hides_its_events() {
	try ls $pmu/events && [ "$(counters)" = 6 ] && try ls $pmu/interface &&
		! grep -q affinity out
}

counts_with_per_cpu_data_outside_the_linear_mapping() {
	dmesg | grep -q '^\[.*percpu: [0-9]* 4K pages/cpu' && every_listed_event_counts
}

power9_has_no_topology_files() {
	try ls $pmu/interface && [ "$(wc -l <out)" = 8 ]
}

no_pmu_without_the_hypercall() {
	! try ls $pmu && dmesg | grep -q 'hv-gpci: request 0x40.* failed: hypervisor code -2,' &&
		dmesg | grep -q 'hv-gpci: .*there is no PMU'
}

[ $# != 0 ] || set -- every_listed_event_counts failed_interval_is_0_and_the_next_catches_up \
	failed_interval_of_a_group_is_not_counted gauges_are_levels_with_units \
	file_may_be_longer_than_a_page malformed_replies_end_in_an_error \
	bytes_that_the_hypervisor_skips_are_zero poll_interval_checks_its_input \
	pages_of_one_element_give_the_same_files domains_past_255 all_files_are_there \
	files_read_as_an_ordinary_user_and_leave_preemption_on \
	hv_24x7_is_still_built_and_the_stock_gpci_is_not
run_all "$@"
