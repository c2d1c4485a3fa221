# SPDX-License-Identifier: GPL-2.0
"""gpuperf timeline on recordings made by hand, built for this machine with sanitizers."""

import functools
import json
import os
import random
import shutil
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from pmukit import TOP, cache, host
from pmukit.step import JOBS

LOST, COMM, EXIT, FORK, SAMPLE, LOST_SAMPLES, COMPRESSED = 2, 3, 4, 7, 9, 13, 81
# IDENTIFIER, RAW, PERIOD, CPU, TIME and TID
SAMPLE_TYPE = 1 << 16 | 1 << 10 | 1 << 8 | 1 << 7 | 1 << 2 | 1 << 1
SAMPLE_ID_ALL = 1 << 18
TRACEPOINT, GPU_PMU = 2, 20
SLEEP, RESET = 4, 3

# The fields are deliberately not in the kernel's order.
TRACEPOINTS = {
    "sched:sched_switch": {"next_pid": "i", "next_comm": "16s", "prev_pid": "i",
                           "prev_comm": "16s"},
    "gpu_ctxsw:gpu_ctxsw_gap": {"reason": "B", "age": "Q", "gpu": "I"},
    "gpu_ctxsw:gpu_ctxsw_switch": {
        "switch_ns": "Q", "tag": "B", "next_ctx": "I", "next_pid": "i", "next_comm": "16s",
        "prev_ctx": "I", "prev_pid": "i", "prev_comm": "16s", "residency_ns": "Q",
        "preempt_ns": "Q", "save_ns": "Q", "restore_ns": "Q", "age": "Q", "gpu": "I"},
}
SCHED, GAP, SWITCH = TRACEPOINTS
A, B, NOBODY = (b"a", 10, 1), (b"b", 20, 2), (b"", 0, 0)


@functools.cache
def gpuperf():
    host.require("bpftool", "clang", "gcc", "libbpf-dev", "libelf-dev", "make")
    flags = "-fsanitize=address,undefined -fno-sanitize-recover=all"

    def make(step, out):
        step.run("make", f"-j{JOBS}", "-C", TOP / "tools/gpuperf", f"OUTPUT={out}",
                 f"CFLAGS=-g -Werror {flags}", f"LDFLAGS={flags}")

    inputs = [flags, TOP / "tools/gpuperf", TOP / "tools/common", *sorted(TOP.glob("tools/*.mk"))]
    return cache.product("host-gpuperf", inputs, ["gpuperf"], make) / "gpuperf"


def describe(name, number):
    text, offset = f"name: {name.split(':')[1]}\nID: {number}\nformat:\n", 0
    for field, code in TRACEPOINTS[name].items():
        size = struct.calcsize(code)
        declaration = f"char {field}[16]" if code == "16s" else f"unsigned int {field}"
        text += f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:0;\n"
        offset += size
    return text.encode()


