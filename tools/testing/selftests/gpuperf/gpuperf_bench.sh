#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016  # inner shells expand these
#
# How gpuperf's own instructions and memory grow with ten times the input, under --icount.
# One line each: name, tab, value.

. gpuperf_helpers.sh
set -e

# Append to the file $1 the instructions and the new pages of one command, without its children.
measure() {
	perf stat --no-inherit -x ' ' -o counts -e instructions,page-faults gpuperf "${@:2}" \
		>/dev/null 2>out || { cat out >&2 && false; }
	awk '/^[0-9]/ { printf "%s ", $1 } END { print "" }' counts >>"$1"
}

samples() {
	measure record record -N gpuload shader image.hsaco blur=1 edges=1 --seconds $((3 * $1))
}

# Each has another length, so it is stored apart. They are unloaded as a program's exit would.
objects() {
	local size steps=() count=$((1000 * $1))

	size=$(stat -c %s algebra.hsaco)
	cp algebra.hsaco padded && truncate -s +$count padded
	for ((i = 0; i < count; i++)); do
		steps+=("file://$PWD/padded#offset=0&size=$((size + i))")
		[ $((i % 100)) = 0 ] && steps+=(run)
		steps+=(elsewhere)
		[ $((i % 100)) = 99 ] && unset 'steps[-1]'
	done
	for ((i = count - 1; i >= 0; i--)); do
		steps+=("unload=$i")
	done
	measure record record -N announce $emulated "${matmul[@]}" "${steps[@]}"
}

processes() {
	measure record record -N sh -c 'for _ in $(seq $0); do
		gpuload shader algebra.hsaco matmul=1 --seconds 0.005; done' $((100 * $1))
}

for input in samples objects processes; do
	for scale in 1 10; do
		rm -rf perf.data*
		$input $scale
		measure annotate annotate
		measure flamegraph flamegraph
		measure timeline timeline
	done
	for command in record annotate flamegraph timeline; do
		awk -v name="$command, 10 times the $input" 'NR == 1 { time = $1; pages = $2; next }
			{ printf "%s: time, %%\t%d\n%s: memory, %%\t%d\n", name, 100 * $1 / time, name,
				 100 * $2 / pages }' $command
		rm $command
	done
done
