# SPDX-License-Identifier: GPL-2.0
"""The steps of Documentation/pmukit/pgo.rst, as written there, and on other programs."""

import os
import re
import shlex
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path

from pmukit import TOP, host, sources

RECORD, HOST_PERF, BOLT, LLVM, KERNEL = map(textwrap.dedent, re.findall(
    r"code-block:: sh\n\n((?:   .*\n)+)", (TOP / "Documentation/pmukit/pgo.rst").read_text()))
WORDSORT = '"$PMUKIT/tools/demo/wordsort.c"'

# Both keep out of the C library, which is not built again.
TRAINING = """
local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
local points = {}
for i = 1, 30000 do points[i] = { x = i * 7919 % 65521, y = math.floor(i / 3) } end
table.sort(points, function(a, b) return a.x < b.x end)
local sum = 0
for _, point in ipairs(points) do sum = sum + math.abs(point.x - point.y) end
print(fib(24), sum)
"""
MEASURED = """
local function steps(n) return n == 1 and 0 or 1 + steps(n % 2 == 0 and n // 2 or 3 * n + 1) end
local lengths = {}
for i = 1, 9999 do table.insert(lengths, steps(i)) end
table.sort(lengths, function(a, b) return a > b end)
local longest = 0
for _, length in ipairs(lengths) do longest = math.max(longest, length) end
print("longest", longest)
"""


def totals(profile):
    return {name: int(total) for name, total in re.findall(r"^([\w.]+):(\d+):", profile, re.M)}


class ProfileGuidedBuild(unittest.TestCase):
    def setUp(self):
        host.require("bolt-19", "clang-19", "libc6-dev-arm64-cross", "lld-19", "llvm-19",
                     "llvm-22", "gcc-aarch64-linux-gnu")
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def shell(self, script):
        result = subprocess.run(["sh", "-ec", script], cwd=self.folder, text=True,
                                env=os.environ | {"PMUKIT": str(TOP)}, stdin=subprocess.DEVNULL,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(result.returncode, 0, result.stdout)
        return result.stdout

    def read(self, name):
        return (self.folder / name).read_text()

    def test_bolt_and_llvm_take_a_guest_profile(self):
        output = self.shell(RECORD + HOST_PERF + BOLT + LLVM)
        self.assertRegex(output, r"traces mismatching disassembled function contents: 0 ")
        self.assertRegex(output, r"involving unknown regions: \d+ \([0-4]\.\d%\)")
        entries = re.search(r"read \d+ samples and (\d+) LBR entries", output)
        self.assertGreater(int(entries[1]), 10000)
        self.assertNotRegex(output, r"warning: .*(not on instruction boundary|bogus)")

        # Sorting is nearly all that the program does.
        weights = totals(self.read("wordsort.prof"))
        self.assertGreater(weights["partition"] + weights["compare"], sum(weights.values()) / 2)

        # The plain program and both optimised ones give the same answer.
        answers = re.findall(r"\d+ different words.*", output)
        self.assertEqual(answers, answers[:1] * 3)

    def test_loops_that_turn_equally_often_get_equal_counts(self):
        self.shell((RECORD + HOST_PERF + BOLT + LLVM).replace(
            WORDSORT, '"$PMUKIT/tools/testing/selftests/brbe/two_loops.c"'))
        for name, pattern in (("wordsort.fdata", r"^1 {0} \w+ 1 {0} 0 \d+ (\d+)$"),
                              ("wordsort.prof", r"^{0}:.*\n \d+: (\d+)")):
            brief, lengthy = (int(re.search(pattern.format(loop), self.read(name), re.M)[1])
                              for loop in ("brief", "lengthy"))
            print(f"# {name}: {brief} and {lengthy}")
            self.assertGreater(brief, 10000)
            self.assertAlmostEqual(brief / lengthy, 1, delta=0.03)

    def test_lua_runs_fewer_instructions_with_a_profile(self):
        files = sorted((sources.source_package("lua5.4") / "tree/src").glob("*.c"))
        files = shlex.join(str(file) for file in files if file.name != "luac.c")
        # Debian's own build writes this header.
        (self.folder / "lua5.4-deb-multiarch.h").write_text('#define DEB_HOST_MULTIARCH ""\n')
        (self.folder / "training.lua").write_text(TRAINING)
        (self.folder / "measured.lua").write_text(MEASURED)
        self.shell((RECORD + HOST_PERF + LLVM).replace(WORDSORT, f"-I. -w {files} -lm")
                   .replace(" -fno-inline", "")
                   .replace("./wordsort\n", "./wordsort training.lua\n")
                   .replace("./wordsort.pgo\n", "true\n"))

        output = self.shell('"$PMUKIT/scripts/vm" arm64 --icount -- sh -c "for lua in wordsort '
                            'wordsort.pgo; do perf stat -x, -e instructions:u ./\\$lua '
                            'measured.lua; done"')
        self.assertEqual(re.findall(r"^longest\t(\d+)", output, re.M), ["261"] * 2)
        plain, guided = map(int, re.findall(r"^(\d+),,instructions", output, re.M))
        print(f"# {plain} instructions without the profile, and {guided} with it")
        self.assertLess(guided, plain * 0.99)

    def test_the_kernels_profile_shows_the_workload(self):
        self.shell(HOST_PERF + KERNEL)
        weights = totals(self.read("kernel.prof"))
        hottest = sorted(weights, key=weights.get, reverse=True)[:30]
        self.assertLessEqual({"pipe_read", "pipe_write", "__schedule"}, set(hottest))