class Recording:
    """A perf.data file. An event is a tracepoint's name, or the config and config1 of the PMU."""

    def __init__(self, *events):
        self.events = events
        self.records = b""

    def add(self, kind, body):
        body += bytes(-len(body) % 8)
        self.records += struct.pack("=IHH", kind, 0, 8 + len(body)) + body

    def note(self, kind, time, body, cpu=0):
        self.add(kind, body + bytes(-len(body) % 8) + struct.pack("=4Q", 0, time, cpu, 1))

    def sample(self, event, time, pid=0, cpu=0, period=1, **values):
        fields = TRACEPOINTS.get(event, {})
        raw = struct.pack("=" + "".join(fields.values()), *(values.get(f, 0) for f in fields))
        self.add(SAMPLE, struct.pack("=QiiQQQI", self.events.index(event) + 1, pid, pid, time, cpu,
                                     period, len(raw)) + raw)

    def switch(self, time, prev, after, event=SWITCH, **values):
        for side, holder in ("prev", prev), ("next", after):
            values |= zip((f"{side}_comm", f"{side}_pid", f"{side}_ctx"), holder)
        self.sample(event, time, **values)

    def name(self, time, pid, comm):
        self.note(COMM, time, struct.pack("=ii", pid, pid) + comm + b"\0")

    def task(self, kind, time, pid, parent, thread=None):
        self.note(kind, time, struct.pack("=4iQ", pid, parent, thread or pid, parent, time))

    def tracing_data(self):
        names = [event for event in self.events if event in TRACEPOINTS]
        data = b"\x17\x08\x44tracing0.6\0\0\x08" + struct.pack("=I", 4096)
        data += b"header_page\0" + bytes(8) + b"header_event\0" + bytes(8)
        data += struct.pack("=II", 0, len(names))
        for name in names:
            text = describe(name, 100 + self.events.index(name))
            data += name.split(":")[0].encode() + b"\0" + struct.pack("=IQ", 1, len(text)) + text
        return data

    def __bytes__(self):
        ids = attrs = b""
        for index, event in enumerate(self.events):
            kind, config, config1 = ((TRACEPOINT, 100 + index, 0) if event in TRACEPOINTS else
                                     (GPU_PMU, *event))
            attrs += struct.pack("=II5QII3Q", kind, 64, config, 1, SAMPLE_TYPE, 0, SAMPLE_ID_ALL,
                                 0, 0, config1, 104 + len(ids), 8)
            ids += struct.pack("=Q", index + 1)
        start = 104 + len(ids) + len(attrs)
        tracing, pmus = self.tracing_data(), struct.pack("=3I16s", 1, GPU_PMU, 16, b"gpu_ctxsw_3")
        features = start + len(self.records) + 32
        return (b"PERFILE2" +
                struct.pack("=12Q", 104, 80, 104 + len(ids), len(attrs), start, len(self.records),
                            0, 0, 1 << 1 | 1 << 16, 0, 0, 0) +
                ids + attrs + self.records +
                struct.pack("=4Q", features, len(tracing), features + len(tracing), len(pmus)) +
                tracing + pmus)


