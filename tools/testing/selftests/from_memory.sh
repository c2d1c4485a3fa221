#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Run a program without any of the host's files. Linux 6.12 does not bring virtio-9p
# back after a suspend, so even closing such a file would then wait for ever.

set -e
program=$(type -P "$1")
cd "$(mktemp -dp /dev/shm)"
LD_TRACE_LOADED_OBJECTS=1 "$program" | grep -o '/[^ ]*' | xargs cp -t . "$program"
firmware=/sys/module/firmware_class/parameters/path
if [[ -f $firmware && -d $(<$firmware) ]]; then
	cp -r "$(<$firmware)" firmware
	printf %s "$PWD/firmware" >$firmware
fi
exec ./ld-linux* --inhibit-cache --library-path . "./$1" "${@:2}"
