# SPDX-License-Identifier: GPL-2.0
"""make demo, and the question before sudo."""

import os
import pty
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from pmukit import TOP


class Quick(unittest.TestCase):
    def require(self, answer):
        """Ask for a package as an ordinary user at a terminal. Return what sudo was to run."""
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "sudo").write_text(f'#!/bin/sh\necho "$@" >>{folder}/calls\n')
        (folder / "sudo").chmod(0o755)
        (folder / "calls").touch()
        ours, theirs = pty.openpty()
        os.write(ours, answer)
        result = subprocess.run(
            ["setsid", "--ctty", "--wait", sys.executable, "-c",
             "import os, pmukit.host; os.geteuid = lambda: 1000; pmukit.host.require('no-such')"],
            env=os.environ | {"PATH": f"{folder}:{os.environ['PATH']}", "PMUKIT_CACHE": folder},
            stdin=theirs, capture_output=True, text=True)
        self.assertRegex(os.read(ours, 999).decode(), r"(?s)no-such.*sudo.*\[y/N\]")
        return result, (folder / "calls").read_text()

    def test_sudo_runs_after_a_yes(self):
        result, calls = self.require(b"y\n")
        self.assertEqual(result.returncode, 0)
        self.assertRegex(calls, r"install .*no-such\n$")

    def test_sudo_does_not_run_otherwise(self):
        for answer in b"n\n", b"\n", b"\x04":
            result, calls = self.require(answer)
            self.assertEqual(calls, "")
            self.assertIn("apt-get install --no-install-recommends no-such", result.stderr)

    def test_an_unknown_driver_lists_every_demonstration(self):
        result = subprocess.run(["make", "-sC", TOP, "demo", "DRIVER=x"], capture_output=True,
                                text=True)
        self.assertEqual(sorted(re.findall(r"valid drivers: (.*)", result.stderr)[0].split()),
                         sorted(os.listdir(TOP / "scripts/demos")))


class Full(unittest.TestCase):
    def test_the_demo_says_what_it_builds_and_shows_every_driver_in_turn(self):
        text = subprocess.check_output(["make", "-sC", TOP, "demo"], stderr=subprocess.STDOUT,
                                       text=True)
        start, *parts = re.split(r"\n== (\w+)\n", text)
        self.assertRegex(start, r"about +\d+ minutes: QEMU")
        shown = dict(zip(parts[::2], parts[1::2]))
        promised = {"brbe": r"(?s)\[\.\] compare .*\n  ret .*\(its caller\)",
                    "gpu_ctxsw": r"(?m)(^ +\d+\.\d+% +\d+ +gpuload-\d\n){3}",
                    "gpu_pc": r"(?m)^ +\d+\.\d+% +\[\.\] matmul +algebra\.cl:\d+$",
                    "armv7": r"(?s)CPU1 +200\d{8} +cycles.*\[\.\] compare",
                    "hv_gpci": r"(?s) tlbies.*failed_reads\n[1-9]"}
        self.assertEqual(list(shown), list(promised))
        for driver, pattern in promised.items():
            self.assertRegex(shown[driver], pattern)

    def test_amdgpu_is_shown_on_request(self):
        text = subprocess.check_output(["make", "-sC", TOP, "demo", "DRIVER=amdgpu"],
                                       stderr=subprocess.STDOUT, text=True)
        self.assertRegex(text, r"(?s)active_cu_number 110.* \[\.\] matmul +algebra\.cl:\d+\n")

    def test_nouveau_is_shown_on_request(self):
        text = subprocess.check_output(["make", "-sC", TOP, "demo", "DRIVER=nouveau"],
                                       stderr=subprocess.STDOUT, text=True)
        self.assertRegex(text, r"(?s)NVIDIA GP10B.* 3000 +gpu_ctxsw_0/switches/.*"
                               r"( +\d+\.\d+% +1000 +gpuload-\d\n){3}")
