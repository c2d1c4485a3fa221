#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""How much longer the host takes to run a guest's program while its branches are recorded."""

import itertools
import subprocess
import time

from pmukit import TOP, run_main

RUNS = 5
LOOP = f"for _ in $(seq {RUNS}); do echo; wordsort >/dev/null; done; echo"


def seconds(options, before):
    """Return the wall time of the fastest run. The guest prints a line between two runs."""
    command = [TOP / "scripts/vm", "arm64", "--cpus", "1", *options, "--", *before,
               "sh", "-c", LOOP]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as guest:
        times = [time.monotonic() for _ in guest.stdout]
    if guest.returncode:
        raise subprocess.CalledProcessError(guest.returncode, command)
    return min(end - start for start, end in itertools.pairwise(times))


def main():
    record = "perf record -q -o /tmp/data -j any,u -e r811f:u -c 100003".split()
    for name, options in ("with --icount", ["--icount"]), ("without", []):
        ratio = seconds(options, record) / seconds([*options, "--set", "brbe.records=0"], [])
        print(f"Recording {name}: wall time, %\t{100 * ratio:.0f}")
    return 0


run_main(main)
