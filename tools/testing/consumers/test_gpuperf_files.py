# SPDX-License-Identifier: GPL-2.0
"""gpuperf timeline on made-up recordings."""

import json
import os
import random
import struct
import tempfile
import unittest
from pathlib import Path

from gpuperf_recording import (COMPRESSED, COMPRESSED2, EXIT, FORK, GAP, LOST, LOST_SAMPLES, NOBODY,
                               PC, RESET, SCHED, SLEEP, SWITCH, A, B, Recording, run_gpuperf)


class Timeline(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_on(self, data, *arguments):
        (self.folder / "perf.data").write_bytes(bytes(data))
        return run_gpuperf(self.folder, "timeline", *arguments, LC_ALL="C")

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
        for event, period in ((0x0d00, 0), 1), ((0, 10), 1), ((1 << 16, 0), 1), ((0, 0), 5):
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

    def test_compressed_and_piped_files_give_the_same_trace(self):
        plain = self.tracks(self.busy_file())
        self.assertEqual(self.tracks(self.busy_file().piped()), plain)
        for kind in COMPRESSED, COMPRESSED2:
            file = self.busy_file()
            file.compress(kind)
            self.assertEqual(self.tracks(file), plain)
        result = run_gpuperf(self.folder, "timeline", "-", given=file.piped())
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(json.loads((self.folder / "perf.data.json").read_text())["traceEvents"],
                         self.events)

    def test_pc_samples_make_slices_that_end_at_a_pause_and_take_lanes(self):
        file, ms = Recording(PC), 1000000
        file.name(0, 10, b"a")
        for time, pid in (1, 10), (2, 20), (5, 10), (6, 20), (9, 10), (15, 10), (16, 10):
            file.sample(PC, time * ms, pid)
        self.assertEqual(self.tracks(file), {
            "GPU 1 kernels 0": [("unknown code in a [10]", 1 * ms, 9 * ms),
                                ("unknown code in a [10]", 15 * ms, 16 * ms)],
            "GPU 1 kernels 1": [("unknown code in process [20]", 2 * ms, 6 * ms)]})

    def test_bad_files_get_a_message_and_cost_no_earlier_trace(self):
        good, compressed, bomb = bytes(self.busy_file()), self.busy_file(), Recording((0, 0))
        bomb.records = bytes(1 << 25)
        bomb.compress(COMPRESSED)
        compressed.add(COMPRESSED, bytes(8))
        self.assertEqual(self.run_on(good).returncode, 0)
        trace = (self.folder / "perf.data.json").read_bytes()
        for data, message in ((b"", "empty"), (b"text\n", "not a perf.data"),
                              (b"2ELIFREP" + good[8:], "other byte order"),
                              (b"PERFILE2" + struct.pack("=Q", 16), "list of events"),
                              (self.busy_file().piped()[:-1], "truncated"),
                              (bomb, "limit of 1,000 times"),
                              (good[:50], "truncated"), (good[:500], "truncated"),
                              (good[:-1], "truncated"),
                              (good.replace(b"comm[16]", b"comm[\xf8\0]"), "is malformed"),
                              (good.replace(b"comm[16]", b"comm[16;"), "is malformed"),
                              (good[:48] + bytes(8) + good[56:], "did not finish"),
                              (compressed, "compressed record is malformed"),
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
