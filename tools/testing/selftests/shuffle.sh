#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# shuffle.sh COMMAND... SEED SECONDS: run test commands in a random order, so that they also
# meet a GPU that has been reset, unbound or loaded again. One is run for every 100 seconds.

programs=("${@:1:$#-2}")
shift $(($# - 2))
left=()
chosen=()

RANDOM=$1
while ((${#chosen[@]} * 100 < $2)); do
	((${#left[@]})) || left=("${programs[@]}")
	i=$((RANDOM % ${#left[@]}))
	chosen+=("${left[i]}")
	left=("${left[@]:0:i}" "${left[@]:i+1}")
done
exec run_tests.sh "${chosen[@]}"
