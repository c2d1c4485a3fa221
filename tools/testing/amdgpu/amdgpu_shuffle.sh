#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# amdgpu_shuffle.sh SEED SECONDS: run the selftests in a random order, so that they also meet
# a GPU that has been reset, unbound or loaded again. One is run for every 100 seconds.

programs=(pc_abi pc_sample pc_life 'kfd_trap -f trap' 'amdgpu_life -f sharing'
	'amdgpu_life -f going')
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
