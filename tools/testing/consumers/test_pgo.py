# SPDX-License-Identifier: GPL-2.0
"""The steps of Documentation/pmukit/pgo.rst, as written there."""

import os
import re
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path

from pmukit import TOP, host


class ProfileGuidedBuild(unittest.TestCase):
    def test_bolt_and_llvm_take_a_guest_profile(self):
        host.require("bolt-19", "clang-19", "libc6-dev-arm64-cross", "lld-19", "llvm-19",
                     "gcc-aarch64-linux-gnu")
        page = (TOP / "Documentation/pmukit/pgo.rst").read_text()
        script = "".join(map(textwrap.dedent,
                             re.findall(r"code-block:: sh\n\n((?:   .*\n)+)", page)))

        with tempfile.TemporaryDirectory() as folder:
            result = subprocess.run(["sh", "-ec", script], cwd=folder, text=True,
                                    env=os.environ | {"PMUKIT": str(TOP)},
                                    stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            self.assertEqual(result.returncode, 0, result.stdout)
            profile = Path(folder, "wordsort.prof").read_text()

        print("".join(f"# {line}\n" for line in result.stdout.splitlines()))
        self.assertRegex(result.stdout, r"traces mismatching disassembled function contents: 0 ")
        self.assertRegex(result.stdout, r"involving unknown regions: \d+ \([0-4]\.\d%\)")
        entries = re.search(r"read \d+ samples and (\d+) LBR entries", result.stdout)
        self.assertGreater(int(entries[1]), 10000)
        self.assertNotRegex(result.stdout, r"warning: .*(not on instruction boundary|bogus)")

        # Sorting is nearly all that the program does.
        totals = {name: int(total) for name, total in re.findall(r"^(\w+):(\d+):", profile, re.M)}
        self.assertGreater(totals["partition"] + totals["compare"], sum(totals.values()) / 2)

        # The plain program and both optimised ones give the same answer.
        answers = re.findall(r"\d+ different words.*", result.stdout)
        self.assertEqual(answers, answers[:1] * 3)
