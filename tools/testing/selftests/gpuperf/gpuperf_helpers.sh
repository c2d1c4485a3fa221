#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2034  # the tests use these variables
#
# What the tests of gpuperf share. Sourcing this moves to a folder with the example objects.

# shellcheck source=/dev/null
. shell_tests.sh

# Perf's build-id cache is then the test's own.
export HOME=$PWD

cp /usr/local/share/gpuload/* .
cp algebra.hsaco second.hsaco
emulated=/usr/local/lib/gpuload/libhsa-runtime-gpuload.so
rocr=$(echo /usr/lib/*/libhsa-runtime64.so.1)
late=/usr/local/lib/gpuperf-tests/liblate
algebra=file://$PWD/algebra.hsaco
read -r -a matmul < <(readelf -W --dyn-syms algebra.hsaco | awk '$NF == "matmul" { print "0x" $2, $3 }')

# "out" gets gpuperf's messages, and then all else that a test looks at.
record() {
	try gpuperf record -o data "$@"
}

# Leave in "rows" a line for each value of the keys $1: samples, then the keys.
report() {
	perf report -i data --stdio -q -t '|' -F "sample,$1" -s "$1" 2>warnings |
		sed -E 's/\[\.\] //; s/\|/ /g; s/ +/ /g; s/^ | $//g; /^$/d' >rows
	cat rows warnings >>out
	[ -s rows ] && [ ! -s warnings ]
}

# The keys $1 have exactly the values that follow, in any order.
shows() {
	report "$1" && shift &&
		[ "$(cut -d' ' -f2- rows | sort)" = "$(printf '%s\n' "$@" | sort)" ]
}

# The kernels with samples are those given, in order; "none" stands for bare addresses.
names() {
	report sym && [ "$(awk '{ print $2 ~ /^0x/ ? "none" : $2 }' rows | sort -u | xargs)" = "$*" ]
}

said() {
	grep -qF -- "$1" out || { echo "not said: $1" >>out && false; }
}

# Run a command in the background, until it says that it is ready.
start() {
	coproc background { exec "$@" 2>&1; }
	started=$!
	read -r -t 60 -u "${background[0]}" _
}

stop() {
	kill "$@" 2>/dev/null
	wait "$@" 2>/dev/null
	return 0
}

# $1 is the status, $2 the message, and the rest the command.
refused() {
	try "${@:3}"
	[ $? = "$1" ] && said "$2" && [ ! -e ran ]
}

# The shares in percent of some rows are within 2 points of those given, as NAME=SHARE.
# $1 and $2 are the columns of the weight and the name, and "rows" has no other names.
shares_are() {
	awk -v weight="$1" -v name="$2" -v wanted="${*:3}" '
		{ got[$name] += $weight; all += $weight }
		END {
			for (i = split(wanted, pairs); i; i--) {
				split(pairs[i], pair, "=")
				if ((100 * got[pair[1]] / all - pair[2])^2 >= 4)
					exit 1
				delete got[pair[1]]
			}
			for (other in got)
				exit 1
		}' rows
}

# in_cgroup NAME COMMAND...
in_cgroup() {
	mkdir -p "/sys/fs/cgroup/$1"
	echo $BASHPID >"/sys/fs/cgroup/$1/cgroup.procs"
	exec "${@:2}"
}
