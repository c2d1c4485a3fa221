# SPDX-License-Identifier: GPL-2.0
"""gpuperf timeline on the stock perf's recordings, against what the emulated GPU scheduled."""

import functools
import itertools
import json
import re
import subprocess
import unittest

from pmukit import TOP

# The first run only fetches the programs; see ctxsw_tools.sh.
SCRIPT = """
cd /tmp
for event in 'gpu_ctxsw:*' 'gpu_ctxsw:*' gpu_ctxsw_0/switches/; do
    perf record -q -a -e sched:sched_switch -e "$event" -- \
        gpuload switch --contexts 3 --switches 300 --rate 1000
    gpuperf timeline -o - 2>/dev/null
    echo END
done

gpuperf timeline -o trace 2>&1
echo END

mkdir small
mount -t tmpfs -o size=4k none small
echo earlier >small/trace
gpuperf timeline -o small/trace 2>&1 || cat small/*
echo END

perf record -q --no-bpf-event -e 'gpu_ctxsw:*' -e sched:sched_switch gpuload switch --switches 200
gpuperf timeline 2>&1
echo END

record() {
    perf record -q -a -e sched:sched_switch -e 'gpu_ctxsw:*' "$@" -- \
        sh -c 'gpuload switch --contexts 3 --switches 300 --rate 1000 >truth'
}
record -z
gpuperf timeline
cat truth perf.data.json
echo END

record -o - | gpuperf timeline -
cat truth perf.data.json
"""


@functools.cache
def runs():
    command = [TOP / "scripts/vm", "arm64", "--icount", "--", "sh", "-ec", SCRIPT]
    return subprocess.check_output(command, text=True).split("END\n")


class Timeline(unittest.TestCase):
    def check(self, run):
        truth = re.findall(r"^(gpuload-\d) pid (\d+) loads (\d+) resident_ns (\d+)$", run, re.M)
        events = json.loads(run[run.index("{"):])["traceEvents"]
        tracks = {e["args"]["name"]: e["tid"] for e in events if e["name"] == "thread_name"}
        gpu, cpu = ([e for e in events if e["ph"] == "X" and e["tid"] == tracks[name]]
                    for name in ("GPU 0", "CPU 0"))

        self.assertEqual(len(truth), 3)
        for comm, pid, loads, resident_ns in truth:
            name = f"{comm} [{pid}]"
            slices = [e for e in gpu if e["name"] == name]
            self.assertEqual(len(slices), int(loads))
            self.assertAlmostEqual(sum(e["dur"] for e in slices) * 1000 / int(resident_ns), 1,
                                   delta=0.01)
            # Each process is on the CPU to make its context, and again once its work is done.
            starts = [e["ts"] for e in cpu if e["name"] == name]
            self.assertLess(min(starts), slices[0]["ts"])
            self.assertGreater(max(starts), slices[-1]["ts"])
        for one, following in itertools.pairwise(gpu):
            self.assertLessEqual(round(one["ts"] + one["dur"], 3), following["ts"])

    def test_tracepoints(self):
        self.check(runs()[1])

    def test_samples(self):
        self.check(runs()[2])

    def test_compressed(self):
        self.check(runs()[6])

    def test_piped(self):
        self.check(runs()[7])

    def test_a_complete_recording_gets_no_warning(self):
        self.assertEqual(runs()[3], "gpuperf: wrote 300 GPU slices to trace\n")

    def test_a_full_disk_leaves_the_earlier_trace(self):
        self.assertRegex(runs()[4], r"^gpuperf: .*No space left on device\nearlier\n$")

    def test_a_recording_of_one_command_gets_a_warning(self):
        self.assertIn("record with -a", runs()[5])
