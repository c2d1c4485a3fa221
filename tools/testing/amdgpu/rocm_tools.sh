#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317  # the tests are called by name
# shellcheck disable=SC2016  # awk expands these
#
# Debian's ROCm on the emulated MI210. This needs the package rocminfo.

# shellcheck source=/dev/null
. shell_tests.sh

rocminfo_lists_the_gpu() {
	try rocminfo && grep -Eq '^ +Name: +gfx90a' out && grep -Eq 'Compute Unit: +110' out
}

gpuperf_names_the_kernels_that_rocr_dispatches() {
	try gpuperf record rocr_dispatch /usr/local/share/gpuload/algebra.hsaco \
		matmul=1400 reduce=400 saxpy=200 &&
		try perf report --stdio -q -s comm,dso,sym &&
		awk '$2 == "rocr_dispatch" && $3 == "algebra.hsaco" { got[$5] = $1; print "#", $0 }
		     function near(name, weight) { return (got[name] - weight)^2 < 4 }
		     END { exit !(near("matmul", 70) && near("reduce", 20) && near("saxpy", 10)) }' out
}

run_all rocminfo_lists_the_gpu gpuperf_names_the_kernels_that_rocr_dispatches