class Timeline(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def run_on(self, data, *arguments):
        (self.folder / "perf.data").write_bytes(bytes(data))
        return subprocess.run([gpuperf(), "timeline", *arguments], cwd=self.folder, timeout=60,
                              env=os.environ | {"ASAN_OPTIONS": "detect_leaks=0:exitcode=99",
                                                "UBSAN_OPTIONS": "exitcode=99"},
                              capture_output=True)

    def tracks(self, recording):
        """Return for each track its slices as (name, start, end), and markers as (name, time)."""
        result = self.run_on(recording, "-o", "-")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.events = json.loads(result.stdout.decode())["traceEvents"]
        names = {e["tid"]: e["args"]["name"] for e in self.events if e["name"] == "thread_name"}
        tracks = {name: [] for name in names.values()}
        for event in self.events:
            if event["ph"] != "M":
                times = [event["ts"], *([event["ts"] + event["dur"]] if "dur" in event else [])]
                tracks[names[event["tid"]]].append(
                    (event["name"], *(round(time * 1000) for time in times)))
        return tracks

    def test_switches_are_backdated_on_a_track_per_gpu(self):
        file = Recording(SWITCH, GAP)
        file.switch(9000, NOBODY, A, age=8000, switch_ns=50)
        file.switch(9001, A, B, age=7001, switch_ns=100, residency_ns=900, tag=0x0d, save_ns=30)
        file.switch(9002, B, NOBODY, age=6002, switch_ns=70, residency_ns=930)
        file.switch(9003, A, (b"", -1, 7), gpu=1, age=4003, switch_ns=10, residency_ns=500)
        self.assertEqual(self.tracks(file), {
            "GPU 0": [("a [10]", 1000, 1900), ("b [20]", 2000, 2930)],
            "GPU 1": [("a [10]", 4490, 4990), ("unknown", 5000, 9003)]})
        self.assertEqual(next(e["args"] for e in self.events if e["ph"] == "X"), {
            "pid": 10, "context": 1, "stopped_by": "cilp", "preempt_ns": 0, "save_ns": 30})

    def test_no_slice_crosses_a_gap(self):
        file = Recording(SWITCH, GAP)
        file.switch(1000, NOBODY, A)
        file.sample(GAP, 5000, age=3500, reason=RESET)
        file.switch(6000, A, B)
        file.switch(7000, B, NOBODY)
        self.assertEqual(self.tracks(file)["GPU 0"],
                         [("a [10]", 1000, 1500), ("gap: reset", 1500), ("b [20]", 6000, 7000)])

    def test_no_slice_crosses_samples_that_perf_lost(self):
        file = Recording(SWITCH, GAP)
        file.switch(1000, NOBODY, A)
        file.note(LOST, 5000, bytes(16))
        file.switch(5000, A, B, residency_ns=200)
        file.note(LOST, 5500, bytes(16), cpu=1)
        file.switch(6000, B, A)
        file.note(LOST, 7000, bytes(16))
        self.assertEqual(self.tracks(file)["GPU 0"], [
            ("gap: samples lost", 1000), ("a [10]", 4800, 5000), ("b [20]", 5000, 6000),
            ("gap: samples lost", 6000)])

    def test_jitter_makes_no_overlap(self):
        file = Recording(SWITCH, GAP)
        file.switch(1000, NOBODY, A)
        file.switch(2000, A, B)
        file.switch(2001, B, NOBODY, age=50)
        self.assertEqual(self.tracks(file)["GPU 0"],
                         [("a [10]", 1000, 2000), ("b [20]", 2000, 2000)])

    def test_cpus_are_sorted_and_idle_is_blank(self):
        file = Recording(SCHED, SWITCH, GAP)
        file.switch(3000, B, NOBODY, SCHED, cpu=1)
        file.switch(1000, NOBODY, (b"sh", 10), SCHED, cpu=1)
        file.switch(2000, A, B, SCHED, cpu=1)
        file.switch(2500, NOBODY, A, SCHED)
        self.assertEqual(self.tracks(file), {
            "CPU 0": [("a [10]", 2500, 3000)],
            "CPU 1": [("a [10]", 1000, 2000), ("b [20]", 2000, 3000)]})

    def test_a_pmu_sample_lasts_until_the_next_or_an_exit_or_a_gap(self):
        loads = (0, 0)
        file = Recording(loads, GAP)
        file.name(0, 10, b"a")
        file.task(FORK, 500, 20, 10)
        file.task(EXIT, 2200, 20, 20, thread=21)
        file.task(EXIT, 2500, 20, 10)
        file.name(9000, 10, b"later")
        for time, pid in (1000, 10), (2000, 20), (3000, -1), (4000, 10):
            file.sample(loads, time, pid)
        file.sample(GAP, 8000, age=4500, reason=SLEEP)
        self.assertEqual(self.tracks(file), {
            "GPU 0": [("gap: power", 3500)],
            "GPU 3": [("a [10]", 1000, 2000), ("a [20]", 2000, 2500), ("unknown", 3000, 4000),
                      ("a [10]", 4000, 9000)]})
        file.sample(GAP, 8001, gpu=3, age=4501, reason=SLEEP)
        self.assertEqual(self.tracks(file)["GPU 3"][2:],
                         [("unknown", 3000, 3500), ("gap: power", 3500), ("a [10]", 4000, 9000)])

    def test_dropped_pmu_samples_leave_a_gap(self):
        file = Recording((0, 0))
        file.sample((0, 0), 1000, 10)
        file.sample((0, 0), 2000, 20)
        file.note(LOST_SAMPLES, 9000, bytes(8))
        file.sample((0, 0), 8000, 10)
        self.assertEqual(self.tracks(file)["GPU 3"], [
            ("process [10]", 1000, 2000), ("gap: samples lost", 2000),
            ("process [10]", 8000, 9000)])

    def test_samples_of_only_some_loads_are_instants(self):
        for event, period in ((0x0d00, 0), 1), ((0, 10), 1), ((0, 0), 5):
            file = Recording(event)
            file.sample(event, 1000, 10, period=period)
            file.sample(event, 2000, 10, period=period)
            self.assertEqual(self.tracks(file)["GPU 3"],
                             [("process [10]", 1000), ("process [10]", 2000)])

    def test_the_tracepoints_are_preferred(self):
        file = Recording((0, 0), SWITCH, GAP)
        file.sample((0, 0), 1000, 10)
        file.switch(1000, NOBODY, A, gpu=3)
        file.switch(2000, A, NOBODY, gpu=3, switch_ns=100)
        self.assertEqual(self.tracks(file), {"GPU 3": [("a [10]", 1000, 1900)]})

    def test_any_name_stays_text(self):
        file = Recording(SWITCH, GAP)
        file.switch(1000, NOBODY, (b'"},\\\n\xff\xc3\xa9%s4567\xe2\x82', 10, 1))
        self.assertEqual(self.tracks(file)["GPU 0"][0][0], '"},\\\n\ufffdé%s4567\ufffd\ufffd [10]')

    def busy_file(self):
        file = Recording(SCHED, SWITCH, GAP, (0, 0))
        file.name(0, 10, b"a")
        file.switch(1000, NOBODY, A)
        file.switch(1500, A, B, SCHED)
        file.sample((0, 0), 1600, 10)
        file.sample(GAP, 2000)
        return file

    def test_bad_files_get_a_message_and_cost_no_earlier_trace(self):
        good, compressed = bytes(self.busy_file()), self.busy_file()
        compressed.add(COMPRESSED, bytes(8))
        self.assertEqual(self.run_on(good).returncode, 0)
        trace = (self.folder / "perf.data.json").read_bytes()
        for data, message in ((b"", "empty"), (b"text\n", "not a perf.data"),
                              (b"2ELIFREP" + good[8:], "other byte order"),
                              (b"PERFILE2" + struct.pack("=Q", 16), "to a pipe"),
                              (good[:50], "truncated"), (good[:500], "truncated"),
                              (good[:-1], "truncated"),
                              (good[:48] + bytes(8) + good[56:], "did not finish"),
                              (compressed, "compressed"),
                              (good.replace(b" reason;", b" raisin;"), "has no field reason"),
                              (good.replace(b"offset:20;", b"offset:99;"), "too short"),
                              (good.replace(b"tracing0", b"racing00"), "malformed")):
            result = self.run_on(data)
            self.assertEqual(result.returncode, 1, message)
            self.assertIn(message, result.stderr.decode())
            self.assertEqual((self.folder / "perf.data.json").read_bytes(), trace)
        self.assertIn(b"would overwrite", self.run_on(good, "-o", "./perf.data").stderr)

    def test_a_recording_without_the_gpu_is_refused(self):
        file = Recording(SCHED)
        file.switch(1000, A, B, SCHED)
        self.assertIn(b"no GPU context switches", self.run_on(file).stderr)

    def test_corrupt_files_give_a_trace_or_a_message(self):
        chance, outcomes = random.Random(1), set()
        for _ in range(int(os.environ.get("CORRUPTIONS", 150))):
            data = bytearray(bytes(self.busy_file()))
            for _ in range(chance.randint(1, 6)):
                data[chance.randrange(len(data))] = chance.choice([0, 255, chance.randrange(256)])
            result = self.run_on(data, "-o", "-")
            outcomes.add(result.returncode)
            if result.returncode:
                self.assertEqual(result.returncode, 1, result.stderr)
                self.assertRegex(result.stderr, rb"^gpuperf: ")
            else:
                json.loads(result.stdout.decode())
        self.assertEqual(outcomes, {0, 1})
